#include "backend/source/nest.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/scalar.hpp"

namespace jiffy::source {
namespace {

using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::ValueId;

/// How many elements are searched at once for an argument that needs a `patch`.
constexpr std::int64_t kPatchStrip = 256;

std::int64_t span_along(const Kernel& kernel, std::size_t axis) {
  const kernel::Axis& along = kernel.axes[axis];
  std::int64_t span = along.tile;
  if (axis == kernel.lane_axis) span *= kernel.lanes();
  if (axis == kernel.lane_axis && axis + 1 == kernel.axes.size() && !along.reduced) {
    // With nothing inside it, the plain loop is the one that compilers know best.
    const auto is_patch = [](const Instruction& instruction) {
      return instruction.kind == Kind::patch;
    };
    span = std::ranges::any_of(kernel.body, is_patch) ? kPatchStrip : along.extent;
  }
  return std::min(span, along.extent);
}

}  // namespace

std::string for_loop(const std::string& counter, const std::string& from, const std::string& to,
                     std::int64_t step) {
  const std::string advance = step == 1 ? "++" + counter : text("{} += {}", counter, step);
  return text("for (ptrdiff_t {0} = {1}; {0} < {2}; {3})", counter, from, to, advance);
}

Nest::Nest(const Kernel& kernel, Routines& routines, Writer& out)
    : kernel_(kernel),
      routines_(routines),
      out_(out),
      varies_(kernel.variation()),
      spans_(kernel.axes.size()),
      pieces_(kernel.axes.size()),
      positions_(kernel.axes.size()),
      names_(kernel.body.size()) {
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    spans_[axis] = span_along(kernel, axis);
    if (spans_[axis] > 1 && axis != kernel.lane_axis) tiled_.push_back(axis);
  }
  if (spans_[kernel.lane_axis] > 1) tiled_.push_back(kernel.lane_axis);
}

void Nest::scope(const std::string& head, const Body& body) {
  std::vector<Name> outer = names_;
  out_.block(head, body);
  names_ = std::move(outer);
}

std::vector<bool> Nest::needed_by(Values roots) const {
  std::vector<bool> needed(names_.size());
  for (const ValueId id : roots) needed[id] = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    const Instruction& instruction = kernel_.body[id];
    if (!names_[id].text.empty() || instruction.kind == Kind::constant) needed[id] = false;
    if (!needed[id] || instruction.reduces()) continue;
    const bool is_skipped = instruction.kind == Kind::patch && skips_patches_;
    for (std::size_t at = 0; at < (is_skipped ? 1 : instruction.arity()); ++at) {
      needed[instruction.inputs[at]] = true;
    }
  }
  return needed;
}

void Nest::compute(Values roots, AxisSet axes) {
  const std::vector<bool> needed = needed_by(roots);
  for (ValueId id = 0; id < needed.size(); ++id) {
    if (!needed[id] || (varies_[id] & ~axes) != 0) continue;
    const Instruction& instruction = kernel_.body[id];
    out_.line("const {} v{} = {};", variable_type_name(instruction.dtype), id,
              expression(instruction));
    names_[id] = {text("v{}", id)};
  }
}

Operand Nest::operand(ValueId id) const {
  const Instruction& instruction = kernel_.body[id];
  if (instruction.kind == Kind::constant) {
    return literal(instruction.literal, instruction.dtype, routines_);
  }
  JIFFY_ENSURE(!names_[id].text.empty());
  return {names_[id].text + subscripts(names_[id].array_axes), instruction.dtype};
}

std::string Nest::expression(const Instruction& instruction) {
  if (instruction.kind == Kind::load) {
    return element(instruction.literal) + (instruction.dtype == bool_ ? " != 0" : "");
  }
  if (instruction.kind == Kind::gather) {
    return text("a{}[{}]{}", instruction.literal, operand(instruction.inputs[0]).text,
                instruction.dtype == bool_ ? " != 0" : "");
  }
  if (instruction.kind == Kind::position) {
    return text("({})(a{} + {})", type_name(instruction.dtype), instruction.literal,
                offset(instruction.literal));
  }
  if (instruction.kind == Kind::patch && skips_patches_) return operand(instruction.inputs[0]).text;
  std::array<Operand, 3> inputs;
  for (std::size_t at = 0; at < instruction.arity(); ++at) {
    inputs[at] = operand(instruction.inputs[at]);
  }
  if (instruction.kind == Kind::map) {
    return spell(instruction.fn, instruction.dtype, inputs, routines_);
  }
  JIFFY_ENSURE(instruction.kind == Kind::patch);
  return spell_patch(instruction.fn, inputs, routines_);
}

std::string Nest::offset(std::size_t access) const {
  std::string sum;
  for (std::size_t axis = 0; axis < pieces_.size(); ++axis) {
    const std::int64_t stride = kernel_.accesses[access].strides[axis];
    std::string index = pieces_[axis].start;
    if (!positions_[axis].empty()) append(index, " + ", positions_[axis]);
    if (stride == 0 || index.empty()) continue;
    // A bare number is cast, since the product of two `int`s may overflow.
    if (index.find_first_not_of("0123456789 +") == std::string::npos)
      index.insert(0, "(ptrdiff_t)");
    const bool is_sum = index.find('+') != std::string::npos;
    append(sum, " + ", stride == 1 ? index : text(is_sum ? "({}) * {}" : "{} * {}", index, stride));
  }
  return sum.empty() ? "0" : sum;
}

std::string Nest::element(std::size_t access) const {
  return text("a{}[{}]", access, offset(access));
}

std::vector<ValueId> Nest::inputs_of(Values users) const {
  std::vector<ValueId> inputs;
  for (const ValueId id : users) {
    const Instruction& user = kernel_.body[id];
    inputs.insert(inputs.end(), user.inputs.begin(), user.inputs.begin() + user.arity());
  }
  return inputs;
}

std::vector<ValueId> Nest::inputs_of(const kernel::Pass& pass) const {
  kernel::ValueIds users = pass.stores;
  for (const ValueId id : pass.reductions) users.push_back(id);
  return inputs_of(users);
}

void Nest::store(Values stores) {
  for (const ValueId id : stores) {
    const Instruction& instruction = kernel_.body[id];
    out_.line("{} = {}{};", element(instruction.literal),
              instruction.dtype == bool_ ? "(uint8_t)" : "", operand(instruction.inputs[0]).text);
  }
}

std::string Nest::identity(ValueId id) const {
  const Instruction& reduction = kernel_.body[id];
  return literal(graph::identity_of(reduction.fn, reduction.dtype), reduction.dtype, routines_)
      .text;
}

void Nest::accumulate(ValueId id, const Operand& total) {
  const Instruction& reduction = kernel_.body[id];
  const Operand term = operand(reduction.inputs[0]);
  if (reduction.kind == Kind::reduce) {
    combine(id, term, total);
  } else {
    out_.line("{} = {};", total.text,
              spell_multiply_add(term, operand(reduction.inputs[1]), total, routines_));
  }
}

void Nest::combine(ValueId id, const Operand& term, const Operand& total) {
  out_.line("{} = {};", total.text,
            spell(kernel_.body[id].fn, total.dtype, {term, total}, routines_));
}

void Nest::over_tile(AxisSet axes, Values roots, bool unrolled, const Body& body) {
  AxisSet open = 0;
  for (const std::size_t axis : tiled_) {
    if (pieces_[axis].count > 1) open |= axes & axis_bit(axis);
  }
  tile_loops(0, open, roots, unrolled, body);
}

void Nest::tile_loops(std::size_t level, AxisSet open, Values roots, bool unrolled,
                      const Body& body) {
  compute(roots, ~open);
  if (open == 0) {
    body();
    return;
  }
  while (!has_axis(open, tiled_[level])) ++level;
  const std::size_t axis = tiled_[level];
  const std::int64_t count = pieces_[axis].count;
  const std::int64_t lanes = kernel_.lanes();
  if (axis != kernel_.lane_axis && (open != axis_bit(axis) || unrolled)) {
    positions_[axis] = text("t{}", axis);
    scope((unrolled ? "JF_UNROLL " : "") + for_loop(positions_[axis], "0", std::to_string(count)),
          [&] { tile_loops(level + 1, open & ~axis_bit(axis), roots, unrolled, body); });
  } else if (!unrolled || count <= lanes) {
    lane_loop(axis, "", count, roots, body);
  } else {
    const std::int64_t whole = count - count % lanes;
    scope("JF_UNROLL " + for_loop("vector", "0", std::to_string(whole), lanes),
          [&] { lane_loop(axis, "vector + ", lanes, roots, body); });
    if (whole < count) lane_loop(axis, text("{} + ", whole), count - whole, roots, body);
  }
  positions_[axis].clear();
}

void Nest::lane_loop(std::size_t axis, const std::string& first, std::int64_t count, Values roots,
                     const Body& body) {
  const auto loop = [&](Values values, const Body& inside) {
    const std::string counter = text("t{}", axis);
    positions_[axis] = first + counter;
    scope(for_loop(counter, "0", std::to_string(count)), [&] {
      compute(values, ~AxisSet{0});
      inside();
    });
  };
  const std::vector<bool> needed = needed_by(roots);
  std::vector<ValueId> masks;
  for (ValueId id = 0; id < needed.size(); ++id) {
    const Instruction& instruction = kernel_.body[id];
    if (needed[id] && instruction.kind == Kind::patch) masks.push_back(instruction.inputs[2]);
  }
  if (masks.empty()) {
    loop(roots, body);
    return;
  }
  // A loop that holds a call stays scalar. So look first, and take it only if a call is needed.
  scope("", [&] {
    out_.line("int is_rare = 0;");
    skips_patches_ = true;
    loop(masks, [&] {
      for (const ValueId mask : masks) out_.line("is_rare |= {};", operand(mask).text);
    });
    scope("if (!is_rare)", [&] { loop(roots, body); });
    skips_patches_ = false;
    scope("else", [&] { loop(roots, body); });
  });
}

void Nest::declare(const std::string& name, DType dtype, AxisSet axes) {
  std::string extents;
  for (const std::size_t axis : tiled_) {
    if (has_axis(axes, axis)) extents += text("[{}]", pieces_[axis].count);
  }
  out_.line("{} {}{};", variable_type_name(dtype), name, extents);
}

std::string Nest::subscripts(AxisSet axes, std::size_t axis, const std::string& position) const {
  std::string list;
  for (const std::size_t along : tiled_) {
    const std::string& index = along == axis ? position : positions_[along];
    if (has_axis(axes, along)) list += text("[{}]", index.empty() ? "0" : index);
  }
  return list;
}

void Nest::keep(ValueId id, const std::string& name, AxisSet axes) { names_[id] = {name, axes}; }

}  // namespace jiffy::source
