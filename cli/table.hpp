#pragma once

#include <optional>
#include <string>

#include "dataset.hpp"

namespace jiffy::cli {

/// A CSV or TSV file with every row in the training set. The target is the named column, or else
/// the last. Text or a few whole numbers there mean classification; other numbers mean regression.
Dataset read_table(const std::string& path, const std::optional<std::string>& target);

}  // namespace jiffy::cli
