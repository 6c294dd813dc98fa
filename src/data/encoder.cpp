#include "jiffy/data/encoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "data/category_index.hpp"
#include "data/features.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::data {
namespace {

constexpr double kLargestValue = std::numeric_limits<float>::max();

const io::Column& matching_column(const io::Table& table, const Input& input) {
  const io::Column& column = table.at(input.name);
  if (column.kind != input.kind) {
    throw Error(
        fmt::format("column '{:.60}' is of kind {}, but was {} in training; read the file with "
                    "Encoder::read_csv",
                    input.name, to_string(column.kind), to_string(input.kind)));
  }
  if (!column.unit.empty() && !input.unit.empty() &&
      io::fold_text(column.unit) != io::fold_text(input.unit)) {
    throw Error(fmt::format("column '{:.60}' is in {}, but was in {} in training; convert it",
                            input.name, column.unit, input.unit));
  }
  return column;
}

/// "in 3 of 20 rows, 'size'", for the rows that are marked.
std::string in_rows(const std::vector<bool>& rows, const Input& input) {
  return fmt::format("in {} of {} rows, '{:.60}'", std::ranges::count(rows, true), rows.size(),
                     input.name);
}

/// A warning, or else nothing.
std::string new_gaps(const Input& input, const Tensor& gaps) {
  if (input.marks_missing || !any(gaps).item<bool>()) return "";
  return in_rows(gaps.to_vector<bool>(), input) +
         " is empty or holds a mark such as #REF!, which it never did in training; such a "
         "prediction is a guess";
}

/// Likewise. `positions` are in the input's categories or codes.
std::string unseen_levels(const io::Column& column, const Input& input, const Tensor& positions,
                          const Tensor& gaps) {
  const std::vector<bool> rows = (isnan(positions) & ~gaps).to_vector<bool>();
  const auto first = std::ranges::find(rows, true);
  if (first == rows.end()) return "";
  const Tensor example = column.values(first - rows.begin());
  if (input.kind != io::ColumnKind::text) {
    return fmt::format(
        "{} has a code that the model does not know, such as {}; it counts only as "
        "a number",
        in_rows(rows, input), example.item<double>());
  }
  return fmt::format(
      "{} has a category that the model does not know, such as '{:.60}'; it counts as missing",
      in_rows(rows, input), column.categories.at(example.item<std::size_t>()));
}

/// Likewise. 0.12 may be meant for what was 12%.
std::string changed_unit(const io::Column& column, const Input& input) {
  if (column.unit.empty() == input.unit.empty() || all(isnan(column.values)).item<bool>())
    return "";
  const auto named = [](const std::string& unit) {
    return unit.empty() ? "no unit" : "the unit " + unit;
  };
  return fmt::format(
      "'{:.60}' has {}, but had {} in training; its numbers are taken as they are written",
      input.name, named(column.unit), named(input.unit));
}

/// Likewise. `mean` and `scale` are those of the column's feature.
std::string far_values(const io::Column& column, double mean, double scale) {
  constexpr double kMostDeviations = 20;
  const std::vector<double> values = column.values.to_vector<double>();
  const auto is_far = [&](double value) {
    return std::abs(value - mean) * scale > kMostDeviations;
  };
  const auto first = std::ranges::find_if(values, is_far);
  if (first == values.end()) return "";
  return fmt::format(
      "in {} of {} rows, '{:.60}' is over {} deviations from its mean in training{}; such a "
      "prediction is a guess",
      std::ranges::count_if(values, is_far), values.size(), column.name, kMostDeviations,
      column.kind == io::ColumnKind::number ? fmt::format(", as {:.6g} is", *first) : "");
}

Tensor values_of(const Encoder& encoder, const Input& input, const io::Column& column) {
  return input.kind == io::ColumnKind::text ? renumbered(encoder, column, input.categories)
                                            : astype(column.values, float64);
}

}  // namespace

io::Table Encoder::read_csv(const std::string& path, io::CsvOptions options) const {
  if (inputs.empty()) {
    throw Error(fmt::format("{}: the model was trained on arrays of shape {}, not on a table", path,
                            to_string(shape)));
  }
  options.fallback = conventions;
  // Which spellings are rare in this file must not decide what they mean.
  options.as_written = true;
  options.missing.insert(options.missing.end(), missing.begin(), missing.end());
  for (const Input& input : inputs) {
    options.usecols.push_back(input.name);
    options.kinds[input.name] = input.kind;
  }
  io::Table table = io::read_csv(path, options);
  check_magnitudes(path, table);
  return table;
}

Tensor Encoder::values(const io::Table& table) const {
  if (inputs.empty()) {
    throw Error(fmt::format("Encoder::values: it was fitted to arrays of shape {}, not to a table",
                            to_string(shape)));
  }
  std::vector<Tensor> columns;
  columns.reserve(inputs.size());
  for (const Input& input : inputs) {
    columns.push_back(values_of(*this, input, matching_column(table, input)));
  }
  return stack(columns, 1);
}

std::vector<std::string> Encoder::warnings(const io::Table& table) const {
  std::vector<std::string> sentences;
  const std::vector<double> means = mean.to_vector<double>();
  const std::vector<double> scales = scale.to_vector<double>();
  std::size_t amounts = 0;
  for (const Input& input : inputs) {
    const io::Column& column = matching_column(table, input);
    const Tensor known = values_of(*this, input, column);
    const Tensor gaps = gaps_in(column, known);
    sentences.push_back(new_gaps(input, gaps));
    if (input.levels() > 0) {
      const Tensor positions = input.codes.empty() ? known : code_positions(input, known);
      sentences.push_back(unseen_levels(column, input, positions, gaps));
    }
    if (input.kind != io::ColumnKind::text) {
      sentences.push_back(changed_unit(column, input));
      sentences.push_back(far_values(column, means.at(amounts), scales.at(amounts)));
      ++amounts;
    }
  }
  std::erase(sentences, "");
  return sentences;
}

Tensor gaps_in(const io::Column& column, const Tensor& values) {
  if (column.kind != io::ColumnKind::text) return isnan(values);
  // The last one is where -1 leads.
  std::vector<std::uint8_t> could_be_gap(column.categories.size() + 1, 1);
  std::ranges::transform(column.categories, could_be_gap.begin(), io::could_mean_missing);
  return isnan(values) & (take(asarray(could_be_gap), column.values) != 0);
}

std::string locate(const std::string& source, const io::Table& table, const io::Column& column,
                   std::optional<std::size_t> row) {
  const bool has_line = row && *row < table.lines.size();
  return fmt::format("{}: {}column {} ('{:.60}')", source,
                     has_line ? fmt::format("line {}, ", table.lines[*row]) : "", column.place,
                     column.name);
}

void check_magnitudes(const std::string& source, const io::Table& table) {
  for (const io::Column& column : table.columns) {
    if (column.kind != io::ColumnKind::number) continue;
    const Tensor is_huge = abs(column.values) > kLargestValue;
    if (!any(is_huge).item<bool>()) continue;
    const auto row = argmax(astype(is_huge, int8)).item<std::size_t>();
    throw Error(fmt::format("{}: {} is too large; correct it, or leave the cell empty",
                            locate(source, table, column, row), column.values(row).item<double>()));
  }
}

void check_magnitudes(const std::string& source, const Tensor& x) {
  if (!is_floating(x.dtype())) return;
  if (!any(abs(astype(x, float64)) > kLargestValue).item<bool>()) return;
  throw Error(source + ": some values are infinite or beyond float32's range; use NaN for missing");
}

}  // namespace jiffy::data
