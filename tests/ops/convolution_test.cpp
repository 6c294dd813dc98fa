#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(ConvolutionAndPooling);

TEST_P(ConvolutionAndPooling, PromotesInputWeightAndBias) {
  const Tensor x = asarray<std::uint8_t>({200, 100, 50}, {1, 3});
  const Tensor y = conv1d(x, asarray<float>({2, 0.5}, {1, 1, 2}), asarray<double>({0.25}));
  EXPECT_EQ(type_text(y), "float64[1, 2]");
  EXPECT_HOLDS(y, {450.25, 225.25});
}

TEST_P(ConvolutionAndPooling, HalvesAccumulateInFloat32) {
  const Tensor x = ones({1, 1024}, bfloat16);
  EXPECT_HOLDS(conv1d(x, ones({1, 1, 1024}, bfloat16)), {1024});
  EXPECT_HOLDS(avg_pool1d(full({1, 100}, 1000, float16), 100), {1000});
}

TEST_P(ConvolutionAndPooling, NoInputChannelsLeaveTheBias) {
  EXPECT_HOLDS(conv1d(zeros({0, 3}), zeros({1, 0, 2}), asarray<float>({7})), {7, 7});
}

TEST_P(ConvolutionAndPooling, AnInfiniteWeightReachesOnlyWhatItIsAddedTo) {
  // Few channels and many take different paths.
  for (const std::int64_t channels : {1, 5}) {
    Tensor weight = zeros({channels, 1, 3});
    weight.at(0, 0) = astype(asarray<double>({1, 2, kInf}), float32);
    const Tensor t = ones({channels, 3});
    EXPECT_HOLDS(conv_transpose1d(t, weight), {1, 3, kInf, kInf, kInf});
    EXPECT_HOLDS(conv_transpose1d(t, weight, {}, {.stride = 2}), {1, 2, kInf, 2, kInf, 2, kInf});
    const auto total = [&](const Tensor& x) {
      return sum(conv1d(x, weight, {}, {.stride = 2, .padding = 1}));
    };
    EXPECT_HOLDS(grad(total)(ones({1, 6})), {2, kInf, 2, kInf, 2, kInf});
    EXPECT_HOLDS(jit(grad(total))(ones({1, 5})), {2, kInf, 2, kInf, 2});
  }
}

TEST_P(ConvolutionAndPooling, SamePaddingPutsAnOddZeroLast) {
  const Tensor x = asarray<float>({1, 2, 3, 4, 5}, {1, 5});
  EXPECT_HOLDS(conv1d(x, ones({1, 1, 2}), {}, {.padding = "same"}), {3, 5, 7, 9, 5});
  EXPECT_HOLDS(conv1d(x, ones({1, 1, 4}), {}, {.stride = 2, .padding = "same"}), {6, 14, 9});
  EXPECT_HOLDS(conv1d(x, ones({1, 1, 4}), {}, {.padding = "valid"}), {10, 14});
}

TEST_P(ConvolutionAndPooling, MaxPoolingNeverPicksThePadding) {
  for (const DType dtype : {float32, float16, int8, int64}) {
    const Tensor x = astype(asarray({-3, -5}, {1, 2}), dtype);
    EXPECT_HOLDS(max_pool1d(x, 2, {.stride = 2, .padding = 1}), {-3, -5});
  }
}

TEST_P(ConvolutionAndPooling, MaxPoolingGivesTheGradientToTheFirstMaximum) {
  const auto pooled = [](const Tensor& x) { return sum(max_pool2d(x, 3)); };
  // By rows the first 5 is at (0, 2); by columns it would be at (1, 0).
  EXPECT_HOLDS(grad(pooled)(asarray<float>({1, 2, 5, 5, 5, 0, 5, 3, 5}, {1, 3, 3})),
               {0, 0, 1, 0, 0, 0, 0, 0, 0});
  EXPECT_HOLDS(jit(grad(pooled))(ones({1, 3, 3})), {1, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_P(ConvolutionAndPooling, SoDoesALongWindow) {
  const auto pooled = [](const Tensor& x) { return sum(adaptive_max_pool2d(x, 1)); };
  const Tensor x = astype(reshape(arange(60) % 25, {1, 6, 10}), float32);
  EXPECT_HOLDS(nonzero(flatten(grad(pooled)(x)))[0], {24});
}

TEST_P(ConvolutionAndPooling, UnevenWindowsOverManyElements) {
  // The windows hold 0 to 3, 3 to 7, and 7 to 10.
  const Tensor x = broadcast_to(arange(11, float32), {300, 11});
  EXPECT_HOLDS(adaptive_avg_pool1d(x, 3)(299), {1.5, 5, 8.5});
  // Here they hold 0 to 8 and 8 to 16, and all from 8 on tie.
  const Tensor y = broadcast_to(minimum(arange(17, float32), 8), {300, 17});
  const auto pooled = [](const Tensor& z) { return sum(adaptive_max_pool1d(z, 2)); };
  EXPECT_HOLDS(grad(pooled)(y)(299, slice(7, 10)), {0, 2, 0});
}

TEST_P(ConvolutionAndPooling, CeilModeKeepsALastWindowThatStartsInTheData) {
  // From PyTorch.
  const Tensor x = asarray<float>({1, 2, 3, 4, 5}, {1, 5});
  EXPECT_HOLDS(max_pool1d(x, 2, {.ceil_mode = true}), {2, 4, 5});
  EXPECT_HOLDS(avg_pool1d(x, 2, {.ceil_mode = true}), {1.5, 3.5, 5});
  EXPECT_HOLDS(avg_pool1d(x, 2, {.padding = 1, .ceil_mode = true}), {0.5, 2.5, 4.5});
}

TEST(ConvolutionMisuse, IsExplained) {
  const Tensor x = zeros({2, 4, 5, 5});
  const Tensor w = zeros({6, 4, 3, 3});
  EXPECT_ERROR(conv1d(x, w), "conv1d", "[batch, channels, length]", "[2, 4, 5, 5]");
  EXPECT_ERROR(conv2d(x, w(0)), "conv2d", "4 axes", "[4, 3, 3]");
  EXPECT_ERROR(conv2d(x, w, {}, {.groups = 2}), "conv2d", "4 channels", "4 in each of 2 groups");
  EXPECT_ERROR(conv2d(x, w, {}, {.groups = 4}), "conv2d", "4 groups", "[6, 4, 3, 3]");
  EXPECT_ERROR(conv2d(x, w, {}, {.groups = 0}), "conv2d", "0 groups");
  EXPECT_ERROR(conv2d(x, w, zeros({4})), "conv2d", "bias", "[6]", "[4]");
  EXPECT_ERROR(conv2d(x, w, {}, {.stride = {1, 1, 1}}), "conv2d", "stride", "[1, 1, 1]");
  EXPECT_ERROR(conv2d(x, w, {}, {.padding = -1}), "conv2d", "padding", "-1");
  EXPECT_ERROR(conv2d(x, w, {}, {.dilation = 3}), "conv2d", "does not fit", "[2, 4, 5, 5]");
  EXPECT_ERROR(conv2d(x, w, {}, {.padding = INT64_MAX}), "conv2d", "too large");
  EXPECT_ERROR(conv2d(x, w, {}, {.padding = "full"}), "same", "valid", "full");
  EXPECT_ERROR(conv_nd(x, zeros({6})), "conv_nd", "two axes", "[6]");
  EXPECT_ERROR(conv_transpose2d(x, w), "conv_transpose2d", "4 channels", "takes 6");
  const Tensor back = zeros({4, 2, 3, 3});
  EXPECT_ERROR(conv_transpose2d(x, back, {}, {.output_padding = 1}), "output_padding", "stride");
  EXPECT_ERROR(conv_transpose2d(x, back, {}, {.padding = 4}), "padding 4", "no result");
  const std::int64_t huge = std::int64_t{1} << 59;
  EXPECT_ERROR(conv_transpose2d(x, back, {}, {.stride = huge, .dilation = huge}), "elements");
}

TEST(PoolingMisuse, IsExplained) {
  const Tensor x = zeros({2, 5, 5});
  EXPECT_ERROR(max_pool2d(x(0), 2), "max_pool2d", "[channels, height, width]", "[5, 5]");
  EXPECT_ERROR(max_pool2d(x, 6), "max_pool2d", "does not fit");
  EXPECT_ERROR(max_pool2d(x, 0), "max_pool2d", "kernel_size", "at least 1");
  EXPECT_ERROR(avg_pool2d(x, 3, {.padding = 2}), "avg_pool2d", "at most half", "3", "2");
  EXPECT_ERROR(avg_pool1d(zeros({2, 0}), 2, {.padding = 1}), "avg_pool1d", "no elements");
  EXPECT_ERROR(adaptive_max_pool2d(x, 0), "adaptive_max_pool2d", "output_size", "at least 1");
  EXPECT_ERROR(adaptive_avg_pool3d(x, 1), "adaptive_avg_pool3d", "depth, height, width");
}

TEST(InterpolationMisuse, IsExplained) {
  const Tensor x = zeros({2, 5, 5});
  EXPECT_ERROR(interpolate(x(0), {.size = 2}), "interpolate", "[batch, channels, ", "[5, 5]");
  EXPECT_ERROR(interpolate(x, {}), "either size or scale_factor");
  EXPECT_ERROR(interpolate(x, {.size = 2, .scale_factor = {2}}), "either size or scale_factor");
  EXPECT_ERROR(interpolate(x, {.scale_factor = {2, 2}}), "2 numbers for 1 axes");
  EXPECT_ERROR(interpolate(x, {.scale_factor = {kNan}}), "scale_factor of nan");
  EXPECT_ERROR(interpolate(x, {.size = 2, .align_corners = true}), "align_corners", "linear");
}

}  // namespace
}  // namespace jiffy::test
