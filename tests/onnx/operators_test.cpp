// A case or two from each family of operators, worked out by hand. tests/peers has the standard's
// own.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "onnx/writer.hpp"
#include "support/expect.hpp"

namespace jiffy::test::proto {
namespace {

/// One node's first output. An input with no value is left out.
Tensor result_of(const std::string& op, const std::vector<Tensor>& inputs,
                 const std::vector<Attribute>& attributes = {}, int opset = 21) {
  Fields graph;
  std::string names;
  std::vector<Tensor> given;
  for (const Tensor& x : inputs) {
    const std::string name = x.has_value() ? "x" + std::to_string(given.size()) : "-";
    names += name + " ";
    if (!x.has_value()) continue;
    graph += input(name, x.dtype());
    given.push_back(x);
  }
  return loaded(model(graph + node(op, names, "y", attributes) + outputs("y"), opset))
      .run(given)[0];
}

Tensor floats(const std::vector<float>& values) { return asarray(values); }
Tensor longs(const Ints& values) { return asarray(values); }
/// 1, 2, 3 and so on.
Tensor counting(const Shape& shape) {
  return reshape(1 + arange(zeros(shape).size(), float32), shape);
}

TEST(OnnxPitfalls, SoftmaxsDefaultAxisChangesWithTheOpset) {
  EXPECT_HOLDS(result_of("Softmax", {zeros({1, 2, 3})}, {}, 11), std::vector(6, 1.0 / 6), 1e-6);
  EXPECT_HOLDS(result_of("Softmax", {zeros({1, 2, 3})}, {}, 13), std::vector(6, 1.0 / 3), 1e-6);
}

TEST(OnnxPitfalls, IntegerDivisionRoundsTowardsZero) {
  EXPECT_HOLDS(result_of("Div", {longs({-9, 9}), longs({4, -4})}), {-2, -2});
  EXPECT_HOLDS(result_of("Mod", {longs({-9, 9}), longs({4, -4})}, {{"fmod", 1}}), {-1, 1});
  EXPECT_HOLDS(result_of("Mod", {longs({-9, 9}), longs({4, -4})}), {3, -3});
  EXPECT_HOLDS(result_of("ReduceMean", {longs({-4, -5})}), {-4});
  EXPECT_HOLDS(result_of("Pow", {longs({2, -1, 3}), longs({-1, -3, 2})}), {0, -1, 9});
}

TEST(OnnxOperators, EarlyOpsetsHaveAttributesWhereLaterOnesHaveInputs) {
  const Tensor x = counting({4});
  EXPECT_HOLDS(result_of("Clip", {x}, {{"max", 2.0}}, 9), {1, 2, 2, 2});
  EXPECT_HOLDS(result_of("Clip", {x, {}, full({}, 2.0)}, {}, 11), {1, 2, 2, 2});
  EXPECT_HOLDS(result_of("Slice", {x}, {{"starts", Ints{1}}, {"ends", Ints{-1}}}, 9), {2, 3});
  EXPECT_HOLDS(result_of("Slice", {x, longs({2}), longs({INT64_MIN}), {}, longs({-1})}), {3, 2, 1});
  EXPECT_HOLDS(result_of("Pad", {x}, {{"pads", Ints{1, -2}}, {"value", 7.0}}, 9), {7, 1, 2});
  EXPECT_HOLDS(result_of("Pad", {x, longs({-1, 2})}, {{"mode", "reflect"}}), {2, 3, 4, 3, 2});
  EXPECT_HOLDS(result_of("TopK", {x}, {{"k", 2}}, 9), {4, 3});
  EXPECT_HOLDS(result_of("Upsample", {counting({2}), floats({2})}, {{"mode", "linear"}}, 9),
               {1, 1.5, 2, 2});
  EXPECT_HOLDS(result_of("Resize", {counting({2}), {}, floats({2})}, {{"mode", "linear"}}),
               {1, 1.25, 1.75, 2});
}

TEST(OnnxOperators, Windows) {
  const Tensor x = counting({1, 1, 4});
  EXPECT_HOLDS(result_of("Conv", {x, ones({1, 1, 2})}, {{"auto_pad", "SAME_UPPER"}}), {3, 5, 7, 4});
  EXPECT_HOLDS(result_of("Conv", {x, ones({1, 1, 2})}, {{"auto_pad", "SAME_LOWER"}}), {1, 3, 5, 7});
  EXPECT_HOLDS(result_of("ConvTranspose", {counting({1, 1, 2}), ones({1, 1, 3}), floats({10})},
                         {{"strides", Ints{2}}, {"pads", Ints{1, 0}}, {"output_padding", Ints{1}}}),
               {11, 13, 12, 12, 10});
  const std::vector<Attribute> pool{
      {"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{1, 0}}, {"ceil_mode", 1}};
  EXPECT_HOLDS(result_of("MaxPool", {-x}, pool), {-1, -2, -4});
  EXPECT_HOLDS(result_of("AveragePool", {x}, pool), {1, 2.5, 4});
  EXPECT_HOLDS(result_of("Col2Im", {ones({1, 2, 2}), longs({3}), longs({2})}), {1, 2, 1});
  EXPECT_HOLDS(result_of("MaxUnpool", {counting({1, 1, 2}), reshape(longs({1, 2}), {1, 1, 2})},
                         {{"kernel_shape", Ints{2}}, {"strides", Ints{2}}}),
               {0, 1, 2, 0});
}

TEST(OnnxOperators, Sampling) {
  const Tensor image = counting({1, 1, 2, 2});
  const Tensor grid = reshape(floats({0, 0, 1, -1, 3, -1}), {1, 1, 3, 2});
  EXPECT_HOLDS(result_of("GridSample", {image, grid}, {{"align_corners", 1}}), {2.5, 2, 0});
  EXPECT_HOLDS(
      result_of("RoiAlign", {image, reshape(floats({0.5, 0.5, 1.5, 1.5}), {1, 4}), longs({0})}),
      {2.5});
  EXPECT_HOLDS(result_of("DeformConv", {image, ones({1, 1, 2, 2}), zeros({1, 8, 1, 1})}), {10});
}

TEST(OnnxOperators, Indexing) {
  const Tensor x = counting({2, 2});
  EXPECT_HOLDS(result_of("GatherND", {x, reshape(longs({1, -2}), {2, 1})}, {{"batch_dims", 1}}),
               {2, 3});
  EXPECT_HOLDS(result_of("GatherElements", {x, reshape(longs({1}), {1, 1})}), {3});
  EXPECT_HOLDS(result_of("ScatterElements", {counting({2}), longs({1, 1}), floats({3, 5})},
                         {{"reduction", "mul"}}),
               {1, 30});
  EXPECT_HOLDS(result_of("OneHot", {longs({-1, 2}), longs({2}), floats({5, 6})}), {5, 6, 5, 5});
  EXPECT_HOLDS(result_of("Unique", {floats({3, 1, 3, 2})}, {{"sorted", 0}}), {3, 1, 2});
  EXPECT_ERROR(eval(result_of("Gather", {x, longs({2})})), "out of range");
  const Tensor boxes = reshape(floats({0, 0, 2, 2, 0, 0, 2, 3, 5, 5, 6, 6}), {1, 3, 4});
  EXPECT_HOLDS(
      result_of("NonMaxSuppression", {boxes, counting({1, 1, 3}), longs({9}), floats({0.5})}),
      {0, 0, 2, 0, 0, 1});
}

TEST(OnnxOperators, ARecurrentLayerStopsAtEachSequencesLength) {
  // With ReLU and weights of 1, it adds its inputs up.
  const std::vector<Attribute> summing{{"direction", "reverse"},
                                       {"activations", 8, words(9, "Relu")}};
  EXPECT_HOLDS(
      result_of("RNN", {counting({3, 2, 1}), ones({1, 1, 1}), ones({1, 1, 1}), {}, asarray({3, 2})},
                summing),
      {9, 6, 8, 4, 5, 0});
  // With no weights, each gate is a half.
  const Tensor state = ones({1, 1, 1});
  EXPECT_HOLDS(
      result_of("GRU", {ones({2, 1, 1}), zeros({1, 3, 1}), zeros({1, 3, 1}), {}, {}, state}),
      {0.5, 0.25});
  EXPECT_HOLDS(result_of("LSTM", {state, zeros({1, 4, 1}), zeros({1, 4, 1}), {}, {}, {}, state}),
               {std::tanh(0.5) / 2}, 1e-6);
}

TEST(OnnxOperators, Numerics) {
  EXPECT_HOLDS(result_of("LogSoftmax", {floats({0, -20})}), {-std::exp(-20), -20}, 1e-6);
  EXPECT_HOLDS(result_of("ReduceLogSumExp", {floats({-HUGE_VALF, -HUGE_VALF})}), {-kInf});
  EXPECT_HOLDS(result_of("CumSum", {counting({3}), longs({0})}, {{"reverse", 1}, {"exclusive", 1}}),
               {5, 3, 0});
  EXPECT_HOLDS(
      result_of("LayerNormalization", {floats({1, 5}), floats({2, 3})}, {{"epsilon", 0.0}}),
      {-2, 3});
  EXPECT_HOLDS(
      result_of("Attention", {zeros({1, 1, 2, 1}), zeros({1, 1, 2, 1}), counting({1, 1, 2, 1})},
                {{"is_causal", 1}}, 23),
      {1, 1.5});
  EXPECT_HOLDS(result_of("DFT", {counting({1, 2, 1})}), {3, 0, -1, 0});
  EXPECT_HOLDS(result_of("QuantizeLinear", {floats({1, 3, -900}), floats({2}), full({}, 1, int8)}),
               {1, 3, -128});
  EXPECT_HOLDS(result_of("Pack", {arange(8, uint8)}, {{"bits", 3}}, 29), {136, 198, 250});
}

}  // namespace
}  // namespace jiffy::test::proto
