#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "schedule/builder.hpp"
#include "schedule/fusion/fusion.hpp"

namespace jiffy::schedule {

/// The memory that a graph runs on.
struct Boundary {
  std::vector<Location> parameters = {};
  /// Row-major, but for state, which lies as its parameter does.
  std::vector<Location> outputs = {};
  /// The first outputs are state. For each, this is the parameter that it replaces, which lies in
  /// the same memory unless a loop alternates between two places.
  std::vector<std::size_t> state = {};
  /// Whether state must be left as it was if a step fails. A loop's carries need not be.
  bool guards_state = false;
};

/// Makes each output a node of its own that is computed, by adding copies, so that it can be
/// written straight to its place. Returns each node's position among the boundary's outputs.
/// Outputs with nothing to write (unchanged state, empty arrays) are dropped.
std::vector<std::size_t> own_outputs(graph::Graph& graph, const Boundary& boundary);

/// Decides where a graph's values are stored. An output goes straight to its place, and state is
/// overwritten where it lies, unless the old value is still to be read or a step could yet fail;
/// then it waits in a temporary until the end.
class Storage {
 public:
  /// `positions` is what `own_outputs` returned.
  Storage(const graph::Graph& graph, const Fusion& fusion, const Boundary& boundary,
          std::span<const std::size_t> positions, Builder& builder);

  /// Whether this piece of state would have to wait for its old value's last read, and be copied.
  bool is_written_too_soon(std::size_t output) const;
  /// Comes before the rest below. Until then, only the boundary's strides and state are read.
  void place_parameters();

  /// By node, for those placed so far.
  std::span<const Location> locations() const { return locations_; }
  /// Where a node lies, views and constants too.
  Location of(graph::NodeId id);
  bool is_placed(graph::NodeId id) const {
    return locations_[id].address.slot != Program::kNullSlot;
  }
  void set(graph::NodeId id, const Location& location) { locations_[id] = location; }

  /// Places a member of the group that runs at `time`. `strides` serve for a temporary.
  void place_member(const Member& member, std::size_t time, const Strides& strides);
  /// Likewise for the result of a step.
  const Location& place_result(graph::NodeId id, std::size_t time, const Strides& strides);
  const Location& place_result(graph::NodeId id, std::size_t time) {
    return place_result(id, time, row_major(graph_.shape(id)));
  }
  /// Places a node on its `graph::base_of`, if that may be overwritten. Returns whether it has.
  bool place_on_base(graph::NodeId id);
  /// The next step, if all that it does is put this update back where its base was sliced from. The
  /// update may then be made there. Otherwise `kNoNode`.
  graph::NodeId enclosing_update(graph::NodeId id) const;

  /// Whether a node lies in state that a failure must leave as it was.
  bool lies_in_guarded_state(graph::NodeId id) const;

  /// The copies to make once every group has run.
  std::vector<Call> final_copies() const;

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  void find_last_reads();
  bool is_computed(graph::NodeId id) const;
  /// Whether it is state that is not row-major. Only a kernel writes that where it lies.
  bool has_own_layout(graph::NodeId id) const;
  /// Whether nothing needs a node's base any more but its own step, and that only once.
  bool consumes_base(graph::NodeId id) const;
  /// The parameter that an output replaces, if it is state.
  graph::NodeId replaced_by(graph::NodeId id) const;
  bool is_safe_to_write_state(std::size_t time) const { return time >= safe_from_; }
  /// Whether an owner's memory has its last read before this time, or at it.
  bool is_dead_by(graph::NodeId id, std::size_t time) const { return read_until_[id] <= time; }
  bool dies_at(graph::NodeId id, std::size_t time) const { return read_until_[id] == time + 1; }
  bool reads_only_in_place(const Member& member, std::size_t time, graph::NodeId old) const;
  bool may_overwrite(const Member& member, std::size_t time) const;
  /// `is_free` says that state may be written now.
  const Location& place(graph::NodeId id, bool is_free, const Strides& strides);

  const graph::Graph& graph_;
  const Fusion& fusion_;
  const Boundary& boundary_;
  Builder& builder_;
  std::vector<Location> locations_;
  /// By node: its position among the boundary's outputs, or that of the output it is updated into;
  /// or kNone.
  std::vector<std::size_t> output_of_;
  /// By node: the node whose memory it may lie in.
  std::vector<graph::NodeId> owners_;
  /// By owner: one more than the last time that it is read.
  std::vector<std::size_t> read_until_;
  /// By node, for steps and for the members of groups.
  std::vector<std::size_t> times_;
  /// The first time at which nothing can fail any more.
  std::size_t safe_from_ = 0;
  std::vector<graph::NodeId> waiting_;
};

}  // namespace jiffy::schedule
