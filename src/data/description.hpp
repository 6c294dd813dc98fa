#pragma once

#include <cstddef>
#include <string>

#include "jiffy/data/table_model.hpp"

// The part of a model that is not tensors, as the JSON text that its file holds.

namespace jiffy::data {

std::string describe(const TableModel& model);

/// A model with all its layers, but with no tensor. `path` starts the message of an error.
/// The size of the model's tensors bounds how much the text may describe.
TableModel parse_description(const std::string& path, const std::string& text, int version,
                             std::size_t tensor_bytes);

}  // namespace jiffy::data
