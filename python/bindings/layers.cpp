// For each layer, a function of its name that makes its fields, and one that calls it.

#include "define.hpp"
#include "jiffy/nn/convolution.hpp"
#include "jiffy/nn/embedding.hpp"
#include "jiffy/nn/mlp.hpp"
#include "jiffy/nn/normalization.hpp"
#include "jiffy/nn/recurrent.hpp"
#include "jiffy/nn/transformer.hpp"
#include "padding.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {

template <>
struct Converter<nn::Training> {
  static nn::Training read(nb::handle object) { return {Converter<bool>::read(object)}; }
  static nb::object write(const nn::Training& mode) { return nb::bool_(mode.value); }
};

template <>
struct Converter<nn::Momentum> {
  static nn::Momentum read(nb::handle object) {
    return object.is_none() ? nn::Momentum(std::nullopt) : Converter<double>::read(object);
  }
  static nb::object write(const nn::Momentum& momentum) { return python::write(momentum.share); }
};

/// A C++ activation has no closure, so the Python function waits in a variable of this thread. A
/// layer must call it before any other layer is read.
template <>
struct Converter<nn::Activation> {
  static nn::Activation read(nb::handle function) {
    static thread_local PyObject* current = nullptr;
    if (function.is_none()) return nullptr;
    current = function.ptr();
    return [](const Tensor& x) { return to_tensor(nb::borrow(current)(wrap(x))); };
  }
  /// The Python class sets its own.
  static nb::object write(nn::Activation /*function*/) { return nb::none(); }
};

namespace {

using Mask = std::optional<Tensor>;

template <class Layer>
Tensor apply(const Layer& layer, const Tensor& x) {
  return layer(x);
}

/// Batch norm changes itself.
template <class Layer>
Tensor apply_and_update(Layer& layer, const Tensor& x) {
  return layer(x);
}

/// Calls `function` with an `Rng` to write back, or with none.
template <class Function>
Tensor with_rng(nb::handle source, const Function& function) {
  if (source.is_none()) return function();
  Rng rng = read<Rng>(source);
  Tensor result = function(rng);
  Converter<Rng>::update(source, rng);
  return result;
}

template <class Layer>
Layer make_conv(Integer inputs, Integer outputs, const PerAxis& size, Rng& rng,
                const PerAxis& stride, const Padding& padding, const PerAxis& dilation,
                Integer groups, bool bias, DType dtype) {
  return Layer(inputs, outputs, size, rng, {stride, padding, dilation, groups, bias, dtype});
}

template <class Layer>
Layer make_conv_transpose(Integer inputs, Integer outputs, const PerAxis& size, Rng& rng,
                          const PerAxis& stride, const PerAxis& padding,
                          const PerAxis& output_padding, Integer groups, bool bias,
                          const PerAxis& dilation, DType dtype) {
  return Layer(inputs, outputs, size, rng,
               {stride, padding, output_padding, groups, bias, dilation, dtype});
}

template <class Layer>
Layer make_batch_norm(Integer channels, double epsilon, nn::Momentum momentum, bool affine,
                      DType dtype) {
  return Layer(channels, {epsilon, momentum, affine, dtype});
}

template <class Cell>
detail::RecurrentCell make_cell(Integer inputs, Integer hidden, Rng& rng, bool bias, DType dtype) {
  const Cell cell(inputs, hidden, rng, {bias, dtype});
  return static_cast<const detail::RecurrentCell&>(cell);
}

using Parameters = std::map<std::string, Tensor>;

template <class Layers>
Parameters make_recurrent(Integer inputs, Integer hidden, Rng& rng, Integer count, bool bias,
                          bool bidirectional, DType dtype) {
  return Layers(inputs, hidden, rng,
                {.num_layers = count, .bias = bias, .bidirectional = bidirectional, .dtype = dtype})
      .parameters;
}

/// A recurrent layer or cell, from its fields.
template <class Derived, class Base>
Derived derived_from(const Base& fields) {
  Derived layer;
  static_cast<Base&>(layer) = fields;
  return layer;
}

std::optional<nn::LSTMState> lstm_state(const std::optional<Tensors>& state) {
  if (!state) return std::nullopt;
  if (state->size() != 2) throw Error("LSTM: the state must be a pair, (hidden, cell)");
  return nn::LSTMState{state->front(), state->back()};
}

void bind_recurrent(nb::module_& m) {
  define(m, "GRUCell", make_cell<nn::GRUCell>);
  define(m, "LSTMCell", make_cell<nn::LSTMCell>);
  define(m, "GRU", make_recurrent<nn::GRU>);
  define(m, "LSTM", make_recurrent<nn::LSTM>);
  define(
      m, "call_gru_cell",
      +[](const detail::RecurrentCell& cell, const Tensor& x, const std::optional<Tensor>& state) {
        return derived_from<nn::GRUCell>(cell)(x, state);
      });
  define(
      m, "call_lstm_cell",
      +[](const detail::RecurrentCell& cell, const Tensor& x, const std::optional<Tensors>& state) {
        const auto [hidden, memory] = derived_from<nn::LSTMCell>(cell)(x, lstm_state(state));
        return Tensors{hidden, memory};
      });
  define(
      m, "call_gru",
      +[](const Parameters& parameters, Integer count, bool batch_first, bool bidirectional,
          const Tensor& x, const std::optional<Tensor>& state) {
        const detail::RecurrentLayers fields{parameters, count, batch_first, bidirectional};
        const auto [outputs, last] = derived_from<nn::GRU>(fields)(x, state);
        return Tensors{outputs, last};
      });
  define(
      m, "call_lstm",
      +[](const Parameters& parameters, Integer count, bool batch_first, bool bidirectional,
          const Tensor& x, const std::optional<Tensors>& state) {
        const detail::RecurrentLayers fields{parameters, count, batch_first, bidirectional};
        const auto [outputs, last] = derived_from<nn::LSTM>(fields)(x, lstm_state(state));
        return Tensors{outputs, last.hidden, last.cell};
      });
}

void bind_attention(nb::module_& m) {
  define(
      m, "MultiheadAttention",
      +[](Integer features, Integer heads, Rng& rng, double dropout, bool bias, bool batch_first,
          DType dtype) {
        return nn::MultiheadAttention(features, heads, rng, {dropout, bias, batch_first, dtype});
      });
  define(
      m, "call_attention",
      +[](const nn::MultiheadAttention& layer, const Tensor& query, const Tensor& key,
          const Tensor& value, nb::handle rng, const Mask& mask, const Mask& padding,
          bool is_causal) {
        const nn::AttentionMasks masks{mask, padding, is_causal};
        return with_rng(rng,
                        [&](auto&... given) { return layer(query, key, value, given..., masks); });
      });
  define(
      m, "TransformerEncoderLayer",
      +[](Integer features, Integer heads, Rng& rng, Integer width, double dropout, double epsilon,
          bool batch_first, bool norm_first, bool bias, DType dtype) {
        return nn::TransformerEncoderLayer(
            features, heads, rng,
            {width, dropout, relu, epsilon, batch_first, norm_first, bias, dtype});
      });
  // The activation is passed only to be kept alive.
  define(
      m, "call_transformer",
      +[](const nn::TransformerEncoderLayer& layer, nb::handle /*activation*/, const Tensor& x,
          nb::handle rng, const Mask& mask, const Mask& padding, bool is_causal) {
        const nn::AttentionMasks masks{mask, padding, is_causal};
        return with_rng(rng, [&](auto&... given) { return layer(x, given..., masks); });
      });
}

}  // namespace

void bind_layers(nb::module_& m) {
  define(
      m, "Linear", +[](Integer inputs, Integer outputs, Rng& rng, bool bias, DType dtype) {
        return nn::Linear(inputs, outputs, rng, {bias, dtype});
      });
  define(m, "call_linear", apply<nn::Linear>);
  define(
      m, "MLP", +[](const std::vector<Integer>& widths, Rng& rng, bool bias, DType dtype) {
        return nn::MLP(widths, rng, {.bias = bias, .dtype = dtype}).layers;
      });
  define(
      m, "Embedding",
      +[](Integer count, Integer features, Rng& rng, std::optional<Integer> padding_idx,
          DType dtype) { return nn::Embedding(count, features, rng, {padding_idx, dtype}); });
  define(m, "call_embedding", apply<nn::Embedding>);
  define(m, "Dropout", +[](double probability) { return nn::Dropout(probability); });
  define(
      m, "call_dropout", +[](const nn::Dropout& layer, const Tensor& x, nb::handle rng) {
        return with_rng(rng, [&](auto&... given) { return layer(x, given...); });
      });

  define(m, "Conv1d", make_conv<nn::Conv1d>);
  define(m, "Conv2d", make_conv<nn::Conv2d>);
  define(m, "Conv3d", make_conv<nn::Conv3d>);
  define(m, "ConvTranspose1d", make_conv_transpose<nn::ConvTranspose1d>);
  define(m, "ConvTranspose2d", make_conv_transpose<nn::ConvTranspose2d>);
  define(m, "ConvTranspose3d", make_conv_transpose<nn::ConvTranspose3d>);

  define(
      m, "LayerNorm", +[](const Shape& shape, double epsilon, bool affine, bool bias, DType dtype) {
        return nn::LayerNorm(shape, {epsilon, affine, bias, dtype});
      });
  define(m, "call_layer_norm", apply<nn::LayerNorm>);
  define(
      m, "RMSNorm",
      +[](const Shape& shape, std::optional<double> epsilon, bool affine, DType dtype) {
        return nn::RMSNorm(shape, {epsilon, affine, dtype});
      });
  define(m, "call_rms_norm", apply<nn::RMSNorm>);
  define(m, "BatchNorm1d", make_batch_norm<nn::BatchNorm1d>);
  define(m, "call_batch_norm1d", apply_and_update<nn::BatchNorm1d>);
  define(m, "BatchNorm2d", make_batch_norm<nn::BatchNorm2d>);
  define(m, "call_batch_norm2d", apply_and_update<nn::BatchNorm2d>);
  define(m, "BatchNorm3d", make_batch_norm<nn::BatchNorm3d>);
  define(m, "call_batch_norm3d", apply_and_update<nn::BatchNorm3d>);
  define(
      m, "GroupNorm",
      +[](Integer groups, Integer channels, double epsilon, bool affine, DType dtype) {
        return nn::GroupNorm(groups, channels, {epsilon, affine, dtype});
      });
  define(m, "call_group_norm", apply<nn::GroupNorm>);

  bind_recurrent(m);
  bind_attention(m);
}

}  // namespace jiffy::python
