#include "kernel/kernel.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace jiffy::kernel {

std::size_t Instruction::arity() const {
  switch (kind) {
    case Kind::constant:
    case Kind::position:
    case Kind::load: return 0;
    case Kind::map: return graph::traits(fn).arity;
    case Kind::patch: return 3;
    case Kind::dot: return 2;
    case Kind::gather:
    case Kind::reduce:
    case Kind::store: break;
  }
  return 1;
}

AxisSet Kernel::reduced_axes() const {
  AxisSet set = 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].reduced) set |= axis_bit(axis);
  }
  return set;
}

Shape Kernel::extents_over(AxisSet some) const {
  Shape shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    shape.push_back(has_axis(some, axis) ? axes[axis].extent : 1);
  }
  return shape;
}

std::int64_t Kernel::extent_of(AxisSet some) const {
  std::int64_t extent = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (has_axis(some, axis)) extent *= axes[axis].extent;
  }
  return extent;
}

AxisSet Kernel::axes_of(std::size_t access) const {
  AxisSet set = 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (accesses[access].strides[axis] != 0) set |= axis_bit(axis);
  }
  return set;
}

std::uint64_t Kernel::rewritten_accesses() const {
  std::uint64_t loaded = 0;
  std::uint64_t stored = 0;
  for (const Instruction& instruction : body) {
    if (instruction.kind == Kind::load) loaded |= axis_bit(instruction.literal);
    if (instruction.kind == Kind::store) stored |= axis_bit(instruction.literal);
  }
  return loaded & stored;
}

std::uint64_t Kernel::gathered_accesses() const {
  std::uint64_t gathered = 0;
  for (const Instruction& instruction : body) {
    if (instruction.kind == Kind::gather) gathered |= axis_bit(instruction.literal);
  }
  return gathered;
}

std::int64_t Kernel::bytes_of_access(std::size_t access) const {
  return bytes_of(accesses[access].dtype) * extent_of(axes_of(access));
}

std::int64_t Kernel::copied_bytes() const {
  std::int64_t bytes = 0;
  for (const Instruction& instruction : body) {
    if (instruction.kind != Kind::store || body[instruction.inputs[0]].kind != Kind::load) continue;
    bytes += bytes_of_access(instruction.literal);
  }
  return bytes;
}

std::vector<AxisSet> Kernel::variation() const {
  const AxisSet parallel = parallel_axes();
  std::vector<AxisSet> varies(body.size());
  for (std::size_t id = 0; id < body.size(); ++id) {
    const Instruction& instruction = body[id];
    if (instruction.reduces()) {
      varies[id] = parallel;
    } else if (instruction.arity() > 0 && instruction.kind != Kind::store) {
      for (std::size_t at = 0; at < instruction.arity(); ++at) {
        varies[id] |= varies[instruction.inputs[at]];
      }
    } else if (instruction.kind != Kind::constant) {
      varies[id] = axes_of(instruction.literal);
    }
  }
  return varies;
}

std::int64_t Kernel::lane_bytes() const {
  const auto is_wide = [](const Instruction& instruction) {
    return size_of(instruction.dtype) == 8;
  };
  return std::ranges::any_of(body, is_wide) ? 8 : 4;
}

std::uint64_t Kernel::hash() const {
  std::uint64_t hash = lane_axis;
  for (const Axis& axis : axes) hash = mix(hash, axis.extent);
  for (const Access& access : accesses) hash = mix_all(hash, access.strides);
  for (const Instruction& instruction : body) {
    hash = mix(mix(mix(hash, instruction.fn), instruction.literal), instruction.inputs[0]);
  }
  return hash;
}

}  // namespace jiffy::kernel
