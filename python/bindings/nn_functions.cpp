// The functions of `jiffy.nn`: activations, losses, windows and first values.

#include <array>

#include "define.hpp"
#include "jiffy/nn/activations.hpp"
#include "jiffy/nn/attention.hpp"
#include "jiffy/nn/dropout.hpp"
#include "jiffy/nn/init.hpp"
#include "jiffy/nn/losses.hpp"
#include "jiffy/ops/convolution.hpp"
#include "padding.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {
namespace {

nn::Reduction reduction_named(nb::handle word) {
  return static_cast<nn::Reduction>(choose("the reduction", word, {"mean", "sum", "none"}));
}

template <auto Loss>
Tensor loss(const Tensor& prediction, const Tensor& target, nb::handle reduction) {
  return Loss(prediction, target, {reduction_named(reduction)});
}

template <auto Loss>
Tensor class_loss(const Tensor& scores, const Tensor& target, nb::handle reduction,
                  std::optional<Integer> axis, const std::optional<Tensor>& weight,
                  std::optional<Integer> ignore_index, double label_smoothing) {
  return Loss(scores, target,
              {reduction_named(reduction), axis, weight, ignore_index, label_smoothing});
}

Tensor resized(const Tensor& x, const PerAxis& size, const std::vector<double>& scale_factor,
               nb::handle mode, bool align_corners) {
  using enum Interpolation;
  const std::size_t chosen = choose(
      "the mode", mode,
      {"nearest", "nearest-exact", "linear", "bilinear", "trilinear", "cubic", "bicubic", "area"});
  const std::array modes{nearest, nearest_exact, linear, linear, linear, cubic, cubic, area};
  return interpolate(x, {size, scale_factor, modes[chosen], align_corners});
}

template <auto Convolve>
Tensor conv(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
            const PerAxis& stride, const Padding& padding, const PerAxis& dilation,
            Integer groups) {
  return Convolve(x, weight, bias, {stride, padding, dilation, groups});
}

template <auto Convolve>
Tensor conv_transpose(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                      const PerAxis& stride, const PerAxis& padding, const PerAxis& output_padding,
                      Integer groups, const PerAxis& dilation) {
  return Convolve(x, weight, bias, {stride, padding, output_padding, groups, dilation});
}

template <auto Pool>
Tensor max_pool(const Tensor& x, const PerAxis& size, const std::optional<PerAxis>& stride,
                const PerAxis& padding, const PerAxis& dilation, bool ceil_mode) {
  return Pool(x, size, {stride.value_or(size), padding, dilation, ceil_mode});
}

template <auto Pool>
Tensor avg_pool(const Tensor& x, const PerAxis& size, const std::optional<PerAxis>& stride,
                const PerAxis& padding, bool ceil_mode, bool count_include_pad) {
  return Pool(x, size, {stride.value_or(size), padding, ceil_mode, count_include_pad});
}

template <auto Initialize>
Tensor with_gain(const Shape& shape, Rng& rng, double gain, DType dtype) {
  return Initialize(shape, rng, {gain, dtype});
}

template <auto Initialize>
Tensor kaiming(const Shape& shape, Rng& rng, double gain, nb::handle fan, DType dtype) {
  return Initialize(
      shape, rng, {gain, static_cast<nn::init::Fan>(choose("the fan", fan, {"in", "out"})), dtype});
}

}  // namespace

void bind_nn_functions(nb::module_& m) {
  define(m, "leaky_relu", nn::leaky_relu);
  define(m, "elu", nn::elu);
  define(m, "gelu", nn::gelu);
  define(m, "gelu_tanh", nn::gelu_tanh);
  define(m, "relu6", nn::relu6);
  define(m, "selu", nn::selu);
  define(m, "mish", nn::mish);
  define(m, "silu", nn::silu);
  define(m, "sigmoid", nn::sigmoid);
  define(m, "log_sigmoid", nn::log_sigmoid);
  define(m, "softplus", nn::softplus);
  define(m, "softmax", nn::softmax);
  define(m, "log_softmax", nn::log_softmax);
  define(
      m, "logsumexp", +[](const Tensor& x, const Axes& axes, bool keepdims) {
        return nn::logsumexp(x, axes, keepdims);
      });

  define(m, "mse_loss", loss<nn::mse_loss>);
  define(m, "l1_loss", loss<nn::l1_loss>);
  define(m, "hinge_loss", loss<nn::hinge_loss>);
  define(
      m, "binary_cross_entropy_with_logits",
      +[](const Tensor& logits, const Tensor& target, nb::handle reduction,
          const std::optional<Tensor>& weight, const std::optional<Tensor>& pos_weight) {
        return nn::binary_cross_entropy_with_logits(
            logits, target, {reduction_named(reduction), weight, pos_weight});
      });
  define(
      m, "huber_loss",
      +[](const Tensor& prediction, const Tensor& target, nb::handle reduction, double delta) {
        return nn::huber_loss(prediction, target, {reduction_named(reduction), delta});
      });
  define(m, "cross_entropy", class_loss<nn::cross_entropy>);
  define(m, "nll_loss", class_loss<nn::nll_loss>);

  define(m, "conv1d", conv<conv1d>);
  define(m, "conv2d", conv<conv2d>);
  define(m, "conv3d", conv<conv3d>);
  define(m, "conv_transpose1d", conv_transpose<conv_transpose1d>);
  define(m, "conv_transpose2d", conv_transpose<conv_transpose2d>);
  define(m, "conv_transpose3d", conv_transpose<conv_transpose3d>);
  define(m, "max_pool1d", max_pool<max_pool1d>);
  define(m, "max_pool2d", max_pool<max_pool2d>);
  define(m, "max_pool3d", max_pool<max_pool3d>);
  define(m, "avg_pool1d", avg_pool<avg_pool1d>);
  define(m, "avg_pool2d", avg_pool<avg_pool2d>);
  define(m, "avg_pool3d", avg_pool<avg_pool3d>);
  define(m, "adaptive_max_pool1d", adaptive_max_pool1d);
  define(m, "adaptive_max_pool2d", adaptive_max_pool2d);
  define(m, "adaptive_max_pool3d", adaptive_max_pool3d);
  define(m, "adaptive_avg_pool1d", adaptive_avg_pool1d);
  define(m, "adaptive_avg_pool2d", adaptive_avg_pool2d);
  define(m, "adaptive_avg_pool3d", adaptive_avg_pool3d);
  define(m, "interpolate", resized);
  define(m, "dropout", nn::dropout);
  define(
      m, "scaled_dot_product_attention",
      +[](const Tensor& query, const Tensor& key, const Tensor& value,
          const std::optional<Tensor>& mask, bool is_causal, std::optional<double> scale) {
        return nn::scaled_dot_product_attention(query, key, value, {mask, is_causal, scale});
      });

  define(m, "xavier_uniform", with_gain<nn::init::xavier_uniform>);
  define(m, "xavier_normal", with_gain<nn::init::xavier_normal>);
  define(m, "orthogonal", with_gain<nn::init::orthogonal>);
  define(m, "kaiming_uniform", kaiming<nn::init::kaiming_uniform>);
  define(m, "kaiming_normal", kaiming<nn::init::kaiming_normal>);
}

}  // namespace jiffy::python
