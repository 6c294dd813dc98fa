#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "jiffy/everyday/selection.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/tensor.hpp"

// What the everyday functions share: checking arguments, and choosing a dtype to work in.

namespace jiffy::everyday {

void require_vector(const char* operation, const char* what, const Tensor& x);

/// For a result whose shape depends on the values of `x`. `remedy` says how to fix the shape.
void refuse_traced(const char* operation, const Tensor& x, const char* remedy);

/// `x`, but its work fails with this message unless the bool tensor holds everywhere.
Tensor only_if(const Tensor& holds, const Tensor& x, std::string message);

/// A tensor and one of its axes, or without an axis the flattened tensor and its only one.
struct Along {
  Along(const char* operation, const Tensor& tensor, std::optional<std::int64_t> given);

  std::int64_t extent() const { return x.shape()[axis]; }
  std::int64_t signed_axis() const { return static_cast<std::int64_t>(axis); }
  /// From a position up to, and without, another.
  Tensor part(std::int64_t start, std::int64_t stop) const;
  /// The shape of `x`, with another extent along the axis.
  Shape shape_with(std::int64_t count) const;

  Tensor x;
  std::size_t axis;
};

/// Work whose result is a fraction. Halves are worked on in float32, and integers in float64,
/// which is auxiliary for as long as this lives.
class Fractional {
 public:
  /// With `is_wide`, everything is worked on in float64.
  Fractional(const char* operation, std::initializer_list<Tensor> operands, bool is_wide = false);

  /// These keep a real tensor real.
  Tensor in(const Tensor& x) const;
  Tensor out(const Tensor& x) const;

 private:
  DType common_;
  DType result_;
  DType work_;
  detail::AuxiliaryScope scope_;
};

/// The row-major positions at which a mask is not zero. With a size there are so many, padded with
/// the mask's own size.
Tensor positions_of(const char* operation, const Tensor& mask, std::optional<std::int64_t> size);

/// The slices at such positions along an axis, with `fill` for the padding if the size is fixed.
Tensor picked(const char* operation, const Along& along, const Tensor& positions,
              const FixedSize& fixed, const Tensor& fill = 0);

}  // namespace jiffy::everyday
