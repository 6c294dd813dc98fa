#pragma once

#include "arguments.hpp"

// The commands that use a saved model.

namespace jiffy::cli {

void run_predict(const PredictArguments& arguments);
void run_export(const ExportArguments& arguments);

}  // namespace jiffy::cli
