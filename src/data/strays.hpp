#pragma once

#include <cstddef>
#include <optional>

#include "jiffy/io/csv.hpp"

namespace jiffy::data {

/// The first row whose number lies very far from most, as a typing error or a code for "missing"
/// does. One such value is enough to flatten the others when they are standardised.
std::optional<std::size_t> find_stray(const io::Column& column);

}  // namespace jiffy::data
