// The operators that choose elements by their values. All but `TopK` read those, since the number
// that they choose decides a shape.

#include <algorithm>
#include <cmath>
#include <utility>

#include "jiffy/everyday/selection.hpp"
#include "jiffy/everyday/sets.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/sorting.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Values top_elements(const Call& call) {
  const std::int64_t count = call.has("k") ? call.integer("k") : call.known_integer(1);
  const TopK top =
      top_k(call[0], count, {call.axis(call[0].ndim(), -1), call.flag("largest", true)});
  return {top.values, top.indices};
}

Tensor nonzero_positions(const Call& call) {
  const Tensor x = call[0];
  return x.ndim() > 0 ? stack(nonzero(x)) : zeros({0, nonzero(flatten(x))[0].size()}, int64);
}

Tensor compressed(const Call& call) {
  return compress(call[1], call[0],
                  call.has("axis") ? std::optional(call.integer("axis")) : std::nullopt);
}

/// For each slice along the first axis, its place in the order of the distinct ones.
Tensor slice_ranks(const Tensor& x) {
  const Tensor rows = reshape(x, {x.shape(0), product_of(extents_of(x, 1, x.ndim()))});
  const Tensor codes = unique_inverse(rows).inverse_indices;
  Tensor ranks = zeros({x.shape(0)}, int64);
  for (const Tensor& column : unstack(codes, 1))
    ranks = unique_inverse(ranks * rows.size() + column).inverse_indices;
  return ranks;
}

Values distinct(const Call& call) {
  const Tensor x = call.has("axis") ? call[0] : flatten(call[0]);
  const std::int64_t axis = call.axis(x.ndim(), 0);
  UniqueAll found = unique_all(x.ndim() == 1 ? x : slice_ranks(moveaxis(x, axis, 0)));
  if (!call.flag("sorted", true)) {
    const Tensor order = argsort(found.indices);
    found.indices = take(found.indices, order);
    found.inverse_indices = take(argsort(order), found.inverse_indices);
    found.counts = take(found.counts, order);
  }
  return {take(x, found.indices, axis), found.indices, found.inverse_indices, found.counts};
}

/// In float32, as the thresholds are.
struct Rectangle {
  std::array<float, 2> low{};
  std::array<float, 2> high{};

  Rectangle(const double* numbers, bool is_centred) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const auto first = static_cast<float>(numbers[axis]);
      const auto second = static_cast<float>(numbers[axis + 2]);
      low[axis] = is_centred ? first - second / 2 : std::min(first, second);
      high[axis] = is_centred ? first + second / 2 : std::max(first, second);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  bool overlaps(const Rectangle& other, float threshold) const {
    float shared = 1;
    for (std::size_t axis = 0; axis < 2; ++axis)
      shared *= std::max(
          std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    return shared > 0 && shared / (area() + other.area() - shared) > threshold;
  }
};

Tensor unsuppressed_boxes(const Call& call) {
  const Shape shape = call.with_rank(1, 3).shape();
  if (call[0].shape() != Shape{shape[0], shape[2], 4})
    reject("boxes of shape {} do not suit scores of shape {}", to_string(call[0].shape()),
           to_string(shape));
  const auto setting = [&](std::size_t input, double fallback) {
    return call.has(input) && call[input].size() > 0 ? call.known_real(input) : fallback;
  };
  const double most = setting(2, 0);
  const auto threshold = static_cast<float>(setting(3, 0));
  const double least_score = setting(4, -HUGE_VAL);
  const bool is_centred = call.flag("center_point_box");
  const Reals corners = call.known_reals(0);
  const Reals scores = call.known_reals(1);

  Integers chosen;
  for (std::int64_t row = 0; row * shape[2] < std::ssize(scores); ++row) {
    const std::int64_t member = row / shape[1];
    const auto score_of = [&](std::int64_t box) {
      return scores[static_cast<std::size_t>(row * shape[2] + box)];
    };
    Integers order = axes_between(0, shape[2]);
    std::erase_if(order, [&](std::int64_t box) { return !(score_of(box) > least_score); });
    std::ranges::sort(order, {}, [&](std::int64_t box) { return std::pair(-score_of(box), box); });
    std::vector<Rectangle> kept;
    for (const std::int64_t box : order) {
      if (static_cast<double>(kept.size()) >= most) break;
      const Rectangle own(&corners[static_cast<std::size_t>(4 * (member * shape[2] + box))],
                          is_centred);
      if (std::ranges::any_of(
              kept, [&](const Rectangle& other) { return own.overlaps(other, threshold); }))
        continue;
      kept.push_back(own);
      chosen.insert(chosen.end(), {member, row % shape[1], box});
    }
  }
  return asarray(chosen, {chosen.size() / 3, 3});
}

constexpr auto kSelection = std::to_array<Operator>({
    {"Compress", "MC", &compressed, "axis"},
    {"NonMaxSuppression", "DDccc", &unsuppressed_boxes, "center_point_box"},
    {"NonZero", "D", &nonzero_positions},
    {"TopK", "Xc", &top_elements, "axis k largest sorted"},
    {"Unique", "X", &distinct, "axis sorted"},
});

}  // namespace

Operators selection_operators() { return kSelection; }

}  // namespace jiffy::onnx
