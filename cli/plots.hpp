#pragma once

#include <string>

#include "report.hpp"

// The loss of each epoch; then the decision boundary, for classes of two numbers, or the
// predictions against the truth, for regression.

namespace jiffy::cli {

/// Drawn to suit standard output.
std::string plots_as_text(const Plan& plan, const Outcome& outcome);

std::string plots_as_svg(const Plan& plan, const Outcome& outcome);

}  // namespace jiffy::cli
