#pragma once

#include <optional>
#include <vector>

#include "jiffy/transform/tape.hpp"

namespace jiffy::detail {

/// As `Tape::pull_back` from a scalar, but as one node. Outside `jit`, a training loop has the same
/// tape at each step, so its backward sweep is traced once. It gives nothing where a transform
/// could look inside the sweep, or the tape is long or holds a loop, a rule or a composite.
std::optional<std::vector<Tensor>> pull_back_as_bundle(const Tape& tape, const Tensor& scalar);

}  // namespace jiffy::detail
