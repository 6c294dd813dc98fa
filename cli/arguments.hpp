#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "jiffy/base/options.hpp"

namespace jiffy::cli {

/// A fault in the command line, as opposed to the data or the run.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HelpArguments {
  std::string text;
};

struct InfoArguments {};

/// What is left empty here has a default that depends on the data.
struct TrainArguments {
  std::optional<std::string> data;
  std::optional<std::string> target;
  /// The widths of the hidden layers.
  std::vector<std::int64_t> layers = {64, 64};
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> batch;
  double rate = 0.003;
  std::uint64_t seed = 0;
  Options options;
  bool json = false;
};

using Arguments = std::variant<HelpArguments, InfoArguments, TrainArguments>;

/// Throws a `UsageError` if the command line makes no sense.
Arguments parse_arguments(int count, const char* const* words);

}  // namespace jiffy::cli
