#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/train/checkpoint.hpp"
#include "jiffy/train/result.hpp"
#include "train/state.hpp"

namespace jiffy::train {

/// A run so far: all that a checkpoint holds.
struct Record {
  State state;
  History history = {};
  /// The best epoch's model, once there is one.
  std::vector<Tensor> best = {};
  /// From `describe_settings`.
  std::string settings = {};
  /// How many there were to be.
  std::int64_t epochs = 0;
  /// What a `Probe` gave for the state, when it was stored. Format version 1 has none, and NaN
  /// is stored for none.
  std::optional<double> probe_loss = {};
};

Checkpoint to_checkpoint(const Record& record, const Layout& layout);

/// What a checkpoint records, for a run that starts as `fresh`. Throws, with the cause alone, if it
/// is damaged, or from a run with other settings or shapes.
Record from_checkpoint(const Checkpoint& checkpoint, const Record& fresh,
                       const detail::Learner& learner, const Layout& layout, bool exact);

/// Rank 0's, on every rank.
Checkpoint broadcast_checkpoint(const Checkpoint& checkpoint);

}  // namespace jiffy::train
