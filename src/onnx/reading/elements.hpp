#pragma once

#include <optional>
#include <string>

#include "onnx/reading/messages.hpp"

namespace jiffy::onnx {

/// A tensor's elements, wherever they lie. External data must be within the folder of `model`, the
/// path of the model's file.
Tensor read_tensor(const TensorMessage& message, const std::optional<std::string>& model);

}  // namespace jiffy::onnx
