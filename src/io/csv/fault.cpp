#include "io/csv/fault.hpp"

#include <fmt/format.h>

namespace jiffy::io::csv {
namespace {

std::string remedy(Option option) {
  switch (option) {
    case Option::delimiter: return "correct the line, or set the option delimiter";
    case Option::decimal: return "set the option decimal to the file's decimal mark, '.' or ','";
    case Option::dayfirst: return "set the option dayfirst to say whether the day comes first";
    case Option::encoding:
      return "save the file as UTF-8, or set the option encoding; Excel's files usually need "
             "\"windows-1252\"";
    case Option::header_line: return "add a header row, or set the option header_line";
    case Option::usecols: return "correct the header, or the option usecols";
    case Option::drop: return "correct the option drop";
    case Option::kinds:
      return "correct the cell, drop the column, or make it text with the option kinds";
    // The reader leaves these to those who know what a column is for.
    case Option::column_kind:
    case Option::match_case:
    case Option::not_missing: break;
  }
  return {};
}

}  // namespace

void refuse_until_set(Option option, const std::string& path, std::string_view cause) {
  throw CsvError(fmt::format("{}: {}", path, cause), option, remedy(option));
}

}  // namespace jiffy::io::csv
