#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/array_steps.hpp"

// The steps of a random program that read or change a part of a tensor.

namespace jiffy::test {

/// An index list, with the shape that it selects.
struct Part {
  using Entry = std::function<Index(std::span<const Tensor>)>;

  std::vector<Entry> entries;
  /// The tensors in the list.
  Variables operands;
  std::string text;
  Shape shape;
  /// How often it may name one position.
  std::int64_t repeats = 1;

  void add(const std::string& name, const Entry& entry) {
    text += (text.empty() ? "" : ", ") + name;
    entries.push_back(entry);
  }
  void add(const std::string& name, const Index& index) {
    add(name, Entry([index](std::span<const Tensor>) { return index; }));
  }
  void add(const Variable& x) {
    add(x.name(), Entry([at = operands.size()](auto own) { return Index(own[at]); }));
    operands.push_back(x);
  }
  void add_dynamic_slice(const Variable& start, std::int64_t length) {
    add(jiffy::text("dynamic_slice({}, {})", start.name(), length),
        Entry([at = operands.size(), length](auto own) { return dynamic_slice(own[at], length); }));
    operands.push_back(start);
  }

  /// `tensors` ends with the values of `operands`.
  std::vector<Index> indices(const Tensors& tensors) const {
    std::vector<Index> list;
    list.reserve(entries.size());
    for (const Entry& entry : entries)
      list.push_back(entry(std::span(tensors).last(operands.size())));
    return list;
  }

  void select_from(const Shape& whole) {
    Tensors samples;
    for (const Variable& x : operands) samples.push_back(zeros(x.shape, x.dtype));
    shape = zeros(whole)(indices(samples)).shape();
  }
};

/// Integers that are in a range whatever the inputs are, and may differ by lane or by turn.
inline Variable computed_integers(Builder& b, const Shape& shape, std::int64_t low,
                                  std::int64_t high) {
  const Variable x = b.pick(Need::exact);
  const DType dtype = b.random.one_in(3) ? int32 : int64;
  const std::int64_t count = high - low + 1;
  const Variable offsets = b.integers(shape, 0, count - 1);
  return b.emit(
      text("astype((sum($0 > 0) + $1) % {} + {}, {})", count, low, dtype), {x, offsets}, {},
      [=](const Tensors& v) { return astype((sum(v[0] > 0) + v[1]) % count + low, dtype); });
}

inline Variable positions(Builder& b, const Shape& shape, std::int64_t low, std::int64_t high) {
  if (b.random.one_in(b.depth == 0 ? 2 : 4)) return b.integers(shape, low, high);
  return computed_integers(b, shape, low, high);
}

inline void add_basic_index(Builder& b, Part& part, std::int64_t extent) {
  if (b.random.one_in(20)) part.add("newaxis", Index(newaxis));
  if (extent == 0 || b.random.one_in(3)) {
    part.add("slice()", Index(slice()));
  } else if (b.random.one_in(4)) {
    const std::int64_t position = b.random.between(-extent, extent - 1);
    part.add(std::to_string(position), Index(position));
  } else {
    const auto step = b.random.of<std::int64_t>({1, 1, 1, 2, 3, -1, -2});
    const std::int64_t low = b.random.between(0, extent / 3);
    const std::int64_t high = extent - b.random.between(0, extent / 3);
    const std::int64_t start = step > 0 ? low : high - 1;
    const std::int64_t stop = step > 0 ? high : low - 1 - extent;
    part.add(text("slice({}, {}, {})", start, stop, step), Index(slice(start, stop, step)));
  }
}

/// A mask whose elements are known while tracing, as they must be to decide a shape.
inline void add_known_mask(Builder& b, Part& part, const Shape& shape) {
  std::vector<std::byte> flags(static_cast<std::size_t>(element_count(shape)));
  std::string name = "mask ";
  for (std::byte& flag : flags) {
    flag = static_cast<std::byte>(b.random.below(2));
    if (name.size() < 40) name += flag == std::byte{0} ? '0' : '1';
  }
  part.add(text("{} of {}", name, shape), Index(from_bytes(flags, shape, bool_)));
}

enum class Reach : std::uint8_t { basic, run_time_offsets, index_tensors, mask };

inline Part random_part(Builder& b, const Shape& shape) {
  const Reach reach = b.random.of({Reach::basic, Reach::basic, Reach::basic,
                                   Reach::run_time_offsets, Reach::run_time_offsets,
                                   Reach::index_tensors, Reach::index_tensors, Reach::mask});
  const std::size_t special = b.random.below(std::max<std::size_t>(shape.size(), 1));
  Part part;
  Shape listed;
  if (reach == Reach::index_tensors && !shape.empty()) {
    const std::int64_t others = element_count(without_axes(shape, axis_bit(special)));
    const std::size_t rank = 1 + b.random.below(2);
    listed = b.shape(rank, std::clamp<std::int64_t>(b.room() / (others + 1), 1, 200));
    part.repeats = element_count(listed);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = shape[axis];
    const bool is_plain = axis != special && (reach == Reach::mask || !b.random.one_in(3));
    if (reach == Reach::basic || is_plain || extent == 0) {
      add_basic_index(b, part, extent);
    } else if (reach == Reach::mask) {
      const std::size_t axes = 1 + b.random.below(shape.size() - axis);
      add_known_mask(b, part, Shape(Dims(shape).subspan(axis, axes)));
      axis += axes - 1;
    } else if (reach == Reach::index_tensors) {
      const Shape own(Dims(listed).subspan(b.random.one_in(4) ? 1 : 0));
      part.add(positions(b, own, -extent, extent - 1));
    } else if (b.random.one_in(2)) {
      part.add(positions(b, {}, -extent, extent - 1));
    } else {
      const std::int64_t length = b.random.between(0, extent);
      const std::int64_t first = b.random.one_in(4) ? -extent : 0;
      const std::int64_t last = first + extent - std::max<std::int64_t>(length, 1);
      part.add_dynamic_slice(positions(b, {}, first, last), length);
    }
  }
  part.select_from(shape);
  return part;
}

inline void read_step(Builder& b) {
  const Variable x = b.pick(Need::any);
  const Part part = random_part(b, x.shape);
  b.emit("$0(" + part.text + ")", joined({x}, part.operands), x.facts,
         [part](const Tensors& v) { return v[0](part.indices(v)); });
}

inline const char* name_of(Combine combine) {
  return std::array{"set", "add", "max", "min"}[static_cast<std::size_t>(combine)];
}

inline Combine random_combine(Builder& b, const Variable& x) {
  const Combine combine = b.random.of(
      {Combine::set, Combine::set, Combine::add, Combine::add, Combine::max, Combine::min});
  return combine == Combine::add && x.dtype == bool_ ? Combine::set : combine;
}

/// The facts of `x`, once each element has taken up to `repeats` values.
inline Facts combined(Combine combine, const Variable& x, const Variable& value,
                      std::int64_t repeats) {
  const Facts facts = either(x.facts, value.facts);
  return combine == Combine::add ? total_of(facts, repeats + 1, x.dtype) : facts;
}

inline Variable changed(Builder& b, const Variable& x, const Part& part, Combine combine,
                        const Variable& value) {
  return b.emit(text("$0 after at({}).{}($1)", part.text, name_of(combine)),
                joined({x, value}, part.operands), combined(combine, x, value, part.repeats),
                [=](const Tensors& v) {
                  Tensor result = v[0];
                  const std::vector<Index> indices = part.indices(v);
                  switch (combine) {
                    case Combine::set: result.at(indices) = v[1]; break;
                    case Combine::add: result.at(indices) += v[1]; break;
                    case Combine::max: result.at(indices).max(v[1]); break;
                    case Combine::min: result.at(indices).min(v[1]); break;
                  }
                  return result;
                });
}

inline void change_step(Builder& b) {
  const Variable x = b.pick(at_a_kink(b));
  const Part part = random_part(b, x.shape);
  const Combine combine = random_combine(b, x);
  changed(b, x, part, combine, b.within(part.shape, x.dtype, at_a_kink(b)));
}

/// A mask may be computed, if every position under it takes the same value.
inline void masked_change_step(Builder& b) {
  const Variable x = b.pick(Need::exact);
  const std::size_t axes = b.random.below(x.shape.size() + 1);
  const Variable source = b.like(Shape(Dims(x.shape).first(axes)), x.dtype, Need::exact);
  Part part;
  part.add(b.emit("$0 > 0", {source}, {}, [](const Tensors& v) { return v[0] > 0; }));
  const Combine combine = random_combine(b, x);
  changed(b, x, part, combine, b.within(Shape(Dims(x.shape).subspan(axes)), x.dtype, Need::exact));
}

inline void along_axis_step(Builder& b) {
  const Variable x = pick_with_axes(b, at_a_kink(b));
  const std::size_t along = b.random.below(x.shape.size());
  const auto axis = static_cast<std::int64_t>(along);
  const std::int64_t extent = x.shape[along];
  if (extent == 0) return;
  const std::int64_t others = element_count(x.shape) / extent;
  Shape whole = x.shape;
  whole[along] = b.shape(1, std::max<std::int64_t>(b.room() / (others + 1), 1))[0];
  if (b.random.one_in(3)) {
    b.emit(text("take($0, $1, {})", axis), {x, positions(b, {whole[along]}, -extent, extent - 1)},
           x.facts, [=](const Tensors& v) { return take(v[0], v[1], axis); });
    return;
  }
  Shape shape = whole;
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != along && b.random.one_in(4)) shape[other] = 1;
  }
  const Variable at = positions(b, shape, -extent, extent - 1);
  if (b.random.one_in(2)) {
    b.emit(text("take_along_axis($0, $1, {})", axis), {x, at}, x.facts,
           [=](const Tensors& v) { return take_along_axis(v[0], v[1], axis); });
    return;
  }
  const Combine combine = random_combine(b, x);
  const Variable values = b.within(whole, x.dtype, at_a_kink(b));
  b.emit(text("put_along_axis($0, $1, $2, {}, {})", axis, name_of(combine)), {x, at, values},
         combined(combine, x, values, whole[along]),
         [=](const Tensors& v) { return put_along_axis(v[0], v[1], v[2], axis, combine); });
}

}  // namespace jiffy::test
