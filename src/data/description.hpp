#pragma once

#include <string>

#include "jiffy/data/table_model.hpp"

// The part of a model that is not tensors, as the JSON text that its file holds.

namespace jiffy::data {

std::string describe(const TableModel& model);

/// A model with all its layers, but with no tensor. `path` starts the message of an error.
TableModel parse_description(const std::string& path, const std::string& text);

}  // namespace jiffy::data
