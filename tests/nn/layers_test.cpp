#include <cmath>
#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

// What PyTorch's stored cases leave out: first values, randomness, extremes and misuse.

namespace jiffy::test {
namespace {

class Layers : public testing::Test {
 protected:
  Rng rng{0};
};

void expect_uniform_within(const Tensor& x, double bound) {
  EXPECT_HOLDS(stack({min(x), max(x), jiffy::std(x)}), {-bound, bound, bound / std::sqrt(3)}, 0.03);
}

void expect_normal_with(const Tensor& x, double deviation) {
  EXPECT_HOLDS(stack({jiffy::std(x), mean(abs(x) < deviation)}), {deviation, 0.6827}, 0.03);
}

TEST_F(Layers, StartAsPyTorchsDo) {
  expect_uniform_within(nn::Conv2d(32, 40, {2, 8}, rng, {.groups = 2}).weight, 1.0 / 16);
  expect_uniform_within(nn::ConvTranspose1d(100, 16, 4, rng).weight, 1.0 / 8);
  expect_uniform_within(nn::GRUCell(40, 64, rng).weight_ih, 1.0 / 8);
  expect_uniform_within(nn::LSTM(3, 64, rng).parameters.at("weight_hh_l0"), 1.0 / 8);
  const nn::MultiheadAttention attention(96, 2, rng);
  expect_uniform_within(attention.in_proj_weight, 1.0 / 8);
  EXPECT_HOLDS(count_nonzero(concat({*attention.in_proj_bias, *attention.out_proj.bias})), {0});
  expect_normal_with(nn::Embedding(100, 100, rng).weight, 1);
  EXPECT_HOLDS(nn::Embedding(3, 2, rng, {.padding_idx = 1}).weight(1), {0, 0});
  EXPECT_HOLDS(concat(tree::leaves(nn::BatchNorm1d(1)), std::nullopt), {1, 0, 0, 1, 0});
  EXPECT_HOLDS(concat(tree::leaves(nn::LayerNorm(1))), {1, 0});
}

TEST_F(Layers, InitialisersHaveTheirVariances) {
  // Its fan in is 200, and its fan out 600.
  const Shape shape{60, 20, 2, 5};
  expect_uniform_within(nn::init::xavier_uniform(shape, rng), std::sqrt(6.0 / 800));
  expect_normal_with(nn::init::xavier_normal(shape, rng, {.gain = 2}), 0.1);
  expect_uniform_within(nn::init::kaiming_uniform(shape, rng, {.fan = nn::init::Fan::out}), 0.1);
  expect_normal_with(nn::init::kaiming_normal(shape, rng), 0.1);
  EXPECT_ERROR(nn::init::xavier_normal({5}, rng), "xavier_normal", "2 axes", "[5]");
}

TEST_F(Layers, OrthogonalHasOrthonormalRowsOrColumns) {
  const Tensor wide = flatten(nn::init::orthogonal({4, 2, 3}, rng, {.gain = 2}), 1);
  EXPECT_HOLDS(allclose(matmul(wide, transpose(wide)), 4 * eye(4), {.atol = 1e-6}), {1});
  const Tensor tall = nn::init::orthogonal({7, 3}, rng, {.dtype = float64});
  EXPECT_HOLDS(allclose(matmul(transpose(tall), tall), eye(3), {.rtol = 0, .atol = 1e-14}), {1});
}

TEST_F(Layers, DropoutZeroesItsShareAndKeepsTheMean) {
  const nn::Dropout layer(0.75);
  const Tensor x = ones({20000}, bfloat16);
  const Tensor y = layer(x, rng);
  EXPECT_EQ(y.dtype(), bfloat16);
  EXPECT_HOLDS(stack({mean(y == 0), mean(y == 4)}), {0.75, 0.25}, 0.04);
  EXPECT_HOLDS(any(y != layer(x, rng)), {1});
  Rng twin = rng;
  const auto total = [&](const Tensor& input, Rng& noise) { return sum(layer(input, noise)); };
  EXPECT_HOLDS(all(grad(total)(x, rng) == layer(x, twin)), {1});
  EXPECT_HOLDS(nn::dropout(asarray<double>({kInf}), 1, rng), {0});
}

TEST_F(Layers, AttentionDropsItsWeightsInTraining) {
  nn::MultiheadAttention attention(2, 1, rng, {.dropout = 1});
  const Tensor x = ones({1, 2});
  EXPECT_HOLDS(attention(x, x, x, rng), {0, 0});
  EXPECT_ERROR(attention(x, x, x), "Dropout", "Rng");
  const nn::TransformerEncoderLayer block(2, 1, rng,
                                          {.dim_feedforward = 2, .dropout = 1, .norm_first = true});
  EXPECT_HOLDS(block(x, rng), {1, 1});
}

TEST_F(Layers, AQueryWithoutKeysGivesZerosAndNoNaN) {
  const auto attend = [](const Tensor& x) {
    const Tensor allowed = asarray<bool>({false, false, true, false}, {2, 2});
    return nn::scaled_dot_product_attention(x, x, x, {.mask = allowed});
  };
  const Tensor x = asarray<float>({3, 4}, {2, 1});
  EXPECT_HOLDS(attend(x), {0, 3});
  EXPECT_HOLDS(grad([&](const Tensor& y) { return sum(attend(y)); })(x), {1, 0});
  EXPECT_HOLDS(nn::scaled_dot_product_attention(x, zeros({0, 1}), zeros({0, 1})), {0, 0});
}

TEST_F(Layers, HalfTypesDoNotOverflowOnTheWay) {
  const Tensor x = astype(asarray<float>({3e4, -3e4}, {2, 1}), float16);
  EXPECT_HOLDS(nn::LayerNorm({2, 1}, {.dtype = float16})(x), {1, -1});
  EXPECT_HOLDS(nn::RMSNorm({2, 1}, {.dtype = float16})(x), {1, -1});
  EXPECT_HOLDS(nn::BatchNorm1d(1)(x), {1, -1}, 1e-6);
  EXPECT_HOLDS(nn::scaled_dot_product_attention(x, x, x), {3e4, -3e4});
  const auto total = [](const Tensor& y) { return sum(nn::gelu_tanh(y) + nn::mish(y)); };
  EXPECT_HOLDS(grad(total)(asarray<float>({-1e38F, 1e38F})), {0, 2});
}

TEST_F(Layers, TakeEmptyBatchesAndSequences) {
  const Tensor first = ones({1, 2, 3});
  const auto [outputs, last] = nn::GRU(4, 3, rng)(zeros({0, 2, 4}), first);
  EXPECT_EQ(type_text(outputs), "float32[0, 2, 3]");
  EXPECT_HOLDS(last, {1, 1, 1, 1, 1, 1});
  const nn::TransformerEncoderLayer block(4, 2, rng, {.dim_feedforward = 2});
  for (const Shape& shape : {Shape{0, 2, 4}, Shape{2, 0, 4}}) {
    const Tensor y = block(zeros(shape), rng, {.is_causal = true});
    eval(y);
    EXPECT_EQ(y.shape(), shape);
  }
  EXPECT_EQ(type_text(nn::Embedding(2, 3, rng)(zeros({0}, int32))), "float32[0, 3]");
}

TEST_F(Layers, RejectBadSettings) {
  EXPECT_ERROR(nn::Linear(1, 1, rng, {.dtype = int32}), "Linear", "int32");
  EXPECT_ERROR(nn::Conv2d(3, 4, 3, rng, {.groups = 2}), "Conv2d", "2 groups", "3 channels");
  EXPECT_ERROR(nn::Conv2d(2, 2, 3, rng, {.groups = 0}), "Conv2d", "0 groups");
  EXPECT_ERROR(nn::Conv1d(1, 1, {3, 3}, rng), "Conv1d", "[3, 3]");
  EXPECT_ERROR(nn::ConvTranspose2d(1, 1, {}, rng), "ConvTranspose2d", "kernel size");
  EXPECT_ERROR(nn::Embedding(3, 2, rng, {.padding_idx = 3}), "padding_idx 3", "3 rows");
  EXPECT_ERROR(nn::Dropout(kNan), "Dropout", "nan");
  EXPECT_ERROR(nn::LayerNorm(Shape{}), "LayerNorm", "axis");
  EXPECT_ERROR(nn::BatchNorm2d(2, {.momentum = 2}), "BatchNorm2d", "momentum", "2");
  EXPECT_ERROR(nn::GroupNorm(3, 4), "GroupNorm", "3 groups", "4 channels");
  EXPECT_ERROR(nn::activation_named("swish"), "swish", "silu");
  nn::Linear dense(1, 1, rng);
  EXPECT_ERROR(nn::set_dtype(dense, int8), "set_dtype", "int8");
  EXPECT_ERROR(nn::LSTM(1, INT64_MAX, rng), "LSTM", "hidden size");
  EXPECT_ERROR(nn::GRU(1, 1, rng, {.num_layers = 0}), "GRU", "layers", "0");
  EXPECT_ERROR(nn::MultiheadAttention(6, 4, rng), "4 heads", "6 features");
  EXPECT_ERROR(nn::TransformerEncoderLayer(6, 0, rng), "0 heads");
}

TEST_F(Layers, RejectWrongInputs) {
  const Tensor x = ones({5, 2, 4});
  const nn::Embedding table(3, 2, rng);
  EXPECT_ERROR(table(x), "Embedding", "float32");
  EXPECT_ERROR(eval(table(asarray<int>({0, -1}))), "-1");
  EXPECT_ERROR(eval(table(asarray<int>({0, 3}))), "3");
  EXPECT_ERROR(nn::Conv1d(3, 1, 1, rng)(x), "conv1d", "[5, 2, 4]", "2 channels");
  EXPECT_ERROR(nn::LayerNorm({4, 2})(x), "LayerNorm", "[4, 2]", "[5, 2, 4]");
  EXPECT_ERROR(nn::RMSNorm(1)(1.0), "RMSNorm", "[1]", "[]");
  EXPECT_ERROR(nn::LayerNorm()(x), "LayerNorm", "construct");
  EXPECT_ERROR(nn::RMSNorm()(x), "RMSNorm", "construct");
  EXPECT_ERROR(nn::BatchNorm2d(2)(x), "BatchNorm2d", "height", "[5, 2, 4]");
  EXPECT_ERROR(nn::BatchNorm1d(2)(ones({1, 2})), "BatchNorm1d", "2 values", "[1, 2]");
  EXPECT_ERROR(nn::GroupNorm(2, 4)(x), "GroupNorm", "[batch, 4, ", "[5, 2, 4]");
  EXPECT_ERROR(nn::GRUCell(3, 2, rng)(x), "GRUCell", "3", "[5, 2, 4]");
  EXPECT_ERROR(nn::GRU(4, 3, rng)(x, ones({2, 3})), "GRU", "[1, 2, 3]", "[2, 3]");
  EXPECT_ERROR(nn::LSTM(4, 3, rng)(ones({4})), "LSTM", "length, batch", "[4]");
  EXPECT_ERROR(nn::LSTM()(x), "LSTM", "weight_ih_l0");

  const nn::MultiheadAttention attention(4, 2, rng);
  EXPECT_ERROR(attention(x, ones({5, 1, 4}), x), "MultiheadAttention", "[5, 1, 4]");
  EXPECT_ERROR(attention(x, x, x, {.attn_mask = ones({5, 4}, bool_)}), "[2, 2, 5, 5]",
               "bool[5, 4]");
  EXPECT_ERROR(attention(x, x, x, {.attn_mask = ones({5, 5}, int32)}), "bools or floats", "int32");
  EXPECT_ERROR(attention(x, x, x, {.attn_mask = ones({2, 5, 5}, bool_)}), "each head or");
  EXPECT_ERROR(attention(x, x, x, {.key_padding_mask = ones({5, 2}, bool_)}), "bool[2, 5]");
  EXPECT_ERROR(nn::scaled_dot_product_attention(x, x, ones({5, 3, 4})), "keys", "[5, 3, 4]");
}

}  // namespace
}  // namespace jiffy::test
