#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "onnx/running/frame.hpp"

namespace jiffy::onnx {

/// One node, as its translation sees it. Whatever is asked for is checked, and is an error if it is
/// missing or of another kind.
class Call {
 public:
  Call(const Node& node, const Frame& frame) : node_(&node), frame_(&frame) {}

  /// Records the node's operations.
  Values translate() const;

  std::string_view operator_name() const;
  std::int64_t opset() const { return node_->opset; }
  std::size_t input_count() const { return node_->inputs.size(); }
  std::size_t output_count() const { return node_->outputs.size(); }
  /// Whether anything reads this output.
  bool wants(std::size_t output) const;
  Rng& rng() const;

  // Inputs, by position.

  bool has(std::size_t input) const;
  const Value& value(std::size_t input) const;
  Tensor operator[](std::size_t input) const;
  std::optional<Tensor> optional(std::size_t input) const;
  /// From this one on.
  Values values(std::size_t first = 0) const;
  Tensors tensors(std::size_t first = 0) const;
  /// It must have this many axes.
  Tensor with_rank(std::size_t input, std::int64_t rank) const;
  /// Its only element, as a scalar.
  Tensor scalar(std::size_t input) const;

  // The elements of an input that decides a shape, and so cannot be traced.

  Integers known_integers(std::size_t input) const;
  std::int64_t known_integer(std::size_t input) const;
  Reals known_reals(std::size_t input) const;
  double known_real(std::size_t input) const;

  // Attributes, by name. Without a fallback, a single value is required.

  bool has(std::string_view name) const { return find(name) != nullptr; }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const;
  /// An integer from 1 up to `kLargestSetting`.
  std::int64_t count(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  /// The attribute "axis", counted from the front of so many.
  std::int64_t axis(std::int64_t rank, std::optional<std::int64_t> fallback = {}) const;
  /// Nothing if it is absent or 0.
  std::optional<DType> dtype(std::string_view name) const;
  double real(std::string_view name, std::optional<double> fallback = {}) const;
  std::string_view text(std::string_view name) const;
  /// One of these words, and by default the first.
  std::string_view choice(std::string_view name,
                          std::initializer_list<std::string_view> words) const;
  Integers integers(std::string_view name, const Integers& fallback = {}) const;
  Reals reals(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  Tensor tensor(std::string_view name) const;
  /// What early opsets have as an attribute, and later ones as an input.
  std::optional<Integers> setting(std::string_view name, std::size_t input) const;

  /// Records a graph that is an attribute, and returns its outputs.
  Values run(std::string_view name, Values inputs) const;

 private:
  const Attribute* find(std::string_view name) const;
  const Attribute& require(std::string_view name, Attribute::Kind kind, bool is_single) const;
  Tensor known(std::size_t input) const;

  const Node* node_;
  const Frame* frame_;
};

/// A few numbers up to this can be multiplied and added without overflow.
inline constexpr std::int64_t kLargestSetting = std::int64_t{1} << 28;

/// `number`, if it is from `least` up to `kLargestSetting`.
std::int64_t checked_setting(std::string_view name, std::int64_t number, std::int64_t least);

/// `x`, in float32 if it is of a half type.
Tensor widened(const Tensor& x);

}  // namespace jiffy::onnx
