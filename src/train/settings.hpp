#pragma once

#include <string>

#include "train/state.hpp"

namespace jiffy::train {

/// What decides a run's bits, besides its state: a line of `name=value` for each option, for each
/// field of the model and the optimiser that is not a tensor, and for a checksum of the examples.
/// Functions cannot be compared from one process to the next, so they are left to a `Probe`.
std::string describe_settings(const detail::Learner& learner, const Layout& layout,
                              const FitOptions& options);

/// A description, with the fields of the model and the optimiser as they are now. A checkpoint
/// cannot give back what a callback did to them, so a run must resume with the same values.
std::string with_current_fields(const std::string& description, const detail::Learner& learner);

/// Throws if a setting that both descriptions have differs, and names it. Unless `exact`, those
/// that only share out or compile the work may differ.
void check_settings(const std::string& own, const std::string& stored,
                    const detail::Learner& learner, bool exact);

}  // namespace jiffy::train
