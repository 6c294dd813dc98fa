#include "data/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "jiffy/ops/creation.hpp"

namespace jiffy::data {
namespace {

/// More distinct whole numbers than this are amounts, not classes.
constexpr std::size_t kMostNumberedClasses = 20;
constexpr std::size_t kMostClasses = 10'000;
/// From here on, a float64 does not hold every whole number.
constexpr double kFirstRounded = 0x1p53;

/// What would be a class.
struct Candidate {
  /// Its number, or 0 if it is text.
  double value = 0;
  /// Its commonest spelling, if it has any.
  std::string_view name = {};
};

struct Candidates {
  /// By number and then by name, which does not depend on the order of the rows.
  std::vector<Candidate> classes;
  /// For each row.
  std::vector<std::int64_t> positions;
};

/// As 00420 is. No amount is written so.
bool is_padded(std::string_view number) {
  return number.size() > 1 && number[0] == '0' && number[1] >= '0' && number[1] <= '9';
}

/// Labels are text, so each spelling is a class. But where nothing says that numbers are labels,
/// 1 and 1.0 are one.
Candidates candidates_of(const io::Column& column, const std::vector<double>& values,
                         std::optional<Task> task) {
  const bool is_text = column.kind == io::ColumnKind::text;
  if (!is_text && (!column.written.has_value() || task == Task::regression)) {
    std::vector<double> distinct = values;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    Candidates found;
    // Adding 0 makes -0 into 0.
    for (const double value : distinct) found.classes.push_back({.value = value + 0.0});
    for (const double value : values) {
      found.positions.push_back(std::ranges::lower_bound(distinct, value) - distinct.begin());
    }
    return found;
  }

  const std::vector<std::string>& spellings = is_text ? column.categories : column.spellings;
  Candidates found{
      .classes = {},
      .positions = (is_text ? column.values : column.written).to_vector<std::int64_t>()};
  std::vector<std::size_t> rows(spellings.size());
  std::vector<double> numbers(spellings.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    ++rows.at(found.positions[row]);
    if (!is_text) numbers[found.positions[row]] = values[row] + 0.0;
  }
  std::map<std::pair<double, std::string>, std::vector<std::size_t>> groups;
  for (std::size_t at = 0; at < spellings.size(); ++at) {
    if (rows[at] == 0) continue;
    const std::string& name = spellings[at];
    const bool is_label = task || is_padded(name) || std::abs(numbers[at]) >= kFirstRounded;
    const std::string key = is_text    ? io::fold_text(name) + '\0' + name
                            : is_label ? io::plain_text(name)
                                       : "";
    groups[{numbers[at], key}].push_back(at);
  }
  std::vector<std::int64_t> renumbering(spellings.size());
  for (const auto& [key, members] : groups) {
    for (const std::size_t at : members) renumbering[at] = std::ssize(found.classes);
    const std::size_t commonest =
        std::ranges::max(members, {}, [&](std::size_t at) { return rows[at]; });
    found.classes.push_back({.value = key.first, .name = spellings[commonest]});
  }
  for (std::int64_t& position : found.positions) position = renumbering[position];
  return found;
}

bool look_like_classes(const std::vector<Candidate>& classes, std::size_t rows, DType dtype) {
  const auto has_whole_value = [](const Candidate& each) {
    return each.value == std::floor(each.value);
  };
  if (2 * classes.size() > rows || !std::ranges::all_of(classes, has_whole_value)) return false;
  // An array of integers that fill 0 to n - 1 is how sets with many classes are labelled.
  if (!is_floating(dtype) && classes.front().value == 0 && 10 * classes.size() <= rows &&
      classes.back().value == static_cast<double>(classes.size() - 1)) {
    return true;
  }
  return classes.size() <= kMostNumberedClasses ||
         std::ranges::any_of(classes, is_padded, &Candidate::name);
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
  const bool has_spellings = column.written.has_value();
  if (column.kind == io::ColumnKind::date && !(has_spellings && task == Task::classification)) {
    refuse("dates cannot be the target, except as classes; choose another");
  }
  if (is_text && task == Task::regression) {
    refuse(fmt::format("regression needs numbers, but the target is text, such as '{:.60}'",
                       column.categories.at(static_cast<std::size_t>(values.front()))));
  }
  const Candidates found = candidates_of(column, values, task);
  const std::size_t count = found.classes.size();
  if (count < 2) refuse("the target is the same in every row that has one; choose another");

  Labels labels{.target = {.name = column.name}};
  const bool classifies =
      task ? task == Task::classification
           : is_text || look_like_classes(found.classes, values.size(), column.values.dtype());
  if (!classifies) {
    labels.values = asarray(values);
    return labels;
  }
  if (count > kMostClasses ||
      (!task && count > kMostNumberedClasses && 2 * count > values.size())) {
    refuse(fmt::format("{} different values in {} rows are too many to be classes; choose another",
                       count, values.size()));
  }
  const auto is_rounded = [](const Candidate& each) {
    return std::abs(each.value) >= kFirstRounded;
  };
  if (!has_spellings && std::ranges::any_of(found.classes, is_rounded)) {
    refuse("such long numbers are rounded, which could merge classes; read them as categories");
  }

  bool are_numbers = column.kind == io::ColumnKind::number;
  for (const Candidate& each : found.classes) {
    const std::string plain = fmt::format("{}", each.value);
    labels.target.classes.push_back(is_text || has_spellings ? std::string(each.name) : plain);
    labels.target.numbers.push_back(each.value);
    are_numbers = are_numbers && labels.target.classes.back() == plain;
  }
  if (!are_numbers) labels.target.numbers.clear();
  labels.values = asarray(found.positions);
  labels.warnings = lone_class_warnings(found.positions, labels.target, locate);
  return labels;
}

}  // namespace jiffy::data
