#pragma once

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
    return (Dimensions == 1 ? max_pool1d : max_pool2d)(x, kernel_size, options);
  }
};
using MaxPool1d = MaxPool<1>;
using MaxPool2d = MaxPool<2>;

template <int Dimensions>
struct AvgPool {
  PerAxis kernel_size = {};
  AvgPoolOptions options = {};
  JIFFY_FIELDS(kernel_size, options.stride, options.padding, options.ceil_mode,
               options.count_include_pad);

  Tensor operator()(const Tensor& x) const {
    return (Dimensions == 1 ? avg_pool1d : avg_pool2d)(x, kernel_size, options);
  }
};
using AvgPool1d = AvgPool<1>;
using AvgPool2d = AvgPool<2>;

/// By default it joins every axis but the batch's.
struct Flatten {
  std::int64_t start = 1;
  std::int64_t end = -1;
  JIFFY_FIELDS(start, end);

  Tensor operator()(const Tensor& x) const { return flatten(x, start, end); }
};

}  // namespace jiffy::nn
