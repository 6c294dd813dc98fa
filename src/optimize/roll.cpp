// A *turn* is a run of `period` nodes, and a node's *place* is its position in its turn. An input
// is *near* if it lies at most a period back, and so in the same turn or the one before. Any other
// must be the same node in every turn. A place is *carried* if the next turn reads it.

#include "optimize/roll.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "graph/rebuilder.hpp"
#include "graph/repetition.hpp"

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::kNoNode;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;
using graph::View;

/// A smaller graph compiles in a few milliseconds as it is.
constexpr NodeId kLeastNodes = 2048;
constexpr NodeId kLeastTurns = 16;
/// Shorter steps are taken several in a turn, so that they still fuse.
constexpr NodeId kLeastPeriod = 32;
constexpr std::int64_t kMostCarriedBytes = 64 << 10;
/// Of a value that later work takes from every turn, such as a loss.
constexpr std::int64_t kMostStackedBytes = 256;

/// The nodes that are wired as those in the middle of a graph are.
class Pattern {
 public:
  Pattern(const Graph& graph, NodeId length)
      : period(length), first(graph.size() / 2), end(first), graph_(graph) {
    while (end < graph.size() && fits(end)) ++end;
    while (first > 0 && fits(first - 1)) --first;
  }

  bool is_near(NodeId id, NodeId input) const { return id - input <= period; }

  /// How a view moves from each turn to the next, if that is along one axis of an unchanging array.
  View::Walk advance(NodeId id) const {
    const NodeId model = model_of(id);
    if (graph_.op(model) != Op::view || graph_.op(model + period) != Op::view ||
        graph_.input(model, 0) != graph_.input(model + period, 0))
      return {};
    const View now = graph_.view(model);
    const View next = graph_.view(model + period);
    const auto axis = static_cast<std::size_t>(std::ranges::mismatch(now.start, next.start).in1 -
                                               now.start.begin());
    return axis < now.start.size() ? View::Walk{axis, next.start[axis] - now.start[axis]}
                                   : View::Walk{};
  }

  NodeId period;
  NodeId first;
  NodeId end;

 private:
  /// The node in the same place of the turn that starts at the middle.
  NodeId model_of(NodeId id) const {
    const NodeId middle = graph_.size() / 2;
    return middle + (id + period - middle % period) % period;
  }

  bool fits(NodeId id) const {
    const NodeId model = model_of(id);
    if (!graph_.is_same_kind(id, model)) return false;
    for (std::size_t at = 0; at < graph_.inputs(id).size(); ++at) {
      const NodeId own = graph_.input(id, at);
      const NodeId theirs = graph_.input(model, at);
      if (is_near(model, theirs) ? id - own != model - theirs : own != theirs || is_near(id, own))
        return false;
    }
    const View::Walk walk = advance(id);
    if (!walk.moves()) return std::ranges::equal(graph_.attributes(id), graph_.attributes(model));
    View moved = graph_.view(model);
    moved.start[walk.axis] += (std::int64_t{id} - model) / period * walk.step;
    return moved == graph_.view(id);
  }

  const Graph& graph_;
};

/// Where turns should start for the fewest bytes to be carried, if any start leaves few enough.
std::optional<NodeId> best_start(const Graph& graph, const Pattern& pattern) {
  const NodeId base = pattern.first;
  const NodeId period = pattern.period;
  std::vector<NodeId> last_reader(2 * std::size_t{period});
  for (NodeId id = base + period; id < base + 3 * period; ++id) {
    for (const NodeId input : graph.inputs(id)) {
      if (pattern.is_near(id, input) && input < base + 2 * period) last_reader[input - base] = id;
    }
  }
  // Between each start and the one before it.
  std::vector<std::int64_t> changes(3 * std::size_t{period});
  for (NodeId at = 0; at < last_reader.size(); ++at) {
    if (last_reader[at] == 0) continue;
    // A node with a body is no value that could be carried.
    const std::int64_t bytes = has_body(graph.op(base + at))
                                   ? kMostCarriedBytes + 1
                                   : std::min(graph.bytes(base + at), kMostCarriedBytes + 1);
    changes[at + 1] += bytes;
    if (last_reader[at] + 1 - base < changes.size()) changes[last_reader[at] + 1 - base] -= bytes;
  }
  std::optional<NodeId> best;
  std::int64_t least = kMostCarriedBytes + 1;
  std::int64_t carried = 0;
  for (NodeId at = 0; at < 2 * period; ++at) {
    carried += changes[at];
    if (at < period || carried >= least) continue;
    least = carried;
    best = base + at;
  }
  return best;
}

class Roller {
 public:
  Roller(const Graph& graph, const Pattern& pattern, NodeId first)
      : graph_(graph),
        pattern_(pattern),
        period_(pattern.period),
        first_(first),
        turns_((pattern.end - first) / period_ - 1),
        end_(first + turns_ * period_) {}

  std::optional<Graph> run() && {
    if (!find_stacks()) return std::nullopt;
    for (NodeId id = 0; id < first_; ++id) outer_.copy(id);
    add_scan();
    for (NodeId id = end_; id < graph_.size(); ++id) outer_.copy(id);
    return std::move(outer_).finish();
  }

 private:
  /// Finds the carries, and what else the later nodes read. Returns whether that is little.
  bool find_stacks() {
    for (NodeId id = first_; id < first_ + period_; ++id) {
      for (const NodeId input : graph_.inputs(id)) {
        if (input < first_ && pattern_.is_near(id, input)) carries_.emplace(input, 0);
      }
    }
    const auto note = [&](NodeId id) {
      if (id < first_ || id >= end_ || carries_.contains(id - turns_ * period_)) return;
      taken_.push_back(id);
      stacks_.emplace(in_first_turn(id), 0);
    };
    for (NodeId id = end_; id < graph_.size(); ++id) std::ranges::for_each(graph_.inputs(id), note);
    std::ranges::for_each(graph_.outputs, note);
    return 8 * taken_.size() <= end_ - first_ &&
           std::ranges::all_of(stacks_, [&](const auto& stack) {
             return !has_body(graph_.op(stack.first)) &&
                    graph_.bytes(stack.first) <= kMostStackedBytes;
           });
  }

  NodeId in_first_turn(NodeId id) const { return first_ + (id - first_) % period_; }

  /// A parameter of the body that stands for a node, and is given this one of the new graph.
  void add_parameter(NodeId id, NodeId given) {
    operands_.push_back(given);
    inner_.renamed[id] = inner_.out.add_parameter(graph_.shape(id), graph_.dtype(id));
  }

  /// All that a view shows as it advances, with the turns for a first axis.
  NodeId add_slices(NodeId id, View::Walk walk) {
    View all = graph_.view(id);
    const auto walks = std::exchange(all.walks, {walk});
    all.walks.append(walks);
    Shape shape{turns_};
    shape.append(graph_.shape(id));
    return outer_.out.add({.op = Op::view, .attributes = all.encode()},
                          std::array{outer_.renamed[graph_.input(id, 0)]}, shape, graph_.dtype(id));
  }

  /// As in a traced body, constants and views are inside, where they cost nothing.
  void add_invariant(NodeId id) {
    if (inner_.renamed[id] != kNoNode) return;
    const Op op = graph_.op(id);
    if (op == Op::view) add_invariant(graph_.input(id, 0));
    if (op == Op::view || op == Op::constant || op == Op::iota) {
      inner_.copy(id);
    } else {
      add_parameter(id, outer_.renamed[id]);
    }
  }

  void add_scan() {
    for (auto& [id, position] : carries_) {
      position = operands_.size();
      add_parameter(id, outer_.renamed[id]);
    }
    for (NodeId id = first_; id < first_ + period_; ++id) {
      if (const View::Walk walk = pattern_.advance(id); walk.moves())
        add_parameter(id, add_slices(id, walk));
    }
    const graph::Scan scan{
        .length = turns_, .carries = carries_.size(), .xs = operands_.size() - carries_.size()};
    for (NodeId id = first_; id < first_ + period_; ++id) {
      if (inner_.renamed[id] != kNoNode) continue;
      for (const NodeId input : graph_.inputs(id)) add_invariant(input);
      inner_.copy(id);
    }
    Graph& body = inner_.out;
    for (const auto& [id, position] : carries_)
      body.outputs.push_back(inner_.renamed[id + period_]);
    for (auto& [id, position] : stacks_) {
      position = body.outputs.size();
      body.outputs.push_back(inner_.renamed[id]);
    }

    const graph::Primitive primitive{.op = Op::scan,
                                     .attributes = scan.encode(),
                                     .body = std::make_shared<const Graph>(std::move(body))};
    const std::vector<NodeId> results =
        outer_.out.add_results(outer_.out.add(primitive, operands_, {}, float32));
    for (const auto& [id, position] : carries_)
      outer_.renamed[id + turns_ * period_] = results[position];
    for (const NodeId id : taken_) {
      const Dims shape = graph_.shape(id);
      View row = View::origin(shape.size() + 1);
      row.start[0] = (id - first_) / period_;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) row.add_axis(shape[axis], axis + 1);
      outer_.renamed[id] =
          outer_.out.add({.op = Op::view, .attributes = row.encode()},
                         std::array{results[stacks_[in_first_turn(id)]]}, shape, graph_.dtype(id));
    }
  }

  const Graph& graph_;
  const Pattern& pattern_;
  NodeId period_;
  /// The nodes that the scan replaces.
  NodeId first_;
  NodeId turns_;
  NodeId end_;
  graph::Rebuilder outer_{graph_};
  graph::Rebuilder inner_{graph_};
  NodeIds operands_;
  /// From a node of the turn before the first, and from one of the first, to the scan's result.
  std::map<NodeId, std::size_t> carries_;
  std::map<NodeId, std::size_t> stacks_;
  /// What later nodes read from the stacks.
  std::vector<NodeId> taken_;
};

/// A guess at a period, or 0. It is a whole number of steps, and no input is just beyond it.
NodeId period_of(const Graph& graph) {
  const NodeId longest = graph.size() / kLeastTurns;
  std::vector<std::uint64_t> words(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    words[id] = graph::kind_of(graph, id);
    if (graph.op(id) != Op::view) words[id] = mix_all(words[id], graph.attributes(id));
    for (const NodeId input : graph.inputs(id))
      words[id] = mix(words[id], id - input <= longest ? id - input : ~input);
  }
  const auto step = static_cast<NodeId>(graph::repetition_in(words).length);
  if (step == 0) return 0;
  NodeId reach = kLeastPeriod;
  for (NodeId id = graph.size() / 2; id < graph.size() / 2 + step; ++id) {
    for (const NodeId input : graph.inputs(id)) {
      if (id - input <= longest) reach = std::max(reach, id - input);
    }
  }
  const NodeId period = (reach + step - 1) / step * step;
  return period <= longest ? period : 0;
}

}  // namespace

std::optional<Graph> roll_loop(const Graph& graph) {
  const NodeId period = graph.size() < kLeastNodes ? 0 : period_of(graph);
  if (period == 0) return std::nullopt;
  const Pattern pattern(graph, period);
  if (pattern.end - pattern.first < graph.size() / 2) return std::nullopt;
  const std::optional<NodeId> first = best_start(graph, pattern);
  return first ? Roller(graph, pattern, *first).run() : std::nullopt;
}

}  // namespace jiffy::optimize
