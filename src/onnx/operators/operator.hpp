#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "onnx/running/call.hpp"

// Each file here translates a family of ONNX's operators into tensor operations, and ends with a
// table of them. One translation serves every version of its operator.

namespace jiffy::onnx {

using Unary = Tensor (*)(const Tensor&);
/// With more inputs than two, it takes in one after another.
using Binary = Tensor (*)(const Tensor&, const Tensor&);
using OneOutput = Tensor (*)(const Call&);
using AnyOutputs = Values (*)(const Call&);

enum class Trait : std::uint8_t {
  none,
  /// Inputs of a half type are given in float32, and the outputs are rounded once.
  widens,
  /// It may draw random numbers, so its outputs are never static.
  random,
};

struct Operator {
  std::string_view name;
  /// A letter for each input, which is small if that is optional. A `*` repeats the last one.
  ///
  ///     X  data                   M  data that is only moved, and so has the outputs' role
  ///     W  a layer's weight       H  a first state, which is a constant if it is all zeros
  ///     S  a norm's statistic     C  a setting or an index, which is never trained
  ///     D  data through which no derivative passes
  ///     T  a tensor of which only the shape or the dtype matters
  std::string_view inputs;
  std::variant<Unary, Binary, OneOutput, AnyOutputs> translation;
  /// With spaces between. Any other might change the result, so a node that has one is refused.
  std::string_view attributes = {};
  Trait trait = Trait::none;
  /// Before this opset, it meant something else.
  std::int64_t since = 1;

  bool has(Trait wanted) const { return trait == wanted; }
  bool has_attribute(std::string_view attribute) const;
  /// An input's letter, as a capital.
  char role_of(std::size_t input) const;
};

/// Null if Jiffy lacks it.
const Operator* find_operator(std::string_view name);

/// Throws unless a node has the inputs that its operator takes, and asks only for Jiffy's dtypes.
void check_node(const Node& node);

using Operators = std::span<const Operator>;
Operators activation_operators();
Operators attention_operators();
Operators control_operators();
Operators convolution_operators();
Operators creation_operators();
Operators elementwise_operators();
Operators indexing_operators();
Operators normalization_operators();
Operators pooling_operators();
Operators product_operators();
Operators quantization_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators resizing_operators();
Operators sampling_operators();
Operators selection_operators();
Operators sequence_operators();
Operators shape_operators();
Operators signal_operators();

}  // namespace jiffy::onnx
