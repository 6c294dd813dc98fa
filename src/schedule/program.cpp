#include "schedule/program.hpp"

namespace jiffy::schedule {

std::vector<bool> called_kernels(const Program& program, bool is_timed) {
  std::vector is_called(program.kernels.size(), is_timed);
  for (const Step& step : program.steps) {
    const auto* launch = std::get_if<Launch>(&step);
    if (launch != nullptr && !launch->is_inlined) is_called[launch->kernel] = true;
  }
  return is_called;
}

}  // namespace jiffy::schedule
