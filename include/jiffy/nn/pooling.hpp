#pragma once

#include <array>
#include <cstdint>

#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/tree.hpp"

// Layers without tensors, which hold the arguments of the function of the same name.

namespace jiffy::nn {

template <int Dimensions>
struct MaxPool {
  PerAxis kernel_size = {};
  MaxPoolOptions options = {};
  JIFFY_FIELDS(kernel_size, options.stride, options.padding, options.dilation, options.ceil_mode);

  Tensor operator()(const Tensor& x) const {
    return std::array{max_pool1d, max_pool2d, max_pool3d}[Dimensions - 1](x, kernel_size, options);
  }
};
using MaxPool1d = MaxPool<1>;
using MaxPool2d = MaxPool<2>;
using MaxPool3d = MaxPool<3>;

template <int Dimensions>
struct AvgPool {
  PerAxis kernel_size = {};
  AvgPoolOptions options = {};
  JIFFY_FIELDS(kernel_size, options.stride, options.padding, options.ceil_mode,
               options.count_include_pad);

  Tensor operator()(const Tensor& x) const {
    return std::array{avg_pool1d, avg_pool2d, avg_pool3d}[Dimensions - 1](x, kernel_size, options);
  }
};
using AvgPool1d = AvgPool<1>;
using AvgPool2d = AvgPool<2>;
using AvgPool3d = AvgPool<3>;

template <int Dimensions>
struct AdaptiveMaxPool {
  PerAxis output_size = {};
  JIFFY_FIELDS(output_size);

  Tensor operator()(const Tensor& x) const {
    return std::array{adaptive_max_pool1d, adaptive_max_pool2d,
                      adaptive_max_pool3d}[Dimensions - 1](x, output_size);
  }
};
using AdaptiveMaxPool1d = AdaptiveMaxPool<1>;
using AdaptiveMaxPool2d = AdaptiveMaxPool<2>;
using AdaptiveMaxPool3d = AdaptiveMaxPool<3>;

template <int Dimensions>
struct AdaptiveAvgPool {
  PerAxis output_size = {};
  JIFFY_FIELDS(output_size);

  Tensor operator()(const Tensor& x) const {
    return std::array{adaptive_avg_pool1d, adaptive_avg_pool2d,
                      adaptive_avg_pool3d}[Dimensions - 1](x, output_size);
  }
};
using AdaptiveAvgPool1d = AdaptiveAvgPool<1>;
using AdaptiveAvgPool2d = AdaptiveAvgPool<2>;
using AdaptiveAvgPool3d = AdaptiveAvgPool<3>;

/// Applies `interpolate`: `nn::Upsample{{.scale_factor = {2}}}`.
struct Upsample {
  InterpolateOptions options = {};
  JIFFY_FIELDS(options.size, options.scale_factor, options.mode, options.align_corners);

  Tensor operator()(const Tensor& x) const { return interpolate(x, options); }
};

/// By default it joins every axis but the batch's.
struct Flatten {
  std::int64_t start = 1;
  std::int64_t end = -1;
  JIFFY_FIELDS(start, end);

  Tensor operator()(const Tensor& x) const { return flatten(x, start, end); }
};

}  // namespace jiffy::nn
