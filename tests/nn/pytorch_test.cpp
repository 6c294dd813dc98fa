#include "support/pytorch.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Tensors = std::vector<Tensor>;
using Stored = std::map<std::string, Tensor>;

/// A model as a flat list, so that the checks are compiled once.
struct FlatModel {
  std::vector<std::string> names;
  Tensors leaves;
  /// It leaves the model's next tensors in its first argument.
  std::function<Tensors(Tensors& leaves, const Tensors& inputs)> call;
};

Tensors numbered(const Stored& stored, const std::string& prefix) {
  Tensors list;
  while (stored.contains(prefix + std::to_string(list.size()))) {
    list.push_back(stored.at(prefix + std::to_string(list.size())));
  }
  return list;
}

Tensors with_floats_as(DType dtype, Tensors tensors) {
  for (Tensor& x : tensors) x = is_floating(x.dtype()) ? astype(x, dtype) : x;
  return tensors;
}

/// Everything that the script stores about a call, by the same names.
Stored outcome_of(const FlatModel& model, const Tensors& leaves, const Tensors& inputs) {
  const auto weighted_total = [&](const std::pair<Tensors, Tensors>& arguments) {
    Tensors after = arguments.first;
    const Tensors outputs = model.call(after, arguments.second);
    const Tensor flat = concat(outputs, std::nullopt);
    return std::pair(sum(flat * cos(arange(flat.size(), float64))), std::pair(outputs, after));
  };
  const auto [results, gradients] = value_and_grad_aux(weighted_total)({leaves, inputs});
  const auto& [outputs, after] = results.second;
  Stored outcome;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    outcome["case.output." + std::to_string(at)] = outputs[at];
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    outcome["case.input_gradient." + std::to_string(at)] = gradients.second[at];
  }
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    outcome["case.gradient." + model.names[at]] = gradients.first[at];
    outcome["case.after." + model.names[at]] = after[at];
  }
  return outcome;
}

void expect_outcome(const Stored& actual, const Stored& stored, DType dtype, const char* way) {
  // Every layer rounds its weights, its inputs and its outputs.
  const double tolerance = dtype == float64 ? 1e-12 : 40 * finfo(dtype).eps;
  eval(actual);
  for (const auto& [name, expected] : stored) {
    if (!name.starts_with("case.") || name.starts_with("case.input.")) continue;
    EXPECT_TRUE(agrees(actual.at(name), expected, tolerance))
        << name << ' ' << way << ' ' << to_string(dtype);
    EXPECT_EQ(actual.at(name).dtype(), is_floating(expected.dtype()) ? dtype : expected.dtype())
        << name;
  }
}

void expect_case(const std::string& name, const FlatModel& model) {
  SCOPED_TRACE(name);
  const Stored stored = load(pytorch_case(name));
  const auto is_state = [](const auto& entry) { return !entry.first.starts_with("case."); };
  EXPECT_EQ(std::ssize(model.names), std::ranges::count_if(stored, is_state));
  const Tensors inputs = numbered(stored, "case.input.");
  const auto run = [&](const Tensors& leaves, const Tensors& x) {
    return outcome_of(model, leaves, x);
  };
  expect_outcome(run(model.leaves, inputs), stored, float64, "lazily");
  for (const DType dtype : {float64, float32, float16, bfloat16}) {
    expect_outcome(jit(run)(with_floats_as(dtype, model.leaves), with_floats_as(dtype, inputs)),
                   stored, dtype, "under jit");
  }
  const auto beside_zeros = [](const Tensor& x) { return stack({zeros_like(x), x}); };
  const Stored lanes =
      vmap(run, {.in_axes = {std::nullopt, 0}})(model.leaves, tree::map(beside_zeros, inputs));
  expect_outcome(tree::map([](const Tensor& x) { return x(1); }, lanes), stored, float64,
                 "under vmap");
}

/// Loads PyTorch's state dict into a model by name. `call` returns a tree of outputs.
template <class Model, class Call>
void expect_as_pytorch(const std::string& name, Model model, Call call) {
  load(pytorch_case(name), model, {.ignore_extra = true});
  FlatModel flat{{}, tree::leaves(model), [&](Tensors& leaves, const Tensors& inputs) {
                   Model copy = detail::with_leaves(model, leaves);
                   Tensors outputs = tree::leaves(call(copy, inputs));
                   leaves = tree::leaves(copy);
                   return outputs;
                 }};
  for (const auto& leaf : detail::named_leaves(model)) flat.names.push_back(leaf.name);
  expect_case(name, flat);
}

void expect_layer_as_pytorch(const std::string& name, const nn::Layer& layer) {
  expect_as_pytorch(name, layer, [](nn::Layer& model, const Tensors& x) { return model(x[0]); });
}

void expect_function_as_pytorch(const std::string& name, Tensors (*function)(const Tensors&)) {
  expect_case(name, {{}, {}, [=](Tensors& /*leaves*/, const Tensors& x) { return function(x); }});
}

class AsPyTorch : public testing::Test {
 protected:
  Rng rng{0};
};

TEST_F(AsPyTorch, ADenseLayersStateDictLoadsByName) {
  nn::Linear layer(3, 2, rng);
  load(pytorch_case("dense_state"), layer);
  EXPECT_TRUE(agrees(layer(asarray<float>({1, -2, 0.5})),
                     load(pytorch_case("dense_output")).at("y"), 1e-6));
}

TEST_F(AsPyTorch, ActivationsAndLosses) {
  expect_function_as_pytorch("activations", [](const Tensors& inputs) -> Tensors {
    const Tensor x = 5 * inputs[0];
    return {stack({nn::gelu_tanh(x), nn::relu6(x), nn::selu(x), nn::mish(x)})};
  });
  expect_function_as_pytorch("losses", [](const Tensors& x) -> Tensors {
    return {nn::mse_loss(x[0], x[1]),
            nn::l1_loss(x[0], x[1]),
            nn::huber_loss(x[0], x[1], {.delta = 0.5}),
            nn::binary_cross_entropy_with_logits(x[0], nn::sigmoid(x[1])),
            nn::cross_entropy(x[0], nn::softmax(x[1])),
            nn::cross_entropy(x[0], x[2])};
  });
  expect_function_as_pytorch("class_axis", [](const Tensors& x) -> Tensors {
    const nn::CrossEntropyOptions options{.reduction = nn::Reduction::none, .axis = 1};
    return {nn::cross_entropy(x[0], nn::softmax(x[1], 1), options),
            nn::cross_entropy(x[0], x[2], options)};
  });
}

TEST_F(AsPyTorch, LossesWithWeightsSmoothingAndIgnoredTargets) {
  expect_function_as_pytorch("weighted_losses", [](const Tensors& x) -> Tensors {
    using enum nn::Reduction;
    const Tensor weight = asarray<double>({0.5, 2, 1, 3});
    return {nn::cross_entropy(x[0], x[2], {.axis = 1, .ignore_index = 1}),
            nn::cross_entropy(x[0], x[2], {.axis = 1, .label_smoothing = 0.25}),
            nn::cross_entropy(x[0], x[2], {.axis = 1, .weight = weight}),
            nn::cross_entropy(x[0], x[2], {mean, 1, weight, 1, 0.25}),
            nn::cross_entropy(x[0], x[2], {none, 1, weight, 1, 0.25}),
            nn::cross_entropy(x[0], nn::softmax(x[1], 1), {mean, 1, weight, {}, 0.25}),
            nn::nll_loss(x[0], x[2], {mean, 1, weight, 1}),
            nn::binary_cross_entropy_with_logits(
                x[0], nn::sigmoid(x[1]), {mean, expand_dims(weight, 1), weight(slice(0, 2)) + 1})};
  });
}

TEST_F(AsPyTorch, DenseLayersAndEmbedding) {
  expect_layer_as_pytorch("linear", nn::Linear(3, 2, rng, {.dtype = float64}));
  expect_layer_as_pytorch("mlp", nn::MLP({3, 4, 2}, rng, {.activation = tanh, .dtype = float64}));
  expect_layer_as_pytorch("embedding",
                          nn::Embedding(4, 3, rng, {.padding_idx = -2, .dtype = float64}));
}

TEST_F(AsPyTorch, ConvolutionAndPooling) {
  expect_layer_as_pytorch(
      "conv1d",
      nn::Conv1d(2, 3, 3, rng, {.stride = 2, .padding = 1, .dilation = 2, .dtype = float64}));
  expect_layer_as_pytorch(
      "conv2d",
      nn::Conv2d(
          2, 4, {2, 3}, rng,
          {.stride = {1, 2}, .padding = {1, 0}, .groups = 2, .bias = false, .dtype = float64}));
  expect_layer_as_pytorch(
      "conv_transpose1d",
      nn::ConvTranspose1d(
          2, 3, 3, rng,
          {.stride = 2, .padding = 1, .output_padding = 1, .dilation = 2, .dtype = float64}));
  expect_layer_as_pytorch(
      "conv_transpose2d",
      nn::LazyConvTranspose2d{4, 2, {.stride = 2, .groups = 2, .dtype = float64}}.build(
          zeros({1, 2, 2, 3}), rng));
  expect_layer_as_pytorch(
      "pool1d",
      nn::Sequential({nn::MaxPool1d{3, {.stride = 2, .padding = 1, .ceil_mode = true}},
                      nn::AvgPool1d{2, {.stride = 1, .padding = 1, .count_include_pad = false}}}));
}

TEST_F(AsPyTorch, VolumesAndSamePadding) {
  nn::Sequential volume(zeros({1, 2, 3, 3, 4}), rng,
                        {nn::LazyConv3d{2, {2, 3, 4}, {.padding = "same", .dilation = {1, 2, 1}}},
                         nn::LazyBatchNorm3d{},
                         nn::LazyConvTranspose3d{2, {2, 3, 1}, {{1, 2, 2}, {0, 1, 0}, {0, 1, 1}}},
                         nn::MaxPool3d{2}, nn::AvgPool3d{{1, 2, 3}, {.stride = 1}}});
  nn::set_dtype(volume, float64);
  expect_layer_as_pytorch("conv3d", volume);
  expect_layer_as_pytorch(
      "conv_transpose_wide",
      nn::ConvTranspose2d(5, 2, {3, 4}, rng, {.stride = {1, 3}, .padding = 1, .dtype = float64}));
}

TEST_F(AsPyTorch, AdaptivePoolsAndInterpolation) {
  expect_function_as_pytorch("adaptive_pools", [](const Tensors& inputs) -> Tensors {
    const Tensor& x = inputs[0];
    return {nn::AdaptiveAvgPool1d{3}(x(0, 0)),   nn::AdaptiveAvgPool2d{{2, 9}}(x(0)),
            nn::AdaptiveAvgPool3d{{1, 3, 4}}(x), nn::AdaptiveMaxPool1d{1}(x(0, 0)),
            nn::AdaptiveMaxPool2d{{5, 3}}(x(0)), nn::AdaptiveMaxPool3d{2}(x)};
  });
  expect_function_as_pytorch("interpolate", [](const Tensors& inputs) -> Tensors {
    using enum Interpolation;
    const Tensor& x = inputs[0];
    return {nn::Upsample{{.scale_factor = {2}}}(x),
            interpolate(x, {.size = {7, 3}}),
            interpolate(x, {.scale_factor = {1.7, 0.7}, .mode = nearest_exact}),
            interpolate(x(0), {.scale_factor = {2.5}, .mode = linear}),
            interpolate(x, {.scale_factor = {2}, .mode = linear}),
            interpolate(x, {.size = {1, 8}, .mode = linear, .align_corners = true}),
            interpolate(x(newaxis), {.size = {3, 2, 6}, .mode = linear}),
            interpolate(x, {.scale_factor = {1.5}, .mode = cubic}),
            interpolate(x, {.size = {4, 3}, .mode = cubic, .align_corners = true}),
            interpolate(x, {.size = {2, 3}, .mode = area})};
  });
}

TEST_F(AsPyTorch, Normalization) {
  expect_layer_as_pytorch(
      "group_norm",
      nn::LazyGroupNorm{2, {.epsilon = 0.01, .dtype = float64}}.build(zeros({1, 4}), rng));
  expect_as_pytorch("batch_norm_average",
                    nn::BatchNorm1d(3, {.momentum = std::nullopt, .dtype = float64}),
                    [](nn::BatchNorm1d& norm, const Tensors& x) {
                      return Tensors{norm(x[0]), norm(x[0] * x[0]), norm(x[0](slice(1, 4)))};
                    });
  expect_layer_as_pytorch("layer_norm", nn::LayerNorm({2, 3}, {.epsilon = 0.01, .dtype = float64}));
  expect_layer_as_pytorch("rms_norm", nn::LazyRMSNorm{{.dtype = float64}}.build(zeros({4}), rng));
  expect_layer_as_pytorch("batch_norm1d",
                          nn::BatchNorm1d(3, {.epsilon = 0.01, .momentum = 0.3, .dtype = float64}));
  expect_layer_as_pytorch("batch_norm2d", nn::BatchNorm2d(2, {.dtype = float64}));
  nn::BatchNorm1d evaluated(2, {.dtype = float64});
  nn::set_training(evaluated, false);
  expect_layer_as_pytorch("batch_norm_eval", evaluated);
}

TEST_F(AsPyTorch, SequentialWithInferredSizes) {
  expect_layer_as_pytorch(
      "sequential",
      nn::Sequential(zeros({1, 1, 4, 4}), rng,
                     {nn::LazyConv2d{2, 3, {.padding = 1, .dtype = float64}},
                      nn::LazyBatchNorm2d{{.dtype = float64}}, nn::tanh, nn::AvgPool2d{2},
                      nn::MaxPool2d{{1, 2}}, nn::Flatten{}, nn::LazyLinear{3, {.dtype = float64}},
                      nn::LazyLayerNorm{{.dtype = float64}}}));
}

TEST_F(AsPyTorch, RecurrentCells) {
  expect_as_pytorch("gru_cell", nn::GRUCell(2, 3, rng, {.dtype = float64}),
                    [](const nn::GRUCell& cell, const Tensors& x) { return cell(x[0], x[1]); });
  expect_as_pytorch("lstm_cell", nn::LSTMCell(2, 3, rng, {.dtype = float64}),
                    [](const nn::LSTMCell& cell, const Tensors& x) {
                      return cell(x[0], nn::LSTMState{x[1], x[2]});
                    });
}

TEST_F(AsPyTorch, RecurrentLayers) {
  const auto run_gru = [](const nn::GRU& gru, const Tensors& x) {
    return x.size() == 1 ? gru(x[0]) : gru(x[0], x[1]);
  };
  expect_as_pytorch("gru",
                    nn::GRU(3, 2, rng, {.num_layers = 2, .bidirectional = true, .dtype = float64}),
                    run_gru);
  expect_as_pytorch("gru_unbatched",
                    nn::GRU(2, 3, rng, {.bias = false, .batch_first = true, .dtype = float64}),
                    run_gru);
  expect_as_pytorch(
      "lstm",
      nn::LSTM(3, 2, rng,
               {.num_layers = 2, .batch_first = true, .bidirectional = true, .dtype = float64}),
      [](const nn::LSTM& lstm, const Tensors& x) { return lstm(x[0], nn::LSTMState{x[1], x[2]}); });
}

TEST_F(AsPyTorch, Attention) {
  expect_function_as_pytorch("dot_product", [](const Tensors& x) -> Tensors {
    return {nn::scaled_dot_product_attention(x[0], x[1], x[2], {.mask = x[3], .scale = 0.3}),
            nn::scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = true})};
  });
  for (const char* name : {"attention", "attention_biases"}) {
    expect_as_pytorch(name, nn::MultiheadAttention(4, 2, rng, {.dtype = float64}),
                      [](const nn::MultiheadAttention& layer, const Tensors& x) {
                        return layer(x[0], x[1], x[2],
                                     {.attn_mask = x[3], .key_padding_mask = x[4]});
                      });
  }
}

TEST_F(AsPyTorch, TransformerBlocks) {
  using Block = nn::TransformerEncoderLayer;
  const Block causal(4, 2, rng,
                     {.dim_feedforward = 5,
                      .dropout = 0,
                      .activation = nn::activation_named("gelu"),
                      .batch_first = true,
                      .norm_first = true,
                      .dtype = float64});
  expect_as_pytorch("transformer", causal, [](const Block& block, const Tensors& x) {
    return block(x[0], {.is_causal = true});
  });
  nn::Layer evaluated = Block(4, 2, rng, {.dim_feedforward = 5, .bias = false, .dtype = float64});
  nn::set_training(evaluated, false);
  expect_layer_as_pytorch("transformer_unbatched", evaluated);
}

}  // namespace
}  // namespace jiffy::test
