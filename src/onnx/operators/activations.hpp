#pragma once

#include <optional>
#include <string_view>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::onnx {

/// A function that is an operator, and that a recurrent layer may also name.
struct Activation {
  std::string_view name;
  Tensor (*apply)(const Tensor& x, double alpha, double beta);
  /// The defaults of those that it takes.
  std::optional<double> alpha = {};
  std::optional<double> beta = {};
};

/// Unlike those of `nn`, these keep terms that are too small to change the largest. A log
/// probability of -3e-8 is then not 0. The first keeps the axes.
Tensor fine_log_sum_exp(const Tensor& x, const Axes& axes);
Tensor fine_log_softmax(const Tensor& x, const Axes& axes);

/// By its name, in any case. Throws if there is none.
const Activation& find_activation(std::string_view name);

}  // namespace jiffy::onnx
