#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/native/vector_code.hpp"
#include "runtime/host.hpp"

namespace jiffy::native {

/// Carries out a `call` instruction for generated code. `vectors` holds the operands, and the
/// result takes the place of the first.
void call_on_lanes(std::array<Constant, 3>* vectors, graph::ScalarFunction function,
                   std::size_t count, std::size_t operand_bytes, std::size_t result_bytes);

/// Likewise for a `patch` instruction, whose mask comes as one bit for each lane.
void patch_lanes(std::array<Constant, 3>* vectors, graph::ScalarFunction function,
                 std::size_t count, std::size_t bytes, unsigned mask);

/// Likewise for a `poll` or a `delegate`, which have no vectors.
void serve_procedure(std::array<Constant, 3>* vectors, runtime::Host* host);

}  // namespace jiffy::native
