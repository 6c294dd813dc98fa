#include "data/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <random>
#include <unordered_set>
#include <utility>

namespace jiffy::data {
namespace {

using RowGroups = std::vector<std::int32_t>;

// These bound the work to a fixed amount for each column.
constexpr std::size_t kMostRowsWeighed = 100'000;
constexpr std::size_t kMostColumnsExplaining = 100;
constexpr std::size_t kMostFactors = 8;
constexpr std::int64_t kMostResponses = 4;
constexpr std::size_t kMostBins = 64;
constexpr std::size_t kRowsInBin = 50;
/// Where there is no noise, differences under this share of the variance still do not count.
constexpr double kNegligibleVariance = 1e-4;

/// Of values that are centred, so that plain sums keep their digits.
struct Moments {
  double rows = 0;
  double sum = 0;
  double squares = 0;

  void add(const Moments& more) {
    rows += more.rows;
    sum += more.sum;
    squares += more.squares;
  }
  double mean() const { return sum / std::max(rows, 1.0); }
  /// The sum of the squared distances from the mean.
  double spread() const { return std::max(squares - (sum * mean()), 0.0); }
};

/// A series within each group, and over all groups.
struct GroupedMoments {
  std::vector<Moments> groups;
  Moments all;
  /// The spread within the groups, and its degrees of freedom.
  double within = 0;
  double freedom = 0;

  GroupedMoments(const std::vector<double>& series, const RowGroups& of_rows)
      : groups(static_cast<std::size_t>(std::ranges::max(of_rows) + 1)) {
    for (std::size_t row = 0; row < series.size(); ++row) {
      if (of_rows[row] < 0) continue;
      groups[of_rows[row]].add(
          {.rows = 1, .sum = series[row], .squares = series[row] * series[row]});
    }
    for (const Moments& group : groups) {
      all.add(group);
      within += group.spread();
      freedom += std::max(group.rows - 1, 0.0);
    }
  }

  /// The variance that chance gives a group's mean. A noisy group is judged by its own rows.
  double doubt(const Moments& group) const {
    const double noise = std::max(within / freedom, group.spread() / (group.rows - 1));
    return (noise / group.rows) + (kNegligibleVariance * all.spread() / all.rows);
  }
};

/// Whether the groups' means differ by more than chance: from the overall mean or, if the groups
/// have `codes`, each from the line between its neighbours.
bool differ(const std::vector<double>& series, const RowGroups& of_rows,
            const std::vector<double>& codes) {
  const GroupedMoments moments(series, of_rows);
  if (moments.freedom == 0 || !(moments.all.spread() > 0)) return false;
  std::vector<std::size_t> repeated;
  for (std::size_t at = 0; at < moments.groups.size(); ++at) {
    if (moments.groups[at].rows > 1) repeated.push_back(at);
  }
  double squares = 0;
  double terms = 0;
  for (std::size_t at = 0; at < repeated.size(); ++at) {
    const Moments& group = moments.groups[repeated[at]];
    double expected = moments.all.mean();
    double doubt = moments.doubt(group);
    if (!codes.empty()) {
      if (at == 0 || at + 1 == repeated.size()) continue;
      const std::size_t below = repeated[at - 1];
      const std::size_t above = repeated[at + 1];
      const double along = (codes[repeated[at]] - codes[below]) / (codes[above] - codes[below]);
      expected = std::lerp(moments.groups[below].mean(), moments.groups[above].mean(), along);
      doubt += (1 - along) * (1 - along) * moments.doubt(moments.groups[below]) +
               along * along * moments.doubt(moments.groups[above]);
    }
    squares += (group.mean() - expected) * (group.mean() - expected) / doubt;
    ++terms;
  }
  // By chance each term is about 1, with a variance of under 4. Many series are tried, so the bar
  // is four deviations and more, and higher still where few rows show what the noise is.
  return squares > (terms + 4 * std::sqrt(4 * terms) + 12) * (1 + 8 / moments.freedom);
}

/// Each value's group is the first of the rising `bounds` that is not below it.
RowGroups groups_up_to(const std::vector<double>& values, const std::vector<double>& bounds) {
  RowGroups groups(values.size());
  std::ranges::transform(values, groups.begin(), [&](double value) {
    const auto group = std::ranges::lower_bound(bounds, value) - bounds.begin();
    return std::isnan(value) ? -1 : static_cast<std::int32_t>(group);
  });
  return groups;
}

RowGroups groups_of_text(const std::vector<double>& positions) {
  RowGroups groups(positions.size());
  std::ranges::transform(positions, groups.begin(),
                         [](double position) { return static_cast<std::int32_t>(position); });
  return groups;
}

/// Bounds that part the values into bins of about equal size.
std::vector<double> bin_bounds(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  const std::size_t bins = std::min(values.size() / kRowsInBin, kMostBins);
  std::vector<double> bounds;
  for (std::size_t bin = 1; bin < bins; ++bin) bounds.push_back(values[bin * values.size() / bins]);
  return bounds;
}

std::vector<double> centred(std::vector<double> values) {
  Moments known;
  for (const double value : values) {
    if (!std::isnan(value)) known.add({.rows = 1, .sum = value});
  }
  for (double& value : values) value = std::isnan(value) ? 0 : value - known.mean();
  return values;
}

/// Amounts as they are. Classes are dealt in turn to a few series, which are 1 for their own.
std::vector<std::vector<double>> responses_of(const std::vector<double>& target, bool are_classes) {
  if (!are_classes) return {centred(target)};
  const auto classes = static_cast<std::int64_t>(std::ranges::max(target)) + 1;
  std::vector<std::vector<double>> responses;
  for (std::int64_t side = 0; side < std::min(classes == 2 ? 1 : classes, kMostResponses); ++side) {
    std::vector<double> series(target.size());
    std::ranges::transform(target, series.begin(), [&](double label) {
      return static_cast<std::int64_t>(label) % kMostResponses == side ? 1 : 0;
    });
    responses.push_back(centred(std::move(series)));
  }
  return responses;
}

}  // namespace

std::vector<double> possible_codes(const std::vector<double>& values) {
  std::unordered_set<double> distinct;
  std::size_t known = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value != std::floor(value)) return {};
    // Adding 0 makes -0 into 0.
    distinct.insert(value + 0.0);
    ++known;
  }
  // Two values are told apart by their number, and a few repeats among many rows are chance.
  if (distinct.size() < 3 || 5 * distinct.size() > 4 * known) return {};
  std::vector<double> codes(distinct.begin(), distinct.end());
  std::ranges::sort(codes);
  return codes;
}

Evidence::Evidence(const io::Table& table, const Tensor& target)
    : table_(&table), target_(target) {}

bool Evidence::tells_values_apart(std::size_t column) {
  if (!target_.has_value() || target_.size() == 0) return false;
  if (responses_.empty()) prepare();
  const Series values = sampled(table_->columns[column].values);
  const bool is_text = table_->columns[column].kind == io::ColumnKind::text;
  std::vector<double> codes;
  if (!is_text) {
    std::ranges::copy_if(values, std::back_inserter(codes),
                         [](double value) { return !std::isnan(value); });
    std::ranges::sort(codes);
    codes.erase(std::ranges::unique(codes).begin(), codes.end());
  }
  const RowGroups groups = is_text ? groups_of_text(values) : groups_up_to(values, codes);

  for (const Response& response : responses_) {
    // Another column may have been given the credit, so the raw response is tried too.
    if (differ(response.raw, groups, codes)) return true;
    Series rest = response.residual;
    for (const Effect& effect : response.effects) {
      if (effect.column != column) continue;
      const RowGroups& own = groupings_[effect.grouping];
      for (std::size_t row = 0; row < rest.size(); ++row) {
        if (own[row] >= 0) rest[row] += effect.means[own[row]];
      }
    }
    if (differ(rest, groups, codes)) return true;
    Series product(rest.size());
    for (const auto& [other, factor] : factors_) {
      // Without the column's own trend, which a factor that alternates would make look rough.
      std::ranges::transform(response.residual, factor, product.begin(), std::multiplies());
      if (other != column && differ(product, groups, codes)) return true;
    }
  }
  return false;
}

void Evidence::prepare() {
  // At random, since every nth row of a sorted table might repeat no value.
  std::minstd_rand random;
  const auto rows = static_cast<std::size_t>(target_.size());
  for (std::size_t row = 0; row < rows; ++row) {
    if (random() % rows < kMostRowsWeighed) rows_.push_back(row);
  }
  for (const Series& raw : responses_of(sampled(target_), !is_floating(target_.dtype()))) {
    responses_.push_back({.raw = raw, .residual = raw, .effects = {}});
  }
  // What the other columns explain would otherwise be noise that hides a small effect.
  for (std::size_t at = 0; at < std::min(table_->columns.size(), kMostColumnsExplaining); ++at) {
    Series values = sampled(table_->columns[at].values);
    if (table_->columns[at].kind == io::ColumnKind::text) {
      explain_by(at, groups_of_text(values));
      // As a factor, half of its categories stand against the rest.
      for (double& position : values) position = std::fmod(position, 2);
    } else {
      explain_by(at, groups_up_to(values, bin_bounds(values)));
      const std::vector<double> codes = possible_codes(values);
      if (!codes.empty()) explain_by(at, groups_up_to(values, codes));
    }
    if (factors_.size() < kMostFactors) factors_.emplace_back(at, centred(values));
  }
}

Evidence::Series Evidence::sampled(const Tensor& values) const {
  const std::vector<double> all = values.to_vector<double>();
  Series sample(rows_.size());
  std::ranges::transform(rows_, sample.begin(), [&](std::size_t row) { return all.at(row); });
  return sample;
}

void Evidence::explain_by(std::size_t column, RowGroups groups) {
  for (Response& response : responses_) {
    const GroupedMoments moments(response.residual, groups);
    // The groups' means must explain well over what they would of noise.
    const double by_chance =
        (moments.all.rows - moments.freedom) * moments.within / moments.freedom;
    if (!(moments.all.spread() - moments.within > 3 * by_chance)) continue;
    Effect effect{.column = column, .grouping = groupings_.size(), .means = {}};
    for (const Moments& group : moments.groups) effect.means.push_back(group.mean());
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (groups[row] >= 0) response.residual[row] -= effect.means[groups[row]];
    }
    response.effects.push_back(std::move(effect));
  }
  groupings_.push_back(std::move(groups));
}

}  // namespace jiffy::data
