#include "schedule/tiling/partial_sums.hpp"

#include <algorithm>
#include <vector>

#include "kernel/passes.hpp"
#include "schedule/tiling/packing.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::ValueId;

kernel::Plan order_of_work(const Kernel& kernel) { return plan_of(kernel, kernel.variation()); }

/// A call with only what these values need. `reduced(out, id)` may stand in for a reduction.
Call only(const Call& call, const kernel::ValueIds& roots,
          const std::function<ValueId(Call&, ValueId)>& reduced = {}) {
  const std::vector<Instruction>& body = call.kernel.body;
  const auto is_replaced = [&](std::size_t id) { return reduced && body[id].reduces(); };
  std::vector<bool> needed(body.size());
  for (const ValueId id : roots) needed[id] = true;
  for (std::size_t id = body.size(); id-- > 0;) {
    if (!needed[id] || is_replaced(id)) continue;
    for (std::size_t at = 0; at < body[id].arity(); ++at) needed[body[id].inputs[at]] = true;
  }
  Call out;
  out.kernel.axes = call.kernel.axes;
  std::vector<ValueId> renamed(body.size());
  for (ValueId id = 0; id < body.size(); ++id) {
    if (!needed[id]) continue;
    if (is_replaced(id)) {
      renamed[id] = reduced(out, id);
      continue;
    }
    Instruction each = body[id];
    for (std::size_t at = 0; at < each.arity(); ++at) each.inputs[at] = renamed[each.inputs[at]];
    if (each.has_access()) {
      const kernel::Access& access = call.kernel.accesses[each.literal];
      each.literal = out.access({call.arguments[each.literal], access.strides}, access.dtype);
    }
    renamed[id] = out.kernel.add(each);
  }
  return out;
}

/// The call's pass, with its reductions stored in these places.
Call reductions_into(Call call, std::span<const Location> results) {
  const kernel::Pass pass = order_of_work(call.kernel).passes[0];
  kernel::ValueIds stores = pass.stores;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const DType dtype = call.kernel.body[pass.reductions[at]].dtype;
    stores.push_back(call.kernel.add({.kind = Kind::store,
                                      .dtype = dtype,
                                      .inputs = {pass.reductions[at]},
                                      .literal = call.access(results[at], dtype)}));
  }
  return only(call, stores);
}

/// How long to make each of about so many parts: a divisor spares a launch for the remainder.
std::int64_t part_length(std::int64_t extent, std::int64_t parts) {
  for (std::int64_t count = parts; 2 * count > parts && count > 1; --count) {
    if (extent % count == 0) return extent / count;
  }
  return ceil_div(extent, parts);
}

}  // namespace

Call after_reductions(const Call& call, std::span<const Location> results) {
  const kernel::Plan plan = order_of_work(call.kernel);
  const kernel::ValueIds& reductions = plan.passes[0].reductions;
  AxisSet kept = call.kernel.parallel_axes();
  Call rest = only(call, plan.point_stores, [&](Call& out, ValueId id) {
    const Instruction& reduction = call.kernel.body[id];
    const auto at =
        static_cast<std::size_t>(std::ranges::find(reductions, id) - reductions.begin());
    const std::size_t access = out.access(results[at], reduction.dtype);
    const AxisSet parts = out.kernel.axes_of(access) & out.kernel.reduced_axes();
    kept |= parts;
    const ValueId part =
        out.kernel.add({.kind = Kind::load, .dtype = reduction.dtype, .literal = access});
    if (parts == 0) return part;
    return out.kernel.add(
        {.kind = Kind::reduce, .fn = reduction.fn, .dtype = reduction.dtype, .inputs = {part}});
  });
  for (std::size_t axis = 0; axis < rest.kernel.axes.size(); ++axis) {
    if (!has_axis(kept, axis)) rest.kernel.axes[axis].extent = 1;
  }
  return rest;
}

bool launch_in_parts(const Call& call, std::int64_t parts, Builder& builder,
                     const Launcher& launch) {
  const Kernel& kernel = call.kernel;
  const kernel::Plan plan = order_of_work(kernel);
  if (plan.passes.size() != 1 || plan.point_stores.empty()) return false;
  const auto* longest = std::ranges::max_element(kernel.axes, {}, [](const kernel::Axis& each) {
    return std::pair(each.reduced, each.extent);
  });
  const auto axis = static_cast<std::size_t>(longest - kernel.axes.begin());
  const std::int64_t length = part_length(longest->extent, std::min(parts, longest->extent));
  const std::int64_t whole = longest->extent / length;

  // Seen with that axis running over the parts.
  Call over_parts = call;
  over_parts.kernel.axes[axis].extent = ceil_div(longest->extent, length);
  std::vector<Location> results;
  std::vector<Location> firsts;
  for (const ValueId id : plan.passes[0].reductions) {
    results.push_back(dense_temporary(over_parts.kernel, kernel.parallel_axes() | axis_bit(axis),
                                      axis, kernel.body[id].dtype, builder));
    firsts.push_back(results.back());
    firsts.back().strides[axis] = 0;
  }
  const Call sums = reductions_into(call, firsts);
  // Launches `count` parts from the one at `first`.
  const auto launch_parts = [&](std::int64_t first, std::int64_t count, std::int64_t each) {
    Call some = sums;
    some.restrict(axis, first * length, count * each);
    some.split(axis, each);
    some.kernel.axes[axis].reduced = false;
    for (std::size_t access = 0; access < some.arguments.size(); ++access) {
      if (std::ranges::count(results, sums.arguments[access], &Location::address) == 0) continue;
      some.kernel.accesses[access].strides[axis] = 1;
      some.arguments[access].offset += first * bytes_of(some.kernel.accesses[access].dtype);
    }
    launch(std::move(some));
  };
  launch_parts(0, whole, length);
  if (longest->extent % length != 0) launch_parts(whole, 1, longest->extent % length);
  launch(after_reductions(over_parts, results));
  return true;
}

}  // namespace jiffy::schedule
