#pragma once

#include <array>
#include <optional>
#include <string>

#include "backend/source/routines.hpp"
#include "base/bits.hpp"
#include "graph/fn.hpp"

// How C spells scalar operations. It knows nothing of loops, so any language of C's family can use
// it. Each expression rounds once, means what graph/scalar.cpp says, and has no undefined
// behaviour. It takes for granted IEEE 754 arithmetic, and that integers are in two's complement.

namespace jiffy::source {

/// A name, an element or a literal: something that needs no brackets, and may be evaluated twice.
struct Operand {
  std::string text = {};
  DType dtype = float32;
  std::optional<Bits> constant = {};
};

/// The type of a variable. A bool is an `int` there, as a comparison gives it.
std::string variable_type_name(DType dtype);

/// An integer, or the bits of a half.
std::string integer_literal(Bits bits, DType dtype);

Operand literal(Bits bits, DType dtype, Routines& routines);

/// An expression for any function but `threefry`, `erfinv` and conversions of half types, which
/// must be expanded first. Operands beyond its arity are ignored.
std::string spell(graph::Fn fn, DType result, const std::array<Operand, 3>& operands,
                  Routines& routines);

/// Likewise for the inputs of a `kernel::Kind::patch`.
std::string spell_patch(graph::Fn fn, const std::array<Operand, 3>& operands, Routines& routines);

/// `total + a * b`, which may be rounded once or twice.
std::string spell_multiply_add(const Operand& a, const Operand& b, const Operand& total,
                               Routines& routines);

}  // namespace jiffy::source
