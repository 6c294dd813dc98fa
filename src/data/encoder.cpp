#include "jiffy/data/encoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "data/features.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::data {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr double kLargestValue = std::numeric_limits<float>::max();

/// For each feature of each sort, the input that it comes from, and its constants.
struct FeatureSources {
  std::vector<std::int64_t> amounts;
  std::vector<std::int64_t> categories;
  std::vector<double> positions;
  std::vector<std::int64_t> cycles;
  std::vector<double> frequencies;
  std::vector<double> phases;
  std::vector<std::int64_t> marks;

  explicit FeatureSources(const std::vector<Input>& inputs) {
    for (std::int64_t at = 0; at < std::ssize(inputs); ++at) {
      const Input& input = inputs[at];
      if (input.kind != io::ColumnKind::text) amounts.push_back(at);
      for (std::size_t position = 0; position < input.categories.size(); ++position) {
        categories.push_back(at);
        positions.push_back(static_cast<double>(position));
      }
      for (const double period : input.periods) {
        cycles.insert(cycles.end(), 2, at);
        frequencies.insert(frequencies.end(), 2, 2 * std::numbers::pi / period);
        phases.insert(phases.end(), {0, std::numbers::pi / 2});
      }
      if (input.marks_missing) marks.push_back(at);
    }
  }
};

/// A column of text as positions in the input's categories.
Tensor renumbered(const io::Column& column, const Input& input, bool match_case) {
  std::unordered_map<std::string, double> known;
  for (std::size_t at = 0; at < input.categories.size(); ++at) {
    known.emplace(io::fold_text(input.categories[at], match_case), static_cast<double>(at));
  }
  // The last one is where a missing value's -1 leads.
  std::vector<double> positions(column.categories.size() + 1, kMissing);
  for (std::size_t at = 0; at < column.categories.size(); ++at) {
    const auto found = known.find(io::fold_text(column.categories[at], match_case));
    if (found != known.end()) positions[at] = found->second;
  }
  return take(asarray(positions), column.values);
}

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

/// A warning, or else nothing.
std::string unseen_categories(const io::Column& column, const Input& input, bool match_case) {
  const Tensor is_unseen = isnan(renumbered(column, input, match_case)) & (column.values >= 0);
  const std::vector<bool> rows = is_unseen.to_vector<bool>();
  const auto first = std::ranges::find(rows, true);
  if (first == rows.end()) return "";
  return fmt::format(
      "in {} of {} rows, '{:.60}' has a category that the model does not know, such as '{:.60}'; "
      "it counts as missing",
      std::ranges::count(rows, true), rows.size(), input.name,
      column.categories.at(column.values(first - rows.begin()).item<std::size_t>()));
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

std::int64_t element_count(const Shape& shape) { return zeros(shape, bool_).size(); }

}  // namespace

std::int64_t Encoder::width() const {
  if (inputs.empty()) return element_count(shape);
  const FeatureSources sources(inputs);
  return std::ssize(sources.amounts) + std::ssize(sources.categories) + std::ssize(sources.cycles) +
         std::ssize(sources.marks);
}

io::Table Encoder::read_csv(const std::string& path, io::CsvOptions options) const {
  if (inputs.empty()) {
    throw Error(fmt::format("{}: the model was trained on arrays of shape {}, not on a table", path,
                            to_string(shape)));
  }
  options.fallback = conventions;
  options.match_case = match_case;
  for (const Input& input : inputs) {
    options.usecols.push_back(input.name);
    options.kinds[input.name] = input.kind;
    options.not_missing.insert(options.not_missing.end(), input.categories.begin(),
                               input.categories.end());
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
    const io::Column& column = matching_column(table, input);
    columns.push_back(input.kind == io::ColumnKind::text ? renumbered(column, input, match_case)
                                                         : astype(column.values, float64));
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
    if (input.kind == io::ColumnKind::text) {
      sentences.push_back(unseen_categories(column, input, match_case));
    } else {
      sentences.push_back(changed_unit(column, input));
      sentences.push_back(far_values(column, means.at(amounts), scales.at(amounts)));
      ++amounts;
    }
  }
  std::erase(sentences, "");
  return sentences;
}

Tensor Encoder::features(const Tensor& values, DType dtype) const {
  const Tensor plain = plain_features(*this, values);
  // Wide inputs are centred before they are rounded: float32 would blur a column of timestamps.
  const DType wide = size_of(plain.dtype()) > 2 || dtype == float64 ? float64 : float32;
  const Tensor scaled = (astype(plain, wide) - astype(mean, wide)) * astype(scale, wide);
  return astype(is_floating(plain.dtype()) ? where(isnan(plain), 0, scaled) : scaled, dtype);
}

Tensor Encoder::encode(const Tensor& values, DType dtype) const {
  return map_pieces(values, width(), [&](const Tensor& rows) { return features(rows, dtype); });
}

Tensor plain_features(const Encoder& encoder, const Tensor& values) {
  const std::int64_t count = element_count(encoder.shape);
  // Flat examples are taken too, but not another arrangement of the same number of elements.
  const bool fits = values.ndim() > 0 && [&] {
    const Shape example(std::vector(values.shape().begin() + 1, values.shape().end()));
    return example == encoder.shape || (example.size() <= 1 && element_count(example) == count);
  }();
  if (!fits) {
    throw Error(fmt::format("the model takes rows of shape {}, but was given an array of shape {}",
                            to_string(encoder.shape), to_string(values.shape())));
  }
  Tensor rows = reshape(values, {values.shape(0), count});
  if (encoder.inputs.empty()) return rows;

  const FeatureSources sources(encoder.inputs);
  const auto columns = [&](const std::vector<std::int64_t>& positions) {
    return astype(take(rows, asarray(positions), 1), float64);
  };
  const Tensor chosen = columns(sources.categories);
  return concat(
      {columns(sources.amounts),
       where(isnan(chosen), chosen, astype(chosen == asarray(sources.positions), float64)),
       sin(columns(sources.cycles) * asarray(sources.frequencies) + asarray(sources.phases)),
       astype(isnan(columns(sources.marks)), float64)},
      1);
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
