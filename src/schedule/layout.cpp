#include "schedule/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// A fixed layout outvotes a preference: going against it means a transposing load or store.
constexpr double kFixedWeight = 2;

bool has_choice(Dims shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

std::size_t last_long_axis(Dims shape) {
  std::size_t axis = shape.empty() ? 0 : shape.size() - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis;
}

std::size_t preferred_axis(Dims shape, std::int64_t lanes) {
  const std::size_t last = last_long_axis(shape);
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(shape) - shape.begin());
  const bool is_narrow = shape[last] < 4 * lanes && shape[longest] >= 2 * shape[last];
  return is_narrow ? longest : last;
}

class Election {
 public:
  explicit Election(const Graph& graph) : graph_(graph), first_(graph.size()) {
    std::uint32_t count = 0;
    for (NodeId id = 0; id < graph.size(); ++id) {
      first_[id] = std::exchange(count, count + static_cast<std::uint32_t>(graph.rank(id)));
    }
    parents_.resize(count);
    std::iota(parents_.begin(), parents_.end(), 0);
    votes_.resize(count);
  }

  void tie(NodeId a, std::size_t a_axis, NodeId b, std::size_t b_axis) {
    // Constants are shared by unrelated nodes, and lie nowhere.
    if (graph_.op(b) == Op::constant || !has_choice(graph_.shape(b))) return;
    const std::uint32_t from = class_of(a, a_axis);
    const std::uint32_t to = class_of(b, b_axis);
    if (from == to) return;
    parents_[from] = to;
    votes_[to] += votes_[from];
  }

  void vote(NodeId id, std::size_t axis, double weight) {
    if (!has_choice(graph_.shape(id))) return;
    votes_[class_of(id, axis)] += weight * static_cast<double>(element_count(graph_.shape(id)));
  }

  void vote_row_major(NodeId id) { vote(id, last_long_axis(graph_.shape(id)), kFixedWeight); }

  std::size_t winner(NodeId id) {
    const Dims shape = graph_.shape(id);
    std::size_t best = last_long_axis(shape);
    for (std::size_t axis = best; axis-- > 0;) {
      if (shape[axis] > 1 && votes_[class_of(id, axis)] > votes_[class_of(id, best)]) best = axis;
    }
    return best;
  }

 private:
  std::uint32_t class_of(NodeId id, std::size_t axis) {
    auto at = static_cast<std::uint32_t>(first_[id] + axis);
    while (parents_[at] != at) at = parents_[at] = parents_[parents_[at]];
    return at;
  }

  const Graph& graph_;
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> parents_;
  std::vector<double> votes_;
};

void tie_to_inputs(const Graph& graph, NodeId id, Election& election) {
  if (graph.op(id) == Op::map) {
    for (const NodeId input : graph.inputs(id)) {
      for (std::size_t axis = 0; axis < graph.rank(id); ++axis) election.tie(id, axis, input, axis);
    }
  } else if (graph.op(id) == Op::view) {
    const graph::View view = graph.view(id);
    for (std::size_t axis = 0; axis < view.walks.size(); ++axis) {
      const graph::View::Walk& walk = view.walks[axis];
      if (walk.moves()) election.tie(id, axis, graph.input(id, 0), walk.axis);
    }
  } else if (graph.op(id) == Op::reduce) {
    const NodeId operand = graph.input(id, 0);
    for (std::size_t axis = 0, kept = 0; axis < graph.rank(operand); ++axis) {
      if (!has_axis(graph.attribute(id), axis)) election.tie(id, kept++, operand, axis);
    }
  }
}

}  // namespace

std::vector<std::uint8_t> choose_innermost_axes(const Graph& graph,
                                                std::span<const Location> parameters,
                                                const Target& target) {
  Election election(graph);
  const auto vote_preferred = [&](NodeId id) {
    if (graph.rank(id) < 2) return;
    const std::int64_t lanes =
        target.vector_bytes / std::max<std::int64_t>(4, bytes_of(graph.dtype(id)));
    election.vote(id, preferred_axis(graph.shape(id), lanes), 1);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (has_choice(graph.shape(id))) tie_to_inputs(graph, id, election);
    switch (graph.op(id)) {
      case Op::parameter:
        for (std::size_t axis = 0; axis < graph.rank(id); ++axis) {
          if (parameters[graph.attribute(id)].strides[axis] == 1)
            election.vote(id, axis, kFixedWeight);
        }
        break;
      case Op::contract: vote_preferred(id); break;
      case Op::reduce: vote_preferred(graph.input(id, 0)); break;
      case Op::argsort:
      case Op::reshape: election.vote_row_major(graph.input(id, 0)); [[fallthrough]];
      case Op::update:
      case Op::gather:
      case Op::scatter:
      case Op::result: election.vote_row_major(id); break;
      case Op::constant:
      case Op::iota:
      case Op::map:
      case Op::view:
      case Op::scan:
      case Op::custom:
      case Op::observe: break;
    }
  }
  for (const NodeId output : graph.outputs) election.vote_row_major(output);

  std::vector<std::uint8_t> innermost(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    innermost[id] = static_cast<std::uint8_t>(election.winner(id));
  }
  return innermost;
}

Strides strides_with_innermost(Dims shape, std::size_t innermost) {
  if (shape.empty()) return {};
  Shape others(shape);
  others[innermost] = 1;
  Strides strides = row_major(others);
  for (std::int64_t& stride : strides) stride *= shape[innermost];
  strides[innermost] = shape[innermost] == 1 ? 0 : 1;
  return strides;
}

}  // namespace jiffy::schedule
