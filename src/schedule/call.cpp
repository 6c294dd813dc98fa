#include "schedule/call.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace jiffy::schedule {
namespace {

using kernel::Access;
using kernel::Kind;
using Order = SmallVector<std::size_t, 8>;

Order in_order(std::size_t count) {
  Order order;
  for (std::size_t axis = 0; axis < count; ++axis) order.push_back(axis);
  return order;
}

void append_axis(kernel::Kernel& kernel) {
  kernel.axes.push_back({});
  for (Access& access : kernel.accesses) access.strides.push_back(0);
}

bool walk_as_one(const Call& call, std::size_t outer, std::size_t inner) {
  const kernel::Kernel& kernel = call.kernel;
  const auto runs_on = [&](const Strides& strides) {
    return strides[outer] == strides[inner] * kernel.axes[inner].extent;
  };
  return kernel.axes[outer].reduced == kernel.axes[inner].reduced &&
         std::ranges::all_of(kernel.accesses, runs_on, &Access::strides) &&
         std::ranges::all_of(call.borders, runs_on, &Border::steps);
}

}  // namespace

Call Call::copy(const Location& to, const Location& from, Dims shape, DType dtype,
                graph::Fn combine) {
  Call call;
  kernel::Kernel& kernel = call.kernel;
  for (const std::int64_t extent : shape) kernel.axes.push_back({.extent = extent});
  const std::size_t source = call.access(from, dtype);
  const std::size_t destination = call.access(to, dtype);
  kernel::ValueId value = kernel.add({.kind = Kind::load, .dtype = dtype, .literal = source});
  if (combine != graph::Fn::copy) {
    const auto old = kernel.add({.kind = Kind::load, .dtype = dtype, .literal = destination});
    value = kernel.add({.kind = Kind::map, .fn = combine, .dtype = dtype, .inputs = {value, old}});
  }
  kernel.add({.kind = Kind::store, .dtype = dtype, .inputs = {value}, .literal = destination});
  return call;
}

std::size_t Call::access(const Location& location, DType dtype) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Access& known = kernel.accesses[at];
    if (arguments[at] == location.address && known.dtype == dtype &&
        known.strides == location.strides) {
      return at;
    }
  }
  kernel.accesses.push_back({dtype, location.strides});
  arguments.push_back(location.address);
  return arguments.size() - 1;
}

void Call::reorder(std::span<const std::size_t> order) {
  const auto pick = [&](auto& items) {
    const auto old = items;
    items.clear();
    for (const std::size_t axis : order) items.push_back(old[axis]);
  };
  pick(kernel.axes);
  for (Access& access : kernel.accesses) pick(access.strides);
  for (Border& border : borders) pick(border.steps);
  for (std::size_t* special : {&kernel.lane_axis, &kernel.gather_axis}) {
    if (*special == kernel::kNoAxis) continue;
    *special = static_cast<std::size_t>(std::ranges::find(order, *special) - order.begin());
  }
}

void Call::move_axis(std::size_t from, std::size_t to) {
  if (from == to) return;
  Order order = in_order(kernel.axes.size());
  std::size_t* first = order.begin();
  if (from < to) {
    std::rotate(first + from, first + from + 1, first + to + 1);
  } else {
    std::rotate(first + to, first + from, first + from + 1);
  }
  reorder(order);
}

void Call::restrict(std::size_t axis, std::int64_t start, std::int64_t extent) {
  kernel.axes[axis].extent = extent;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Access& access = kernel.accesses[at];
    arguments[at].offset += start * access.strides[axis] * bytes_of(access.dtype);
  }
}

void Call::split(std::size_t axis, std::int64_t inner) {
  append_axis(kernel);
  kernel.axes.back() = {kernel.axes[axis].extent / inner, kernel.axes[axis].reduced};
  kernel.axes[axis].extent = inner;
  for (Access& access : kernel.accesses) access.strides.back() = access.strides[axis] * inner;
  move_axis(kernel.axes.size() - 1, axis);
}

void Call::normalize() {
  Order order;
  Strides reach;
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis].extent != 1) order.push_back(axis);
    reach.push_back(0);
    for (const Access& access : kernel.accesses) reach.back() += std::abs(access.strides[axis]);
  }
  std::ranges::sort(order, {}, [&](std::size_t axis) {
    return std::tuple(kernel.axes[axis].reduced, -reach[axis], axis);
  });

  Order merged;
  for (const std::size_t axis : order) {
    std::size_t* outer = std::ranges::find_if(
        merged, [&](std::size_t earlier) { return walk_as_one(*this, earlier, axis); });
    if (outer != merged.end()) {
      kernel.axes[axis].extent *= kernel.axes[*outer].extent;
      std::rotate(outer, outer + 1, merged.end());
      merged.pop_back();
    }
    merged.push_back(axis);
  }
  if (merged != in_order(kernel.axes.size())) reorder(merged);
  if (kernel.axes.empty() || kernel.axes[0].reduced) {
    borders.clear();
    append_axis(kernel);
    move_axis(kernel.axes.size() - 1, 0);
  }
}

}  // namespace jiffy::schedule
