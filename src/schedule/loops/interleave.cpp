#include "schedule/loops/interleave.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace jiffy::schedule {
namespace {

using kernel::Procedure;
using kernel::ValueId;

/// The core reorders a shorter stretch by itself.
constexpr ValueId kLongStretch = 128;
constexpr ValueId kLookAhead = 1024;
constexpr int kIssuesPerCycle = 4;

bool is_load(const Procedure::Instruction& instruction) {
  return instruction.op == Procedure::Op::load || instruction.op == Procedure::Op::gather;
}

/// Roughly, in cycles.
int latency_of(const Procedure::Instruction& instruction) {
  if (is_load(instruction)) return 8;
  if (instruction.op != Procedure::Op::map) return 3;
  return std::clamp(2 * graph::traits(instruction.fn).cost, is_floating(instruction.dtype) ? 3 : 2,
                    20);
}

bool is_barrier(const Procedure::Instruction& instruction) {
  return instruction.op == Procedure::Op::assign || instruction.op >= Procedure::Op::launch;
}

/// Orders the instructions between two barriers. They are numbered from the first.
class Interleaver {
 public:
  Interleaver(std::span<const Procedure::Instruction> stretch, ValueId first, int most_held)
      : stretch_(stretch), first_(first), most_held_(most_held), nodes_(stretch.size()) {
    ValueId last_ordered = Procedure::kNone;
    for (ValueId id = 0; id < stretch.size(); ++id) {
      for_each_input(id, [&](ValueId input) {
        nodes_[input].users.push_back(id);
        ++nodes_[input].unissued_users;
        ++nodes_[id].waits;
      });
      if (!is_load(stretch[id]) && !stretch[id].has_effects()) continue;
      if (last_ordered != Procedure::kNone) {
        nodes_[last_ordered].next_ordered = id;
        ++nodes_[id].waits;
      }
      last_ordered = id;
    }
    for (auto id = static_cast<ValueId>(stretch.size()); id-- > 0;) {
      Node& node = nodes_[id];
      for (const ValueId user : node.users)
        node.height = std::max(node.height, nodes_[user].height);
      node.height += latency_of(stretch[id]);
      longest_ = std::max(longest_, node.height);
    }
    for (ValueId id = 0; id < stretch.size(); ++id) {
      if (nodes_[id].waits == 0) release(id);
    }
  }

  void append_order(std::vector<ValueId>& order) {
    for (int slots = 0; oldest_ < nodes_.size();) {
      const ValueId id = slots < kIssuesPerCycle ? choose() : Procedure::kNone;
      if (id != Procedure::kNone) {
        issue(id);
        order.push_back(first_ + id);
        ++slots;
        continue;
      }
      slots = 0;
      for (++cycle_; !waiting_.empty() && waiting_.top().first <= cycle_; waiting_.pop()) {
        ready_.push(waiting_.top().second);
      }
    }
  }

 private:
  struct Node {
    SmallVector<ValueId, 4> users;
    ValueId next_ordered = Procedure::kNone;
    int unissued_users = 0;
    /// How many instructions it still waits for, and the cycle by which the others' results come.
    int waits = 0;
    int ready_at = 0;
    /// The cycles from its start to the end of the longest chain that needs it.
    int height = 0;
    bool is_issued = false;
  };

  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  template <class Function>
  void for_each_input(ValueId id, Function function) const {
    for (const ValueId input : stretch_[id].inputs) {
      if (input != Procedure::kNone && input >= first_) function(input - first_);
    }
  }

  bool frees_a_register(ValueId id) const {
    bool frees = false;
    for_each_input(id, [&](ValueId input) { frees = frees || nodes_[input].unissued_users == 1; });
    return frees;
  }

  /// One that takes a further register moves ahead only once it would hold up the longest chain.
  void release(ValueId id) {
    const Node& node = nodes_[id];
    waiting_.emplace(std::max(node.ready_at, frees_a_register(id) ? 0 : longest_ - node.height),
                     id);
  }

  ValueId choose() {
    if (nodes_[oldest_].ready_at <= cycle_) return oldest_;
    while (!ready_.empty() && nodes_[ready_.top()].is_issued) ready_.pop();
    if (ready_.empty()) return Procedure::kNone;
    const ValueId id = ready_.top();
    const bool has_room = held_ < most_held_ || frees_a_register(id);
    return has_room && id < oldest_ + kLookAhead ? id : Procedure::kNone;
  }

  void issue(ValueId id) {
    Node& node = nodes_[id];
    node.is_issued = true;
    if (!node.users.empty()) ++held_;
    for_each_input(id, [&](ValueId input) {
      if (--nodes_[input].unissued_users == 0) --held_;
    });
    const auto notify = [&](ValueId later, int cycle) {
      nodes_[later].ready_at = std::max(nodes_[later].ready_at, cycle);
      if (--nodes_[later].waits == 0) release(later);
    };
    for (const ValueId user : node.users) notify(user, cycle_ + latency_of(stretch_[id]));
    if (node.next_ordered != Procedure::kNone) notify(node.next_ordered, cycle_);
    while (oldest_ < nodes_.size() && nodes_[oldest_].is_issued) ++oldest_;
  }

  std::span<const Procedure::Instruction> stretch_;
  ValueId first_;
  int most_held_;
  std::vector<Node> nodes_;
  /// Those that wait for no instruction: by the cycle when they may go, and then by their order.
  LeastFirst<std::pair<int, ValueId>> waiting_;
  LeastFirst<ValueId> ready_;
  /// The first that has not been issued.
  ValueId oldest_ = 0;
  int longest_ = 0;
  int cycle_ = 0;
  int held_ = 0;
};

}  // namespace

void interleave(Procedure& procedure, const Target& target) {
  const std::span<const Procedure::Instruction> body = procedure.body;
  if (body.size() < kLongStretch) return;
  std::vector<ValueId> order;
  order.reserve(body.size());
  for (ValueId first = 0, id = 0; id < body.size(); ++id) {
    if (!is_barrier(body[id])) continue;
    if (id - first >= kLongStretch) {
      // The other registers are for what the loop keeps from turn to turn.
      Interleaver(body.subspan(first, id - first), first, target.vector_registers / 2)
          .append_order(order);
    }
    first = id + 1;
    while (order.size() < first) order.push_back(static_cast<ValueId>(order.size()));
  }
  while (order.size() < body.size()) order.push_back(static_cast<ValueId>(order.size()));
  procedure.body = kernel::in_order(body, order);
}

}  // namespace jiffy::schedule
