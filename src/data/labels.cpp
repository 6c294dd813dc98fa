#include "data/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "jiffy/ops/creation.hpp"

namespace jiffy::data {
namespace {

/// More distinct whole numbers than this are amounts, not classes.
constexpr std::size_t kMostNumberedClasses = 20;
constexpr std::size_t kMostClasses = 10'000;

bool look_like_classes(const std::vector<double>& distinct, std::size_t rows, DType dtype) {
  if (2 * distinct.size() > rows) return false;
  // An array of integers that fill 0 to n - 1 is how sets with many classes are labelled.
  if (!is_floating(dtype) && distinct.front() == 0 && 10 * distinct.size() <= rows &&
      distinct.back() == static_cast<double>(distinct.size() - 1)) {
    return true;
  }
  return distinct.size() <= kMostNumberedClasses &&
         std::ranges::all_of(distinct, [](double value) { return value == std::floor(value); });
}

/// A class with one row cannot be both learnt and tested. It is most often another one, mistyped.
std::vector<std::string> lone_class_warnings(const std::vector<std::int64_t>& labels,
                                             const Target& target, const Locator& locate) {
  std::vector<std::size_t> counts(target.classes.size());
  for (const std::int64_t label : labels) ++counts[label];
  const auto lone =
      std::ranges::find_if(labels, [&](std::int64_t label) { return counts[label] == 1; });
  if (lone == labels.end()) return {};
  const std::ptrdiff_t others = std::ranges::count(counts, 1U) - 1;
  return {fmt::format("{}: no other row has the class '{:.60}'; is it mistyped?{}",
                      locate(lone - labels.begin()), target.classes[*lone],
                      others > 0 ? fmt::format(" ({} more like it)", others) : "")};
}

}  // namespace

Tensor rows_with_values(const io::Column& column) {
  const std::vector<double> values = column.values.to_vector<double>();
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(values); ++row) {
    const bool is_missing =
        column.kind == io::ColumnKind::text ? values[row] < 0 : std::isnan(values[row]);
    if (!is_missing) rows.push_back(row);
  }
  return asarray(rows);
}

Labels read_labels(const io::Column& column, std::optional<Task> task, const Locator& locate) {
  const auto refuse = [&](const std::string& cause) { throw Error(locate({}) + ": " + cause); };
  const bool is_text = column.kind == io::ColumnKind::text;
  const std::vector<double> values = column.values.to_vector<double>();
  if (values.size() < 2) {
    refuse(fmt::format("training and testing need at least 2 rows with a target, not {}",
                       values.size()));
  }
  if (column.kind == io::ColumnKind::date) refuse("dates cannot be the target; choose another");
  std::vector<double> distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  if (distinct.size() < 2)
    refuse("the target is the same in every row that has one; choose another");

  const auto name_of = [&](double value) {
    // Adding 0 makes -0 into 0.
    return is_text ? column.categories.at(static_cast<std::size_t>(value))
                   : fmt::format("{}", value + 0.0);
  };
  if (is_text && task == Task::regression) {
    refuse(fmt::format("regression needs numbers, but the target is text, such as '{:.60}'",
                       name_of(values.front())));
  }
  Labels labels{.target = {.name = column.name}};
  const bool classifies =
      task ? task == Task::classification
           : is_text || look_like_classes(distinct, values.size(), column.values.dtype());
  if (!classifies) {
    labels.values = asarray(values);
    return labels;
  }
  if (distinct.size() > kMostClasses ||
      (!task && distinct.size() > kMostNumberedClasses && 2 * distinct.size() > values.size())) {
    refuse(fmt::format("{} different values in {} rows are too many to be classes; choose another",
                       distinct.size(), values.size()));
  }

  if (!is_text && std::max(-distinct.front(), distinct.back()) >= 0x1p53) {
    refuse("such long numbers are rounded, which could merge classes; read them as categories");
  }

  // Texts go in the order of their names, which does not depend on the order of the rows.
  std::vector<std::pair<std::string, double>> classes;
  classes.reserve(distinct.size());
  for (const double value : distinct) {
    classes.emplace_back(is_text ? io::fold_text(name_of(value)) + '\0' + name_of(value) : "",
                         value);
  }
  std::ranges::sort(classes);
  const auto place_of = [&](double value) {
    return std::ranges::lower_bound(distinct, value) - distinct.begin();
  };
  std::vector<std::int64_t> renumbering(distinct.size());
  for (const auto& [key, value] : classes) {
    renumbering[place_of(value)] = std::ssize(labels.target.classes);
    labels.target.classes.push_back(name_of(value));
    if (!is_text) labels.target.numbers.push_back(value + 0.0);
  }
  std::vector<std::int64_t> positions(values.size());
  std::ranges::transform(values, positions.begin(),
                         [&](double value) { return renumbering[place_of(value)]; });
  labels.values = asarray(positions);
  labels.warnings = lone_class_warnings(positions, labels.target, locate);
  return labels;
}

}  // namespace jiffy::data
