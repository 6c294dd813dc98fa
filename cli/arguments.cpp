#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <functional>
#include <limits>
#include <utility>

#include "flag_values.hpp"
#include "jiffy/base/version.hpp"

namespace jiffy::cli {
namespace {

using Text = const std::string&;

constexpr std::int64_t kWidestLayer = 1'000'000;
constexpr std::size_t kMostHiddenLayers = 100;
constexpr std::int64_t kMostThreads = 65536;
constexpr const char* kModelHelp = "A file from 'jiffy train --out', or an .onnx file";

/// Declares a command's flags under one heading of its help.
class Flags {
 public:
  Flags(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  CLI::Option* add(Text name, Text value, Text help, const std::function<void(Text)>& store) const {
    const auto store_or_name_the_flag = [name, store](Text text) {
      try {
        store(text);
      } catch (const UsageError& error) {
        throw UsageError(name + ": " + error.what());
      }
    };
    return command_->add_option(name)
        ->description(help)
        ->each(store_or_name_the_flag)
        ->type_name(value)
        ->group(heading_);
  }

  /// A flag that may be repeated, and takes a list of columns each time.
  CLI::Option* add_columns(Text name, Text help, const std::function<void(Text)>& store) const {
    const auto store_each = [store](Text text) {
      for (const std::string& column : parse_list(text)) store(column);
    };
    return add(name, "COLUMN,...", help, store_each)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  CLI::Option* add_switch(Text name, bool& value, Text help) const {
    return command_->add_flag(name, value, help)->group(heading_);
  }

 private:
  CLI::App* command_;
  std::string heading_;
};

void declare_reading(CLI::App& command, io::CsvOptions& csv) {
  const Flags flags(command, "Where a table is ambiguous");
  flags.add("--delimiter", "CHAR", "What parts the cells: ',', ';', '|', tab or space",
            [&](Text text) {
              const std::string name = text == "\t" ? "tab" : text == " " ? "space" : text;
              csv.delimiter = ",;|\t "[parse_choice(name, {",", ";", "|", "tab", "space"})];
            });
  flags.add("--decimal", "MARK", "The decimal mark, '.' or ','; the other parts thousands",
            [&](Text text) { csv.decimal = parse_choice(text, {".", ","}) == 0 ? '.' : ','; });
  flags.add("--date-order", "ORDER", "dmy if 03/04/2020 is in April, mdy if it is in March",
            [&](Text text) { csv.dayfirst = parse_choice(text, {"dmy", "mdy"}) == 0; });
  flags.add("--encoding", "NAME", "If it is not UTF-8; Excel's is usually windows-1252",
            [&](Text text) { csv.encoding = text; });
  flags.add("--header-line", "N", "The line that names the columns",
            [&](Text text) { csv.header_line = parse_count(text); });
}

void declare_columns(CLI::App& command, data::DatasetOptions& reading) {
  const Flags flags(command, "Columns");
  flags.add("--target", "COLUMN", "The column to predict (default: the last)",
            [&](Text text) { reading.target = text; });
  flags.add("--task", "TASK", "classification or regression (default: by the target)",
            [&](Text text) {
              reading.task = parse_choice(text, {"classification", "regression"}) == 0
                                 ? data::Task::classification
                                 : data::Task::regression;
            });
  flags.add_columns("--drop", "Leave these out",
                    [&](Text name) { reading.csv.drop.push_back(name); });
  const auto add_kind = [&](Text flag, Text help, io::ColumnKind kind) {
    flags.add_columns(flag, help, [&reading, kind](Text name) { reading.csv.kinds[name] = kind; });
  };
  add_kind("--numeric", "Use these, as numbers", io::ColumnKind::number);
  add_kind("--categorical", "Use these, as categories", io::ColumnKind::text);
  add_kind("--date", "Use these, as dates", io::ColumnKind::date);
  flags
      .add_columns("--not-missing", "Take these, such as NA, for categories or classes",
                   [&](Text text) { reading.csv.not_missing.push_back(text); })
      ->type_name("TEXT,...");
  flags
      .add_columns("--missing", "Take these, such as NA or -999, for missing values",
                   [&](Text text) { reading.csv.missing.push_back(text); })
      ->type_name("TEXT,...");
  CLI::Option* const match = flags.add_switch("--match-case", reading.csv.match_case,
                                              "Always tell 'a' from 'A' in categories and classes");
  flags.add_switch("--ignore-case", reading.csv.ignore_case, "Never tell them apart")
      ->excludes(match);
}

void declare_training(CLI::App& command, TrainArguments& train) {
  const Flags flags(command, "Training");
  flags.add("--layers", "N,N,...", "The widths of the hidden layers (default: 64,64)",
            [&](Text text) {
              train.layers.clear();
              for (const std::string& width : parse_list(text)) {
                train.layers.push_back(parse_count(width, kWidestLayer));
              }
              if (train.layers.size() > kMostHiddenLayers) {
                throw UsageError(fmt::format("there may be at most {}", kMostHiddenLayers));
              }
            });
  flags.add("--epochs", "N", "Passes over the training rows (default: 10 to 100)",
            [&](Text text) { train.epochs = parse_count(text); });
  flags.add("--batch", "N", "Rows in each step (default: 32, or more for a large table)",
            [&](Text text) { train.batch = parse_count(text); });
  flags.add("--rate", "R", "The first learning rate; it falls to 0 (default: 0.003)",
            [&](Text text) { train.rate = parse_rate(text); });
  flags.add("--seed", "N", "Decides the split, weights and shuffles (default: 0)", [&](Text text) {
    train.seed = parse_whole(text, 0, std::numeric_limits<std::uint64_t>::max());
  });
  flags.add("--precision", "P[,P]",
            "float16, bfloat16, float32 (default) or float64; a second is the gradients'",
            [&](Text text) { train.precision = parse_precision(text); });
  flags.add("--streams", "N", "Shares of each batch to compute in parallel (default: 1)",
            [&](Text text) { train.streams = static_cast<int>(parse_count(text, kMostThreads)); });
  flags.add("--threads", "N", "The most threads to use (default: 0, for every CPU)",
            [&](Text text) {
              train.options.threads = static_cast<int>(parse_whole(text, 0, kMostThreads));
            });
  flags.add("--backend", "B", "One that 'jiffy info' lists (default: the first usable)",
            [&](Text text) { train.options.backend = parse_backend(text); });
}

void declare_results(CLI::App& command, TrainArguments& train) {
  const Flags flags(command, "Results");
  CLI::Option* const out = flags.add(
      "--out", "MODEL", "Save the model here, and checkpoints on the way", [&](Text text) {
        if (text.empty() || text.ends_with(".npy") || text.ends_with(".npz")) {
          throw UsageError(fmt::format("'{}' is not a name like model.safetensors", text));
        }
        train.out = text;
      });
  flags.add_switch("--resume", train.resume, "Go on from the checkpoint in MODEL, if there is one")
      ->needs(out);
  flags
      .add("--checkpoint-every", "SECONDS",
           "The time between checkpoints (default: 1, or more for a large network)",
           [&](Text text) { train.checkpoint_seconds = parse_seconds(text); })
      ->needs(out);
  flags.add("--plot", "FILE.svg", "Save the plots",
            [&](Text text) { train.plot = parse_path(text, ".svg"); });
  flags.add_switch("--profile", train.profile, "Time each instruction of a training step");
  flags.add_switch("--json", train.json, "Print one JSON object, and nothing else");
}

void declare_train(CLI::App& command, TrainArguments& train) {
  Flags(command, "Positionals")
      .add("DATA", "", "A CSV, TSV or .npz file, or a folder of IDX files (default: half-moons)",
           [&](Text text) { train.data = text; });
  declare_columns(command, train.reading);
  declare_training(command, train);
  declare_results(command, train);
  declare_reading(command, train.reading.csv);
}

void declare_predict(CLI::App& command, PredictArguments& predict) {
  const Flags flags(command, "Positionals");
  flags.add("MODEL", "", kModelHelp, [&](Text text) { predict.model = text; })->required();
  flags
      .add("DATA", "", "A CSV, TSV, .npz, .npy or IDX file, or a folder of IDX files",
           [&](Text text) { predict.data = text; })
      ->required();
  Flags(command, "For an ONNX model")
      .add("--out", "FILE", "Save the outputs in an .npy or .npz file, and print nothing",
           [&](Text text) {
             predict.out = text.ends_with(".npy") ? text : parse_path(text, ".npz");
           });
  declare_reading(command, predict.csv);
}

void declare_export(CLI::App& command, ExportArguments& exported) {
  const Flags flags(command, "Options");
  flags.add("MODEL", "", kModelHelp, [&](Text text) { exported.model = text; })->required();
  flags
      .add("OUT", "", "The .c file to write; its header goes beside it",
           [&](Text text) { exported.source = parse_path(text, ".c"); })
      ->required();
  flags.add("--name", "NAME", "Starts every name in the header (default: the file's)",
            [&](Text text) { exported.name = text; });
  Flags(command, "For an ONNX model")
      .add("--like", "DATA", "An .npy or .npz file of inputs, whose shapes are compiled in",
           [&](Text text) { exported.like = text; });
}

void check_needs_onnx(const CLI::App& command, Text flag, Text model) {
  if (command.count(flag) > 0 && !is_onnx_path(model))
    throw UsageError(flag + " is for a model in an .onnx file");
}

void check_predict(const CLI::App& command, const PredictArguments& predict) {
  check_needs_onnx(command, "--out", predict.model);
  if (!is_onnx_path(predict.model)) return;
  if (!predict.data.ends_with(".npy") && !predict.data.ends_with(".npz"))
    throw UsageError("an ONNX model takes its inputs from an .npy or .npz file");
  for (const char* flag :
       {"--delimiter", "--decimal", "--date-order", "--encoding", "--header-line"}) {
    if (command.count(flag) > 0) throw UsageError(fmt::format("{} is for a table", flag));
  }
}

/// Refuses flags that would be ignored, or that contradict each other.
void check_train(const CLI::App& command, const TrainArguments& train) {
  if (!train.data || !data::is_table_path(*train.data)) {
    for (const char* flag :
         {"--target", "--drop", "--numeric", "--categorical", "--date", "--not-missing",
          "--missing", "--match-case", "--ignore-case", "--delimiter", "--decimal", "--date-order",
          "--encoding", "--header-line"}) {
      if (command.count(flag) == 0) continue;
      throw UsageError(fmt::format("{} is for a table, so DATA must be a CSV or TSV file", flag));
    }
  }
  const auto place_of = [](Text path) {
    return std::filesystem::absolute(path).lexically_normal();
  };
  if (train.out && train.plot && place_of(*train.out) == place_of(*train.plot)) {
    throw UsageError("--plot: the plots would replace the model in " + *train.out);
  }
  const std::optional<std::string>& target = train.reading.target;
  for (const std::string& name : train.reading.csv.drop) {
    if (!target || io::fold_text(name) != io::fold_text(*target)) continue;
    throw UsageError(fmt::format("--drop: '{}' is the --target", name));
  }
}

}  // namespace

bool is_onnx_path(const std::string& path) {
  const auto is_same_letter = [](char given, char small) { return (given | ' ') == small; };
  return std::ranges::equal(std::filesystem::path(path).extension().string(),
                            std::string_view(".onnx"), is_same_letter);
}

Arguments parse_arguments(int count, const char* const* words) {
  CLI::App app("Jiffy trains neural networks through its own compiler.", "jiffy");
  app.set_version_flag("--version", "jiffy " + version());
  app.require_subcommand(0, 1);
  TrainArguments train;
  PredictArguments predict;
  ExportArguments exported;
  declare_train(*app.add_subcommand("train", "Train a network, and test it on held-out rows"),
                train);
  declare_predict(*app.add_subcommand("predict", "Print a model's predictions, as CSV"), predict);
  declare_export(*app.add_subcommand("export", "Write a model as C99"), exported);
  InfoArguments info;
  Flags(*app.add_subcommand("info", "Show the version, the CPU's features and the back ends"),
        "Positionals")
      .add("MODEL", "", "Show this ONNX model's inputs, outputs and size instead",
           [&](Text text) { info.model = text; });
  try {
    app.parse(count, words);
  } catch (const CLI::CallForHelp&) {
    return HelpArguments{app.help()};
  } catch (const CLI::CallForVersion&) {
    return HelpArguments{app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw UsageError(fmt::format("{}; see 'jiffy {}--help'", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  if (app.got_subcommand("train")) {
    check_train(*app.get_subcommand("train"), train);
    return train;
  }
  if (app.got_subcommand("predict")) {
    check_predict(*app.get_subcommand("predict"), predict);
    return predict;
  }
  if (app.got_subcommand("export")) {
    check_needs_onnx(*app.get_subcommand("export"), "--like", exported.model);
    return exported;
  }
  if (info.model && !is_onnx_path(*info.model))
    throw UsageError(fmt::format("'{}' is not a name like model.onnx", *info.model));
  if (app.got_subcommand("info")) return info;
  throw UsageError("give a command: train, predict, export or info; see 'jiffy --help'");
}

}  // namespace jiffy::cli
