#pragma once

#include "jiffy/data/table_model.hpp"
#include "jiffy/train/result.hpp"
#include "plan.hpp"
#include "run_file.hpp"

namespace jiffy::cli {

/// Trains with Adam on shuffled batches, at a rate that falls linearly to 0, and leaves the model
/// as it was after its best epoch. `file` may be null. Throws if the run diverges or is stopped.
train::FitResult fit_model(data::TableModel& model, const Plan& plan, RunFile* file);

}  // namespace jiffy::cli
