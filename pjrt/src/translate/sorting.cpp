// JAX's sorts arrive as custom calls, in an order that is Jiffy's too. A sort by any other
// comparator is a network.

#include "jiffy/ops/sorting.hpp"

#include <tuple>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/scan.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

Tensors each_in_order(const Tensors& tensors, const Tensor& order, std::int64_t axis) {
  Tensors results;
  results.reserve(tensors.size());
  for (const Tensor& x : tensors) results.push_back(take_along_axis(x, order, axis));
  return results;
}

/// A stable sort by each key in turn, from the last. A complex key is its two parts.
Tensors sort_by_keys(const Call& call) {
  const std::int64_t axis = call.setting("dimension");
  if (call[0].size() == 0) return call.operands;
  Tensors keys;
  for (std::int64_t at = 0; at < call.setting("num_keys"); ++at) {
    const Tensor& key = call[static_cast<std::size_t>(at)];
    keys.push_back(is_complex(key.dtype()) ? real(key) : key);
    if (is_complex(key.dtype())) keys.push_back(imag(key));
  }
  if (keys.size() == 1 && call.operands.size() == 1) return {sort(call[0], {axis})};
  Tensor order = argsort(keys.back(), {axis});
  for (std::size_t at = keys.size() - 1; at-- > 0;)
    order = take_along_axis(order, argsort(take_along_axis(keys[at], order, axis), {axis}), axis);
  return each_in_order(call.operands, order, axis);
}

/// `approx_max_k` and `approx_min_k` are exact too.
Tensors first_in_order(const Call& call) {
  const std::int64_t axis = call.setting("axis");
  const auto [shape, dtype] = call.result();
  if (contains(shape, 0)) return {zeros(shape, dtype), zeros(shape, int32)};
  const Tensor order = top_k(in_total_order(call[0]), shape[static_cast<std::size_t>(axis)],
                             {axis, call.setting("largest") != 0})
                           .indices;
  return {take_along_axis(call[0], order, axis), astype(order, call.result(1).dtype)};
}

/// A bitonic network whose exchanges all put the lesser first, so that it needs no padding. In each
/// stage, a position's partner differs from it by a mask. Ties keep their order.
Tensors sort_by_comparator(const Call& call) {
  const auto [dimension, is_stable] = call.attributes<2>();
  const std::int64_t axis = dimension->number + (dimension->number < 0 ? call[0].ndim() : 0);
  const std::int64_t count = call[0].shape(axis);
  if (count < 2 || call[0].size() == 0) return call.operands;
  Integers masks;
  for (std::int64_t half = 1; half < count; half *= 2) {
    masks.push_back(2 * half - 1);
    for (std::int64_t gap = half / 2; gap > 0; gap /= 2) masks.push_back(gap);
  }
  const auto precedes = [&](const Tensors& a, const Tensors& b) {
    Tensors pairs;
    for (std::size_t at = 0; at < a.size(); ++at) pairs.insert(pairs.end(), {a[at], b[at]});
    return call.run_on_elements(call.region(), pairs).at(0);
  };
  const Tensor places = positions_along(call[0].shape(), axis, int64);
  const auto stage = [&](const Tensor& order, const Tensor& mask) {
    const Tensor partners = where((places ^ mask) < count, places ^ mask, places);
    const Tensor other = take_along_axis(order, partners, axis);
    const Tensor first = where(places < partners, order, other);
    const Tensor second = where(places < partners, other, order);
    const Tensors a = each_in_order(call.operands, first, axis);
    const Tensors b = each_in_order(call.operands, second, axis);
    const Tensor swaps = precedes(b, a) | (~precedes(a, b) & (second < first));
    return std::pair(where(swaps, other, order), std::tuple());
  };
  return each_in_order(call.operands, scan(stage, places, asarray(masks)).first, axis);
}

constexpr auto kSortingRules = std::to_array<Rule>({
    {"sort_v1", sort_by_comparator},
    {"jiffy.sort", sort_by_keys},
    {"jiffy.top_k", first_in_order},
});

}  // namespace

std::span<const Rule> sorting_rules() { return kSortingRules; }

}  // namespace jiffy::pjrt
