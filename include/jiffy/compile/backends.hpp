#pragma once

#include <string>
#include <vector>

#include "jiffy/base/options.hpp"

namespace jiffy {

struct BackendInfo {
  std::string name;
  bool usable = false;
  /// Why it is, or is not, usable on this machine.
  std::string reason;
};

/// Every back end in this build, the preferred one first.
std::vector<BackendInfo> backends();

/// The name of the back end that these options select. Throws if it is unknown or unusable.
std::string selected_backend(const Options& options = {});

/// The values of `Options::isa` that this CPU can run, the preferred one first.
std::vector<std::string> usable_isas();

/// The instruction set that these options select, or "" if this CPU has none for `native`. Throws
/// if they name one that is unknown or unusable.
std::string selected_isa(const Options& options = {});

/// Those of this CPU's features that matter to a back end, in lower case: "avx2", "fma".
std::vector<std::string> cpu_features();

}  // namespace jiffy
