// Reading and assigning through an index list, stage by stage of its `Part`.

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/indexing/lookup.hpp"
#include "ops/indexing/part.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace detail {
namespace {

using graph::Fn;

/// A part's selectors, as one gather along the axis that their axes make when merged.
class MergedAxes {
 public:
  explicit MergedAxes(const Part& part) : part_(part), axis_(part.selectors.front().axis) {
    AxisSet selected = 0;
    for (const Part::Selector& selector : part.selectors) {
      selected |= selector.axes();
      merge(selector);
    }
    for (const AxisSet group : {all_axes(axis_), selected, ~(all_axes(axis_) | selected)}) {
      for (std::size_t axis = 0; axis < part.view_shape.size(); ++axis) {
        if (has_axis(group, axis)) order_.push_back(static_cast<std::int64_t>(axis));
      }
    }
    const Shape others = without_axes(part.view_shape, selected);
    merged_.append(Dims(others).first(axis_));
    merged_.push_back(element_count(without_axes(part.view_shape, ~selected)));
    merged_.append(Dims(others).subspan(axis_));
  }

  Tensor read(const Tensor& viewed) const {
    const Tensor slices =
        gather(detail::reshape(permute(viewed, order_), merged_), indices_, {axis_});
    return move_axes(checked(slices), axis_, part_.selected_axis, indices_.shape().size());
  }

  Tensor write(const Tensor& viewed, const Tensor& value, Fn combine) const {
    const Shape shape = read(zeros_like(viewed)).shape();
    const Tensor slices = move_axes(spread_over("at", value, shape), part_.selected_axis, axis_,
                                    indices_.shape().size());
    const Tensor together = permute(viewed, order_);
    const Tensor written =
        scatter(combine, detail::reshape(together, merged_), checked(indices_), slices, {axis_});
    Axes back = order_;
    for (std::size_t axis = 0; axis < back.size(); ++axis) {
      back[static_cast<std::size_t>(order_[axis])] = static_cast<std::int64_t>(axis);
    }
    return permute(detail::reshape(written, together.shape()), back);
  }

 private:
  Tensor checked(const Tensor& x) const {
    return suspect_.has_value() ? after_check(x, suspect_, check_) : x;
  }

  void merge(const Part::Selector& selector) {
    const std::int64_t extent = element_count(without_axes(part_.view_shape, ~selector.axes()));
    Tensor own = selector.tensor;
    if (selector.is_mask()) {
      own = flat_positions("index by a mask", own);
    } else if (part_.selectors.size() > 1) {
      own = checked_indices(own, extent);
    } else if (is_same_each_turn(own)) {
      check_ = {.extent = extent, .wraps = true};
      suspect_ = suspect_among(own, check_);
      own = clamped_indices(own, check_);
    }
    if (indices_.has_value()) {
      broadcast_shapes("index", indices_.shape(), own.shape());
      own = indices_ * extent + own;
    }
    indices_ = own;
  }

  const Part& part_;
  /// The first selector's axis, where the others join it.
  std::size_t axis_;
  Axes order_;
  Shape merged_;
  Tensor indices_;
  /// If it has a value, the indices are clamped, and it is still to be checked.
  Tensor suspect_;
  graph::Check check_;
};

/// Gives a part its new elements, from the old ones and a value.
struct Change {
  const char* name;
  /// How a scatter makes the change, if one can.
  std::optional<Fn> combine;
  Tensor (*apply)(const Tensor& old, const Tensor& value);
};

/// A value that is the same for every position of a lone mask needs no count of them, so the mask
/// may be traced. This gives it the view's axes, if it is such a value.
std::optional<Tensor> value_under_mask(const Part& part, const Tensor& value) {
  const Part::Selector& mask = part.selectors.front();
  if (part.selectors.size() > 1 || !mask.is_mask()) return std::nullopt;
  const Shape others = without_axes(part.view_shape, mask.axes());
  const std::size_t after = others.size() - part.selected_axis;
  if (value.shape().size() > after && value.shape()[value.shape().size() - after - 1] != 1) {
    return std::nullopt;
  }
  Shape one(Dims(others).first(part.selected_axis));
  one.push_back(1);
  one.append(Dims(others).last(after));
  Shape thin = part.view_shape;
  std::fill_n(thin.begin() + mask.axis, mask.axis_count(), 1);
  return detail::reshape(spread_over("at", value, one), thin);
}

Tensor change_selected(const Part& part, const Tensor& viewed, const Tensor& value,
                       const Change& change) {
  if (part.selectors.empty()) return change.apply(viewed, spread_over("at", value, viewed.shape()));
  if (const std::optional<Tensor> spread = value_under_mask(part, value)) {
    const Part::Selector& selector = part.selectors.front();
    Shape shape = selector.tensor.shape();
    shape.resize(viewed.shape().size() - selector.axis, 1);
    const Tensor mask = detail::reshape(selector.tensor, shape);
    // A product's gradient must not meet what is masked out: it could be 0 times infinity.
    if (!change.combine) return change.apply(viewed, where(mask, *spread, 1));
    return where(mask, change.apply(viewed, *spread), viewed);
  }
  const MergedAxes merged(part);
  if (change.combine) return merged.write(viewed, value, *change.combine);
  if (!std::ranges::all_of(part.selectors, &Part::Selector::is_mask)) {
    fail(
        "at: {} through an index tensor is ambiguous where a position repeats; write x.at(i) = "
        "x(i) "
        "{} value",
        change.name, change.name[0]);
  }
  const Tensor old = merged.read(viewed);
  return merged.write(viewed, change.apply(old, spread_over("at", value, old.shape())), Fn::copy);
}

/// `whole` after the change, given the picks that are still to be made in it.
Tensor changed(const Tensor& whole, const Part& part, std::span<const Part::Pick> picks,
               const Tensor& value, const Change& change) {
  if (!picks.empty()) {
    const auto& [index, lookup] = picks.front();
    const Tensor slice =
        changed(gather(whole, index, lookup), part, picks.subspan(1), value, change);
    return scatter(Fn::copy, whole, index, slice, lookup);
  }
  if (part.view_shape == whole.shape() && part.view == graph::View::identity(part.view_shape)) {
    return change_selected(part, whole, value, change);
  }
  // Left pending: a ready view would share the storage, which the update could then not reuse.
  const Tensor old = record({.op = graph::Op::view, .attributes = part.view.encode()},
                            std::span(&whole, 1), part.view_shape, whole.dtype());
  return update(whole, part.view, change_selected(part, old, value, change));
}

void assign(Tensor& target, std::span<const Index> indices, const Tensor& value,
            const Change& change) {
  const Tensor base = strong(target);
  const Part part(base.shape(), indices);
  target = changed(base, part, part.picks, storable("at", value, base), change);
}

void check_arithmetic(const char* name, const Tensor& target, bool needs_floats = false) {
  if (needs_floats ? is_inexact(target.dtype()) : target.dtype() != bool_) return;
  fail(Error::Kind::type, "at: {} is not defined for {}; convert with astype", name,
       target.dtype());
}

}  // namespace
}  // namespace detail

Tensor Tensor::operator()(std::span<const Index> indices) const {
  const detail::Part part(shape(), indices);
  Tensor result = detail::strong(*this);
  for (const auto& [index, lookup] : part.picks) result = detail::gather(result, index, lookup);
  result = detail::view(result, part.view, part.view_shape);
  return part.selectors.empty() ? result : detail::MergedAxes(part).read(result);
}

Selection Tensor::at(std::span<const Index> indices) & { return {*this, indices}; }

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Selection::operator=(const Tensor& value) && {
  const auto second = [](const Tensor& /*old*/, const Tensor& next) -> Tensor { return next; };
  detail::assign(*target_, indices_, value, {"=", graph::Fn::copy, second});
}

void Selection::operator+=(const Tensor& value) && {
  detail::check_arithmetic("+=", *target_);
  detail::assign(*target_, indices_, value, {"+=", graph::Fn::add, add});
}

void Selection::operator-=(const Tensor& value) && {
  detail::check_arithmetic("-=", *target_);
  const Tensor opposite = -detail::storable("at", value, detail::strong(*target_));
  detail::assign(*target_, indices_, opposite, {"-=", graph::Fn::add, add});
}

void Selection::max(const Tensor& value) && {
  detail::assign(*target_, indices_, value, {"max", graph::Fn::maximum, maximum});
}

void Selection::min(const Tensor& value) && {
  detail::assign(*target_, indices_, value, {"min", graph::Fn::minimum, minimum});
}

void Selection::operator*=(const Tensor& value) && {
  detail::check_arithmetic("*=", *target_);
  detail::assign(*target_, indices_, value, {"*=", std::nullopt, multiply});
}

void Selection::operator/=(const Tensor& value) && {
  detail::check_arithmetic("/=", *target_, true);
  detail::assign(*target_, indices_, value, {"/=", std::nullopt, divide});
}

}  // namespace jiffy
