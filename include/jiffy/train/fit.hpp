#pragma once

#include "jiffy/train/options.hpp"
#include "jiffy/train/ranks.hpp"
#include "jiffy/train/result.hpp"

namespace jiffy::train {

/// Trains `model` in place, on a tree of tensors that hold one example at each position of their
/// first axis. `optimizer` is a tree with `update(model, gradients)` and a tensor `rate`.
///
/// `loss` returns the mean over a batch. It takes the model (by non-const reference, if it changes
/// it), then an `Rng&` if it needs one, and then the batch: as a tree like `examples`, or as one
/// `Tensor` for each of its leaves.
template <class Model, class Optimizer, class Loss, class Examples>
FitResult fit(Model& model, Optimizer& optimizer, Loss loss, const Examples& examples,
              const FitOptions& options = {});

}  // namespace jiffy::train
