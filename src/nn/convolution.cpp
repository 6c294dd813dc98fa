#include "jiffy/nn/convolution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "nn/building.hpp"

namespace jiffy::nn {
namespace {

/// A convolution's weight is [first, second / groups, kernel extents...].
struct Filters {
  const char* layer;
  std::size_t dimensions;
  std::int64_t first;
  std::int64_t second;
  std::int64_t outputs;
};

template <class Convolution, class Settings>
void initialize(Convolution& convolution, const Filters& filters, const PerAxis& kernel_size,
                Rng& rng, const Settings& options) {
  const auto [layer, dimensions, first, second, outputs] = filters;
  for (const std::int64_t channels : {first, second}) {
    check_size(layer, "a number of channels", channels);
    if (options.groups >= 1 && channels % options.groups == 0) continue;
    throw Error(
        fmt::format("{}: {} groups do not divide {} channels", layer, options.groups, channels));
  }
  check_floating(layer, options.dtype);
  if ((kernel_size.size() != 1 && kernel_size.size() != dimensions) ||
      std::ranges::min(kernel_size) < 1) {
    throw Error(
        fmt::format("{}: the kernel size must be one positive number, or one for each of "
                    "{} axes, not {}",
                    layer, dimensions, to_string(Shape(kernel_size))));
  }
  Shape shape{first, second / options.groups};
  auto fan = static_cast<double>(shape[1]);
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    shape.push_back(kernel_size[axis % kernel_size.size()]);
    fan *= static_cast<double>(shape.back());
  }
  convolution.weight = default_values(shape, fan, rng, options.dtype);
  if (options.bias) convolution.bias = default_values({outputs}, fan, rng, options.dtype);
}

}  // namespace

template <int Dimensions>
Conv<Dimensions>::Conv(std::int64_t inputs, std::int64_t outputs, const PerAxis& kernel_size,
                       Rng& rng, const ConvLayerOptions& options)
    : stride(options.stride),
      padding(options.padding),
      dilation(options.dilation),
      groups(options.groups) {
  const char* name = std::array{"Conv1d", "Conv2d", "Conv3d"}[Dimensions - 1];
  initialize(*this, {name, Dimensions, outputs, inputs, outputs}, kernel_size, rng, options);
}

template <int Dimensions>
Tensor Conv<Dimensions>::operator()(const Tensor& x) const {
  return std::array{conv1d, conv2d, conv3d}[Dimensions - 1](x, weight, bias,
                                                            {stride, padding, dilation, groups});
}

template <int Dimensions>
ConvTranspose<Dimensions>::ConvTranspose(std::int64_t inputs, std::int64_t outputs,
                                         const PerAxis& kernel_size, Rng& rng,
                                         const ConvTransposeLayerOptions& options)
    : stride(options.stride),
      padding(options.padding),
      output_padding(options.output_padding),
      groups(options.groups),
      dilation(options.dilation) {
  const char* name =
      std::array{"ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"}[Dimensions - 1];
  initialize(*this, {name, Dimensions, inputs, outputs, outputs}, kernel_size, rng, options);
}

template <int Dimensions>
Tensor ConvTranspose<Dimensions>::operator()(const Tensor& x) const {
  return std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[Dimensions - 1](
      x, weight, bias, {stride, padding, output_padding, groups, dilation});
}

template <int Dimensions>
Conv<Dimensions> LazyConv<Dimensions>::build(const Tensor& example, Rng& rng) const {
  return {example_extent("LazyConv", example, -1 - Dimensions), outputs, kernel_size, rng, options};
}

template <int Dimensions>
ConvTranspose<Dimensions> LazyConvTranspose<Dimensions>::build(const Tensor& example,
                                                               Rng& rng) const {
  const std::int64_t inputs = example_extent("LazyConvTranspose", example, -1 - Dimensions);
  return {inputs, outputs, kernel_size, rng, options};
}

template struct Conv<1>;
template struct Conv<2>;
template struct Conv<3>;
template struct ConvTranspose<1>;
template struct ConvTranspose<2>;
template struct ConvTranspose<3>;
template struct LazyConv<1>;
template struct LazyConv<2>;
template struct LazyConv<3>;
template struct LazyConvTranspose<1>;
template struct LazyConvTranspose<2>;
template struct LazyConvTranspose<3>;

}  // namespace jiffy::nn
