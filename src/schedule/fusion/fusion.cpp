#include "schedule/fusion/fusion.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/hash.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;

// These keep code generation quick, and a kernel's accesses countable in one word.
constexpr int kMaxGroupCost = 320;
constexpr int kMaxEpilogueCost = 100;
constexpr std::size_t kMaxGroupAccesses = 24;
constexpr int kMaxPasses = 8;

constexpr int kMaxRecomputedCost = 4;
constexpr std::size_t kNoGroup = ~std::size_t{0};

/// A root and what is inlined under it. Its leaves' views are from the loops of its domain.
struct Tree {
  Tree(const Graph& graph, const std::vector<Role>& roles, NodeId id)
      : root(id), domain(graph, id) {
    add_inputs(graph, roles, id, domain.first, domain.second);
  }

  NodeId root;
  Domain domain;
  std::vector<Leaf> leaves;
  int cost = 0;
  /// The leaves, the iotas and the root.
  std::size_t accesses = 1;
  /// Whether it has 64-bit values, which halve a kernel's lanes.
  bool wide = false;

 private:
  void add_inputs(const Graph& graph, const std::vector<Role>& roles, NodeId id, const View& first,
                  const View& second) {
    wide = wide || size_of(graph.dtype(id)) == 8;
    if (graph.op(id) == Op::iota) ++accesses;
    if (graph.op(id) == Op::gather) {
      // Taking the array's first element to be read everywhere keeps it whole and out of the group.
      View everywhere = View::origin(1);
      everywhere.walks.resize(first.walks.size());
      cost += kGatherCost;
      add(graph, roles, graph.input(id, 0), everywhere);
      add(graph, roles, graph.input(id, 1), second);
      return;
    }
    if (!graph.inputs(id).empty()) cost += graph::traits(graph.fn(id)).cost;
    for (std::size_t at = 0; at < graph.inputs(id).size(); ++at) {
      add(graph, roles, graph.input(id, at), at == 1 ? second : first);
    }
  }

  void add(const Graph& graph, const std::vector<Role>& roles, NodeId id, const View& at) {
    if (graph.op(id) == Op::view) {
      add(graph, roles, graph.input(id, 0), compose(at, graph.view(id)));
    } else if (is_interior(graph, roles, id)) {
      add_inputs(graph, roles, id, at, at);
    } else {
      wide = wide || size_of(graph.dtype(id)) == 8;
      leaves.push_back({id, at});
      ++accesses;
    }
  }
};

/// A group while it can still grow.
struct Draft {
  Group group;
  std::size_t position = 0;
  /// No other group reads from it yet.
  bool open = true;
  bool contracts = false;
  bool wide = false;
  int cost = 0;
  std::size_t accesses = 0;
};

class Fuser {
 public:
  Fuser(const Graph& graph, std::span<const std::uint8_t> innermost_axes, const Policy& policy)
      : graph_(graph),
        innermost_axes_(innermost_axes),
        policy_(policy),
        roles_(assign_roles(graph, policy)),
        homes_(graph.size()) {}

  Fusion run() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (roles_[id] == Role::root) {
        place(Tree(graph_, roles_, id));
      } else if (graph_.op(id) == Op::result) {
        homes_[id] = homes_[graph_.input(id, 0)];
      } else if (roles_[id] == Role::given && graph_.op(id) != Op::parameter) {
        add_step(id);
      }
    }
    for (const NodeId output : graph_.outputs) read_from_outside(output);

    std::vector<Draft*> order;
    order.reserve(drafts_.size());
    for (Draft& draft : drafts_) order.push_back(&draft);
    std::ranges::sort(order, {}, &Draft::position);
    Fusion fusion{std::move(roles_), {}};
    fusion.groups.reserve(order.size());
    for (Draft* draft : order) fusion.groups.push_back(std::move(draft->group));
    return fusion;
  }

 private:
  struct Home {
    std::size_t group = kNoGroup;
    std::size_t member = 0;
  };

  Member& member_of(NodeId id) {
    return drafts_[homes_[id].group].group.members[homes_[id].member];
  }

  void read_from_outside(NodeId id) {
    if (graph_.op(id) == Op::view) id = graph_.input(id, 0);
    if (homes_[id].group == kNoGroup) return;
    drafts_[homes_[id].group].open = false;
    if (roles_[id] == Role::root) member_of(id).stored = true;
  }

  void add_step(NodeId id) {
    for (const NodeId input : graph_.inputs(id)) read_from_outside(input);
    // A slice's copy stays ahead of its array's update, which can then be made in place.
    for (const std::size_t group : std::exchange(with_copies_, {})) drafts_[group].open = false;
    homes_[id].group = drafts_.size();
    Draft& draft = drafts_.emplace_back();
    draft.group.step = id;
    draft.position = ++last_position_;
  }

  void place(const Tree& tree) {
    const Op op = graph_.op(tree.root);
    if (op != Op::contract && join_a_leaf(tree)) return;

    Shape extents;
    AxisSet reduced = 0;
    View loops = View::origin(tree.domain.extents.size());
    std::uint64_t likeness = tree.wide && element_count(tree.domain.extents) > 1 ? 1 : 0;
    for (std::size_t axis = 0; axis < tree.domain.extents.size(); ++axis) {
      const std::int64_t extent = tree.domain.extents[axis];
      if (extent == 1) continue;
      if (has_axis(tree.domain.reduced, axis)) reduced |= axis_bit(extents.size());
      extents.push_back(extent);
      loops.add_axis(extent, axis);
      likeness = mix(likeness, axis == innermost_axes_[tree.root] ? -extent : extent);
    }
    if (reduced == 0) {
      // Joining a sibling that is already read from would only keep this value alive for longer.
      const auto [sibling, is_first] = siblings_.try_emplace(likeness, drafts_.size());
      const Draft* draft = is_first ? nullptr : &drafts_[sibling->second];
      if (draft != nullptr && draft->group.extents == extents && draft->group.reduced == 0 &&
          (draft->open || extents.empty()) && can_join(tree, sibling->second, loops)) {
        join(tree, sibling->second, loops);
        return;
      }
      sibling->second = drafts_.size();
    }
    Draft& draft = drafts_.emplace_back();
    draft.group.extents = std::move(extents);
    draft.group.reduced = reduced;
    // Inlining may have used up a cutoff that the user has set.
    draft.group.recomputes = !policy_.inline_cutoff;
    draft.contracts = op == Op::contract;
    join(tree, drafts_.size() - 1, loops);
  }

  /// Tries the latest group first: the earlier ones' values are then already in memory.
  bool join_a_leaf(const Tree& tree) {
    SmallVector<const Leaf*, 8> candidates;
    for (const Leaf& leaf : tree.leaves) {
      if (roles_[leaf.node] == Role::root) candidates.push_back(&leaf);
    }
    std::ranges::sort(candidates, std::greater(), [&](const Leaf* leaf) {
      return std::pair(drafts_[homes_[leaf->node].group].position, leaf);
    });
    for (const Leaf* leaf : candidates) {
      const std::size_t group = homes_[leaf->node].group;
      const std::optional<View> loops = align(tree, *leaf);
      if (!loops || !can_join(tree, group, *loops)) continue;
      join(tree, group, *loops);
      return true;
    }
    return false;
  }

  /// The view from the leaf's group to the tree's loops that would put the leaf where it is
  /// computed. The tree covers all the group's axes or, for a point value, all the parallel ones.
  std::optional<View> align(const Tree& tree, const Leaf& leaf) {
    const Draft& draft = drafts_[homes_[leaf.node].group];
    const Shape& extents = draft.group.extents;
    const View& produced = member_of(leaf.node).result;
    View loops = View::origin(tree.domain.extents.size());
    loops.walks.resize(extents.size());
    AxisSet unmatched = all_axes(extents.size());
    AxisSet reduced = 0;
    for (std::size_t axis = 0; axis < tree.domain.extents.size(); ++axis) {
      if (tree.domain.extents[axis] == 1) continue;
      // Where the leaf is repeated, the first of the axes that its group reduced takes over.
      std::size_t match = 0;
      while (match < extents.size() &&
             (!has_axis(unmatched, match) || produced.walks[match] != leaf.at.walks[axis])) {
        ++match;
      }
      if (match == extents.size() || extents[match] != tree.domain.extents[axis])
        return std::nullopt;
      loops.walks[match] = {axis, 1};
      unmatched &= ~axis_bit(match);
      if (has_axis(tree.domain.reduced, axis)) reduced |= axis_bit(match);
    }
    const bool is_point = reduced == 0 && unmatched == draft.group.reduced;
    const bool is_row =
        unmatched == 0 && !draft.contracts &&
        (reduced == 0 || draft.group.reduced == 0 || reduced == draft.group.reduced);
    return is_point || is_row ? std::optional(loops) : std::nullopt;
  }

  bool can_join(const Tree& tree, std::size_t group, const View& loops) {
    const Draft& draft = drafts_[group];
    if (!policy_.fuses) return false;
    if (draft.cost + tree.cost > (draft.contracts ? kMaxEpilogueCost : kMaxGroupCost)) return false;
    // A little 64-bit work must not halve the lanes of much that is narrower.
    const std::int64_t positions = element_count(draft.group.extents);
    const bool is_little =
        positions >= 2048 && 16 * element_count(tree.domain.extents) <= positions;
    if (tree.wide && !draft.wide && (draft.contracts || is_little)) return false;
    std::size_t accesses = draft.accesses + tree.accesses;
    for (const Leaf& leaf : tree.leaves) {
      const std::size_t home = homes_[leaf.node].group;
      if (home == group) {
        const Member& producer = member_of(leaf.node);
        if (compose(loops, leaf.at) != producer.result || producer.pass >= kMaxPasses) return false;
        --accesses;
      } else if (home != kNoGroup && !draft.open && drafts_[home].position > draft.position) {
        return false;
      }
    }
    return accesses <= kMaxGroupAccesses;
  }

  /// What it takes to have these members at hand in a pass. Marks those to reload as stored.
  static int reuse_cost(const Group& group, std::span<Member* const> producers, int pass) {
    int cost = 0;
    for (Member* producer : producers) {
      if (group.reloads(*producer, pass)) {
        producer->stored = true;
      } else if (group.reduced == 0 || group.is_row(*producer)) {
        cost += producer->cost;
      }
    }
    return std::min(cost, kMaxGroupCost);
  }

  void join(const Tree& tree, std::size_t group, const View& loops) {
    Draft& draft = drafts_[group];
    Member member{tree.root, loops, compose(loops, tree.domain.result), {}};
    for (std::size_t axis = 0; axis < loops.walks.size(); ++axis) {
      const View::Walk& walk = loops.walks[axis];
      if (walk.moves() && has_axis(tree.domain.reduced, walk.axis)) {
        draft.group.reduced |= axis_bit(axis);
      }
    }
    SmallVector<Member*, 8> producers;
    for (const Leaf& leaf : tree.leaves) {
      if (homes_[leaf.node].group == group) {
        producers.push_back(&member_of(leaf.node));
        member.pass = std::max(member.pass, producers.back()->pass);
      } else {
        read_from_outside(leaf.node);
        member.leaves.push_back({leaf.node, compose(loops, leaf.at)});
      }
    }
    member.stored = policy_.inline_cutoff == 0;
    member.cost = tree.cost + reuse_cost(draft.group, producers, member.pass);
    if (tree.domain.reduced != 0) ++member.pass;

    if (graph_.op(tree.root) == Op::map && graph_.fn(tree.root) == graph::Fn::copy)
      with_copies_.push_back(group);
    if (draft.open) draft.position = ++last_position_;
    draft.accesses += tree.accesses - producers.size();
    draft.cost += tree.cost;
    draft.wide = draft.wide || tree.wide;
    homes_[tree.root] = {group, draft.group.members.size()};
    draft.group.members.push_back(std::move(member));
  }

  const Graph& graph_;
  std::span<const std::uint8_t> innermost_axes_;
  const Policy& policy_;
  std::vector<Role> roles_;
  std::vector<Home> homes_;
  std::vector<Draft> drafts_;
  /// The latest elementwise group of each shape and layout, by their hash.
  std::unordered_map<std::uint64_t, std::size_t> siblings_;
  std::size_t last_position_ = 0;
  /// The groups that have taken a copy since the last step.
  std::vector<std::size_t> with_copies_;
};

}  // namespace

bool Group::is_row(const Member& member) const {
  return reduced != 0 &&
         member.result.walks[static_cast<std::size_t>(std::countr_zero(reduced))].moves();
}

bool Group::reloads(const Member& member, int pass) const {
  return is_row(member) && member.pass < pass && (!recomputes || member.cost > kMaxRecomputedCost);
}

Fusion fuse(const Graph& graph, std::span<const std::uint8_t> innermost_axes,
            const Policy& policy) {
  return Fuser(graph, innermost_axes, policy).run();
}

}  // namespace jiffy::schedule
