#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/primitive.hpp"
#include "tensor/node.hpp"

// A composite is a function such as a factorisation, which is one node while it is traced,
// differentiated and batched. The compiler then puts its expansion in its place, where that fuses
// like any other work. See `graph::Op::composite`.
//
// Its arguments and results all begin with the same batch axes, of which there may be any number.

namespace jiffy::detail {

/// One use of a composite, as its rules see it.
struct Application {
  std::span<const Tensor> arguments;
  std::span<const Tensor> results;
  Dims settings;
};

/// Lives as long as the program does. A derivative that is zero everywhere has no value, both in
/// what a rule takes and in what it gives; and a list that it gives may stop early.
struct Composite {
  const char* name;
  /// The results, in ordinary operations and other composites. It is traced once for each set of
  /// shapes, dtypes and settings, and no derivative goes through it.
  std::vector<Tensor> (*expand)(std::span<const Tensor> arguments, Dims settings);
  /// The results' tangents. It is called only when they are needed, so it may apply this composite.
  std::vector<Tensor> (*push_forward)(const Application& use, std::span<const Tensor> tangents);
  /// The cotangents of the arguments that are `wanted`. Without it, `push_forward` is transposed,
  /// which must then not apply this composite to a tangent.
  std::vector<Tensor> (*pull_back)(const Application& use, std::span<const Tensor> cotangents,
                                   const std::vector<bool>& wanted) = nullptr;
  /// For `vmap`, which otherwise repeats the arguments that have no batch axis yet. It gives every
  /// result with that axis first, or else nothing.
  std::vector<Tensor> (*batch)(std::span<const Tensor> arguments,
                               const std::vector<bool>& is_batched, Dims settings) = nullptr;
  /// What a CPU's JIT should call in place of the expansion, for these arguments; or null.
  graph::Routine (*routine)(std::span<const Tensor> arguments, Dims settings) = nullptr;
  /// If so, `expand` gives only the results' shapes and dtypes wherever there is a routine, and
  /// what cannot call one refuses the program.
  bool needs_routine = false;
};

/// Records a composite, and returns its results. None is weak.
std::vector<Tensor> apply_composite(const Composite& composite, std::span<const Tensor> arguments,
                                    Dims settings = {});

/// The results of a composite's node.
std::vector<Tensor> results_of_composite(const Tensor& node);

inline const Composite& definition_of(const graph::Composite& attributes) {
  return *static_cast<const Composite*>(attributes.definition);
}

}  // namespace jiffy::detail
