#include "io/csv/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/file.hpp"

namespace jiffy::io::csv {
namespace {

/// "Body Mass" and "body_mass" are one name.
std::string fold_name(std::string_view name) {
  std::string folded = fold_text(name);
  std::erase_if(folded, [](char letter) { return letter == ' ' || letter == '_'; });
  return folded;
}

}  // namespace

ColumnNames::ColumnNames(std::span<const Column> columns) : columns_(columns) {
  for (std::size_t at = 0; at < columns.size(); ++at) {
    exact_[columns[at].name].push_back(at);
    folded_[fold_name(columns[at].name)].push_back(at);
  }
}

std::span<const std::size_t> ColumnNames::find(std::string_view name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  if (const auto found = folded_.find(fold_name(name)); found != folded_.end()) {
    return found->second;
  }
  return {};
}

std::string ColumnNames::describe_absence(std::string_view name) const {
  constexpr std::size_t kMostListed = 100;
  std::string list = columns_.empty() ? "none" : "";
  for (const Column& column : columns_.first(std::min(columns_.size(), kMostListed))) {
    list += (list.empty() ? "" : ", ") + quote(column.name);
  }
  if (columns_.size() > kMostListed) {
    list += fmt::format(" and {} more", columns_.size() - kMostListed);
  }
  return fmt::format("{} column is named {}; there are {}",
                     find(name).empty() ? "no" : "more than one", quote(name), list);
}

}  // namespace jiffy::io::csv

namespace jiffy::io {

std::optional<std::size_t> Table::find(std::string_view name) const {
  const auto exact = std::ranges::find(columns, name, &Column::name);
  if (exact != columns.end()) return exact - columns.begin();
  const csv::ColumnNames names(columns);
  const std::span<const std::size_t> found = names.find(name);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

const Column& Table::at(std::string_view name) const {
  if (const std::optional<std::size_t> position = find(name)) return columns[*position];
  throw Error(csv::ColumnNames(columns).describe_absence(name));
}

std::string to_string(ColumnKind kind) {
  return kind == ColumnKind::number ? "number" : kind == ColumnKind::text ? "text" : "date";
}

}  // namespace jiffy::io
