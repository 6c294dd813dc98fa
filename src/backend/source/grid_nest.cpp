#include "backend/source/grid_nest.hpp"

#include <algorithm>

#include "backend/source/function.hpp"

namespace jiffy::source {
namespace {

/// With room for a counter to run past its end.
bool fits_32_bits(const kernel::Kernel& kernel) {
  constexpr std::int64_t kLimit = 1 << 30;
  const Shape extents = kernel.extents_over(~AxisSet{0});
  const auto is_near = [&](const kernel::Access& access) {
    return reach_of(extents, access.strides, uint8).bytes < kLimit;
  };
  return kernel.extent_of(kernel.parallel_axes()) < kLimit &&
         kernel.extent_of(kernel.reduced_axes()) < kLimit &&
         std::ranges::all_of(kernel.accesses, is_near);
}

}  // namespace

GridNest::GridNest(const kernel::Kernel& kernel, Routines& routines, Writer& out)
    : Nest(kernel, routines, out), kernel_(kernel), out_(out), is_small_(fits_32_bits(kernel)) {
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis].extent > 1) piece(axis).start = text("i{}", axis);
  }
}

void GridNest::begin() {
  out_.line("if (JF_HALTED) return;");
  for (std::size_t access = 0; access < kernel_.accesses.size(); ++access) {
    const Use use = use_of(kernel_, access);
    if (use == Use::counted) {
      out_.line("const int64_t a{0} = JF_NUMBER({0});", access);
    } else {
      out_.line("JF_GLOBAL {1}{2} *JF_RESTRICT a{0} = JF_POINTER({2}, {0});", access,
                use == Use::read ? "const " : "", type_name(kernel_.accesses[access].dtype));
    }
  }
}

void GridNest::locate(AxisSet axes, const std::string& position) {
  const std::int64_t all = kernel_.extent_of(axes);
  std::int64_t inner = all;
  for (std::size_t axis = 0; axis < kernel_.axes.size(); ++axis) {
    const std::int64_t extent = kernel_.axes[axis].extent;
    if (!has_axis(axes, axis) || extent == 1) continue;
    const std::string wrapped = inner == all ? "" : text(" % {}", extent);
    inner /= extent;
    out_.line("const {} i{} = {}{}{};", is_small_ ? "int32_t" : "int64_t", axis, position,
              inner == 1 ? "" : text(" / {}", inner), wrapped);
  }
}

void GridNest::sum_in_blocks(const Sum& sum, const std::string& from, const std::string& to,
                             std::int64_t steps, int level) {
  sum.start(level);
  const std::int64_t block = sum.pass.block_of(steps, sum.terms_per_step);
  if (block >= steps) {
    sum.loop(from, to, level);
    return;
  }
  const std::string first = text("first{}", level);
  const std::string end = text("end{}", level);
  const std::int64_t size = block * sum.step;
  scope(text("for ({0} {1} = {2}; {1} < {3}; {1} += {4})", counter_type(), first, from, to, size),
        [&] {
          out_.line("const {0} {1} = {2} + {3} < {4} ? {2} + {3} : {4};", counter_type(), end,
                    first, size, to);
          sum_in_blocks(sum, first, end, block, level + 1);
          sum.merge(level + 1);
        });
}

}  // namespace jiffy::source
