#pragma once

#include <string>

#include "kernel/kernel.hpp"

namespace jiffy::kernel {

/// The axes on one line, and then a line for each instruction.
std::string to_text(const Kernel& kernel);

}  // namespace jiffy::kernel
