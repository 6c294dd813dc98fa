#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::io {

struct Column {
  std::string name = {};
  /// One for each row. Numbers are float64, and NaN where missing. Text is int64: a position in
  /// `categories`, or -1 where missing.
  Tensor values = {};
  /// The distinct texts, in order of first appearance. Empty for a column of numbers.
  std::vector<std::string> categories = {};
};

struct Table {
  std::vector<Column> columns = {};
  /// The line of the file on which each row starts, counting from 1.
  std::vector<std::int64_t> lines = {};
};

/// Reads a UTF-8 file of comma- or tab-separated values whose first row names the columns. It may
/// be gzipped. Whatever could be misread, such as a column that mixes numbers and text, is an error
/// that gives the line and the column.
Table read_csv(const std::string& path);

}  // namespace jiffy::io
