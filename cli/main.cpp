#include <csignal>
#include <exception>
#include <new>
#include <string>
#include <variant>

#include "arguments.hpp"
#include "console.hpp"
#include "deploy.hpp"
#include "info.hpp"
#include "jiffy/train/ranks.hpp"
#include "onnx.hpp"
#include "train.hpp"

namespace jiffy::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

struct Dispatch {
  void operator()(const HelpArguments& help) const { print(help.text); }
  void operator()(const InfoArguments& arguments) const {
    print(arguments.model ? describe_onnx(*arguments.model) : info());
  }
  void operator()(const TrainArguments& arguments) const { run_train(arguments); }
  void operator()(const PredictArguments& arguments) const { run_predict(arguments); }
  void operator()(const ExportArguments& arguments) const { run_export(arguments); }
};

/// The reader's remedies, in flags.
std::string remedy_for(io::CsvError::Option option) {
  using Option = io::CsvError::Option;
  switch (option) {
    case Option::delimiter: return "correct the line, or say what parts the cells with --delimiter";
    case Option::decimal: return "say which is the decimal mark with --decimal . or --decimal ,";
    case Option::dayfirst: return "say which comes first with --date-order dmy or --date-order mdy";
    case Option::encoding:
      return "save it as UTF-8, or name its encoding with --encoding; Excel's files usually need "
             "--encoding windows-1252";
    case Option::header_line: return "add a header row, or give its line with --header-line";
    case Option::usecols: return "the model needs that column, though its cells may be empty";
    case Option::drop: return "check --drop, where a comma within a name is written \\,";
    case Option::column_kind: return "name the column in --numeric, --date or --categorical";
    case Option::match_case:
      return "keep them apart with --match-case, or merge them with --ignore-case";
    case Option::not_missing:
      return "keep its rows by naming it in --not-missing, or leave them out with --missing";
    case Option::kinds: break;
  }
  return "correct the cell, or else train with that column in --categorical or --drop";
}

/// Under `mpirun`, rank 0 speaks for all who train.
bool is_spokesman() {
  try {
    return train::rank() == 0;
  } catch (const Error&) {
    return true;
  }
}

int run(int count, const char* const* words) {
  // A limit on the size of files is then a full disk like any other, rather than a signal.
  std::signal(SIGXFSZ, SIG_IGN);
  const bool is_training = count > 1 && std::string(words[1]) == "train";
  const auto fail = [&](const std::string& message, int status) {
    if (!is_training || is_spokesman()) complain(message);
    return status;
  };
  try {
    std::visit(Dispatch(), parse_arguments(count, words));
    return 0;
  } catch (const UsageError& error) {
    return fail(error.what(), kBadUsage);
  } catch (const data::UnknownColumn& error) {
    return fail(error.what(), kBadUsage);
  } catch (const io::CsvError& error) {
    return fail(error.cause() + "; " + remedy_for(error.option()),
                error.option() == io::CsvError::Option::drop ? kBadUsage : kFailed);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", kFailed);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailed);
  }
}

}  // namespace
}  // namespace jiffy::cli

int main(int count, char** words) { return jiffy::cli::run(count, words); }
