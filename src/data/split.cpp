#include "jiffy/data/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "jiffy/ops/creation.hpp"

namespace jiffy::data {
namespace {

/// Reorders the rows so that any first few hold the classes in proportion.
void interleave_classes(std::vector<std::int64_t>& order, const std::vector<std::int64_t>& labels) {
  struct Tally {
    double rows = 0;
    double placed = 0;
  };
  std::unordered_map<std::int64_t, Tally> tallies;
  for (const std::int64_t label : labels) ++tallies[label].rows;
  // Rows with one place keep their order.
  std::vector<std::pair<double, std::size_t>> places(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    const std::int64_t row = order[at];
    Tally& tally = tallies[labels[row]];
    // One row of each class goes to the very end, to be trained on.
    places[row] = {++tally.placed == tally.rows ? 1 : (tally.placed - 0.5) / tally.rows, at};
  }
  std::ranges::sort(order, {}, [&](std::int64_t row) { return places[row]; });
}

Tensor in_rising_order(std::span<std::int64_t> rows) {
  std::ranges::sort(rows);
  return asarray(rows);
}

}  // namespace

Split train_test_split(std::int64_t rows, Rng& rng, const SplitOptions& options) {
  if (rows < 2) throw Error(fmt::format("train_test_split: needs at least 2 rows, not {}", rows));
  if (!(options.test_size > 0 && options.test_size < 1)) {
    throw Error(fmt::format("train_test_split: the test size must lie between 0 and 1, not {}",
                            options.test_size));
  }
  const Tensor& labels = options.stratify;
  if (labels.has_value() && (labels.shape() != Shape{rows} || is_floating(labels.dtype()))) {
    throw Error(fmt::format("train_test_split: stratify must be {} integers, not {}{}", rows,
                            to_string(labels.dtype()), to_string(labels.shape())));
  }
  std::vector<std::int64_t> order = rng.permutation(rows).to_vector<std::int64_t>();
  if (labels.has_value()) interleave_classes(order, labels.to_vector<std::int64_t>());
  const auto held = static_cast<std::size_t>(std::clamp<std::int64_t>(
      std::llround(static_cast<double>(rows) * options.test_size), 1, rows - 1));
  return {.train = in_rising_order(std::span(order).subspan(held)),
          .test = in_rising_order(std::span(order).first(held))};
}

}  // namespace jiffy::data
