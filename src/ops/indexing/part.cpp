#include "ops/indexing/part.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

using Kind = TensorAccess::IndexKind;

std::size_t axes_named_by(const Index& index) {
  const Kind kind = TensorAccess::kind(index);
  if (kind == Kind::computed && TensorAccess::tensor(index).dtype() == bool_) {
    return TensorAccess::tensor(index).shape().size();
  }
  return kind == Kind::rest || kind == Kind::new_axis ? 0 : 1;
}

}  // namespace

Part::Part(const Shape& source, std::span<const Index> indices) : source_(source) {
  std::size_t named = 0;
  for (const Index& index : indices) named += axes_named_by(index);
  if (std::ranges::count(indices, Kind::rest, TensorAccess::kind) > 1) {
    fail(Error::Kind::index, "index: there can be only one ellipsis");
  }
  if (named > source.size())
    fail(Error::Kind::index, "index: {} indices are too many for shape {}", named, source);

  std::size_t runs = 0;
  bool in_run = false;
  for (const Index& index : indices) {
    const Kind kind = TensorAccess::kind(index);
    const bool selects = kind == Kind::position || kind == Kind::computed;
    if (selects && !in_run) selected_axis = runs++ == 0 ? view_shape.size() : 0;
    in_run = selects;
    add(index, source.size() - named);
  }
  add_whole_axes(source.size() - axis_);
  check_shape("index", view_shape);
}

void Part::add(const Index& index, std::size_t unnamed) {
  const Slice& range = TensorAccess::slice(index);
  const Tensor& tensor = TensorAccess::tensor(index);
  switch (TensorAccess::kind(index)) {
    case Kind::position: add_position(range.start.value_or(0)); break;
    case Kind::range: add_range(range); break;
    case Kind::dynamic_range: add_dynamic_range(tensor, range.stop.value_or(0)); break;
    case Kind::rest: add_whole_axes(unnamed); break;
    case Kind::new_axis: add_new_axis(); break;
    case Kind::computed: tensor.dtype() == bool_ ? add_mask(tensor) : add_tensor(tensor); break;
  }
}

void Part::add_position(std::int64_t position) {
  const std::int64_t extent = source_[axis_];
  if (position < -extent || position >= extent) {
    fail(Error::Kind::index, "index: {} is out of range for axis {} of shape {}", position, axis_,
         source_);
  }
  view.start.push_back(position < 0 ? position + extent : position);
  ++axis_;
}

void Part::add_range(const Slice& range) {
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
  walk(start, distance > 0 ? ceil_div(distance, std::abs(step)) : 0, step);
}

void Part::add_dynamic_range(const Tensor& start, std::int64_t length) {
  if (start.ndim() != 0)
    fail("dynamic_slice: the start must be a scalar, not shape {}", start.shape());
  if (length < 0 || length > source_[axis_]) {
    fail("dynamic_slice: a length of {} does not fit axis {} of shape {}", length, axis_, source_);
  }
  const Tensor index = as_indices("dynamic_slice", start);
  if (length > 0) picks.push_back({index, {view.start.size(), length}});
  walk(0, length, 1);
}

void Part::add_tensor(const Tensor& tensor) {
  const Tensor indices = as_indices("index", tensor);
  if (source_[axis_] == 0 && indices.size() > 0) {
    fail(Error::Kind::index, "index: axis {} of shape {} is empty", axis_, source_);
  }
  if (indices.ndim() == 0) {
    picks.push_back({indices, {view.start.size()}});
    ++axis_;
  } else {
    selectors.push_back({indices, view_shape.size()});
    add_whole_axes(1);
  }
}

void Part::add_mask(const Tensor& mask) {
  const Shape covered(Dims(source_).subspan(axis_, mask.shape().size()));
  if (mask.shape() != covered) {
    fail(Error::Kind::index,
         "index: a mask of shape {} must have shape {}, to cover shape {} from axis {}",
         mask.shape(), covered, source_, axis_);
  }
  // A scalar keeps or drops the one position of a new axis.
  selectors.push_back({covered.empty() ? detail::reshape(mask, {1}) : mask, view_shape.size()});
  covered.empty() ? add_new_axis() : add_whole_axes(covered.size());
}

void Part::add_whole_axes(std::size_t count) {
  for (std::size_t added = 0; added < count; ++added) walk(0, source_[axis_], 1);
}

void Part::add_new_axis() {
  view_shape.push_back(1);
  view.walks.push_back({});
}

void Part::walk(std::int64_t start, std::int64_t count, std::int64_t step) {
  view_shape.push_back(count);
  view.add_axis(count, view.start.size(), step);
  view.start.push_back(start);
  ++axis_;
}

}  // namespace jiffy::detail
