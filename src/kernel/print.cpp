#include "kernel/print.hpp"

#include "base/fail.hpp"
#include "graph/print.hpp"

namespace jiffy::kernel {
namespace {

std::string operation(const Kernel& kernel, const Instruction& instruction) {
  const auto access = [&](const char* verb) {
    return text("{} ${}{}", verb, instruction.literal,
                Axes(kernel.accesses[instruction.literal].strides));
  };
  switch (instruction.kind) {
    case Kind::constant: return graph::to_text(instruction.literal, instruction.dtype);
    case Kind::position: return access("position");
    case Kind::load: return access("load");
    case Kind::gather: return access("gather");
    case Kind::map: return graph::traits(instruction.fn).name;
    case Kind::patch: return text("patch.{}", graph::traits(instruction.fn).name);
    case Kind::reduce: return text("reduce.{}", graph::traits(instruction.fn).name);
    case Kind::dot: return "dot";
    case Kind::store: break;
  }
  return access("store");
}

std::string to_text(const Grid& grid) {
  switch (grid.form) {
    case Grid::Form::rows:
      return text("; {} points to a group, {} threads to a point", grid.threads[0],
                  grid.threads[1]);
    case Grid::Form::tiles:
      return text("; a tile of {} by {} to a group", grid.span(0), grid.span(1));
    case Grid::Form::library: return "; by the vendor's library";
    case Grid::Form::none: break;
  }
  return "";
}

/// What comes before an instruction's inputs, and what after them.
std::pair<std::string, std::string> words_of(const Procedure::Instruction& each) {
  using Op = Procedure::Op;
  const std::string type =
      each.count == 1 ? text(" : {}", each.dtype) : text(" : {} x {}", each.dtype, +each.count);
  const std::string place =
      text(" at {}", each.offset) + (each.stride == 0 ? "" : text(" by {}", each.stride));
  switch (each.op) {
    case Op::constant:
      return {graph::to_text(each.literal, each.dtype),
              (each.stride == 0 ? "" : text(" by {}", each.stride)) + type};
    case Op::turn: return {"turn", type};
    case Op::load: return {"load", place + type};
    case Op::gather: return {"gather", place + type};
    case Op::map: return {graph::traits(each.fn).name, type};
    case Op::patch: return {text("patch.{}", graph::traits(each.fn).name), type};
    case Op::permute: {
      Axes lanes;
      for (int at = 0; at < each.count; ++at)
        lanes.push_back(from_bits<std::int64_t>(each.literal >> 4 * at & 15));
      return {"permute", text(" {}{}", lanes, type)};
    }
    case Op::blend: return {"blend", text(" {:#b}{}", each.literal, type)};
    case Op::variable: return {"variable", type};
    case Op::assign: return {"assign", ""};
    case Op::slot: return {text("slot {}", each.literal), ""};
    case Op::walk: return {"walk", place};
    case Op::locate:
      return {"locate", text(each.literal == Procedure::kUnchecked ? " by {}" : " by {}, below {}",
                             each.stride, each.literal)};
    case Op::store: return {"store", place + type};
    case Op::publish: return {"publish", text("{} in slot {}", place, each.literal)};
    case Op::launch: return {text("launch step {}", each.step), ""};
    case Op::delegate: return {text("delegate step {}", each.step), ""};
    case Op::poll: return {"poll", ""};
    case Op::begin:
      if (each.inputs[0] == Procedure::kNone) return {text("repeat {} times", each.literal), ""};
      return {each.literal == 1 ? "if" : "loop if", ""};
    case Op::end: break;
  }
  return {each.inputs[0] == Procedure::kNone ? "end" : "end unless", ""};
}

}  // namespace

std::string to_text(const Kernel& kernel) {
  std::string out;
  for (std::size_t at = 0; at < kernel.axes.size(); ++at) {
    const Axis& axis = kernel.axes[at];
    out += text("{}{} {}", at == 0 ? "" : ", ", axis.reduced ? "reduce" : "for", axis.extent);
    if (axis.tile > 1) out += text(" tile {}", axis.tile);
    if (axis.unroll > 1) out += text(" unroll {}", axis.unroll);
    if (at == kernel.lane_axis) {
      out += kernel.grid.form == Grid::Form::none ? text(" in {} lanes", kernel.lanes())
                                                  : " across threads";
    }
    if (at == kernel.gather_axis) out += " gathered";
  }
  out += to_text(kernel.grid) + '\n';
  for (std::size_t id = 0; id < kernel.body.size(); ++id) {
    const Instruction& instruction = kernel.body[id];
    out += text("  %{} = {}", id, operation(kernel, instruction));
    for (std::size_t at = 0; at < instruction.arity(); ++at) {
      out += text(" %{}", instruction.inputs[at]);
    }
    out += text(" : {}", instruction.dtype);
    out += instruction.pass > 0 ? text(" in pass {}\n", +instruction.pass) : "\n";
  }
  return out;
}

std::string to_text(const Procedure& procedure) {
  using Op = Procedure::Op;
  std::string out;
  std::size_t depth = 1;
  for (std::size_t id = 0; id < procedure.body.size(); ++id) {
    const Procedure::Instruction& each = procedure.body[id];
    const auto [before, after] = words_of(each);
    if (each.op == Op::end) --depth;
    out.append(2 * depth, ' ');
    if (each.op == Op::begin) ++depth;
    out += each.op > Op::locate || each.op == Op::assign ? before : text("%{} = {}", id, before);
    for (const ValueId input : each.inputs) {
      if (input != Procedure::kNone) out += text(" %{}", input);
    }
    out += after + '\n';
  }
  return out;
}

}  // namespace jiffy::kernel
