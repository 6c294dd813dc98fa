#include "jiffy/runtime/compile_report.hpp"

#include <ostream>

#include "base/fail.hpp"
#include "jiffy/base/quantities.hpp"

namespace jiffy {

double CompileReport::seconds() const {
  double total = 0;
  for (const Phase& phase : phases) total += phase.seconds;
  return total;
}

std::string to_string(const CompileReport& report) {
  std::string out =
      text("Compiled {} nodes for {} in {}, and planned {}\n", report.nodes, report.backend,
           format_duration(report.seconds()), format_bytes(report.planned_bytes));
  for (const auto& [name, seconds, nodes] : report.phases) {
    out += text("  {:<9} {:>8} {:>9} nodes\n", name, format_duration(seconds), nodes);
  }
  for (const auto& [name, count] : report.rewrites) {
    if (count > 0) out += text("  {:>8} x {}\n", count, name);
  }
  if (report.repeats > 0) {
    out += text(
        "  The graph repeats one step {} times. A loop written with scan is compiled once, "
        "whatever its length.\n",
        report.repeats);
  }
  return out;
}

std::ostream& operator<<(std::ostream& out, const CompileReport& report) {
  return out << to_string(report);
}

}  // namespace jiffy
