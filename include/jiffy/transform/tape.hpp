#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "jiffy/tensor/handle.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/signature.hpp"

// What the derivatives share. A tangent or a cotangent that is zero everywhere has no value.

namespace jiffy::detail {

/// Records this thread's operations for as long as it lives, to differentiate them.
class Tape {
 public:
  enum class Sweeps : std::uint8_t { forward_only, both_ways };

  explicit Tape(Sweeps sweeps = Sweeps::both_ways);
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// Whether any derivative is being taken on this thread.
  static bool is_any_open();

  /// Adds an input, and returns a stand-in to differentiate with respect to. An input that is
  /// frozen, or neither floating-point nor complex, is returned as it is.
  Tensor watch(const Tensor& x, bool frozen = false);
  /// The tensor that `x` stands in for, or else `x`.
  Tensor unwatch(const Tensor& x) const;

  struct Input {
    Tensor tensor;
    bool varies;
  };
  const std::vector<Input>& inputs() const { return inputs_; }
  /// Throws unless an input is floating-point or complex: zeros would pass for an answer.
  void require_floating(const char* operation) const;
  /// The place of its first node on this thread's tape.
  std::size_t start() const { return start_; }

  /// Each input's cotangent, given the outputs'. Where `sums` has a value for an input, its
  /// cotangent is added to that, in that dtype.
  std::vector<Tensor> pull_back(std::span<const Tensor> outputs, std::span<const Tensor> cotangents,
                                std::span<const Tensor> sums = {}) const;
  /// Each output's tangent, given the inputs'. A loop computes its values along with their
  /// tangents, so outputs may be replaced by equal ones that share that work.
  std::vector<Tensor> push_forward(std::span<Tensor> outputs,
                                   std::span<const Tensor> tangents) const;

  /// Whether a derivative that is being taken on this thread reaches `x`.
  static bool any_reaches(const Tensor& x);

 private:
  Nesting nesting_;
  Tape* outer_;
  Sweeps sweeps_;
  /// The stand-ins come first on the tape.
  std::size_t start_;
  std::size_t watched_end_ = 0;
  std::vector<Input> inputs_;
};

/// Calls a function with the leaves of its first argument as the tape's inputs.
template <class First, class Function, class... Rest>
auto call_watched(const char* operation, Tape& tape, Function& function, Argument<First> first,
                  Rest&... rest) {
  std::remove_cvref_t<First> watched = first;
  each_leaf(watched, [&](Tensor& leaf, bool frozen) { leaf = tape.watch(leaf, frozen); });
  tape.require_floating(operation);
  auto result = function(watched, rest...);
  if constexpr (is_state<First>) {
    each_leaf(watched, [&](Tensor& leaf, bool /*frozen*/) { leaf = tape.unwatch(leaf); });
    check_same_structure("grad: the state before and after the call", structure_of(first),
                         structure_of(watched));
    set_leaves(first, tree::leaves(watched));
  }
  return result;
}

}  // namespace jiffy::detail
