#pragma once

#include <string>

#include "kernel/procedure.hpp"

namespace jiffy::kernel {

/// The axes on one line, and then a line for each instruction.
std::string to_text(const Kernel& kernel);
std::string to_text(const Procedure& procedure);

}  // namespace jiffy::kernel
