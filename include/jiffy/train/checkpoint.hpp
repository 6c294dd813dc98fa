#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "jiffy/io/save.hpp"

namespace jiffy::train {

/// A run's whole state, as named tensors. Every name begins with "model.", "optimizer.", "best.",
/// "history." or "run.". It shares storage with the run, so making one copies no weights.
using Checkpoint = std::map<std::string, Tensor>;

/// How a run is kept and taken up again. A resumed run ends with the same bits as an unbroken one.
struct CheckpointOptions {
  /// A safetensors file that each checkpoint replaces atomically. If it exists when the run starts,
  /// the run resumes from it.
  std::string path = {};
  /// Is given each checkpoint, on rank 0 alone, to store as it likes.
  std::function<void(const Checkpoint&)> save = {};
  /// What `save` was last given, to resume from. Names with other beginnings are ignored. Only rank
  /// 0's is used. If it is empty, the run starts afresh.
  Checkpoint resume = {};
  /// The time between checkpoints; 0 makes one after every step. There is also one when the run
  /// ends or is stopped, and when the loss, a callback or another rank throws.
  double every_seconds = 60;
  /// If false, a run may resume with other streams, ranks or compile options, which changes its
  /// rounding and its random numbers.
  bool exact = true;
};

}  // namespace jiffy::train

namespace jiffy::detail {
std::vector<Tensor> best_leaves(const train::Checkpoint& checkpoint,
                                std::span<const NamedTensor> model);
}  // namespace jiffy::detail

namespace jiffy::train {

/// Gives a model the weights to deploy from a checkpoint: the best epoch's if one has been
/// validated, and otherwise the latest.
template <class Model>
void load_best(const Checkpoint& checkpoint, Model& model) {
  detail::set_leaves(model, detail::best_leaves(checkpoint, detail::named_leaves(model)));
}

}  // namespace jiffy::train
