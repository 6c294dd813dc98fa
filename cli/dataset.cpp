#include "dataset.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <span>
#include <utility>

#include "idx_folder.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "table.hpp"

namespace jiffy::cli {
namespace {

Dataset built_in_moons(Rng& rng) {
  Dataset dataset{.train = data::half_moons(4000, rng),
                  .test = data::half_moons(1000, rng),
                  .inputs = {"x", "y"},
                  .target = "moon",
                  .classes = {"upper moon", "lower moon"}};
  eval(dataset.train, dataset.test);
  return dataset;
}

data::Examples rows_of(const data::Examples& examples, std::span<const std::int64_t> rows) {
  const Tensor positions = asarray(rows);
  return {.x = take(examples.x, positions), .y = take(examples.y, positions)};
}

/// Moves a random fifth of the training rows to the test set.
void hold_out(Dataset& dataset, Rng& rng) {
  const std::vector<std::int64_t> order = permutation(dataset.train.y.size(), rng);
  const std::size_t held = std::max<std::size_t>((order.size() + 2) / 5, 1);
  dataset.test = rows_of(dataset.train, std::span(order).first(held));
  dataset.train = rows_of(dataset.train, std::span(order).subspan(held));
  eval(dataset.train, dataset.test);
}

}  // namespace

Dataset load_dataset(const TrainArguments& arguments, Rng& rng) {
  // A path that cannot be examined goes to the table reader, which says why.
  std::error_code unexamined;
  if (arguments.data && !std::filesystem::is_directory(*arguments.data, unexamined)) {
    Dataset dataset = read_table(*arguments.data, arguments.target);
    hold_out(dataset, rng);
    return dataset;
  }
  if (arguments.target)
    throw UsageError("--target names a column, so DATA must be a CSV or TSV file");
  return arguments.data ? read_idx_folder(*arguments.data) : built_in_moons(rng);
}

std::vector<std::int64_t> permutation(std::int64_t count, Rng& rng) {
  // std::shuffle would give another order with another standard library.
  const std::vector<std::uint64_t> bits = rng.bits({count}).to_vector<std::uint64_t>();
  std::vector<std::int64_t> order(bits.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t at = 1; at < order.size(); ++at)
    std::swap(order[at], order[bits[at] % (at + 1)]);
  return order;
}

}  // namespace jiffy::cli
