#include "data/strays.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace jiffy::data {

std::optional<std::size_t> find_stray(const io::Column& column) {
  constexpr std::size_t kFewestSampled = 20;
  constexpr std::size_t kMostSampled = 1000;
  // In widths of the range that holds nine values in ten.
  constexpr double kFurthest = 100;

  if (column.kind != io::ColumnKind::number) return std::nullopt;
  const std::vector<double> values = column.values.to_vector<double>();
  std::vector<double> sample;
  for (std::size_t row = 0; row < values.size(); row += 1 + values.size() / kMostSampled) {
    if (!std::isnan(values[row])) sample.push_back(values[row]);
  }
  if (sample.size() < kFewestSampled) return std::nullopt;
  std::ranges::sort(sample);
  const double low = sample[sample.size() / 20];
  const double high = sample[sample.size() - 1 - sample.size() / 20];
  if (low == high) return std::nullopt;
  const double reach = kFurthest * (high - low);
  const auto stray = std::ranges::find_if(
      values, [&](double value) { return value < low - reach || value > high + reach; });
  if (stray == values.end()) return std::nullopt;
  return stray - values.begin();
}

}  // namespace jiffy::data
