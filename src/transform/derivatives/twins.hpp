#pragma once

#include <cstddef>
#include <vector>

#include "transform/derivatives/activity.hpp"

namespace jiffy::detail {

/// For each slot, the first whose active node does the same thing to the same values.
///
/// Derivatives of derivatives record much of their work twice. The compiler would share the twins,
/// but could not share their gradients, so a reverse sweep adds their cotangents up first.
std::vector<std::size_t> first_twins(const Activity& activity);

}  // namespace jiffy::detail
