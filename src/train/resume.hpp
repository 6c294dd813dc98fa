#pragma once

#include <cstdint>

#include "train/probe.hpp"
#include "train/record.hpp"

namespace jiffy::train {

/// Whether the options ask for checkpoints.
bool keeps_checkpoints(const CheckpointOptions& options);

/// Where a run starts, which is the same on every rank: rank 0's checkpoint if it has one, and
/// otherwise its model and optimiser as they are. Throws if going on from there would give other
/// bits than an unbroken run.
Record starting_record(const detail::Learner& learner, const Layout& layout,
                       const FitOptions& options, const Probe& probe, std::int64_t steps_per_epoch);

}  // namespace jiffy::train
