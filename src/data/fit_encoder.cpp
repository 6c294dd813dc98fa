#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "data/column_rules.hpp"
#include "data/evidence.hpp"
#include "data/features.hpp"
#include "jiffy/data/encoder.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::data {
namespace {

/// Sets each feature's mean and 1 over its deviation, from the rows that have it. The scale is 0
/// for a constant feature, from which nothing can be learnt. With `pooled`, all are measured as
/// one.
void standardize(Encoder& encoder, const Tensor& values, bool pooled) {
  constexpr double kLowest = -std::numeric_limits<double>::infinity();
  const std::int64_t width = encoder.width();
  const auto each_piece = [&](const auto& function) {
    for_each_piece(values.shape(0), width, [&](const Slice& rows) {
      function(astype(plain_features(encoder, values(rows)), float64));
    });
  };

  // Measuring from one of a feature's own values keeps the digits of one that is far from 0, and
  // gives a constant one a variance of exactly 0.
  Tensor origin = full({width}, kLowest, float64);
  each_piece([&](const Tensor& x) {
    origin = maximum(origin, max(where(isnan(x), kLowest, x), 0));
    eval(origin);
  });
  if (pooled) origin = broadcast_to(max(origin), {width});
  origin = where(isfinite(origin), origin, 0);

  Tensor count = zeros({width}, float64);
  Tensor first = count;
  Tensor second = count;
  each_piece([&](const Tensor& x) {
    const Tensor distances = where(isnan(x), 0, x - origin);
    count += sum(astype(logical_not(isnan(x)), float64), 0);
    first += sum(distances, 0);
    second += sum(square(distances), 0);
    eval(count, first, second);
  });
  const auto average = [&](const Tensor& sums) {
    return pooled ? broadcast_to(sum(sums) / maximum(sum(count), 1), {width})
                  : sums / maximum(count, 1);
  };
  const Tensor variance = average(second) - square(average(first));
  encoder.mean = origin + average(first);
  encoder.scale = where(variance > square(kRoundingNoise * encoder.mean), 1 / sqrt(variance), 0);
  eval(encoder.mean, encoder.scale);
}

}  // namespace

FittedEncoder fit_encoder(const io::Table& table, const EncoderOptions& options) {
  for (const io::Column& column : table.columns) {
    if (!options.target.has_value() || options.target.shape() == column.values.shape()) continue;
    throw Error(fmt::format("fit_encoder: the target has shape {}, but column '{:.60}' has {}",
                            to_string(options.target.shape()), column.name,
                            to_string(column.values.shape())));
  }
  std::vector<bool> kept(table.columns.size());
  for (const std::string& name : options.keep) kept[&table.at(name) - table.columns.data()] = true;

  Encoder encoder{.conventions = table.conventions, .match_case = options.match_case};
  Evidence evidence(table, options.target);
  std::vector<ColumnNote> notes;
  std::vector<std::string> reasons;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const io::Column& column = table.columns[at];
    // A lone column of 1, 2, 3 is an axis, not an identifier.
    const bool is_axis = table.columns.size() == 1 && column.kind == io::ColumnKind::number;
    Verdict verdict =
        judge_column(column, kept[at] || is_axis, [&] { return evidence.tells_values_apart(at); });
    notes.push_back({.name = column.name,
                     .use = verdict.input ? use_of(*verdict.input) : "dropped",
                     .detail = verdict.detail});
    if (verdict.input) {
      encoder.inputs.push_back(std::move(*verdict.input));
    } else if (reasons.size() < 3) {
      reasons.push_back(fmt::format("; '{:.60}' is {}", column.name, verdict.detail));
    }
  }
  if (encoder.inputs.empty()) {
    throw Error(fmt::format("no column is left to learn from{}", fmt::join(reasons, "")));
  }
  encoder.shape = {encoder.inputs.size()};
  standardize(encoder, encoder.values(table), false);

  // The other features lie within 1 of 0 already, and scaling a rare category's would make it huge.
  const auto amounts = std::ranges::count_if(
      encoder.inputs, [](const Input& input) { return input.kind != io::ColumnKind::text; });
  encoder.scale.at(slice(amounts, {})) = 1;
  eval(encoder.scale);
  return {.encoder = std::move(encoder), .columns = std::move(notes)};
}

Encoder fit_encoder(const Tensor& x) {
  if (x.ndim() == 0 || x.size() == 0) {
    throw Error(fmt::format("fit_encoder: shape {} holds no examples", to_string(x.shape())));
  }
  Encoder encoder{.shape = x(0).shape()};
  standardize(encoder, x, encoder.shape.size() > 1);
  return encoder;
}

}  // namespace jiffy::data
