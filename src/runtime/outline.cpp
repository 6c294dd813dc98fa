#include "runtime/outline.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "graph/print.hpp"

namespace jiffy::runtime {
namespace {

using graph::Fn;
using graph::NodeId;
using graph::Op;
using kernel::Kind;
using schedule::Program;
using Direction = Profile::Direction;
using Instruction = Profile::Instruction;

Direction direction_of(bool forward, bool backward) {
  if (forward) return backward ? Direction::both : Direction::forward;
  return backward ? Direction::backward : Direction::neither;
}

void call_all_forward_unless_differentiated(std::vector<Instruction>& instructions) {
  const auto is_backward = [](const Instruction& each) {
    return each.direction == Direction::backward || each.direction == Direction::both;
  };
  if (std::ranges::any_of(instructions, is_backward)) return;
  for (Instruction& instruction : instructions) instruction.direction = Direction::forward;
}

void add_operation(Instruction& instruction, Op op, Fn fn, DType dtype, std::int64_t count) {
  instruction.operations.push_back({graph::operation_name(op, fn), count});
  if (!is_floating(dtype) || fn <= Fn::bitcast || fn == Fn::select) return;
  instruction.flops += op == Op::contract ? 2 * count : count;
}

/// For each of a kernel's values, the passes that compute it, one bit each.
std::vector<unsigned> passes_of(const kernel::Kernel& kernel) {
  std::vector<unsigned> passes(kernel.body.size());
  for (std::size_t id = passes.size(); id-- > 0;) {
    const kernel::Instruction& instruction = kernel.body[id];
    if (instruction.kind != Kind::map) passes[id] = 1U << instruction.pass;
    for (std::size_t at = 0; at < instruction.arity(); ++at) {
      passes[instruction.inputs[at]] |= passes[id];
    }
  }
  return passes;
}

class Outliner {
 public:
  Outliner(const Program& program, const graph::Computation& computation)
      : program_(program), computation_(computation) {}

  Outline run() && {
    Profile& profile = outline_.profile;
    auto origin = program_.origins.begin();
    for (; step_ < program_.steps.size(); ++step_) {
      while (origin + 1 != program_.origins.end() && origin[1].first_step <= step_) ++origin;
      Instruction instruction{.direction = direction_of(origin->forward, origin->backward),
                              .shapes = origin->shapes,
                              .stored_labels = origin->stored_labels,
                              .inlined_labels = origin->inlined_labels};
      std::visit([&](const auto& step) { describe(step, instruction); }, program_.steps[step_]);
      if (instruction.kind.empty()) continue;
      profile.instructions.push_back(std::move(instruction));
      outline_.sites.push_back(step_);
    }
    call_all_forward_unless_differentiated(profile.instructions);
    profile.buffer_count = names_.size();
    profile.buffer_bytes += program_.arena_bytes + program_.private_bytes;
    return std::move(outline_);
  }

 private:
  const std::string& name_of(std::size_t buffer) {
    std::string& name = names_[buffer];
    if (!name.empty()) return name;
    if (buffer == Program::kConstantsSlot) return name = "const";
    const graph::Graph& graph = computation_.graph;
    const std::size_t argument = buffer - Program::kFirstArgumentSlot;
    if (argument < graph.parameters().size()) {
      outline_.profile.buffer_bytes += graph.bytes(graph.parameters()[argument]);
      return name = text("arg{}", argument);
    }
    const std::size_t output = argument - graph.parameters().size();
    if (output >= graph.outputs.size()) return name = text("tmp{}", temporaries_++);
    outline_.profile.buffer_bytes += graph.bytes(graph.outputs[output]);
    return name = text("out{}", output - computation_.state.size());
  }

  /// Lists the buffer of one of this step's addresses.
  void use(std::size_t address, std::vector<std::string>& list) {
    const std::string& name = name_of(program_.uses[step_][address].buffer);
    if (std::ranges::find(list, name) == list.end()) list.push_back(name);
  }

  void describe(const schedule::Launch& launch, Instruction& out) {
    const kernel::Kernel& kernel = program_.kernels[launch.kernel];
    const std::int64_t points = kernel.extent_of(kernel.parallel_axes());
    const std::int64_t terms = kernel.extent_of(kernel.reduced_axes());
    const std::vector<AxisSet> varies = kernel.variation();
    const std::vector<unsigned> passes = passes_of(kernel);
    out.kind = "elementwise";
    for (std::size_t id = 0; id < kernel.body.size(); ++id) {
      const kernel::Instruction& each = kernel.body[id];
      if (each.touches_memory()) {
        use(each.literal, each.kind == Kind::load ? out.reads : out.writes);
        out.bytes += kernel.bytes_of_access(each.literal);
      } else if (each.kind == Kind::gather) {
        const std::int64_t count = kernel.extent_of(varies[id]);
        use(each.literal, out.reads);
        add_operation(out, Op::gather, Fn::copy, each.dtype, count);
        out.bytes += count * bytes_of(each.dtype);
      } else if (each.reduces()) {
        const bool contracts = each.kind == Kind::dot;
        out.kind = contracts ? "contraction" : "reduction";
        add_operation(out, contracts ? Op::contract : Op::reduce, each.fn, each.dtype,
                      points * terms);
      } else if (each.kind == Kind::map) {
        const bool is_row = (varies[id] & kernel.reduced_axes()) != 0;
        add_operation(out, Op::map, each.fn, each.dtype,
                      is_row ? points * terms * std::popcount(passes[id]) : points);
      }
    }
    if (!out.operations.empty()) return;
    if (launch.copied_bytes > 0) out.kind = "copy";
    out.operations.push_back({launch.copied_bytes > 0 ? "copy" : "fill", points});
  }

  void describe(const schedule::Shuffle& shuffle, Instruction& out) {
    out.kind = "index";
    add_operation(out, shuffle.combine ? Op::scatter : Op::gather,
                  shuffle.combine.value_or(Fn::copy), shuffle.dtype, shuffle.elements());
    use(0, shuffle.combine ? out.writes : out.reads);
    use(1, shuffle.combine ? out.reads : out.writes);
    use(2, out.reads);
    out.bytes = 2 * shuffle.elements() * bytes_of(shuffle.dtype) + shuffle.count * bytes_of(int64);
  }

  void describe(const schedule::Sort& sort, Instruction& out) {
    out.kind = "sort";
    add_operation(out, Op::argsort, Fn::copy, sort.dtype, sort.rows * sort.length);
    use(0, out.reads);
    use(1, out.writes);
    out.bytes = sort.rows *
                (sort.length * bytes_of(sort.dtype) + sort.kept * bytes_of(sort.result_dtype()));
  }

  void describe(const schedule::Observe& observe, Instruction& out) {
    const bool computes = observe.routine != nullptr;
    out.kind = computes ? "routine" : "print";
    out.operations.push_back(
        {computes ? observe.observation.text : graph::name_of(Op::observe), 1});
    for (std::size_t at = 0; at < observe.addresses.size(); ++at)
      use(at, at + observe.results < observe.addresses.size() ? out.reads : out.writes);
  }

  // These only say where and how often the others work.
  static void describe(const schedule::Locate& /*step*/, Instruction& /*out*/) {}
  static void describe(const schedule::Loop& /*step*/, Instruction& /*out*/) {}

  const Program& program_;
  const graph::Computation& computation_;
  Outline outline_;
  std::size_t step_ = 0;
  std::map<std::size_t, std::string> names_;
  std::size_t temporaries_ = 0;
};

/// Null for a node that an interpreter does no work on.
const char* kind_of(Op op) {
  switch (op) {
    case Op::constant:
    case Op::iota:
    case Op::map: return "elementwise";
    case Op::view:
    case Op::update: return "copy";
    case Op::gather:
    case Op::scatter:
    case Op::check: return "index";
    case Op::argsort: return "sort";
    case Op::reduce: return "reduction";
    case Op::contract: return "contraction";
    case Op::scan: return "loop";
    case Op::composite: return "routine";
    case Op::observe: return "print";
    case Op::parameter:
    case Op::reshape:
    case Op::custom:
    case Op::result: break;
  }
  return nullptr;
}

}  // namespace

Outline outline_of(const Program& program, const graph::Computation& computation) {
  return Outliner(program, computation).run();
}

Outline outline_of(const graph::Computation& computation) {
  const graph::Graph& graph = computation.graph;
  const auto name_of = [&](NodeId id) {
    return graph.op(id) == Op::parameter ? text("arg{}", graph.attribute(id)) : text("tmp{}", id);
  };
  Outline outline;
  Profile& profile = outline.profile;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    ++profile.buffer_count;
    profile.buffer_bytes += graph.bytes(id);
    if (kind_of(op) == nullptr) continue;
    const graph::Stage stage = graph.stage(id);
    Instruction instruction{
        .kind = kind_of(op),
        .direction = direction_of(stage == graph::Stage::forward, stage == graph::Stage::backward),
        .shapes = {Shape(graph.shape(id))},
        .writes = {name_of(id)},
        .bytes = graph.bytes(id)};
    const Shape loops = op == Op::contract
                            ? graph.contraction(id).extents
                            : Shape(graph.shape(op == Op::reduce ? graph.input(id, 0) : id));
    add_operation(instruction, op, graph.fn(id), graph.dtype(id), element_count(loops));
    for (const NodeId input : graph.inputs(id)) {
      instruction.reads.push_back(name_of(input));
      instruction.bytes += graph.bytes(input);
    }
    if (std::string label = graph::label_held_by(graph, id); !label.empty()) {
      instruction.stored_labels.push_back(std::move(label));
    }
    profile.instructions.push_back(std::move(instruction));
    outline.sites.push_back(id);
  }
  call_all_forward_unless_differentiated(profile.instructions);
  return outline;
}

}  // namespace jiffy::runtime
