#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

// The layers of `conv1d` to `conv3d` and their transposes, which describe the options. Each starts
// uniform within 1 / sqrt(fan in) of zero.

namespace jiffy::nn {

struct ConvLayerOptions {
  PerAxis stride = 1;
  Padding padding = 0;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  DType dtype = float32;
};

template <int Dimensions>
struct Conv {
  /// [outputs, inputs / groups, kernel extents...].
  Tensor weight;
  /// [outputs].
  std::optional<Tensor> bias;
  PerAxis stride = 1;
  Padding padding = 0;
  PerAxis dilation = 1;
  std::int64_t groups = 1;
  JIFFY_FIELDS(weight, bias, stride, padding, dilation, groups);

  Conv() = default;
  Conv(std::int64_t inputs, std::int64_t outputs, const PerAxis& kernel_size, Rng& rng,
       const ConvLayerOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};
using Conv1d = Conv<1>;
using Conv2d = Conv<2>;
using Conv3d = Conv<3>;

struct ConvTransposeLayerOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis output_padding = 0;
  std::int64_t groups = 1;
  bool bias = true;
  PerAxis dilation = 1;
  DType dtype = float32;
};

template <int Dimensions>
struct ConvTranspose {
  /// [inputs, outputs / groups, kernel extents...].
  Tensor weight;
  /// [outputs].
  std::optional<Tensor> bias;
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis output_padding = 0;
  std::int64_t groups = 1;
  PerAxis dilation = 1;
  JIFFY_FIELDS(weight, bias, stride, padding, output_padding, groups, dilation);

  ConvTranspose() = default;
  ConvTranspose(std::int64_t inputs, std::int64_t outputs, const PerAxis& kernel_size, Rng& rng,
                const ConvTransposeLayerOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};
using ConvTranspose1d = ConvTranspose<1>;
using ConvTranspose2d = ConvTranspose<2>;
using ConvTranspose3d = ConvTranspose<3>;

/// For `Sequential`, which finds the number of input channels.
template <int Dimensions>
struct LazyConv {
  std::int64_t outputs = 0;
  PerAxis kernel_size = {};
  ConvLayerOptions options = {};

  Conv<Dimensions> build(const Tensor& example, Rng& rng) const;
};
using LazyConv1d = LazyConv<1>;
using LazyConv2d = LazyConv<2>;
using LazyConv3d = LazyConv<3>;

template <int Dimensions>
struct LazyConvTranspose {
  std::int64_t outputs = 0;
  PerAxis kernel_size = {};
  ConvTransposeLayerOptions options = {};

  ConvTranspose<Dimensions> build(const Tensor& example, Rng& rng) const;
};
using LazyConvTranspose1d = LazyConvTranspose<1>;
using LazyConvTranspose2d = LazyConvTranspose<2>;
using LazyConvTranspose3d = LazyConvTranspose<3>;

}  // namespace jiffy::nn
