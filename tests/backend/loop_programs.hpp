#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "base/dims.hpp"
#include "jiffy/jiffy.hpp"
#include "support/random.hpp"

// Random programs that are all loops, branches and indexing, over a few arrays that they change
// again and again. Every element is a small whole number, an infinity or NaN, so sums are exact in
// any order, and two correct back ends agree on every element.

namespace jiffy::test {

using Arrays = std::vector<Tensor>;

/// Some are small enough for registers, some are not, and some share a shape.
inline Arrays random_arrays(std::uint64_t seed, bool are_all_small = false) {
  Random random(seed);
  const bool has_specials = random.one_in(3);
  Arrays arrays;
  Shape shape;
  DType dtype = float64;
  for (std::size_t count = 2 + random.below(4); arrays.size() < count;) {
    if (arrays.empty() || !random.one_in(3)) {
      const auto small = [&] {
        return random.of<std::int64_t>({1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 16, 17});
      };
      shape = random.of<Shape>({{},
                                {},
                                {small()},
                                {small()},
                                {small()},
                                {small(), small()},
                                {small(), small()},
                                {2, small(), 3},
                                {random.between(30, 70), small()},
                                {random.between(1024, 1100)},
                                {33, 34}});
      if (are_all_small && element_count(shape) > 16) shape = {random.between(2, 4)};
      dtype = random.of({float64, float64, float32, float32, int64, int32, int8});
    }
    std::vector<double> values(static_cast<std::size_t>(element_count(shape)));
    for (double& value : values) value = static_cast<double>(random.between(-6, 6));
    if (has_specials && is_floating(dtype)) {
      values[random.below(values.size())] = random.of<double>({NAN, HUGE_VAL, -HUGE_VAL});
    }
    arrays.push_back(astype(asarray(values, shape), dtype));
  }
  return arrays;
}

/// Makes random changes to arrays, which keep their shapes and dtypes. C++ leaves the order of a
/// call's arguments open, so no call here has two that draw at random.
class Mutator {
 public:
  /// If it `strays`, an index is now and then out of range.
  Mutator(Arrays arrays, std::uint64_t seed, bool strays, int depth = 0)
      : arrays_(std::move(arrays)), random_(seed), strays_(strays), depth_(depth) {}

  Arrays run() && {
    for (std::size_t count = 1 + random_.below(4); count > 0; --count) {
      const bool nests = depth_ < 3 && (depth_ == 0 ? !random_.one_in(3) : random_.one_in(4));
      nests ? nest() : change(random_.below(arrays_.size()));
    }
    return std::move(arrays_);
  }

 private:
  Tensor any() { return random_.of(arrays_); }
  std::int64_t any_axis(const Tensor& x) { return random_.between(0, x.ndim() - 1); }

  /// Folds finite elements back among the small numbers, and now and then the others too.
  Tensor tamed(const Tensor& x) {
    const Tensor small = clip(x, -1000, 1000);
    Tensor folded =
        is_floating(x.dtype()) ? small - 13 * floor(small * 0.078125 + 0.5) : (small & 15) - 7;
    if (!is_floating(x.dtype())) return folded;
    return where(isfinite(x), clip(folded, -9, 9),
                 random_.one_in(2) ? x : full(x.shape(), 1, x.dtype()));
  }
  Tensor fitted(const Tensor& value, const Shape& shape, DType dtype) {
    return broadcast_to(
        astype(tamed(astype(value, is_floating(value.dtype()) ? value.dtype() : int32)), dtype),
        shape);
  }

  Tensor scalar() {
    const Tensor x = any();
    switch (random_.below(6)) {
      case 0: return sum(x);
      case 1: return random_.one_in(2) ? max(x) : min(x);
      case 2: return sum(x > 0);
      case 3: return argmax(flatten(x));
      default: return flatten(x)(random_.between(0, x.size() - 1));
    }
  }

  /// An array of this shape, from another one if there is such.
  Tensor like(const Shape& shape, DType dtype) {
    const Tensor other = any();
    if (other.size() >= element_count(shape) && !random_.one_in(4)) {
      const Tensor part = other.shape() == shape
                              ? other
                              : reshape(flatten(other)(slice(0, element_count(shape))), shape);
      return part.dtype() == dtype ? part : fitted(part, shape, dtype);
    }
    const Tensor ramp = reshape(arange(element_count(shape)), shape);
    const Tensor number = scalar();
    return fitted(random_.one_in(2) ? number : astype(number, float64) + ramp, shape, dtype);
  }

  /// They count from either end.
  Tensor indices(const Shape& shape, std::int64_t extent) {
    Tensor raw = like(shape, int64);
    if (strays_ && random_.one_in(4)) return raw;
    return random_.one_in(4) ? raw % extent : clip(raw, -extent, extent - 1);
  }

  std::vector<Index> place_in(const Tensor& x) {
    std::vector<Index> place;
    bool has_list = false;
    for (std::int64_t axis = 0; axis < x.ndim() && (axis == 0 || !random_.one_in(4)); ++axis) {
      const std::int64_t extent = x.shape(axis);
      const std::size_t kind = random_.below(8);
      if (kind == 0) {
        place.emplace_back(random_.between(-extent, extent - 1));
      } else if (kind == 1) {
        place.emplace_back(slice(random_.between(0, extent - 1), {}));
      } else if (kind == 2) {
        const std::int64_t length = random_.between(1, std::min<std::int64_t>(extent, 5));
        place.emplace_back(dynamic_slice(clip(like({}, int64), 0, extent - length), length));
      } else if (kind == 3 && !std::exchange(has_list, true)) {
        place.emplace_back(indices({random_.of<std::int64_t>({1, 2, 3, 8, 9, 14, 130})}, extent));
      } else {
        place.emplace_back(indices({}, extent));
      }
    }
    return place;
  }

  Tensor rearranged(const Tensor& x) {
    if (x.ndim() == 0) return x;
    const std::int64_t axis = any_axis(x);
    switch (random_.below(6)) {
      case 0: return flip(x, axis);
      case 1: return reshape(swapaxes(x, 0, axis), x.shape());
      case 2: return sort(x, {.axis = axis});
      case 3: {
        if (x.shape(0) > 9) return x;
        Arrays rows = unstack(x);
        random_.shuffle(rows);
        return stack(rows);
      }
      default: return roll(x, {random_.between(-2, 2)}, axis);
    }
  }

  Tensor computed(const Tensor& x) {
    const Tensor y = like(x.shape(), x.dtype());
    const std::size_t kind = random_.below(x.ndim() == 0 ? 4 : 9);
    if (kind == 0) return x + y;
    if (kind == 1) return x * y - 1;
    if (kind == 2) return where(x < scalar(), y, -x);
    if (kind == 3) return maximum(x, y) - astype(x == y, x.dtype());
    const std::int64_t axis = any_axis(x);
    if (kind == 4) return y + sum(x, axis, true);
    if (kind == 5) return max(x, axis, true) - y;
    if (kind == 6) return cumulative_sum(x, axis);
    if (kind == 7 && x.shape(-1) < 40)
      return matmul(x, like({x.shape(-1), x.shape(-1)}, x.dtype()));
    return roll(x, {1}, axis) - y + roll(x, {-1}, any_axis(x));
  }

  void change(std::size_t at) {
    Tensor& x = arrays_[at];
    const std::size_t kind = random_.below(10);
    if (kind == 0) {
      Tensor& other = arrays_[random_.below(arrays_.size())];
      if (other.shape() == x.shape() && other.dtype() == x.dtype()) std::swap(x, other);
    } else if (kind == 1) {
      x = rearranged(x);
    } else if (kind < 6 || x.ndim() == 0) {
      x = fitted(computed(x), x.shape(), x.dtype());
    } else {
      const std::vector<Index> place = place_in(x);
      const Tensor old = x(place);
      if (old.size() > 2000) return;
      const Tensor given = like(old.shape(), x.dtype());
      x.at(place) = kind == 6 ? given : fitted(old - given, old.shape(), x.dtype());
      // The old part is read after the write.
      if (kind == 7) add_to_one(sum(old));
    }
  }

  void add_to_one(const Tensor& number) {
    Tensor& x = arrays_[random_.below(arrays_.size())];
    x = fitted(x + fitted(number, {}, x.dtype()), x.shape(), x.dtype());
  }

  void nest() {
    // A body may be traced more than once, so it draws from a seed of its own.
    const auto body = [&](std::uint64_t seed) {
      return [=, strays = strays_, depth = depth_](const Arrays& given, const Tensor& number = {}) {
        Mutator inner(given, seed, strays, depth + 1);
        if (number.has_value() && inner.random_.one_in(2)) inner.add_to_one(number);
        return std::move(inner).run();
      };
    };
    const auto step = body(random_.bits());
    const std::int64_t turns =
        depth_ == 0 ? random_.of<std::int64_t>({2, 3, 5, 8, 9}) : random_.between(0, 3);
    const Arrays before = arrays_;
    switch (random_.below(depth_ == 0 ? 4 : 6)) {
      case 0:
        arrays_ = fori_loop(
            0, turns,
            [&](const Tensor& i, const Arrays& now) { return step(now, astype(i, int64)); },
            before);
        break;
      case 1: {
        using Counted = std::pair<Tensor, Arrays>;
        const auto proceeds = [&](const Counted& now) {
          return now.first + astype(max(now.second[0]) > 3, int64) < turns;
        };
        const auto next = [&](const Counted& now) {
          return Counted(now.first + 1, step(now.second));
        };
        arrays_ = while_loop(proceeds, next, Counted(zeros({}, int64), before)).second;
        break;
      }
      case 2: {
        const std::size_t shown = random_.below(before.size());
        const Tensor xs = like({turns, 2}, float32);
        const auto next = [&](const Arrays& now, const Tensor& x) {
          return std::pair(step(now, x(1)), now[shown]);
        };
        const auto [after, ys] = scan(next, before, xs, {.reverse = random_.one_in(2)});
        arrays_ = after;
        if (turns > 0)
          arrays_[shown] =
              fitted(after[shown] + 2 * ys(0) - ys(-1), after[shown].shape(), after[shown].dtype());
        break;
      }
      default: {
        const Tensor holds = scalar() > 0;
        const auto other = body(random_.bits());
        const bool has_else = random_.one_in(2);
        if (random_.one_in(3)) {
          using Branch = std::function<Arrays()>;
          arrays_ = switch_(indices({}, 4), std::vector<Branch>{[&] { return step(before); },
                                                                [&] { return Arrays(before); },
                                                                [&] { return other(before); }});
          break;
        }
        arrays_ = cond(
            holds, [&] { return step(before); }, [&] { return has_else ? other(before) : before; });
      }
    }
    // What the loop started from is read after it.
    if (random_.one_in(5)) add_to_one(sum(random_.of(before)));
  }

  Arrays arrays_;
  Random random_;
  bool strays_;
  int depth_;
};

}  // namespace jiffy::test
