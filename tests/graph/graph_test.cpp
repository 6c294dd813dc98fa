#include "graph/graph.hpp"

#include <cstdint>
#include <utility>

#include "graph/print.hpp"
#include "graph/threefry.hpp"
#include "graph/verify.hpp"
#include "support/expect.hpp"

namespace jiffy::graph {
namespace {

NodeId add_map(Graph& graph, Fn fn, const NodeIds& inputs, const Shape& shape = {2}) {
  return graph.add({.op = Op::map, .fn = fn}, inputs, shape, float32);
}

Graph scaled_by(float factor) {
  Graph graph;
  const NodeId x = graph.add_parameter(Shape{2}, float32);
  const NodeId constant = graph.add_constant(to_bits(factor), Shape{2}, float32);
  graph.outputs = {add_map(graph, Fn::multiply, {x, constant})};
  return graph;
}

TEST(Graph, SharesEqualNodesAlsoAfterItsTableGrows) {
  Graph graph;
  const NodeId x = graph.add_parameter(Shape{2}, float32);
  for (int pass = 0; pass < 2; ++pass) {
    NodeId last = x;
    for (NodeId link = 1; link <= 1000; ++link) {
      last = add_map(graph, Fn::exp, {last});
      ASSERT_EQ(last, link);
    }
  }
}

TEST(Graph, KeepsApartNodesThatDifferInAnyWay) {
  Graph graph;
  const NodeId a = graph.add_parameter(Shape{2}, float32);
  const NodeId b = graph.add_parameter(Shape{2}, float32);
  add_map(graph, Fn::subtract, {a, b});
  add_map(graph, Fn::subtract, {b, a});
  add_map(graph, Fn::divide, {a, b});
  graph.add_constant(to_bits(0.0F), Shape{2}, float32);
  graph.add_constant(to_bits(-0.0F), Shape{2}, float32);
  graph.add_constant(0, Shape{2}, int32);
  graph.add_constant(0, Shape{2, 1}, int32);
  EXPECT_EQ(graph.size(), 9);
}

TEST(Graph, ComparesByStructure) {
  EXPECT_TRUE(scaled_by(2) == scaled_by(2));
  EXPECT_EQ(scaled_by(2).hash(), scaled_by(2).hash());
  EXPECT_FALSE(scaled_by(2) == scaled_by(3));
  Graph other_output = scaled_by(2);
  other_output.outputs = {0};
  EXPECT_FALSE(other_output == scaled_by(2));
}

TEST(Graph, PrintsALineForEachNode) {
  EXPECT_EQ(to_text(scaled_by(0.5)),
            "%0 = parameter [0] : float32[2]\n"
            "%1 = constant 0.5 : float32[2]\n"
            "%2 = multiply %0 %1 : float32[2]\n"
            "return %2\n");
}

TEST(Verify, RejectsWrongShapesAritiesAndViews) {
  EXPECT_NO_THROW(verify(scaled_by(2)));
  Graph wrong_shape = scaled_by(2);
  add_map(wrong_shape, Fn::exp, {0}, {3});
  EXPECT_ERROR(verify(wrong_shape), "internal error");
  Graph wrong_arity = scaled_by(2);
  add_map(wrong_arity, Fn::add, {0});
  EXPECT_ERROR(verify(wrong_arity), "internal error");
  Graph overrun = scaled_by(2);
  View shifted = View::identity(Shape{2});
  shifted.start[0] = 1;
  overrun.add({.op = Op::view, .attributes = shifted.encode()}, NodeIds{0}, Shape{2}, float32);
  EXPECT_ERROR(verify(overrun), "internal error");
}

TEST(View, OfAViewIsOneView) {
  // In NumPy, x[1:, ::-2].T[1:, 2] for x of shape [5, 8] starts at x[3, 5] and steps back by 2.
  const View inner{.start = {1, 7}, .walks = {{1, -2}, {0, 1}}};
  const View outer{.start = {1, 2}, .walks = {{0, 1}}};
  const View both = compose(outer, inner);
  EXPECT_EQ(both.offset(Strides{8, 1}), 29);
  EXPECT_EQ(both.strides(Strides{8, 1}), Strides{-2});
  EXPECT_EQ(View::decode(inner.encode(), 2), inner);
}

TEST(View, KnowsWhatItRepeatsAndCovers) {
  const View repeated = View::broadcast(Shape{3, 1}, Shape{2, 3, 4});
  EXPECT_EQ(repeated.repeated_axes(Shape{2, 3, 4}), 0b101);
  EXPECT_TRUE(repeated.covers(Shape{3, 1}, Shape{2, 3, 4}));
  EXPECT_FALSE(View::identity(Shape{2}).covers(Shape{3}, Shape{2}));
}

TEST(Threefry, GivesTheSameAnswersAsJax) {
  using Words = std::pair<std::uint32_t, std::uint32_t>;
  EXPECT_EQ(threefry<std::uint32_t>(0, 0, 0, 0), Words(0x6b200159, 0x99ba4efe));
  EXPECT_EQ(threefry(~0U, ~0U, ~0U, ~0U), Words(0x1cb996fc, 0xbb002be7));
  EXPECT_EQ(threefry<std::uint32_t>(0x13198a2e, 0x03707344, 0x243f6a88, 0x85a308d3),
            Words(0xc4923a9c, 0x483df7a0));
}

}  // namespace
}  // namespace jiffy::graph
