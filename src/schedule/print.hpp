#pragma once

#include <string>

#include "schedule/program.hpp"

namespace jiffy::schedule {

/// The steps, and then the kernels.
std::string to_text(const Program& program);

}  // namespace jiffy::schedule
