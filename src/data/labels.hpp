#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/data/target.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::data {

/// A target and its values, one for each row.
struct Labels {
  Target target = {};
  Tensor values = {};
  std::vector<std::string> warnings = {};
};

/// Says where the target is, for a message: as a whole, or in one row.
using Locator = std::function<std::string(std::optional<std::size_t> row)>;

/// The int64 positions of the rows in which the column has a value.
Tensor rows_with_values(const io::Column& column);

/// Makes a target of a column with no missing value, and infers the task if none is given. Numbers
/// may have any dtype. The target's mean and deviation are left to be measured.
Labels read_labels(const io::Column& column, std::optional<Task> task, const Locator& locate);

}  // namespace jiffy::data
