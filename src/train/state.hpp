#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/train/learner.hpp"
#include "jiffy/train/options.hpp"

namespace jiffy::train {

/// All that a step changes.
struct State {
  std::vector<Tensor> model;
  std::vector<Tensor> optimizer;
  std::optional<LossScale> loss_scale;
  std::optional<Rng> rng;
  /// The fields of the model and the optimiser that are not tensors, so that `jit` sees a change.
  std::string structure;
  JIFFY_FIELDS(model, optimizer, loss_scale, rng, structure);
};

std::vector<Tensor> tensors_of(const detail::AnyTree& tree);

/// What does not change about the caller's trees.
struct Layout {
  explicit Layout(const detail::Learner& learner);

  /// Each leaf's path.
  std::vector<std::string> model;
  std::vector<std::string> optimizer;
  std::vector<detail::Role> roles;
  /// Where the rate is among the optimiser's leaves.
  std::optional<std::size_t> rate;
};

/// A run's first state, which holds the master weights. The caller's trees are left as they are.
State initial_state(const detail::Learner& learner, const Layout& layout,
                    const FitOptions& options);

/// Calls a function with every layer of the model in evaluation mode, and then restores the modes.
void in_evaluation_mode(const detail::AnyTree& model, const std::function<void()>& function);

// A step works in place only on tensors that nothing else holds, so they are moved to and fro.

/// Moves the state's tensors into the caller's trees.
void give_back(State& state, const detail::Learner& learner);
/// Moves them out again. Throws, and moves nothing, if their number has changed.
void take_over(State& state, const detail::Learner& learner);

}  // namespace jiffy::train
