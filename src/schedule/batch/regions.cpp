#include "schedule/batch/regions.hpp"

#include <algorithm>
#include <utility>

#include "schedule/fusion/fusion.hpp"
#include "schedule/fusion/layout.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// A quick bound, which spares small graphs the rest. A long chain of small values fits, since they
/// take turns in the same memory.
bool may_outgrow(const Graph& graph, std::int64_t cache_bytes) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    const bool computes = op == Op::map || op == Op::contract || op == Op::reduce;
    if (computes && graph.bytes(id) >= cache_bytes / 32) return true;
  }
  return false;
}

/// Whether it puts an array into a larger constant one, as padding does.
bool pads(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::update && graph.op(graph.input(id, 0)) == Op::constant;
}

/// By node: the memory that it would be given.
std::vector<std::int64_t> stored_bytes(const Graph& graph, const Fusion& fusion) {
  std::vector<std::int64_t> bytes(graph.size());
  for (const Group& group : fusion.groups) {
    for (const Member& member : group.members) {
      if (member.stored) bytes[member.node] = graph.bytes(member.node);
    }
    // Its part is computed in place, unless that is there already.
    if (group.step != graph::kNoNode && pads(graph, group.step))
      bytes[group.step] = graph.bytes(group.step) - bytes[graph.input(group.step, 1)];
  }
  return bytes;
}

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, std::span<const Location> parameters, const Target& target,
               const Policy& policy)
      : graph_(graph), target_(target), is_exported_(graph.size()) {
    found_.innermost_axes = choose_innermost_axes(graph, parameters, target);
    bytes_ = stored_bytes(graph, fuse(graph, found_.innermost_axes, policy));
    found_.batch = find_batch_axis(graph, bytes_);
    found_.phases.resize(graph.size());
  }

  BatchRegions run() && {
    start_early();
    finish_late();
    found_.regions.resize(std::ranges::max(found_.phases) + 1);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!is_member(id)) continue;
      Region& region = found_.regions[found_.phases[id]];
      region.members.push_back(id);
      if (is_exported_[id]) (is_row(id) ? region.rows : region.sums).push_back(id);
    }
    bool cuts_any = false;
    for (Region& region : found_.regions) {
      region.cut = choose_cut(measure(region), target_);
      if (region.cut.tile == 0) region = {};
      list_inputs(region);
      cuts_any = cuts_any || !region.members.empty();
    }
    return cuts_any ? std::move(found_) : BatchRegions{};
  }

 private:
  /// How a node reads one of its inputs.
  struct Edge {
    Source source;
    /// The source, or what it is a view of.
    NodeId producer;
    /// Whether a piece of the reader needs only the same piece of the producer.
    bool is_piecewise;
  };

  bool is_member(NodeId id) const { return found_.batch.loops[id] != kWhole; }
  bool is_row(NodeId id) const { return found_.batch.loops[id] < graph_.rank(id); }

  Edge edge_to(Source input) const {
    const Source source = behind_view(graph_, input);
    const bool is_view = graph_.op(source.node) == Op::view;
    return {source, is_view ? graph_.input(source.node, 0) : source.node,
            is_row(source.node) && source.axis == found_.batch.loops[source.node]};
  }

  /// A view has none: it is part of its readers' edges.
  SmallVector<Edge, 4> edges_of(NodeId id) const {
    SmallVector<Edge, 4> edges;
    if (graph_.op(id) == Op::view) return edges;
    const NodeLoop loop = is_member(id) ? loops_of(graph_, id)[found_.batch.loops[id]] : NodeLoop{};
    for (const NodeId input : graph_.inputs(id)) {
      edges.push_back(edge_to({input, is_member(id) ? loop.axes[edges.size()] : kWhole}));
    }
    return edges;
  }

  /// Whether it passes a finished value on, once a check has passed.
  bool only_waits_for_check(NodeId id) const {
    return graph_.op(id) == Op::map && graph_.fn(id) == graph::Fn::select &&
           graph_.op(edge_to({graph_.input(id, 0), kWhole}).producer) == Op::check;
  }

  /// Puts each node in the first phase that it could run in.
  void start_early() {
    std::vector<std::size_t>& phases = found_.phases;
    for (const NodeId output : graph_.outputs)
      is_exported_[edge_to({output, kWhole}).producer] = true;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const auto& [source, producer, is_piecewise] : edges_of(id)) {
        const bool waits = is_member(producer) && !is_piecewise;
        if (waits || (only_waits_for_check(id))) is_exported_[producer] = true;
        phases[id] = std::max(phases[id], phases[producer] + (waits ? 1 : 0));
      }
    }
  }

  /// Moves a value that only pieces read to its first reader's phase, so that it is never whole.
  void finish_late() {
    std::vector<std::size_t>& phases = found_.phases;
    std::vector<std::size_t> first_read(graph_.size(), ~std::size_t{0});
    std::vector<std::size_t> last_read(graph_.size());
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (is_row(id) && !is_exported_[id] && first_read[id] <= last_read[id])
        phases[id] = first_read[id];
      if (last_read[id] > phases[id]) is_exported_[id] = true;
      for (const Edge& edge : edges_of(id)) {
        first_read[edge.producer] = std::min(first_read[edge.producer], phases[id]);
        last_read[edge.producer] = std::max(last_read[edge.producer], phases[id]);
      }
    }
  }

  RegionSize measure(const Region& region) const {
    RegionSize size{.batch = found_.batch.size};
    std::vector<NodeId> weights;
    for (const NodeId id : region.members) {
      double operations = 1;
      for (const NodeLoop& loop : loops_of(graph_, id))
        operations *= static_cast<double>(loop.extent);
      (graph_.op(id) == Op::contract ? size.products : size.elementwise) += operations;
      if (!is_row(id)) {
        size.summed += element_count(graph_.shape(id));
        continue;
      }
      (is_exported_[id] ? size.exported_bytes : size.inner_bytes) +=
          is_exported_[id] ? graph_.bytes(id) : bytes_[id];
      if (!is_exported_[id] && pads(graph_, id)) size.padded_bytes += graph_.bytes(id);
      if (!is_exported_[id] && found_.innermost_axes[id] == found_.batch.loops[id])
        size.bytes_in_lanes += bytes_[id];
      if (graph_.op(id) != Op::contract) continue;
      for (const Edge& edge : edges_of(id)) {
        if (edge.source.axis == kWhole) weights.push_back(edge.producer);
      }
    }
    std::ranges::sort(weights);
    weights.erase(std::ranges::unique(weights).begin(), weights.end());
    for (const NodeId id : weights) size.weights += element_count(graph_.shape(id));
    return size;
  }

  void list_inputs(Region& region) const {
    for (const NodeId id : region.members) {
      for (const auto& [source, producer, is_piecewise] : edges_of(id)) {
        const bool is_inside = is_piecewise && found_.phases[producer] == found_.phases[id];
        if (!is_inside && graph_.op(producer) != Op::constant) region.inputs.push_back(source);
      }
    }
    std::ranges::sort(region.inputs, {},
                      [](const Source& source) { return std::pair(source.axis, source.node); });
    region.inputs.erase(std::ranges::unique(region.inputs).begin(), region.inputs.end());
  }

  const Graph& graph_;
  const Target& target_;
  BatchRegions found_;
  std::vector<std::int64_t> bytes_;
  /// By node: whether anything outside its region reads it.
  std::vector<bool> is_exported_;
};

}  // namespace

BatchRegions find_regions(const Graph& graph, std::span<const Location> parameters,
                          const Target& target, const Policy& policy) {
  if (target.gpu != nullptr) return {};
  // Regions reorder nodes, which effects forbid.
  if (!policy.fuses || graph.has_effects() || !may_outgrow(graph, target.level2_bytes)) return {};
  return RegionFinder(graph, parameters, target, policy).run();
}

}  // namespace jiffy::schedule
