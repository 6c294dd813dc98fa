#pragma once

#include <string>

#include "jiffy/data/table_model.hpp"
#include "jiffy/transform/export.hpp"

namespace jiffy::data {

/// The model as C99 that goes from one row's values to its prediction, with functions that make
/// values of categories and dates. Every name that the header declares starts with `name`.
CCode export_c(const TableModel& model, const std::string& name = "model");

}  // namespace jiffy::data
