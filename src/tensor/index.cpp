// Reading and assigning through an index list. The list's constant entries make one view. An entry
// that is a tensor leaves its axis whole in that view, and then picks from it.

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::TensorAccess;
using Kind = TensorAccess::IndexKind;

struct Pick {
  /// An axis of the view, once the picks before this one have dropped theirs.
  std::size_t axis;
  Tensor position;
};

/// The part of a tensor that an index list names.
class Part {
 public:
  Part(const Shape& source, std::span<const Index> indices)
      : view(graph::View::origin(source.size())), source_(source) {
    std::size_t named = 0;
    std::size_t ellipses = 0;
    for (const Index& index : indices) {
      const Kind kind = TensorAccess::kind(index);
      ellipses += kind == Kind::rest ? 1 : 0;
      named += kind != Kind::rest && kind != Kind::new_axis ? 1 : 0;
    }
    if (ellipses > 1) fail("index: there can be only one ellipsis");
    if (named > source.size()) fail("index: {} indices are too many for shape {}", named, source);
    for (const Index& index : indices) add(index, source.size() - named);
    add_whole_axes(source.size() - axis_);
    check_shape("index", shape);
  }

  graph::View view;
  Shape shape;
  std::vector<Pick> picks;

 private:
  void add(const Index& index, std::size_t unnamed) {
    switch (TensorAccess::kind(index)) {
      case Kind::position: add_position(TensorAccess::slice(index).start.value_or(0)); break;
      case Kind::range: add_range(TensorAccess::slice(index)); break;
      case Kind::rest: add_whole_axes(unnamed); break;
      case Kind::new_axis:
        shape.push_back(1);
        view.walks.push_back({});
        break;
      case Kind::computed: add_pick(TensorAccess::tensor(index)); break;
    }
  }

  void add_position(std::int64_t position) {
    const std::int64_t extent = source_[axis_];
    if (position < -extent || position >= extent) {
      fail("index: {} is out of range for axis {} of shape {}", position, axis_, source_);
    }
    view.start[axis_++] = position < 0 ? position + extent : position;
  }

  void add_range(const Slice& range) {
    if (range.step == 0) fail("index: a slice's step cannot be 0");
    const std::int64_t extent = source_[axis_];
    const std::int64_t step = std::clamp(range.step, -extent - 1, extent + 1);
    const std::int64_t low = step > 0 ? 0 : -1;
    const std::int64_t high = extent + low;
    const auto bound = [&](std::optional<std::int64_t> given, std::int64_t open) {
      return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : open;
    };
    const std::int64_t start = bound(range.start, step > 0 ? low : high);
    const std::int64_t stop = bound(range.stop, step > 0 ? high : low);
    const std::int64_t distance = step > 0 ? stop - start : start - stop;
    shape.push_back(distance > 0 ? ceil_div(distance, std::abs(step)) : 0);
    view.start[axis_] = start;
    view.add_axis(shape.back(), axis_++, step);
  }

  void add_whole_axes(std::size_t count) {
    for (std::size_t added = 0; added < count; ++added) add_range({});
  }

  void add_pick(const Tensor& position) {
    if (position.ndim() != 0 || !is_integer(position.dtype()) || position.dtype() == uint64) {
      fail(
          "index: a tensor in an index list must be a scalar that fits int64, not {}{}; use take "
          "for many positions",
          position.dtype(), position.shape());
    }
    if (source_[axis_] == 0) fail("index: axis {} of shape {} is empty", axis_, source_);
    picks.push_back({shape.size() - picks.size(), detail::convert(position, int64)});
    add_range({});
  }

  const Shape& source_;
  std::size_t axis_ = 0;
};

/// `value`, ready to take the place of `part`.
Tensor fit(const Tensor& value, const Tensor& part) {
  const detail::Type type = detail::promote("at", detail::type_of(value), detail::type_of(part));
  if (type.dtype != part.dtype()) {
    fail("at: assigning {} to {} could lose digits; convert it with astype", value.dtype(),
         part.dtype());
  }
  if (broadcast_shapes("at", value.shape(), part.shape()) != part.shape()) {
    fail("at: cannot assign shape {} to a part of shape {}", value.shape(), part.shape());
  }
  return detail::broadcast(detail::cast("at", value, part.dtype()), part.shape());
}

/// `whole`, with `value` at the place that the picks name.
Tensor replace(const Tensor& whole, std::span<const Pick> picks, const Tensor& value) {
  if (picks.empty()) return fit(value, whole);
  const Pick& pick = picks.front();
  const Tensor rows = detail::move_axes(whole, pick.axis, 0);
  const Tensor row = replace(detail::gather(rows, pick.position), picks.subspan(1), value);
  return detail::move_axes(detail::scatter(graph::Fn::copy, rows, pick.position, row), 0,
                           pick.axis);
}

}  // namespace

Tensor Tensor::operator()(std::span<const Index> indices) const {
  const Part part(shape(), indices);
  Tensor result = detail::view(detail::strong(*this), part.view, part.shape);
  for (const Pick& pick : part.picks) {
    result = detail::gather(detail::move_axes(result, pick.axis, 0), pick.position);
  }
  return result;
}

Selection Tensor::at(std::span<const Index> indices) & { return {*this, indices}; }

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Selection::operator=(const Tensor& value) && {
  const Tensor base = detail::strong(*target_);
  const Part part(base.shape(), indices_);
  const Tensor replaced = replace(detail::view(base, part.view, part.shape), part.picks, value);
  const bool whole = part.shape == base.shape() && part.view == graph::View::identity(part.shape);
  *target_ = whole ? replaced : detail::update(base, part.view, replaced);
}

}  // namespace jiffy
