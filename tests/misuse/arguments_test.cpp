// Mistakes that many functions share. A function's own are tested beside it.

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(AnAxisOutOfRange, IsReportedByTheFunctionThatWasCalled) {
  const Tensor x = ones({2, 3});
  const Tensor i = zeros({2, 3}, int64);
  using Axis = std::int64_t;
  const std::map<std::string, std::function<void(Axis)>> calls = {
      {"all", [&](Axis axis) { all(x, axis); }},
      {"any", [&](Axis axis) { any(x, axis); }},
      {"argmax", [&](Axis axis) { argmax(x, axis); }},
      {"argmin", [&](Axis axis) { argmin(x, axis); }},
      {"argsort", [&](Axis axis) { argsort(x, {.axis = axis}); }},
      {"categorical", [&](Axis axis) { Rng(0).categorical(x, {.axis = axis}); }},
      {"concat", [&](Axis axis) { concat({x, x}, axis); }},
      {"cumulative_sum", [&](Axis axis) { cumulative_sum(x, axis); }},
      {"diagonal", [&](Axis axis) { diagonal(x, 0, 0, axis); }},
      {"diff", [&](Axis axis) { diff(x, {.axis = axis}); }},
      {"flip", [&](Axis axis) { flip(x, axis); }},
      {"log_softmax", [&](Axis axis) { nn::log_softmax(x, axis); }},
      {"logsumexp", [&](Axis axis) { nn::logsumexp(x, axis); }},
      {"max", [&](Axis axis) { max(x, axis); }},
      {"mean", [&](Axis axis) { mean(x, axis); }},
      {"min", [&](Axis axis) { min(x, axis); }},
      {"moveaxis", [&](Axis axis) { moveaxis(x, 0, axis); }},
      {"norm", [&](Axis axis) { norm(x, 1, axis); }},
      {"permutation", [&](Axis axis) { Rng(0).permutation(x, axis); }},
      {"permute_dims", [&](Axis axis) { permute_dims(x, {0, axis}); }},
      {"prod", [&](Axis axis) { prod(x, axis); }},
      {"put_along_axis", [&](Axis axis) { put_along_axis(x, i, x, axis); }},
      {"repeat", [&](Axis axis) { repeat(x, 2, axis); }},
      {"roll", [&](Axis axis) { roll(x, 1, axis); }},
      {"sliding_window_view", [&](Axis axis) { sliding_window_view(x, 1, {.axes = axis}); }},
      {"softmax", [&](Axis axis) { nn::softmax(x, axis); }},
      {"sort", [&](Axis axis) { sort(x, {.axis = axis}); }},
      {"split", [&](Axis axis) { split(x, 1, axis); }},
      {"squeeze", [&](Axis axis) { squeeze(x, axis); }},
      {"stack", [&](Axis axis) { stack({x(0), x(1)}, axis); }},
      {"sum", [&](Axis axis) { sum(x, axis); }},
      {"take", [&](Axis axis) { take(x, i, axis); }},
      {"take_along_axis", [&](Axis axis) { take_along_axis(x, i, axis); }},
      {"tensordot", [&](Axis axis) { tensordot(x, x, 0, axis); }},
      {"top_k", [&](Axis axis) { top_k(x, 1, {.axis = axis}); }},
      {"unstack", [&](Axis axis) { unstack(x, axis); }},
      {"var", [&](Axis axis) { var(x, axis); }},
      {"vecdot", [&](Axis axis) { vecdot(x, x, axis); }},
  };
  for (const auto& call : calls) {
    for (const Axis axis : {Axis{2}, Axis{-3}, INT64_MAX, INT64_MIN}) {
      EXPECT_ERROR(call.second(axis), call.first + ": axis " + std::to_string(axis), "2 axes");
    }
  }
  EXPECT_ERROR(nn::softmax(x, {1, -1}), "softmax: axes [1, -1]", "twice");
}

TEST(IndexTensors, OfTheWrongShapeAreRefusedAtOnce) {
  Tensor x = ones({2, 3});
  EXPECT_ERROR(x(arange(2), arange(3)), "index", "[2]", "[3]", "broadcast");
  EXPECT_ERROR(x(ones({3}, bool_)), "mask of shape [3]", "must have shape [2]", "[2, 3]");
  EXPECT_ERROR(x(0, ones({2, 3}, bool_)), "too many", "[2, 3]");
  EXPECT_ERROR(x(dynamic_slice(arange(2), 1)), "dynamic_slice", "scalar", "[2]");
  EXPECT_ERROR(x(dynamic_slice(0, 3)), "dynamic_slice", "length of 3", "[2, 3]");
  EXPECT_ERROR(take_along_axis(x, arange(2)), "take_along_axis", "[2, 3]", "[2]", "same rank");
  EXPECT_ERROR(take_along_axis(x, zeros({3, 1}, int32)), "take_along_axis", "[2, 3]", "[3, 1]");
  EXPECT_ERROR(put_along_axis(x, zeros({2, 1}, int32), x), "put_along_axis", "[2, 3]", "[2, 1]");
  EXPECT_ERROR(x.at(arange(2), 0) = ones({3}), "cannot assign shape [3]", "[2]");
  EXPECT_ERROR(x.at(x > 0) = ones({5}), "cannot assign shape [5]", "[6]");
  EXPECT_ERROR(nonzero(1), "nonzero", "scalar", "reshape");
  EXPECT_HOLDS(x, {1, 1, 1, 1, 1, 1});
}

TEST(IndexTensors, AndValuesOfTheWrongDtypeAreRefusedAtOnce) {
  Tensor x = ones({3}, int32);
  Tensor flags = ones({3}, bool_);
  EXPECT_ERROR(x(ones({2})), "integers", "float32", "astype");
  EXPECT_ERROR(x(dynamic_slice(0.5, 1)), "dynamic_slice", "integers");
  EXPECT_ERROR(take_along_axis(x, flags), "take_along_axis", "integers", "bool");
  EXPECT_ERROR(put_along_axis(x, arange(1), 0.5), "put_along_axis", "int32", "astype");
  EXPECT_ERROR(x.at(0) /= 2, "/=", "int32", "astype");
  EXPECT_ERROR(flags.at(0) += true, "+=", "bool", "astype");
  EXPECT_ERROR(x.at(arange(2)) *= 2, "*=", "repeats", "x.at(i) = x(i) * value");
}

BACKEND_SUITE(AnIndexOutOfRange);

TEST_P(AnIndexOutOfRange, IsReportedWithItsOwnAxisHoweverItIsUsed) {
  using Use = std::function<Tensor(Tensor, const Tensor&)>;
  for (const Use& use : {
           Use([](Tensor x, const Tensor& i) { return x(0, i); }),
           Use([](Tensor x, const Tensor& i) { return x(0, i(1)); }),
           Use([](Tensor x, const Tensor& i) { return x(zeros_like(i), i); }),
           Use([](Tensor x, const Tensor& i) { return x(0, dynamic_slice(i(1), 1)); }),
           Use([](Tensor x, const Tensor& i) { return take_along_axis(x, i(newaxis)); }),
           Use([](Tensor x, const Tensor& i) { return put_along_axis(x, i(newaxis), 0); }),
           Use([](Tensor x, const Tensor& i) { return x.at(0, i) = 0, x; }),
           Use([](Tensor x, const Tensor& i) { return x.at(zeros_like(i), i) += 1, x; }),
           Use(grad([](Tensor x, const Tensor& i) { return sum(x(0, i)); })),
       }) {
    const auto compiled = jit(use);
    for (const std::int64_t index : {std::int64_t{3}, std::int64_t{-4}, INT64_MAX, INT64_MIN}) {
      const Tensor indices = asarray<std::int64_t>({0, index});
      const std::string text = "index " + std::to_string(index);
      EXPECT_ERROR(eval(use(ones({4, 3}), indices)), text, "out of range", "extent 3");
      EXPECT_ERROR(compiled(ones({4, 3}), indices), text, "out of range", "extent 3");
    }
  }
}

}  // namespace
}  // namespace jiffy::test
