#pragma once

#include "arguments.hpp"

namespace jiffy::cli {

void run_train(const TrainArguments& arguments);

}  // namespace jiffy::cli
