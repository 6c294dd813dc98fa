#include "schedule/batch/axis.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "schedule/axis_classes.hpp"
#include "schedule/fusion/layout.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;
using NodeLoops = SmallVector<NodeLoop, 8>;

std::uint8_t small(std::size_t axis) { return static_cast<std::uint8_t>(axis); }

/// The one axis of a view's result that shows an axis of its source just as it is.
std::optional<std::size_t> showing(const View& view, Dims result, Dims source, std::size_t axis) {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < view.walks.size(); ++at) {
    const View::Walk& walk = view.walks[at];
    if (!walk.moves() || walk.axis != axis) continue;
    if (walk.step != 1 || result[at] != source[axis]) return std::nullopt;
    found = at;
  }
  return found;
}

/// The axis of a reshape's input that starts where one of its own does, and holds it or lies in it.
std::optional<std::size_t> reshaped_from(Dims shape, std::size_t axis, Dims source) {
  const std::int64_t before = element_count(shape.first(axis));
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source[at] == 1 || element_count(source.first(at)) != before) continue;
    if (source[at] % shape[axis] == 0 || shape[axis] % source[at] == 0) return at;
  }
  return std::nullopt;
}

void link_reduction(const Graph& graph, NodeId id, NodeLoops& loops) {
  const Dims operand = graph.shape(graph.input(id, 0));
  for (std::size_t axis = 0, kept = 0; axis < operand.size(); ++axis) {
    const bool is_summed = has_axis(graph.attribute(id), axis);
    if (is_summed) loops.push_back({operand[axis]});
    (is_summed ? loops.back() : loops[kept++]).axes[0] = small(axis);
  }
}

void link_contraction(const Graph& graph, NodeId id, NodeLoops& loops) {
  const Shape extents = graph.contraction(id).extents;
  // A convolution's partial sums would be as large as what the tiles are to keep in the cache.
  const bool cuts_sums = !convolved_input(graph, id);
  while (loops.size() < extents.size()) {
    loops.push_back({extents[loops.size()]});
    loops.back().can_be_cut = cuts_sums;
  }
  const std::int64_t* label = graph.attributes(id).data();
  for (std::size_t input = 0; input < 2; ++input) {
    for (std::size_t axis = 0; axis < graph.rank(graph.input(id, input)); ++axis) {
      NodeLoop& loop = loops[static_cast<std::size_t>(*label++)];
      if (loop.axes[input] != kWhole) loop.can_be_cut = false;
      loop.axes[input] = small(axis);
    }
  }
}

void link_own_axis(const Graph& graph, NodeId id, std::size_t axis, NodeLoop& loop) {
  const Dims last_input = graph.shape(graph.inputs(id).back());
  std::optional<std::size_t> linked = axis;
  if (graph.op(id) == Op::update)
    linked = showing(graph.view(id), last_input, graph.shape(id), axis);
  if (graph.op(id) == Op::reshape) linked = reshaped_from(graph.shape(id), axis, last_input);
  loop.axes.fill(small(axis));
  loop.axes[graph.inputs(id).size() - 1] = small(linked.value_or(0));
  loop.can_be_cut = linked.has_value();
}

}  // namespace

NodeLoops loops_of(const Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  const bool sums = op == Op::reduce || op == Op::contract;
  const auto is_empty = [&](NodeId node) { return element_count(graph.shape(node)) == 0; };
  NodeLoops loops;
  if (!sums && op != Op::map && op != Op::update && op != Op::reshape) return loops;
  if (std::ranges::any_of(graph.inputs(id), is_empty)) return loops;
  for (std::size_t axis = 0; axis < graph.rank(id); ++axis) {
    loops.push_back({graph.shape(id)[axis]});
    if (!sums) link_own_axis(graph, id, axis, loops.back());
  }
  if (op == Op::reduce) link_reduction(graph, id, loops);
  if (op == Op::contract) link_contraction(graph, id, loops);
  for (NodeLoop& loop : loops) loop.can_be_cut = loop.can_be_cut && loop.extent > 1;
  return loops;
}

Source behind_view(const Graph& graph, Source input) {
  if (graph.op(input.node) != Op::view) return input;
  const NodeId source = graph.input(input.node, 0);
  const View view = graph.view(input.node);
  if (input.axis == kWhole || !view.walks[input.axis].moves()) return {source, kWhole};
  const std::size_t axis = view.walks[input.axis].axis;
  const bool is_kept =
      showing(view, graph.shape(input.node), graph.shape(source), axis).has_value();
  return is_kept ? Source{source, small(axis)} : input;
}

BatchAxis find_batch_axis(const Graph& graph, std::span<const std::int64_t> bytes) {
  std::vector<NodeLoops> loops;
  loops.reserve(graph.size());
  AxisClasses classes(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    classes.add_node(loops.emplace_back(loops_of(graph, id)).size());
    for (std::size_t at = 0; at < loops[id].size(); ++at) {
      if (!loops[id][at].can_be_cut) continue;
      for (std::size_t input = 0; input < graph.inputs(id).size(); ++input) {
        const auto [node, axis] =
            behind_view(graph, {graph.input(id, input), loops[id][at].axes[input]});
        if (axis < loops[node].size()) classes.merge(classes.of(id, at), classes.of(node, axis));
      }
    }
  }

  std::vector<double> votes(classes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    SmallVector<std::uint32_t, 8> voted;
    for (std::size_t axis = 0; axis < std::min(graph.rank(id), loops[id].size()); ++axis) {
      const std::uint32_t own = classes.of(id, axis);
      if (!loops[id][axis].can_be_cut) continue;
      // Among equals the outermost wins, as its pieces are contiguous. A value with two axes of one
      // class, such as attention's scores, mixes the pieces.
      const bool mixes = std::ranges::count(voted, own) > 0;
      votes[own] +=
          static_cast<double>(bytes[id]) * (mixes ? -2 : 1 - 0.01 * static_cast<double>(axis));
      voted.push_back(own);
    }
  }
  const auto winner = static_cast<std::uint32_t>(std::ranges::max_element(votes) - votes.begin());

  BatchAxis batch{0, std::vector(graph.size(), kWhole)};
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (std::size_t at = 0; at < loops[id].size() && batch.loops[id] == kWhole; ++at) {
      const NodeLoop& loop = loops[id][at];
      if (!loop.can_be_cut || classes.of(id, at) != winner) continue;
      batch.loops[id] = small(at);
      batch.size = std::gcd(batch.size, loop.extent);
      if (graph.op(id) == Op::reshape)
        batch.size = std::gcd(batch.size, graph.shape(graph.input(id, 0))[loop.axes[0]]);
    }
  }
  return batch;
}

}  // namespace jiffy::schedule
