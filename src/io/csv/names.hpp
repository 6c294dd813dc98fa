#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// Finds columns by name: exactly if it can, and otherwise as `fold_text` compares.
class ColumnNames {
 public:
  explicit ColumnNames(std::span<const Column> columns);

  /// The positions of all that match.
  std::span<const std::size_t> find(std::string_view name) const;
  /// Says that no one column has this name, and lists the columns.
  std::string describe_absence(std::string_view name) const;

 private:
  std::span<const Column> columns_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> exact_;
  std::unordered_map<std::string, std::vector<std::size_t>> folded_;
};

}  // namespace jiffy::io::csv
