#include "schedule/tiling/packing.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "schedule/fusion/layout.hpp"
#include "schedule/tiling/tiling.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Kernel;

/// The evenly spaced elements that hold all that an access touches, with one axis held still.
struct Stretch {
  Stretch(const Kernel& kernel, std::size_t operand, std::size_t held) {
    std::int64_t reach = 0;
    for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
      const std::int64_t stride = kernel.accesses[operand].strides[axis];
      const std::int64_t extent = kernel.axes[axis].extent;
      if (axis == held || stride == 0 || extent == 1) continue;
      first += std::min<std::int64_t>(stride, 0) * (extent - 1);
      reach += std::abs(stride) * (extent - 1);
      step = std::gcd(step, stride);
      touches *= extent;
    }
    if (step != 0) count = reach / step + 1;
  }

  bool overlaps() const { return count < touches; }

  std::int64_t first = 0;
  std::int64_t step = 0;
  std::int64_t count = 1;
  std::int64_t touches = 1;
};

Location packed_densely(const Call& call, std::size_t operand, std::size_t innermost,
                        Builder& builder) {
  const kernel::Access& access = call.kernel.accesses[operand];
  const AxisSet axes = call.kernel.axes_of(operand);
  Location packed = dense_temporary(call.kernel, axes, innermost, access.dtype, builder);
  tile_and_launch(Call::copy(packed, {call.arguments[operand], access.strides},
                             call.kernel.extents_over(axes), access.dtype),
                  builder);
  return packed;
}

Location packed_windows(const Call& call, std::size_t operand, std::size_t innermost,
                        const Stretch& stretch, Builder& builder) {
  const DType dtype = call.kernel.accesses[operand].dtype;
  const Strides& strides = call.kernel.accesses[operand].strides;
  const std::int64_t width = call.kernel.axes[innermost].extent;
  const Shape shape{stretch.count, width};
  const Location copy = builder.temporary(shape, dtype);
  const Location source{call.arguments[operand] + stretch.first * bytes_of(dtype),
                        {stretch.step, strides[innermost]}};
  tile_and_launch(Call::copy(copy, source, shape, dtype), builder);
  Location packed{copy.address + -stretch.first / stretch.step * width * bytes_of(dtype), strides};
  for (std::int64_t& stride : packed.strides) stride = stride / stretch.step * width;
  packed.strides[innermost] = 1;
  return packed;
}

}  // namespace

Location dense_temporary(const Kernel& kernel, AxisSet axes, std::size_t innermost, DType dtype,
                         Builder& builder) {
  const Shape shape = kernel.extents_over(axes);
  return {builder.temporary(element_count(shape) * bytes_of(dtype)),
          strides_with_innermost(shape, innermost)};
}

void pack(Call& call, std::size_t operand, std::size_t innermost, Builder& builder) {
  const Stretch stretch(call.kernel, operand, innermost);
  Location packed;
  builder.hoist(call.arguments[operand], [&] {
    packed = stretch.overlaps() ? packed_windows(call, operand, innermost, stretch, builder)
                                : packed_densely(call, operand, innermost, builder);
  });
  call.arguments[operand] = packed.address;
  call.kernel.accesses[operand].strides = packed.strides;
}

bool pack_windows(Call& call, std::size_t lane_axis, Builder& builder) {
  bool has_packed = false;
  for (std::size_t operand = 0; operand < 2; ++operand) {
    const std::int64_t stride = call.kernel.accesses[operand].strides[lane_axis];
    if (stride == 0 || stride == 1 || !Stretch(call.kernel, operand, lane_axis).overlaps())
      continue;
    pack(call, operand, lane_axis, builder);
    has_packed = true;
  }
  return has_packed;
}

bool is_windows(const Kernel& kernel, std::size_t operand) {
  return Stretch(kernel, operand, kernel::kNoAxis).overlaps();
}

std::int64_t packed_elements(const Kernel& kernel, std::size_t operand, std::size_t innermost) {
  const Stretch stretch(kernel, operand, innermost);
  return std::min(stretch.count, stretch.touches) * kernel.axes[innermost].extent;
}

}  // namespace jiffy::schedule
