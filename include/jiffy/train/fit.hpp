#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "jiffy/train/learner.hpp"
#include "jiffy/train/options.hpp"
#include "jiffy/train/ranks.hpp"
#include "jiffy/train/result.hpp"

namespace jiffy::detail {

/// What the bindings of another language add to a run. Either may be empty, and either may throw.
struct FitHost {
  /// Is called before the first step, and then between steps about ten times a second.
  std::function<void()> poll = {};
  /// Takes the progress bar's text, in the place of standard error.
  std::function<void(const std::string& text)> draw = {};
};

train::FitResult fit_learner(const Learner& learner, const train::FitOptions& options,
                             const FitHost& host = {});

/// `forward`, compiled, between casts to and from the precision of the values.
std::function<Tensor(const Tensor&)> predictor(std::function<Tensor(const Tensor&)> forward,
                                               const train::FitOptions& options);

}  // namespace jiffy::detail

namespace jiffy::train {

/// Trains `model` in place, on a tree of tensors that hold one example at each position of their
/// first axis. `optimizer` is a tree with `update(model, gradients)` and a tensor `rate`.
///
/// `loss` returns the mean over a batch. It takes the model (by non-const reference, if it changes
/// it), then an `Rng&` if it needs one, and then the batch: as a tree like `examples`, or as one
/// `Tensor` for each of its leaves.
///
/// Under `mpirun`, every rank makes this call with the same examples, and takes a share of each
/// batch. All start from rank 0's model, and end with the same one.
template <class Model, class Optimizer, class Loss, class Examples>
FitResult fit(Model& model, Optimizer& optimizer, Loss loss, const Examples& examples,
              const FitOptions& options = {}) {
  FitResult result =
      detail::fit_learner(detail::learner_of(model, optimizer, loss, examples), options);
  // A bare tensor can be called too, but that indexes it.
  if constexpr (std::is_invocable_r_v<Tensor, const Model&, const Tensor&> &&
                !std::is_same_v<Model, Tensor>) {
    const std::optional<DType> dtype = options.precision.values;
    Model trained = dtype ? cast(model, *dtype) : model;
    nn::set_training(trained, false);
    result.predict = detail::predictor(
        [trained = std::move(trained)](const Tensor& x) { return trained(x); }, options);
  }
  return result;
}

}  // namespace jiffy::train
