#include "schedule/memory/assembly.hpp"

#include <algorithm>

#include "graph/rebuilder.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// Each part is compared with all the earlier ones, so later ones are copied as usual.
constexpr std::size_t kMostAssembled = 32;

/// Whether it is a view that changes nothing but axes of extent 1, as those that are stacked do.
bool only_adds_axes(const Graph& graph, NodeId id) {
  if (graph.op(id) != Op::view) return false;
  const auto long_axes = [&](NodeId node) {
    Shape extents;
    for (const std::int64_t extent : graph.shape(node)) {
      if (extent != 1) extents.push_back(extent);
    }
    return extents;
  };
  const NodeId source = graph.input(id, 0);
  return long_axes(id) == long_axes(source) &&
         is_row_major(graph.shape(id), graph.view(id).strides(row_major(graph.shape(source))));
}

bool can_extend(const Graph& graph, const graph::NodeIds& chain, NodeId id) {
  return chain.size() < kMostAssembled &&
         std::ranges::all_of(
             chain,
             [&](NodeId earlier) {
               return are_disjoint(graph.view(id), graph.shape(graph.input(id, 1)),
                                   graph.view(earlier), graph.shape(graph.input(earlier, 1)));
             });
}

}  // namespace

Assemblies::Assemblies(const Graph& graph, const std::vector<Role>& roles,
                       const std::function<bool(std::size_t)>& is_read_only) {
  std::vector<int> uses;
  // By their last update so far.
  std::unordered_map<NodeId, graph::NodeIds> chains;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) != Op::update) continue;
    if (uses.empty()) uses = count_uses(graph);
    const NodeId base = graph.input(id, 0);
    graph::NodeIds chain;
    const bool is_fixed = graph.op(base) == Op::parameter ? is_read_only(graph.attribute(base))
                                                          : graph.op(base) == Op::constant;
    if (!is_fixed) {
      auto earlier = chains.extract(base);
      if (earlier.empty() || uses[base] > 1 || !can_extend(graph, earlier.mapped(), id)) continue;
      chain = std::move(earlier.mapped());
    }
    chain.push_back(id);
    std::int64_t elements = 0;
    for (const NodeId each : chain) elements += element_count(graph.shape(graph.input(each, 1)));
    is_covered[chain[0]] = elements == element_count(graph.shape(id));
    NodeId value = graph.input(id, 1);
    if (uses[value] == 1 && only_adds_axes(graph, value)) value = graph.input(value, 0);
    if (roles[value] == Role::root && uses[value] == 1) parts[value] = {chain[0], id};
    chains[id] = std::move(chain);
  }
}

}  // namespace jiffy::schedule
