// Constants, and operations that only move elements to places that are known ahead.

#include <algorithm>
#include <cstring>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

/// A scalar with exactly these bits, which is compiled in.
Tensor literal_of(std::span<const std::byte> bytes, DType dtype) {
  if (is_complex(dtype)) {
    return make_complex(literal_of(bytes.first(bytes.size() / 2), real_dtype(dtype)),
                        literal_of(bytes.last(bytes.size() / 2), real_dtype(dtype)));
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  if (dtype == bool_) return full({}, bits != 0, bool_);
  return primitives::bitcast(full({}, bits, unsigned_like(dtype)), dtype);
}

Tensors iota(const Call& call) {
  const auto [shape, dtype] = call.result();
  return {positions_along(shape, call.attribute().number, dtype)};
}

Tensors broadcast_in_dim(const Call& call) {
  const Shape shape = call.result().shape;
  if (call[0].ndim() == 0) return {broadcast_to(call[0], shape)};
  Integers places = call.attribute().integers();
  const Integers added = other_axes(std::ssize(shape), places);
  Shape widened = call[0].shape();
  widened.resize(shape.size(), 1);
  places.insert(places.end(), added.begin(), added.end());
  return {broadcast_to(with_axes_at(reshape(call[0], widened), places), shape)};
}

Tensors static_slice(const Call& call) {
  const auto [limit_list, start_list, step_list] = call.attributes<3>();
  const Integers limits = limit_list->integers();
  const Integers starts = start_list->integers();
  const Integers steps = step_list->integers();
  std::vector<Index> ranges;
  ranges.reserve(starts.size());
  for (std::size_t axis = 0; axis < starts.size(); ++axis)
    ranges.emplace_back(slice(starts[axis], limits.at(axis), steps.at(axis)));
  return {call[0](ranges)};
}

Tensors pad_edges(const Call& call) {
  const auto [high, low, interior] = call.attributes<3>();
  const Integers before = low->integers();
  const Integers after = high->integers();
  const Integers between = interior->integers();
  std::vector<Padding> axes;
  axes.reserve(before.size());
  for (std::size_t axis = 0; axis < before.size(); ++axis)
    axes.push_back({before[axis], after.at(axis), between.at(axis)});
  return {padded(call[0], call[1], axes)};
}

constexpr auto kShapeRules = std::to_array<Rule>({
    {"constant_v1", [](const Call& call) { return Tensors{constant_of(call)}; }},
    {"iota_v1", iota},
    {"broadcast_in_dim_v1", broadcast_in_dim},
    {"slice_v1", static_slice},
    {"pad_v1", pad_edges},
    {"reshape_v1", [](const Call& call) { return Tensors{reshape(call[0], call.result().shape)}; }},
    {"transpose_v1",
     [](const Call& call) { return Tensors{permute_dims(call[0], call.attribute().integers())}; }},
    {"reverse_v1",
     [](const Call& call) { return Tensors{flip(call[0], call.attribute().integers())}; }},
    {"concatenate_v1",
     [](const Call& call) { return Tensors{concat(call.operands, call.attribute().number)}; }},
});

}  // namespace

std::span<const Rule> shape_rules() { return kShapeRules; }

Tensor constant_of(const Call& call) {
  const auto [shape, dtype] = call.result();
  const std::vector<std::byte> bytes = call.attribute().bytes();
  if (bytes.empty()) return zeros(shape, dtype);
  if (bytes.size() == size_of(dtype)) return broadcast_to(literal_of(bytes, dtype), shape);
  return from_bytes(bytes, shape, dtype);
}

Tensor positions_along(const Shape& shape, std::int64_t axis, DType dtype) {
  Shape thin(Shape::filled(shape.size(), 1));
  const auto along = static_cast<std::size_t>(axis);
  if (along >= shape.size()) throw Error("an axis is out of range");
  thin[along] = shape[along];
  const bool is_narrow = size_of(dtype) < 8 && shape[along] <= INT32_MAX;
  const Tensor positions = arange(shape[along], is_narrow ? int32 : int64);
  return broadcast_to(reshape(astype(positions, dtype), thin), shape);
}

Tensor sliced(const Tensor& x, std::int64_t axis, const Slice& range) {
  std::vector<Index> indices(static_cast<std::size_t>(axis), slice());
  indices.emplace_back(range);
  return x(indices);
}

Tensor padded(const Tensor& x, const Tensor& value, std::span<const Padding> axes) {
  if (std::ssize(axes) != x.ndim()) throw Error("the padding does not suit the operand's rank");
  Shape whole;
  std::vector<Index> inside;
  std::vector<Index> kept;
  for (const auto [before, after, between] : axes) {
    const std::int64_t count = x.shape()[whole.size()];
    const std::int64_t start = std::max<std::int64_t>(before, 0);
    const std::int64_t end = start + std::max<std::int64_t>((count - 1) * (between + 1) + 1, 0);
    whole.push_back(end + std::max<std::int64_t>(after, 0));
    inside.emplace_back(slice(start, end, between + 1));
    kept.emplace_back(slice(start - before, std::max(end + after, start - before)));
  }
  if (whole == x.shape()) return x(kept);
  Tensor result = broadcast_to(value, whole);
  result.at(inside) = x;
  return result(kept);
}

bool contains(std::span<const std::int64_t> list, std::int64_t item) {
  return std::ranges::find(list, item) != list.end();
}

Integers other_axes(std::int64_t rank, std::span<const std::int64_t> listed) {
  Integers others;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (!contains(listed, axis)) others.push_back(axis);
  }
  return others;
}

Tensor with_axes_at(const Tensor& x, const Integers& places) {
  Integers order(places.size());
  for (std::int64_t axis = 0; const std::int64_t place : places)
    order.at(static_cast<std::size_t>(place)) = axis++;
  return permute_dims(x, order);
}

Tensors joined(std::span<const Tensor> first, std::span<const Tensor> second) {
  Tensors both(first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

}  // namespace jiffy::pjrt
