#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <string_view>

#include "jiffy/base/version.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::cli {
namespace {

constexpr std::int64_t kLargestCount = 1'000'000'000;
constexpr std::int64_t kWidestLayer = 1'000'000;

/// CLI11's own conversion reads "010" as 8, and "-1" as a large unsigned number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return number;
}

template <class Integer>
Integer parse_integer(const char* flag, std::string_view text, Integer least, Integer most) {
  const std::optional<Integer> number = parse_number<Integer>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError(
      fmt::format("{}: '{}' is not a whole number from {} to {}", flag, text, least, most));
}

double parse_rate(std::string_view text) {
  const std::optional<double> rate = parse_number<double>(text);
  if (rate && std::isfinite(*rate) && *rate > 0) return *rate;
  throw UsageError(fmt::format("--rate: '{}' is not a positive number, such as 0.003", text));
}

std::vector<std::int64_t> parse_layers(std::string_view text) {
  std::vector<std::int64_t> widths;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    widths.push_back(
        parse_integer<std::int64_t>("--layers", text.substr(start, end - start), 1, kWidestLayer));
    start = end + 1;
  }
  return widths;
}

std::string parse_backend(const std::string& name) {
  std::string known;
  for (const BackendInfo& backend : backends()) {
    if (backend.name == name) return name;
    known += (known.empty() ? "" : ", ") + backend.name;
  }
  throw UsageError(fmt::format("--backend: '{}' is unknown; choose from {}", name, known));
}

void declare_train(CLI::App& command, TrainArguments& train) {
  using Text = const std::string&;
  const auto add = [&](Text name, Text value, Text help, const std::function<void(Text)>& store) {
    command.add_option_function<std::string>(name, store, help)->type_name(value);
  };
  add("DATA", "", "A CSV or TSV file, or a folder of IDX files (default: built-in half-moons)",
      [&](Text text) { train.data = text; });
  add("--target", "COLUMN", "The column to predict (default: the last)",
      [&](Text text) { train.target = text; });
  add("--layers", "N,N,...", "The widths of the hidden layers (default: 64,64)",
      [&](Text text) { train.layers = parse_layers(text); });
  add("--epochs", "N", "Passes over the training rows (default: 10 to 100, by their number)",
      [&](Text text) {
        train.epochs = parse_integer<std::int64_t>("--epochs", text, 1, kLargestCount);
      });
  add("--batch", "N", "Rows in each step (default: 32, or 128 from 10,000 rows)", [&](Text text) {
    train.batch = parse_integer<std::int64_t>("--batch", text, 1, kLargestCount);
  });
  add("--rate", "R", "The learning rate at the start; it falls to 0 (default: 0.003)",
      [&](Text text) { train.rate = parse_rate(text); });
  add("--seed", "N", "Decides the split, the first weights and the shuffles (default: 0)",
      [&](Text text) {
        train.seed = parse_integer<std::uint64_t>("--seed", text, 0,
                                                  std::numeric_limits<std::uint64_t>::max());
      });
  add("--backend", "B", "One of those that 'jiffy info' lists (default: the first usable)",
      [&](Text text) { train.options.backend = parse_backend(text); });
  add("--threads", "N", "The most threads to use (default: 0, for no limit)",
      [&](Text text) { train.options.threads = parse_integer("--threads", text, 0, 65536); });
  command.add_flag("--json", train.json, "Print one JSON object, and no plots");
}

}  // namespace

Arguments parse_arguments(int count, const char* const* words) {
  CLI::App app("Jiffy trains neural networks through its own compiler.", "jiffy");
  app.set_version_flag("--version", "jiffy " + version());
  app.require_subcommand(0, 1);
  TrainArguments train;
  declare_train(*app.add_subcommand("train", "Train a network, and test it on held-out rows"),
                train);
  app.add_subcommand("info", "Show the version, the CPU's features and the back ends");
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return HelpArguments{app.help()};
  } catch (const CLI::CallForVersion&) {
    return HelpArguments{app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see 'jiffy {}--help'", error.what(),
                                 app.got_subcommand("train") ? "train " : ""));
  }
  if (app.got_subcommand("train")) return train;
  if (app.got_subcommand("info")) return InfoArguments{};
  throw UsageError("give a command, 'train' or 'info'; see 'jiffy --help'");
}

}  // namespace jiffy::cli
