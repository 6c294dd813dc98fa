#pragma once

#include <string>

#include "arguments.hpp"

namespace jiffy::cli {

/// Runs `jiffy train`, and returns its report.
std::string train(const TrainArguments& arguments);

}  // namespace jiffy::cli
