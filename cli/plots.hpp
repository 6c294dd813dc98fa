#pragma once

#include <string>

#include "fit.hpp"

namespace jiffy::cli {

/// The loss curve and, for classes of two inputs, the decision boundary, drawn to suit standard
/// output.
std::string draw_plots(const Model& model, const Dataset& dataset, const History& history,
                       const Options& options);

}  // namespace jiffy::cli
