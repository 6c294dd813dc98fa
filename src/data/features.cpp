#include "data/features.hpp"

#include <fmt/format.h>

#include <limits>
#include <numbers>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/transform/jit.hpp"

namespace jiffy::data {
namespace {

/// For each feature of each sort, the column that it comes from, and its constants. The columns are
/// the values, and then the position of the code for each input that has codes.
struct FeatureSources {
  std::vector<std::int64_t> amounts;
  std::vector<std::int64_t> categories;
  std::vector<double> positions;
  std::vector<std::int64_t> cycles;
  std::vector<double> frequencies;
  std::vector<double> phases;
  std::vector<std::int64_t> marks;
  /// Likewise for each input that has embeddings.
  std::vector<std::int64_t> embedded;
  std::vector<double> first_embeddings;
  std::vector<double> levels;
  std::vector<double> scales;

  explicit FeatureSources(const std::vector<Input>& inputs) {
    std::int64_t next_codes = std::ssize(inputs);
    for (std::int64_t at = 0; at < std::ssize(inputs); ++at) {
      const Input& input = inputs[at];
      if (input.kind != io::ColumnKind::text) amounts.push_back(at);
      add_levels(input, input.codes.empty() ? at : next_codes++);
      for (const double period : input.periods) {
        cycles.insert(cycles.end(), 2, at);
        frequencies.insert(frequencies.end(), 2, 2 * std::numbers::pi / period);
        phases.insert(phases.end(), {0, std::numbers::pi / 2});
      }
      if (input.marks_missing) marks.push_back(at);
    }
  }

  void add_levels(const Input& input, std::int64_t column) {
    if (input.embedding_scale) {
      first_embeddings.push_back(embedded.empty() ? 0 : first_embeddings.back() + levels.back());
      embedded.push_back(column);
      levels.push_back(static_cast<double>(input.levels()));
      scales.push_back(*input.embedding_scale);
      return;
    }
    for (std::int64_t position = 0; position < input.levels(); ++position) {
      categories.push_back(column);
      positions.push_back(static_cast<double>(position));
    }
  }
};

std::int64_t element_count(const Shape& shape) { return zeros(shape, bool_).size(); }

/// [rows, the columns that `FeatureSources` speaks of].
Tensor source_columns(const Encoder& encoder, const Tensor& values) {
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
  std::vector<Tensor> columns = {reshape(values, {values.shape(0), count})};
  for (std::int64_t at = 0; at < std::ssize(encoder.inputs); ++at) {
    if (encoder.inputs[at].codes.empty()) continue;
    columns.push_back(code_positions(encoder.inputs[at], columns[0](slice(), slice(at, at + 1))));
  }
  return columns.size() == 1 ? columns[0] : concat(columns, 1);
}

Tensor chosen_columns(const Tensor& columns, const std::vector<std::int64_t>& positions) {
  return astype(take(columns, asarray(positions), 1), float64);
}

Tensor scaled_features(const Encoder& encoder, const Tensor& values, DType dtype) {
  const Tensor plain = plain_features(encoder, values);
  // Wide inputs are centred before they are rounded: float32 would blur a column of timestamps.
  const DType wide = size_of(plain.dtype()) > 2 || dtype == float64 ? float64 : float32;
  const Tensor scaled =
      (astype(plain, wide) - astype(encoder.mean, wide)) * astype(encoder.scale, wide);
  return astype(is_floating(plain.dtype()) ? where(isnan(plain), 0, scaled) : scaled, dtype);
}

Lookups lookups_of(const Encoder& encoder, const Tensor& values, DType dtype) {
  const FeatureSources sources(encoder.inputs);
  const Tensor positions = chosen_columns(source_columns(encoder, values), sources.embedded);
  const Tensor is_known = (positions >= 0) & (positions < asarray(sources.levels));
  return {
      .positions = astype(where(is_known, positions, 0) + asarray(sources.first_embeddings), int32),
      .scales = astype(where(is_known, asarray(sources.scales), 0), dtype)};
}

}  // namespace

std::int64_t Encoder::width() const {
  if (inputs.empty()) return element_count(shape);
  const FeatureSources sources(inputs);
  return std::ssize(sources.amounts) + std::ssize(sources.categories) + std::ssize(sources.cycles) +
         std::ssize(sources.marks);
}

std::int64_t Encoder::embeddings() const {
  std::int64_t count = 0;
  for (const Input& input : inputs) count += input.embedding_scale ? input.levels() : 0;
  return count;
}

NetworkInput Encoder::network_input(const Tensor& values, DType dtype) const {
  const auto features_of = [&](const Tensor& rows) { return scaled_features(*this, rows, dtype); };
  NetworkInput input{.features = detail::in_transform() ? features_of(values)
                                                        : map_pieces(values, width(), features_of)};
  if (embeddings() > 0) input.lookups = lookups_of(*this, values, dtype);
  return input;
}

Tensor Encoder::features(const Tensor& values, DType dtype) const {
  for (const Input& input : inputs) {
    if (!input.embedding_scale) continue;
    throw Error(fmt::format(
        "Encoder::features: '{:.60}' has {} different values, and so embeddings in place of "
        "features; give Encoder::network_input to a TableNetwork",
        input.name, input.levels()));
  }
  return scaled_features(*this, values, dtype);
}

Tensor Encoder::encode(const Tensor& values, DType dtype) const {
  return map_pieces(values, width(), [&](const Tensor& rows) { return features(rows, dtype); });
}

Tensor code_positions(const Input& input, const Tensor& numbers) {
  const Tensor codes = asarray(input.codes);
  const Tensor wide = astype(numbers, float64);
  const Tensor nearest = minimum(searchsorted(codes, wide), codes.size() - 1);
  return where(take(codes, nearest) == wide, astype(nearest, float64),
               std::numeric_limits<double>::quiet_NaN());
}

Tensor plain_features(const Encoder& encoder, const Tensor& values) {
  Tensor rows = source_columns(encoder, values);
  if (encoder.inputs.empty()) return rows;

  const FeatureSources sources(encoder.inputs);
  const Tensor chosen = chosen_columns(rows, sources.categories);
  const Tensor cycles = chosen_columns(rows, sources.cycles);
  return concat(
      {chosen_columns(rows, sources.amounts),
       where(isnan(chosen), chosen, astype(chosen == asarray(sources.positions), float64)),
       sin(cycles * asarray(sources.frequencies) + asarray(sources.phases)),
       astype(isnan(chosen_columns(rows, sources.marks)), float64)},
      1);
}

}  // namespace jiffy::data
