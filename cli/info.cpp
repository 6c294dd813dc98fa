#include "info.hpp"

#include <fmt/format.h>

#include "jiffy/base/version.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::cli {

std::string info() {
  std::string features;
  for (const std::string& feature : cpu_features()) features += " " + feature;
  std::string text = fmt::format("jiffy {}\nCPU features:{}\nBack ends, the preferred first:\n",
                                 version(), features.empty() ? " none that Jiffy uses" : features);
  for (const BackendInfo& backend : backends({.trial = true})) {
    text += fmt::format("  {:<10} {}: {}\n", backend.name, backend.usable ? "usable" : "not usable",
                        backend.reason);
  }
  const std::string selected = selected_isa();
  if (selected.empty()) return text;
  text += "Instruction sets:";
  for (const std::string& isa : usable_isas()) {
    text += fmt::format(" {}{}", isa, isa == selected ? " (selected)" : "");
  }
  return text + "\n";
}

}  // namespace jiffy::cli
