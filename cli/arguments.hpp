#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "jiffy/base/options.hpp"
#include "jiffy/data/dataset.hpp"
#include "jiffy/train/precision.hpp"

namespace jiffy::cli {

/// A fault in the command line, as opposed to the data or the run.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HelpArguments {
  std::string text;
};

struct InfoArguments {
  std::optional<std::string> model;
};

/// What is left empty here has a default that depends on the data.
struct TrainArguments {
  std::optional<std::string> data;
  data::DatasetOptions reading;
  /// The widths of the hidden layers.
  std::vector<std::int64_t> layers = {64, 64};
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> batch;
  double rate = 0.003;
  std::uint64_t seed = 0;
  int streams = 1;
  train::Precision precision;
  Options options;
  std::optional<std::string> out;
  bool resume = false;
  std::optional<double> checkpoint_seconds;
  std::optional<std::string> plot;
  bool profile = false;
  bool json = false;
};

struct PredictArguments {
  std::string model;
  std::string data;
  io::CsvOptions csv;
  std::optional<std::string> out;
};

struct ExportArguments {
  std::string model;
  std::string source;
  std::optional<std::string> name;
  /// Arrays with the shapes that an ONNX model's inputs are to have.
  std::optional<std::string> like;
};

/// Whether its extension is ".onnx", in any case.
bool is_onnx_path(const std::string& path);

using Arguments =
    std::variant<HelpArguments, InfoArguments, TrainArguments, PredictArguments, ExportArguments>;

/// Throws a `UsageError` if the command line makes no sense.
Arguments parse_arguments(int count, const char* const* words);

}  // namespace jiffy::cli
