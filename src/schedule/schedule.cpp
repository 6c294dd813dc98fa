#include "schedule/schedule.hpp"

#include <optional>
#include <unordered_map>

#include "base/fail.hpp"
#include "graph/slices.hpp"
#include "graph/work.hpp"
#include "schedule/batch/tiles.hpp"
#include "schedule/fusion/layout.hpp"
#include "schedule/group_call.hpp"
#include "schedule/memory/assembly.hpp"
#include "schedule/memory/carries.hpp"
#include "schedule/memory/early_checks.hpp"
#include "schedule/memory/storage.hpp"
#include "schedule/origin.hpp"
#include "schedule/tiling/tiling.hpp"

namespace jiffy::schedule {
namespace {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::Op;

/// The bytes that a lone thread of a GPU may copy, to start a loop's carries.
constexpr std::int64_t kMostThreadCarries = 64 << 10;

/// Appends the steps of one graph: the whole computation, or a loop's body.
class GraphScheduler {
 public:
  GraphScheduler(Graph graph, const Boundary& boundary, Builder& builder)
      : graph_(tile_batches(std::move(graph), boundary.parameters, builder.target(),
                            builder.policy())),
        builder_(builder),
        positions_(own_outputs(graph_, boundary)),
        innermost_axes_(choose_innermost_axes(graph_, boundary.parameters, builder.target(),
                                              output_layouts(boundary))),
        fusion_(fuse(graph_, innermost_axes_, builder.policy())),
        assemblies_(
            graph_, fusion_.roles,
            [&](std::size_t at) { return builder.is_read_only(boundary.parameters[at].address); }),
        storage_(graph_, fusion_, boundary, positions_, builder) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const NodeId input : graph_.inputs(id)) is_read_[input] = true;
      if (graph_.op(id) == Op::result) results_[graph_.input(id, 0)].push_back(id);
      if (graph_.op(id) == Op::map && fusion_.roles[id] == Role::inlined)
        builder.count_fusion(1, 0);
    }
  }

  /// `stage` is that of the loop whose body this is, which copies its carries at the end.
  void run(graph::Stage stage = graph::Stage::none) {
    storage_.place_parameters();
    std::optional<Origins> origins;
    if (builder_.policy().explains) origins.emplace(graph_, fusion_);
    for (; time_ < fusion_.groups.size(); ++time_) {
      const Group& group = fusion_.groups[time_];
      if (origins) builder_.explain(origins->of(group));
      if (group.step == graph::kNoNode) {
        add_kernel(group);
      } else {
        add_step(group.step);
      }
    }
    if (origins) {
      builder_.explain(
          {.forward = stage == graph::Stage::forward, .backward = stage == graph::Stage::backward});
    }
    for (Call& call : storage_.final_copies()) tile_and_launch(std::move(call), builder_);
  }

 private:
  /// For each output of the graph, the place that dictates its layout; or null, for row-major.
  std::vector<const Location*> output_layouts(const Boundary& boundary) const {
    std::vector<const Location*> places;
    places.reserve(positions_.size());
    for (const std::size_t at : positions_)
      places.push_back(at < boundary.state.size() ? &boundary.outputs[at] : nullptr);
    return places;
  }

  Strides strides_for(NodeId id) const {
    return stored_strides(graph_.shape(id), graph_.dtype(id), innermost_axes_[id],
                          builder_.target());
  }

  void add_kernel(const Group& group) {
    builder_.count_fusion(0, group.members.size() - 1);
    for (const Member& member : group.members) {
      if (!member.stored) continue;
      const NodeId id = member.node;
      if (const auto part = assemblies_.parts.find(id); part != assemblies_.parts.end()) {
        const auto [first, update] = part->second;
        const Location place = writable_base(first).viewed(graph_.view(update), graph_.dtype(id));
        const Dims shape = graph_.shape(graph_.input(update, 1));
        storage_.set(id,
                     {place.address, *reshaped_strides(shape, place.strides, graph_.shape(id))});
      } else {
        storage_.place_member(member, time_, strides_for(id));
      }
    }
    tile_and_launch(call_of(graph_, fusion_, group, storage_.locations()), builder_);
  }

  void add_step(NodeId id) {
    switch (graph_.op(id)) {
      case Op::reshape:
        // One that was only an output has had its input put in its place.
        if (is_read_[id]) storage_.set(id, reshaped(graph_.input(id, 0), graph_.shape(id)));
        return;
      case Op::update: add_update(id); return;
      case Op::gather: add_gather(id); return;
      case Op::scatter: add_scatter(id); return;
      case Op::check: add_check(id); return;
      case Op::argsort: add_argsort(id); return;
      case Op::scan: add_scan(id); return;
      case Op::composite: add_routine(id); return;
      case Op::observe: add_observe(id); return;
      case Op::parameter:
      case Op::constant:
      case Op::iota:
      case Op::map:
      case Op::view:
      case Op::reduce:
      case Op::contract:
      case Op::custom:
      case Op::result: break;
    }
    fail_internally("the node is a step of its own", __FILE__, __LINE__);
  }

  void copy(const Location& to, const Location& from, Dims shape, DType dtype,
            Fn combine = Fn::copy) {
    launch_copy(to, from, shape, dtype, builder_, combine);
  }

  void copy(const Location& to, NodeId from) {
    copy(to, storage_.of(from), graph_.shape(from), graph_.dtype(from));
  }

  /// The node's elements in another shape: where they lie if strides allow, or else a copy.
  Location reshaped(NodeId id, Dims shape) {
    const Location source = storage_.of(id);
    if (auto strides = reshaped_strides(graph_.shape(id), source.strides, shape)) {
      return {source.address, std::move(*strides)};
    }
    return {dense(id), row_major(shape)};
  }

  /// The node's elements in row-major order: where they lie if they are so, or else a copy.
  Address dense(NodeId id) {
    const Location source = storage_.of(id);
    if (is_row_major(graph_.shape(id), source.strides)) return source.address;
    const Location packed = builder_.temporary(graph_.shape(id), graph_.dtype(id));
    copy(packed, id);
    return packed.address;
  }

  /// Where to make an update or a scatter, with the base's elements already there.
  Location writable_base(NodeId id) {
    if (storage_.is_placed(id)) return storage_.of(id);
    if (const NodeId outer = storage_.enclosing_update(id); outer != graph::kNoNode) {
      const Location whole = writable_base(outer);
      storage_.set(id, graph_.op(outer) == Op::update
                           ? whole.viewed(graph_.view(outer), graph_.dtype(id))
                           : slice_at(outer, whole, storage_.of(graph_.input(outer, 1)).address));
      return storage_.of(id);
    }
    if (storage_.place_on_base(id)) return storage_.of(id);
    const Location place = storage_.place_result(id, time_, strides_for(id));
    const auto assembly = assemblies_.is_covered.find(id);
    // A part that is itself an update, made in place, starts from the base's elements.
    if (assembly == assemblies_.is_covered.end() || !assembly->second || is_made_from_within(id))
      copy(place, graph_.input(id, 0));
    return place;
  }

  /// Whether an update or a scatter has been made already, by one of a slice of it.
  bool is_made_from_within(NodeId id) const {
    const NodeId inner = nested_update(graph_, id);
    return inner != graph::kNoNode && storage_.enclosing_update(inner) == id;
  }

  void add_update(NodeId id) {
    if (is_made_from_within(id)) return;
    const Location part = writable_base(id).viewed(graph_.view(id), graph_.dtype(id));
    const NodeId value = graph_.input(id, 1);
    const NodeId source = graph_.op(value) == Op::view ? graph_.input(value, 0) : value;
    if (!assemblies_.parts.contains(source)) copy(part, value);
  }

  /// The shape of a gather's or a scatter's slices, with the indices' axes made one.
  Shape listed_slices(NodeId id) const {
    const std::int64_t count = element_count(graph_.shape(graph_.input(id, 1)));
    return graph_.lookup(id).slices_shape(graph_.shape(graph_.input(id, 0)), {&count, 1});
  }

  graph::Check check_for(NodeId lookup) const {
    graph::Check check = graph_.check(lookup);
    if (graph_.lookup(lookup).is_proved && check.width == 0)
      check = {kernel::Procedure::kUnchecked};
    return check;
  }

  /// The slice of a gather's or a scatter's array at the index that lies here.
  Location slice_at(NodeId id, const Location& array, const Address& index) {
    return builder_.locate(array, check_for(id), graph_.dtype(id), index, graph_.lookup(id).axis);
  }

  /// Copies each slice between the array and the list: out of the array, if the node is a gather.
  void copy_slices(NodeId id, const Location& array, const Location& list) {
    const DType dtype = graph_.dtype(id);
    const std::size_t axis = graph_.lookup(id).axis;
    const Shape slices = listed_slices(id);
    const std::int64_t count = slices[axis];
    const Location indices = reshaped(graph_.input(id, 1), {&count, 1});
    const auto slice_of_turn = [&](const Address& counter) {
      return slice_at(id, array, builder_.locate(indices, {count}, int64, counter).address);
    };
    const bool gathers = graph_.op(id) == Op::gather;
    const graph::Lookup lookup = graph_.lookup(id);
    const bool on_gpu = builder_.target().gpu != nullptr;
    const bool shuffles = on_gpu ? gathers || lookup.width <= 1 : element_count(slices) == count;
    // Locating a slice is what checks its index. A GPU's shuffle checks them all before it starts.
    if (count > 1 && !gathers && !lookup.is_proved && !(on_gpu && shuffles) &&
        storage_.lies_in_guarded_state(id)) {
      builder_.loop({count}, slice_of_turn);
    }
    if (shuffles) {
      const auto line = [](const Location& at, std::size_t along, DType of, bool keeps = false) {
        return Shuffle::Line{
            at.address, at.strides[along] * bytes_of(of),
            keeps ? at.strides : Strides(without_axes(at.strides, axis_bit(along)))};
      };
      builder_.shuffle({line(array, axis, dtype, lookup.width > 0), line(list, axis, dtype),
                        line(indices, 0, int64), count, check_for(id), dtype,
                        gathers ? std::nullopt : std::optional(graph_.fn(id)),
                        without_axes(slices, axis_bit(axis))});
      return;
    }
    builder_.loop({count}, [&](const Address& counter) {
      Location to = slice_of_turn(counter);
      Location from = builder_.locate(list, {count}, dtype, counter, axis);
      if (gathers) std::swap(to, from);
      copy(to, from, without_axes(slices, axis_bit(axis)), dtype, graph_.fn(id));
    });
  }

  void add_gather(NodeId id) {
    const Location source = storage_.of(graph_.input(id, 0));
    const NodeId indices = graph_.input(id, 1);
    if (graph_.rank(indices) == 0) {
      storage_.set(id, slice_at(id, source, storage_.of(indices).address));
      return;
    }
    copy_slices(id, source,
                {storage_.place_result(id, time_).address, row_major(listed_slices(id))});
  }

  void add_scatter(NodeId id) {
    if (is_made_from_within(id)) return;
    const Location list = reshaped(graph_.input(id, 2), listed_slices(id));
    copy_slices(id, writable_base(id), list);
  }

  /// It looks each index up in an array that takes no memory, and is true throughout.
  void add_check(NodeId id) {
    const NodeId indices = graph_.indices(id);
    const std::int64_t count = element_count(graph_.shape(indices));
    const Location truth{builder_.constant(1), {0}};
    if (count == 1) {
      builder_.locate(truth, graph_.check(id), bool_, storage_.of(indices).address);
    } else {
      const Location list = reshaped(indices, {&count, 1});
      builder_.shuffle({{truth.address, 0},
                        {builder_.temporary(count), 1},
                        {list.address, list.strides[0] * bytes_of(int64)},
                        count,
                        graph_.check(id),
                        bool_,
                        std::nullopt});
    }
    copy(storage_.place_result(id, time_), {truth.address, {}}, {}, bool_);
  }

  void add_argsort(NodeId id) {
    const NodeId source = graph_.input(id, 0);
    const Dims shape = graph_.shape(source);
    builder_.sort({.keys = dense(source),
                   .order = storage_.place_result(id, time_).address,
                   .scratch = {},
                   .rows = element_count(shape) / shape.back(),
                   .length = shape.back(),
                   .kept = graph_.shape(id).back(),
                   .dtype = graph_.dtype(source),
                   .ordering = graph::Ordering::decode(graph_.attributes(id))});
  }

  void add_observe(NodeId id) {
    Observe step{graph::Observation::decode(graph_.attributes(id))};
    for (const NodeId input : graph_.inputs(id)) {
      const Location at = storage_.of(input);
      step.addresses.push_back(at.address);
      step.arrays.push_back({nullptr, Shape(graph_.shape(input)), at.strides, graph_.dtype(input)});
    }
    builder_.observe(std::move(step));
  }

  void add_routine(NodeId id) {
    const auto composite = graph::Composite::decode(graph_.attributes(id));
    const Graph& body = graph_.body(id);
    Observe step{.observation = {.text = composite.name},
                 .routine = composite.routine,
                 .results = body.outputs.size()};
    const auto add = [&](const Address& address, Dims shape, DType dtype) {
      step.addresses.push_back(address);
      step.arrays.push_back({nullptr, Shape(shape), row_major(shape), dtype});
    };
    for (const NodeId input : graph_.inputs(id).first(composite.arguments))
      add(dense(input), graph_.shape(input), graph_.dtype(input));
    for (const NodeId output : body.outputs)
      add(builder_.temporary(body.bytes(output)), body.shape(output), body.dtype(output));
    for (const NodeId result : results_[id]) {
      step.addresses[composite.arguments + graph_.attribute(result)] =
          storage_.place_result(result, time_).address;
    }
    builder_.observe(std::move(step));
  }

  /// Whether a GPU's thread is to take each turn of a parallel loop, or the whole of a serial one.
  bool suits_threads(NodeId id) const {
    const Graph& body = graph_.body(id);
    const graph::Scan scan = graph::Scan::decode(graph_.attributes(id));
    if (builder_.target().gpu == nullptr || builder_.is_in_parallel_loop() || !fits_a_thread(body))
      return false;
    if (scan.parallel) return scan.length >= graph::kLeastThreads;
    std::int64_t carried = 0;
    for (const NodeId carry : std::span(body.outputs).first(scan.carries))
      carried += body.bytes(carry);
    return scan.length > 1 && carried <= kMostThreadCarries && is_light(body);
  }

  void add_scan(NodeId id) {
    const graph::Scan scan = graph::Scan::decode(graph_.attributes(id));
    // A thread may have to start again, so it leaves its inputs as they are.
    const bool is_by_threads = suits_threads(id);
    std::vector<Location> results(graph_.body(id).outputs.size());
    for (const NodeId result : results_[id]) {
      results[graph_.attribute(result)] = !is_by_threads && storage_.place_on_base(result)
                                              ? storage_.of(result)
                                              : storage_.place_result(result, time_);
    }
    if (!is_by_threads) {
      add_loop(id, results);
    } else if (scan.parallel) {
      builder_.by_threads(scan.length, [&](const Address& turn) { add_loop(id, results, turn); });
    } else {
      builder_.by_threads(1, [&](const Address& /*turn*/) { add_loop(id, results); });
    }
  }

  /// With `turn`, which is the counter of a loop that is already open, it adds only the body.
  void add_loop(NodeId id, std::span<const Location> results, std::optional<Address> turn = {}) {
    const Graph& body = graph_.body(id);
    const graph::Scan scan = graph::Scan::decode(graph_.attributes(id));
    std::vector<Location> inputs;
    for (const NodeId input : graph_.inputs(id)) inputs.push_back(storage_.of(input));
    Carries carries(body, scan, results, builder_);
    Boundary inner = carries.boundary();
    std::vector<Address> invariants;
    for (std::size_t at = scan.carries; at < inputs.size(); ++at) {
      Location& given = inner.parameters.emplace_back(inputs[at]);
      if (scan.is_sliced(at)) {
        given.strides = without_axes(given.strides, axis_bit(0));
      } else {
        invariants.push_back(given.address);
      }
    }
    GraphScheduler scheduler(body, inner, builder_);
    carries.enter(inputs, scheduler.storage_);

    const Loop loop{
        .count = scan.length,
        .reverse = scan.reverse,
        .guard = scan.guarded ? std::optional(inner.parameters[0].address) : std::nullopt,
        .parallel = scan.parallel && !body.has_effects(),
        .interruptible = true};
    const auto add_body = [&](const Address& counter) {
      for (std::size_t at = scan.carries; scan.is_sliced(at); ++at) {
        const DType dtype = graph_.dtype(graph_.input(id, at));
        inner.parameters[at] = builder_.locate(inputs[at], {scan.length}, dtype, counter);
      }
      for (std::size_t at = scan.carries; at < results.size(); ++at) {
        const DType dtype = body.dtype(body.outputs[at]);
        inner.outputs.push_back(builder_.locate(results[at], {scan.length}, dtype, counter));
      }
      carries.begin_turn(inner);
      scheduler.run(graph_.stage(id));
      carries.end_turn();
    };
    turn ? add_body(*turn) : builder_.loop(loop, add_body, invariants);
    carries.leave();
  }

  Graph graph_;
  Builder& builder_;
  std::vector<std::size_t> positions_;
  std::vector<std::uint8_t> innermost_axes_;
  Fusion fusion_;
  Assemblies assemblies_;
  Storage storage_;
  /// Each scan's `result` nodes.
  std::unordered_map<NodeId, std::vector<NodeId>> results_;
  std::vector<bool> is_read_ = std::vector<bool>(graph_.size());
  std::size_t time_ = 0;
};

}  // namespace

Program schedule(graph::Computation computation, const Target& target, const Policy& policy) {
  const Graph& graph = computation.graph;
  Boundary boundary{.state = std::move(computation.state), .guards_state = true};
  std::size_t slot = Program::kFirstArgumentSlot;
  for (Strides& strides : computation.strides) {
    boundary.parameters.push_back({{slot++}, std::move(strides)});
  }
  for (std::size_t at = 0; at < graph.outputs.size(); ++at, ++slot) {
    // State is named by one slot, so that a kernel that reads and writes it needs one pointer.
    boundary.outputs.push_back(at < boundary.state.size()
                                   ? boundary.parameters[boundary.state[at]]
                                   : Location{{slot}, row_major(graph.shape(graph.outputs[at]))});
  }
  Builder builder(slot - Program::kFirstArgumentSlot, target, policy);
  std::vector<bool> is_state(boundary.parameters.size());
  for (const std::size_t at : boundary.state) is_state[at] = true;
  for (std::size_t at = 0; at < is_state.size(); ++at) {
    if (!is_state[at]) builder.keep_read_only(boundary.parameters[at].address);
  }
  GraphScheduler(check_before_writing(std::move(computation.graph), boundary.state), boundary,
                 builder)
      .run();
  return std::move(builder).finish();
}

}  // namespace jiffy::schedule
