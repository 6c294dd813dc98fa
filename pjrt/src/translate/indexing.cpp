// Reading and writing windows whose starts are known only at run time. Every index is clamped, so
// Jiffy can prove it in range, and needs no check. A read takes the clamped window, and a scatter
// drops a window that had to be moved.

#include <algorithm>
#include <tuple>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/scan.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

Tensor as_int64(const Tensor& index) {
  return astype(index.dtype() == uint64 ? minimum(index, INT64_MAX) : index, int64);
}

Tensor clamped(const Tensor& index, std::int64_t most) {
  return minimum(maximum(as_int64(index), 0), most);
}

/// `where`, with a flag for each position along the first axis of `x`.
Tensor choose_rows(const Tensor& flags, const Tensor& x, const Tensor& otherwise) {
  Shape thin(Shape::filled(x.shape().size(), 1));
  thin[0] = flags.size();
  return where(reshape(flags, thin), x, otherwise);
}

/// One window of an array, at scalar starts. An axis that has no start begins at 0.
class Window {
 public:
  Window(const Shape& array, std::span<const Tensor> starts, const Shape& extents)
      : extents_(extents) {
    if (starts.size() != array.size() || extents.size() != array.size())
      throw Error("the window does not suit the operand's rank");
    for (std::size_t axis = 0; axis < array.size(); ++axis) {
      const Tensor& start = starts[axis];
      const std::int64_t extent = extents[axis];
      const std::int64_t most = array[axis] - extent;
      const auto known = most == 0 || !start.has_value() ? 0 : primitives::known_value(start);
      if (known) {
        const auto at =
            static_cast<std::int64_t>(std::clamp(*known, 0.0, static_cast<double>(most)));
        indices_.emplace_back(slice(at, at + extent));
      } else if (extent == 1) {
        indices_.emplace_back(clamped(start, most));
        continue;
      } else {
        indices_.emplace_back(dynamic_slice(clamped(start, most), extent));
      }
      selected_.push_back(extent);
    }
  }

  Tensor read(const Tensor& x) const { return reshape(x(indices_), extents_); }

  Tensor written(Tensor x, const Tensor& values) const {
    if (x.shape() == extents_) return values;
    x.at(indices_) = reshape(values, selected_);
    return x;
  }

 private:
  Shape extents_;
  std::vector<Index> indices_;
  /// The shape that the indices select, which lacks the axes that name one position.
  Shape selected_;
};

Tensors read_window(const Call& call) {
  const auto [shape, dtype] = call.result();
  if (contains(shape, 0)) return {zeros(shape, dtype)};
  return {Window(call[0].shape(), std::span(call.operands).subspan(1), shape).read(call[0])};
}

Tensors write_window(const Call& call) {
  if (call[1].size() == 0) return {call[0]};
  const Window window(call[0].shape(), std::span(call.operands).subspan(2), call[1].shape());
  return {window.written(call[0], call[1])};
}

/// The dimension numbers of a gather or a scatter. Its *list* is the gather's result, or the
/// scatter's updates.
struct Numbers {
  /// The list's axes that lie within a window. The others are its *batch*.
  Integers window_axes;
  /// The array's axes along which a window has one element, and no axis in the list.
  Integers collapsed_axes;
  /// Likewise, but its position along each is that along one of the indices' axes.
  Integers batching_axes;
  Integers index_batching_axes;
  /// The array's axis that each element of an index is for.
  Integers indexed_axes;
  std::int64_t vector_axis = 0;
};

/// The windows that a gather or a scatter names. Here a list is *laid out* with its batch axes
/// first, and then an axis for each of the array's.
class Windows {
 public:
  Windows(const Shape& array, const Tensor& indices, const Shape& list, const Numbers& numbers)
      : array_(array),
        starts_(array.size()),
        list_order_(other_axes(std::ssize(list), numbers.window_axes)) {
    for (const std::int64_t axis : list_order_)
      batch_.push_back(list[static_cast<std::size_t>(axis)]);
    for (std::size_t next = 0; extents_.size() < array.size();) {
      const auto axis = std::ssize(extents_);
      if (contains(numbers.collapsed_axes, axis) || contains(numbers.batching_axes, axis)) {
        extents_.push_back(1);
      } else {
        list_order_.push_back(numbers.window_axes.at(next++));
        extents_.push_back(list[static_cast<std::size_t>(list_order_.back())]);
      }
    }
    for (const std::int64_t axis : list_order_)
      ordered_list_.push_back(list[static_cast<std::size_t>(axis)]);

    const Tensor vectors = numbers.vector_axis == indices.ndim()
                               ? expand_dims(indices, -1)
                               : moveaxis(indices, numbers.vector_axis, -1);
    for (std::int64_t at = 0; const std::int64_t axis : numbers.indexed_axes)
      starts_.at(static_cast<std::size_t>(axis)) = vectors(ellipsis, at++);
    for (std::size_t at = 0; const std::int64_t axis : numbers.batching_axes) {
      const std::int64_t own = numbers.index_batching_axes.at(at++);
      starts_.at(static_cast<std::size_t>(axis)) =
          positions_along(batch_, own - (own > numbers.vector_axis ? 1 : 0), int64);
    }
  }

  const Shape& extents() const { return extents_; }
  const Tensors& starts() const { return starts_; }
  std::int64_t count() const {
    std::int64_t product = 1;
    for (const std::int64_t extent : batch_) product *= extent;
    return product;
  }

  /// With one batch axis.
  Tensor laid_out(const Tensor& list) const {
    Shape shape{count()};
    shape.append(extents_);
    return reshape(permute_dims(list, list_order_), shape);
  }
  Tensor as_list(const Tensor& windows) const {
    return with_axes_at(reshape(windows, ordered_list_), list_order_);
  }

  /// Whether each window lies within the array, along the batch's axes.
  Tensor fits(std::span<const Tensor> starts, const Shape& batch) const {
    Tensor all = ones(batch, bool_);
    for (std::size_t axis = 0; axis < starts.size(); ++axis) {
      if (!starts[axis].has_value()) continue;
      const Tensor start = as_int64(starts[axis]);
      all &= (start >= 0) & (start <= array_[axis] - extents_[axis]);
    }
    return all;
  }
  Tensor fits() const { return flatten(fits(starts_, batch_)); }

  /// Each start in another shape, such as that of the only window's.
  Tensors reshaped_starts(const Shape& shape) const {
    Tensors starts = starts_;
    for (Tensor& start : starts) {
      if (start.has_value()) start = reshape(start, shape);
    }
    return starts;
  }

  const Shape& array() const { return array_; }
  const Shape& batch() const { return batch_; }

 private:
  Shape array_;
  Shape batch_;
  Shape extents_;
  /// For each of the array's axes: of the batch's shape, or without a value.
  Tensors starts_;
  Integers list_order_;
  Shape ordered_list_;
};

/// Many windows as one lookup. The axes along which they move are merged into one, at the place of
/// the first, so that there is one tensor of positions, and the other axes are copied whole.
class Lookup {
 public:
  explicit Lookup(const Windows& windows) : windows_(windows) {
    const Shape& array = windows.array();
    const Shape& extents = windows.extents();
    Integers moving;
    for (std::size_t axis = 0; axis < array.size(); ++axis) {
      const bool moves = windows.starts()[axis].has_value() && extents[axis] < array[axis];
      reach_.emplace_back(slice(0, moves ? array[axis] : extents[axis]));
      is_partial_ = is_partial_ || (!moves && extents[axis] < array[axis]);
      if (moves) moving.push_back(static_cast<std::int64_t>(axis));
    }
    axis_ = moving.empty() ? 0 : moving.front();
    order_ = other_axes(std::ssize(array), moving);
    for (const std::int64_t axis : order_)
      merged_.push_back(extents[static_cast<std::size_t>(axis)]);
    merged_.insert(merged_.begin() + axis_, 1);
    order_.insert(order_.begin() + axis_, moving.begin(), moving.end());

    // They have the batch's axes, and then one for each moving axis.
    Shape thin = windows.batch();
    positions_ = zeros(thin, int64);
    for (const std::int64_t each : moving) {
      const auto axis = static_cast<std::size_t>(each);
      const Tensor start = clamped(windows.starts()[axis], array[axis] - extents[axis]);
      positions_ = expand_dims(positions_ * array[axis] + reshape(start, thin), -1);
      if (extents[axis] > 1) positions_ += arange(extents[axis]);
      thin.push_back(1);
      merged_[static_cast<std::size_t>(axis_)] *= array[axis];
    }
  }

  /// With the batch's axes, and then the array's.
  Tensor read(const Tensor& x) const {
    const Tensor slices = take(merged(x), positions_, axis_);
    const auto batch_rank = std::ssize(windows_.batch());
    Integers places;
    for (const std::int64_t axis : order_) places.push_back(batch_rank + axis);
    const Integers batch = other_axes(batch_rank, {});
    places.insert(places.begin() + axis_, batch.begin(), batch.end());
    return with_axes_at(slices, places);
  }

  /// The updates are laid out. Those that do not fit change nothing.
  Tensor written(Tensor x, const Tensor& updates, Combiner combiner) const {
    const Tensor fits = windows_.fits();
    Tensor positions = reshape(positions_, {fits.size(), -1});
    Tensor values = updates;
    Tensor target = merged(x);
    const std::int64_t length = target.shape(axis_);
    if (target.size() < updates.size()) {
      // It is cheaper to copy the array, with a spare place for those, than to copy the updates.
      target = concat({target, sliced(target, axis_, slice(0, 1))}, axis_);
      positions = choose_rows(fits, positions, length);
    } else if (combiner == Combiner::second) {
      // Those repeat the last that fits; or if none does, write back what is there.
      const Tensor last = max(where(fits, arange(fits.size()), 0));
      Tensors starts = windows_.reshaped_starts({fits.size()});
      for (Tensor& start : starts) {
        if (start.has_value()) start = start(last);
      }
      const Tensor old = Window(x.shape(), starts, windows_.extents()).read(x);
      values = choose_rows(fits, updates, where(fits(last), updates(last), old));
      positions = choose_rows(fits, positions, positions(last));
    } else {
      values = choose_rows(fits, updates, identity_of(combiner, x.dtype()));
    }
    Integers order;
    for (const std::int64_t axis : order_) order.push_back(1 + axis);
    order.insert(order.begin() + axis_, 0);
    Integers shape = merged_;
    shape[static_cast<std::size_t>(axis_)] = positions.size();
    values = reshape(permute_dims(values, order), shape);

    std::vector<Index> indices(static_cast<std::size_t>(axis_), slice());
    indices.emplace_back(flatten(positions));
    if (combiner == Combiner::second) target.at(indices) = values;
    if (combiner == Combiner::add) target.at(indices) += values;
    if (combiner == Combiner::maximum) target.at(indices).max(values);
    if (combiner == Combiner::minimum) target.at(indices).min(values);
    target = sliced(target, axis_, slice(0, length));
    Tensor part = with_axes_at(reshape(target, ordered(x).shape()), order_);
    if (!is_partial_) return part;
    x.at(reach_) = part;
    return x;
  }

 private:
  Tensor ordered(const Tensor& x) const { return permute_dims(x(reach_), order_); }
  Tensor merged(const Tensor& x) const { return reshape(ordered(x), merged_); }

  const Windows& windows_;
  /// The part of the array that a window can reach, and whether that leaves any out.
  std::vector<Index> reach_;
  bool is_partial_ = false;
  /// The array's axes, with the moving ones together from `axis_` on.
  Integers order_;
  std::int64_t axis_ = 0;
  Integers merged_;
  Tensor positions_;
};

Tensors gather(const Call& call) {
  const auto [collapsed, vector_axis, is_sorted, window_axes, batching, extents, indexed,
              index_batching] = call.attributes<8>();
  const auto [shape, dtype] = call.result();
  if (contains(shape, 0) || call[0].size() == 0) return {zeros(shape, dtype)};
  const Windows windows(call[0].shape(), call[1], shape,
                        {window_axes->integers(), collapsed->integers(), batching->integers(),
                         index_batching->integers(), indexed->integers(), vector_axis->number});
  if (windows.count() > 1) return {windows.as_list(Lookup(windows).read(call[0]))};
  const Window only(call[0].shape(), windows.reshaped_starts({}), windows.extents());
  return {windows.as_list(only.read(call[0]))};
}

/// The arrays after one window of each has been combined with its update, if it fits.
Tensors scatter_one(const Call& call, const Windows& windows, const Tensors& arrays,
                    const Tensors& starts, const Tensors& updates) {
  const Window window(windows.array(), starts, windows.extents());
  Tensors old;
  old.reserve(arrays.size());
  for (const Tensor& x : arrays) old.push_back(window.read(x));
  const std::optional<Combiner> combiner = combiner_of(call, call.region());
  Tensors next = combiner ? Tensors{combined(*combiner, old[0], updates[0])}
                          : call.run_on_elements(call.region(), joined(old, updates));
  const Tensor fits = windows.fits(starts, {});
  for (std::size_t at = 0; at < arrays.size(); ++at)
    next.at(at) = window.written(arrays[at], where(fits, next.at(at), old[at]));
  return next;
}

Tensors scatter_in_turn(const Call& call, const Windows& windows, const Tensors& arrays,
                        const Tensors& updates) {
  Tensors listed = windows.reshaped_starts({windows.count()});
  for (Tensor& start : listed) {
    if (!start.has_value()) start = zeros({windows.count()}, int64);
  }
  const auto step = [&](const Tensors& so_far, const std::pair<Tensors, Tensors>& each) {
    return std::pair(scatter_one(call, windows, so_far, each.first, each.second), std::tuple());
  };
  return scan(step, arrays, std::pair(listed, updates)).first;
}

Tensors scatter(const Call& call) {
  const auto [vector_axis, is_sorted, batching, collapsed, indexed, index_batching, is_unique,
              window_axes] = call.attributes<8>();
  const auto count = std::ssize(call.operands) / 2;
  Tensors arrays(call.operands.begin(), call.operands.begin() + count);
  Tensors updates(call.operands.end() - count, call.operands.end());
  if (arrays.at(0).size() == 0 || updates[0].size() == 0) return arrays;
  const Windows windows(arrays[0].shape(), call[arrays.size()], updates[0].shape(),
                        {window_axes->integers(), collapsed->integers(), batching->integers(),
                         index_batching->integers(), indexed->integers(), vector_axis->number});
  for (Tensor& x : updates) x = windows.laid_out(x);
  if (windows.count() == 1) {
    for (Tensor& x : updates) x = x(0);
    return scatter_one(call, windows, arrays, windows.reshaped_starts({}), updates);
  }
  const std::optional<Combiner> combiner = combiner_of(call, call.region());
  if (!combiner || combiner == Combiner::multiply)
    return scatter_in_turn(call, windows, arrays, updates);
  return {Lookup(windows).written(arrays[0], updates[0], *combiner)};
}

constexpr auto kIndexingRules = std::to_array<Rule>({
    {"dynamic_slice_v1", read_window},
    {"dynamic_update_slice_v1", write_window},
    {"gather_v2", gather},
    {"scatter_v2", scatter},
});

}  // namespace

std::span<const Rule> indexing_rules() { return kIndexingRules; }

}  // namespace jiffy::pjrt
