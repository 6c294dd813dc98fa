#include "table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "jiffy/io/csv.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::cli {
namespace {

/// More distinct whole numbers than this are amounts, not classes.
constexpr std::size_t kMostNumberedClasses = 20;

/// One column of a table, with what a message about it needs.
struct Source {
  const std::string* path;
  const io::Table* table;
  std::size_t position;

  const io::Column& column() const { return table->columns[position]; }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(
        fmt::format("{}: column {} ('{:.60}'): {}", *path, position + 1, column().name, cause));
  }
  std::string locate(std::size_t row) const {
    return fmt::format("{}: line {}, column {} ('{:.60}')", *path, table->lines[row], position + 1,
                       column().name);
  }
  [[noreturn]] void refuse(std::size_t row, const std::string& cause) const {
    throw Error(locate(row) + ": " + cause);
  }
  /// Blames the first row that holds this category.
  [[noreturn]] void refuse_text(std::size_t category, const std::string& cause) const {
    const std::vector<std::size_t> cells = column().values.to_vector<std::size_t>();
    refuse(std::ranges::find(cells, category) - cells.begin(),
           fmt::format("'{:.60}' {}", column().categories[category], cause));
  }
};

std::size_t find_target(const std::string& path, const io::Table& table,
                        const std::optional<std::string>& name) {
  if (!name) return table.columns.size() - 1;
  const auto found = std::ranges::find(table.columns, *name, &io::Column::name);
  if (found != table.columns.end()) return found - table.columns.begin();
  constexpr std::size_t kMostListed = 40;
  std::string names;
  for (std::size_t at = 0; at < std::min(table.columns.size(), kMostListed); ++at) {
    names += fmt::format("{}'{:.60}'", at == 0 ? "" : ", ", table.columns[at].name);
  }
  throw UsageError(fmt::format("{}: --target: no column is named '{}'; there are {}{}", path, *name,
                               names, table.columns.size() > kMostListed ? ", ..." : ""));
}

/// The column's numbers, or its positions in the categories, with none missing.
std::vector<double> complete_values(const Source& source) {
  std::vector<double> values = source.column().values.to_vector<double>();
  const bool is_text = !source.column().categories.empty();
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row]) || (is_text && values[row] < 0)) {
      source.refuse(row, "the value is missing; fill it in, or delete the row");
    }
    if (std::abs(values[row]) > std::numeric_limits<float>::max()) {
      source.refuse(row, fmt::format("{} is too large to train on", values[row]));
    }
  }
  return values;
}

/// Whether text is an amount with separators, a currency, a percentage or brackets: "$1,200".
bool is_formatted_number(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t first = text.find_first_of(kDigits);
  if (first == std::string_view::npos) return false;
  const std::size_t end = text.find_last_of(kDigits) + 1;
  const auto is_sign = [](std::string_view part) {
    for (const std::string_view code : {"USD", "EUR", "GBP", "CHF", "R$", "kr"}) {
      if (part.find(code) != std::string_view::npos) return true;
    }
    return std::ranges::none_of(part, [](unsigned char byte) {
      return std::isalpha(byte) != 0 || byte == '<' || byte == '>' || byte >= 0xE3;
    });
  };
  const std::string_view digits = text.substr(first, end - first);
  return is_sign(text.substr(0, first)) && is_sign(text.substr(end)) &&
         std::ranges::all_of(digits, [](unsigned char byte) {
           return std::isdigit(byte) != 0 || byte >= 0x80 ||
                  std::string_view(".,' _").find(static_cast<char>(byte)) != std::string_view::npos;
         });
}

/// Refuses text that would be learnt as classes without being classes.
void check_are_classes(const Source& source) {
  const std::vector<std::string>& names = source.column().categories;
  if (std::ranges::all_of(names, is_formatted_number)) {
    source.refuse_text(0, "is not a plain number; write it like 1234.5, with no unit");
  }
  const std::size_t rows = source.table->lines.size();
  if (names.size() > kMostNumberedClasses && names.size() > rows / 2) {
    source.refuse(fmt::format(
        "{} different texts in {} rows are too many to be classes; choose another --target",
        names.size(), rows));
  }
  std::map<std::string, std::size_t> folded;
  for (std::size_t at = 0; at < names.size(); ++at) {
    std::string lower = names[at];
    for (char& letter : lower) {
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    // Single letters are exempt: in handwriting, 'a' and 'A' are two classes.
    if (const auto [earlier, is_new] = folded.emplace(lower, at); !is_new && lower.size() > 1) {
      source.refuse_text(
          at, fmt::format("differs from '{:.60}' only in letter case; spell each class one way",
                          names[earlier->second]));
    }
  }
}

/// The values in order, if they are a few whole numbers that repeat; otherwise none.
std::vector<double> numbered_classes(const std::vector<double>& values) {
  const std::size_t most = std::min(kMostNumberedClasses, values.size() / 2);
  std::set<double> distinct;
  for (const double value : values) {
    distinct.insert(value);
    if (value != std::floor(value) || distinct.size() > most) return {};
  }
  return {distinct.begin(), distinct.end()};
}

/// A class with one row cannot be both learnt and tested. It is most often another one, mistyped.
void warn_of_lone_classes(const Source& source, Dataset& dataset) {
  const std::vector<std::size_t> labels = dataset.train.y.to_vector<std::size_t>();
  std::vector<std::size_t> counts(dataset.classes.size());
  for (const std::size_t label : labels) ++counts[label];
  const auto lone =
      std::ranges::find_if(labels, [&](std::size_t label) { return counts[label] == 1; });
  if (lone == labels.end()) return;
  const std::ptrdiff_t others = std::ranges::count(counts, 1) - 1;
  dataset.warnings.push_back(
      fmt::format("{}: no other row has the class '{:.60}'; is it mistyped?{}",
                  source.locate(lone - labels.begin()), dataset.classes[*lone],
                  others > 0 ? fmt::format(" ({} more like it)", others) : ""));
}

void read_target(const Source& source, Dataset& dataset) {
  const std::vector<double> values = complete_values(source);
  if (std::ranges::min(values) == std::ranges::max(values)) {
    source.refuse("the target is the same in every row; choose another --target");
  }
  dataset.target = source.column().name;
  dataset.train.y = source.column().values;
  if (!source.column().categories.empty()) {
    check_are_classes(source);
    dataset.classes = source.column().categories;
    return;
  }
  const std::vector<double> numbers = numbered_classes(values);
  if (numbers.empty()) return;
  std::vector<std::int64_t> positions(values.size());
  std::ranges::transform(values, positions.begin(), [&](double value) {
    return std::ranges::lower_bound(numbers, value) - numbers.begin();
  });
  dataset.train.y = asarray(positions);
  for (const double number : numbers) dataset.classes.push_back(fmt::format("{}", number));
}

/// Lets go of each column once it is copied, so that the table is never in memory three times.
void read_inputs(const std::string& path, io::Table& table, std::size_t target, Dataset& dataset) {
  const std::size_t width = table.columns.size() - 1;
  std::vector<double> cells(table.lines.size() * width);
  for (std::size_t position = 0; position < table.columns.size(); ++position) {
    if (position == target) continue;
    const Source source{.path = &path, .table = &table, .position = position};
    if (!source.column().categories.empty()) {
      source.refuse_text(0, "is not a plain number, and only the --target column may hold text");
    }
    const std::vector<double> values = complete_values(source);
    for (std::size_t row = 0; row < values.size(); ++row) {
      cells[(row * width) + dataset.inputs.size()] = values[row];
    }
    dataset.inputs.push_back(source.column().name);
    table.columns[position].values = Tensor();
  }
  dataset.train.x = asarray(cells, {table.lines.size(), width});
}

}  // namespace

Dataset read_table(const std::string& path, const std::optional<std::string>& target) {
  io::Table table = io::read_csv(path);
  if (table.columns.size() < 2) {
    throw Error(
        path +
        ": there is one column; training needs inputs and a target, separated by commas or tabs");
  }
  if (table.lines.size() < 2) {
    throw Error(
        fmt::format("{}: training and testing need at least 2 rows under the header, not {}", path,
                    table.lines.size()));
  }
  const std::size_t position = find_target(path, table, target);
  Dataset dataset;
  read_inputs(path, table, position, dataset);
  const Source source{.path = &path, .table = &table, .position = position};
  read_target(source, dataset);
  if (dataset.is_classification()) warn_of_lone_classes(source, dataset);
  return dataset;
}

}  // namespace jiffy::cli
