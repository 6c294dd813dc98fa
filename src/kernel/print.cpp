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

}  // namespace jiffy::kernel
