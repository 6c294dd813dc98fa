#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/tensor/loop.hpp"
#include "tensor/node.hpp"

namespace jiffy::detail {

/// One backward step of a loop's gradient, which runs the body again and pulls back through it.
/// From step to step it carries the carries' cotangents, and the invariants' running sums.
struct StepPullback {
  /// `results` has a place for the cotangent of each of the body's outputs.
  StepPullback(Node& node, const std::vector<bool>& wanted, std::span<const Tensor> results);

  /// Whether every step sees the same value: an invariant, or a carry that is only passed on. Its
  /// cotangent is a sum over the steps.
  bool is_summed(std::size_t input) const;
  /// The dtype in which an input's cotangent can be carried through so many steps.
  DType carried_dtype(std::size_t input, std::int64_t steps) const;

  /// Some outputs of a step, whose values were kept and need not be computed again.
  struct Known {
    std::span<const std::size_t> outputs;
    std::span<const Tensor> values;
  };

  /// The cotangents of `carried` and then of `stacked`, before a step that `run` takes on the
  /// `given` arguments. `after` has those of `carried` after it, and `ys` may have its outputs'.
  std::vector<Tensor> apply(const LeafFunction& run, std::span<const Tensor> given,
                            const Known& known, std::span<const Tensor> after,
                            std::span<const Tensor> ys = {}) const;

  /// The cotangent of each of the loop's inputs, from those of `carried` and then of `stacked`.
  std::vector<Tensor> by_input(std::span<const Tensor> cotangents) const;

  const graph::Graph& body;
  graph::Scan loop;
  std::vector<Tensor> inputs;
  /// The inputs whose cotangents are carried, and those whose are stacked.
  std::vector<std::size_t> carried;
  std::vector<std::size_t> stacked;
  /// The cotangents of `carried` after the loop's last step.
  std::vector<Tensor> last;
};

/// As `pull_back_scan`, for a loop that only its guard ends.
std::vector<Tensor> pull_back_while(Node& node, const StepPullback& step);

}  // namespace jiffy::detail
