#include "schedule/group_call.hpp"

#include <algorithm>

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;
using kernel::Instruction;
using kernel::Kind;
using kernel::ValueId;

class CallWriter {
 public:
  CallWriter(const Graph& graph, const Fusion& fusion, const Group& group,
             std::span<const Location> locations)
      : graph_(graph), roles_(fusion.roles), group_(group), locations_(locations) {}

  Call run() && {
    for (std::size_t axis = 0; axis < group_.extents.size(); ++axis) {
      call_.kernel.axes.push_back({group_.extents[axis], has_axis(group_.reduced, axis)});
    }
    call_.kernel.accesses.reserve(8);
    call_.kernel.body.reserve(32);
    for (const Member& member : group_.members) {
      values_.push_back(root(member));
      if (!member.stored) continue;
      add({.kind = Kind::store,
           .dtype = graph_.dtype(member.node),
           .pass = static_cast<std::uint8_t>(group_.is_row(member) ? member.pass : 0),
           .inputs = {values_.back()},
           .literal = access(member.node, member.result)});
    }
    return std::move(call_);
  }

 private:
  ValueId add(const Instruction& instruction) {
    const std::vector<Instruction>& body = call_.kernel.body;
    const auto known = std::ranges::find(body, instruction);
    return known == body.end() ? call_.kernel.add(instruction)
                               : static_cast<ValueId>(known - body.begin());
  }

  std::size_t access(NodeId id, const View& at) {
    return call_.access(locations_[id].viewed(at, graph_.dtype(id)), graph_.dtype(id));
  }

  ValueId root(const Member& member) {
    const NodeId id = member.node;
    const Op op = graph_.op(id);
    pass_ = member.pass;
    if (op != Op::reduce && op != Op::contract) return compute(id, member.loops);
    --pass_;
    const Domain domain(graph_, id);
    Instruction instruction{op == Op::reduce ? Kind::reduce : Kind::dot, graph_.fn(id),
                            graph_.dtype(id), static_cast<std::uint8_t>(pass_)};
    for (std::size_t at = 0; at < instruction.arity(); ++at) {
      const View loops = compose(member.loops, domain.input(at));
      instruction.inputs[at] = read(graph_.input(id, at), loops);
      if (op == Op::contract) note_borders(graph_.input(id, at), loops);
    }
    return add(instruction);
  }

  /// If an operand is a view of an array among zeros.
  void note_borders(NodeId operand, const View& loops) {
    if (graph_.op(operand) != Op::view) return;
    const NodeId padded = graph_.input(operand, 0);
    if (graph_.op(padded) != Op::update) return;
    const NodeId base = graph_.input(padded, 0);
    const Dims inside = graph_.shape(graph_.input(padded, 1));
    const View place = graph_.view(padded);
    if (graph_.op(base) != Op::constant || graph_.attribute(base) != 0 ||
        inside.size() != graph_.rank(padded) || place.walks != View::identity(inside).walks)
      return;
    const View at = compose(loops, graph_.view(operand));
    for (std::size_t axis = 0; axis < inside.size(); ++axis) {
      if (inside[axis] == graph_.shape(padded)[axis]) continue;
      Strides steps;
      for (const View::Walk& walk : at.walks) steps.push_back(walk.axis == axis ? walk.step : 0);
      call_.borders.push_back({steps, at.start[axis] - place.start[axis], inside[axis]});
    }
  }

  ValueId compute(NodeId id, const View& at) {
    const DType dtype = graph_.dtype(id);
    if (graph_.op(id) == Op::constant)
      return add({.dtype = dtype, .literal = graph_.attribute(id)});
    if (graph_.op(id) == Op::view) return read(graph_.input(id, 0), compose(at, graph_.view(id)));
    if (graph_.op(id) == Op::iota) {
      const Location counting{{Program::kNullSlot}, {1}};
      return add({.kind = Kind::position,
                  .dtype = dtype,
                  .literal = call_.access(counting.viewed(at, uint8), uint8)});
    }
    if (graph_.op(id) == Op::gather) return gather(id, at);
    if (graph_.fn(id) == graph::Fn::copy) return read(graph_.input(id, 0), at);
    Instruction instruction{Kind::map, graph_.fn(id), dtype};
    for (std::size_t input = 0; input < instruction.arity(); ++input) {
      instruction.inputs[input] = read(graph_.input(id, input), at);
    }
    return add(instruction);
  }

  ValueId gather(NodeId id, const View& at) {
    const DType dtype = graph_.dtype(id);
    const NodeId array = graph_.input(id, 0);
    const Location place = graph_.op(array) == Op::view ? locations_[graph_.input(array, 0)].viewed(
                                                              graph_.view(array), dtype)
                                                        : locations_[array];
    ValueId index = read(graph_.indices(id), at);
    if (place.strides[0] != 1) {
      const ValueId stride = add({.dtype = int64, .literal = to_bits(place.strides[0])});
      index = add({.kind = Kind::map,
                   .fn = graph::Fn::multiply,
                   .dtype = int64,
                   .inputs = {index, stride}});
    }
    const Location first{place.address, Strides::filled(group_.extents.size(), 0)};
    return add({.kind = Kind::gather,
                .dtype = dtype,
                .inputs = {index},
                .literal = call_.access(first, dtype)});
  }

  ValueId read(NodeId id, const View& at) {
    if (is_interior(graph_, roles_, id)) return compute(id, at);
    for (std::size_t earlier = 0; earlier < values_.size(); ++earlier) {
      const Member& member = group_.members[earlier];
      if (member.node != id) continue;
      if (group_.reloads(member, pass_)) break;
      return values_[earlier];
    }
    return add({.kind = Kind::load, .dtype = graph_.dtype(id), .literal = access(id, at)});
  }

  const Graph& graph_;
  const std::vector<Role>& roles_;
  const Group& group_;
  std::span<const Location> locations_;
  Call call_;
  /// Of the members so far.
  SmallVector<ValueId, 16> values_;
  int pass_ = 0;
};

}  // namespace

Call call_of(const Graph& graph, const Fusion& fusion, const Group& group,
             std::span<const Location> locations) {
  return CallWriter(graph, fusion, group, locations).run();
}

}  // namespace jiffy::schedule
