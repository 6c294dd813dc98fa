#include "schedule/batch/tiles.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "graph/scalar.hpp"
#include "optimize/optimize.hpp"
#include "schedule/batch/regions.hpp"

namespace jiffy::schedule {
namespace {

using graph::Fn;
using graph::Graph;
using graph::kNoNode;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;
using graph::View;
using Ids = std::vector<NodeId>;

NodeId add_view(Graph& graph, NodeId source, const View& view, const Shape& shape) {
  return graph.add({.op = Op::view, .attributes = view.encode()}, {&source, 1}, shape,
                   graph.dtype(source));
}

NodeId move_axis(Graph& graph, NodeId source, std::size_t from, std::size_t to) {
  if (from == to) return source;
  View view = View::origin(graph.rank(source));
  Shape shape;
  for (std::size_t at = 0, next = 0; at < graph.rank(source); ++at) {
    if (at != to && next == from) ++next;
    const std::size_t axis = at == to ? from : next++;
    shape.push_back(graph.shape(source)[axis]);
    view.add_axis(shape.back(), axis);
  }
  return add_view(graph, source, view, shape);
}

/// The view of a range of one axis, and its shape.
std::pair<View, Shape> range_of(Dims whole, std::size_t axis, std::int64_t start,
                                std::int64_t extent) {
  Shape shape(whole);
  shape[axis] = extent;
  View view = View::identity(shape);
  view.start[axis] = start;
  return {view, shape};
}

/// An axis cut into equal pieces, which a new first axis runs over.
NodeId add_pieces(Graph& graph, NodeId source, std::size_t axis, std::int64_t count) {
  Shape piece(graph.shape(source));
  piece[axis] /= count;
  View view = View::origin(piece.size());
  view.add_axis(count, axis, piece[axis]);
  view.walks.append(View::identity(piece).walks);
  Shape shape{count};
  shape.append(piece);
  return add_view(graph, source, view, shape);
}

/// The reverse of `add_pieces`.
NodeId add_joined(Graph& graph, NodeId pieces, std::size_t axis) {
  Shape shape(graph.shape(pieces).subspan(1));
  shape[axis] *= graph.shape(pieces)[0];
  const NodeId moved = move_axis(graph, pieces, 0, axis);
  return graph.add({.op = Op::reshape}, {&moved, 1}, shape, graph.dtype(pieces));
}

/// Writes one region, for any number of the batch's rows. Inputs are in the order of the region's,
/// and results are its sums and then its rows.
class RegionWriter {
 public:
  RegionWriter(const Graph& source, const BatchRegions& found, const Region& region)
      : in_(source), found_(found), region_(region) {}

  Ids write(Graph& out, const Ids& inputs) const {
    const std::int64_t covered = region_.cut.covered();
    const std::int64_t rest = found_.batch.size - covered;
    SmallVector<graph::Scan, 2> loops;
    if (region_.cut.parts > 1) loops.push_back({.length = region_.cut.parts, .parallel = true});
    if (region_.cut.turns > 1)
      loops.push_back({.length = region_.cut.turns, .carries = region_.sums.size()});
    Ids results = write_loops(out, range_of_inputs(out, inputs, 0, covered), loops, {});
    if (rest > 0) {
      const Ids last = write_tile(out, range_of_inputs(out, inputs, covered, rest), rest, results);
      for (std::size_t at = 0; at < results.size(); ++at) {
        results[at] = at < region_.sums.size()
                          ? last[at]
                          : concatenate(out, row_at(at), results[at], last[at]);
      }
    }
    for (std::size_t at = 0; at < region_.sums.size(); ++at) {
      const NodeId sum = region_.sums[at];
      results[at] = move_axis(out, results[at], last_axis(sum), found_.innermost_axes[sum]);
    }
    return results;
  }

 private:
  NodeId row_at(std::size_t result) const { return region_.rows[result - region_.sums.size()]; }
  std::size_t last_axis(NodeId id) const { return std::max<std::size_t>(in_.rank(id), 1) - 1; }

  Fn fn_of_sum(std::size_t at) const {
    return in_.op(region_.sums[at]) == Op::reduce ? in_.fn(region_.sums[at]) : Fn::add;
  }

  NodeId combine(Graph& out, std::size_t sum, NodeId total, NodeId term) const {
    return out.add({.op = Op::map, .fn = fn_of_sum(sum), .stage = in_.stage(region_.sums[sum])},
                   NodeIds{term, total}, Shape(out.shape(term)), out.dtype(term));
  }

  NodeId concatenate(Graph& out, NodeId row, NodeId first, NodeId second) const {
    const std::size_t axis = found_.batch.loops[row];
    NodeId whole = out.add_constant(0, in_.shape(row), in_.dtype(row));
    std::int64_t start = 0;
    for (const NodeId part : {first, second}) {
      const View place = range_of(in_.shape(row), axis, start, out.shape(part)[axis]).first;
      start += out.shape(part)[axis];
      whole = out.add({.op = Op::update, .stage = in_.stage(row), .attributes = place.encode()},
                      NodeIds{whole, part}, in_.shape(row), in_.dtype(row));
    }
    return whole;
  }

  /// A node's shape, with only so many rows of the batch along an axis.
  Shape cut_shape(NodeId id, std::size_t axis, std::int64_t rows) const {
    Shape shape(in_.shape(id));
    if (axis < shape.size()) shape[axis] = shape[axis] / found_.batch.size * rows;
    return shape;
  }

  Ids range_of_inputs(Graph& out, Ids inputs, std::int64_t start, std::int64_t rows) const {
    for (std::size_t at = 0; at < inputs.size() && region_.inputs[at].axis != kWhole; ++at) {
      const auto [node, axis] = region_.inputs[at];
      const std::int64_t each = in_.shape(node)[axis] / found_.batch.size;
      const auto [view, shape] = range_of(in_.shape(node), axis, start * each, rows * each);
      inputs[at] = add_view(out, inputs[at], view, shape);
    }
    return inputs;
  }

  /// A sum has its innermost axis last while it is in a loop, whose results are row-major.
  Shape shape_in_loop(NodeId sum) const {
    Shape shape(in_.shape(sum));
    const std::size_t innermost = found_.innermost_axes[sum];
    if (!shape.empty()) std::rotate(&shape[innermost], &shape[innermost] + 1, shape.end());
    return shape;
  }

  /// Only the innermost loop may have carries. They are the `totals` of its tile.
  Ids write_loops(Graph& out, const Ids& inputs, std::span<const graph::Scan> loops,
                  const Ids& totals) const {
    if (loops.empty()) return write_tile(out, inputs, region_.cut.tile, totals);
    graph::Scan scan = loops[0];
    Graph body;
    Ids given;
    for (std::size_t at = 0; at < scan.carries; ++at) {
      const DType dtype = in_.dtype(region_.sums[at]);
      const Shape shape = shape_in_loop(region_.sums[at]);
      given.push_back(out.add_constant(graph::identity_of(fn_of_sum(at), dtype), shape, dtype));
      body.add_parameter(shape, dtype);
    }
    const Ids carries = body.parameters();
    Ids parameters;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const std::size_t axis = region_.inputs[at].axis;
      const bool is_cut = axis != kWhole;
      given.push_back(is_cut ? add_pieces(out, inputs[at], axis, scan.length) : inputs[at]);
      parameters.push_back(body.add_parameter(out.shape(given.back()).subspan(is_cut ? 1 : 0),
                                              out.dtype(inputs[at])));
      if (is_cut) ++scan.xs;
    }
    body.outputs = write_loops(body, parameters, loops.subspan(1), carries);
    Ids results = out.add_results(out.add({.op = Op::scan,
                                           .attributes = scan.encode(),
                                           .body = std::make_shared<const Graph>(std::move(body))},
                                          given, {}, float32));
    for (std::size_t at = scan.carries; at < results.size(); ++at) {
      results[at] = at < region_.sums.size()
                        ? sum_parts(out, at, results[at])
                        : add_joined(out, results[at], found_.batch.loops[row_at(at)]);
    }
    return results;
  }

  NodeId sum_parts(Graph& out, std::size_t at, NodeId parts) const {
    const NodeId sum = region_.sums[at];
    return out.add({.op = Op::reduce,
                    .fn = fn_of_sum(at),
                    .stage = in_.stage(sum),
                    .attributes = {static_cast<std::int64_t>(axis_bit(0))}},
                   {&parts, 1}, shape_in_loop(sum), in_.dtype(sum));
  }

  /// A copy of a node. A view's and an update's axes of extent 1 must not move.
  NodeId add_like(Graph& out, NodeId id, const NodeIds& inputs, const Shape& shape) const {
    graph::Primitive primitive = in_.primitive(id);
    if (primitive.op == Op::view || primitive.op == Op::update) {
      View view = in_.view(id);
      const Dims walked = primitive.op == Op::view ? Dims(shape) : out.shape(inputs[1]);
      for (std::size_t axis = 0; axis < walked.size(); ++axis) {
        if (walked[axis] == 1) view.walks[axis] = {};
      }
      primitive.attributes = view.encode();
    }
    return out.add(primitive, inputs, shape, in_.dtype(id));
  }

  /// Each sum is added to its total, if there are any, as soon as it is made: its operands are in
  /// the cache then.
  Ids write_tile(Graph& out, const Ids& inputs, std::int64_t rows, const Ids& totals) const {
    Ids results;
    Ids renamed(in_.size(), kNoNode);
    const auto read = [&](const Source& input) {
      const Shape shape = cut_shape(input.node, input.axis, rows);
      if (in_.op(input.node) == Op::constant) return add_like(out, input.node, {}, shape);
      const Source source = behind_view(in_, input);
      NodeId value = renamed[source.node];
      if (value == kNoNode) {
        const auto position = std::ranges::find(region_.inputs, source) - region_.inputs.begin();
        value = inputs[static_cast<std::size_t>(position)];
      }
      return source == input ? value : add_like(out, input.node, {value}, shape);
    };
    for (const NodeId id : region_.members) {
      const std::size_t axis = found_.batch.loops[id];
      const NodeLoop loop = loops_of(in_, id)[axis];
      NodeIds operands;
      for (const NodeId input : in_.inputs(id)) {
        operands.push_back(read({input, loop.axes[operands.size()]}));
      }
      renamed[id] = add_like(out, id, operands, cut_shape(id, axis, rows));
      const std::size_t at = results.size();
      if (at == region_.sums.size() || region_.sums[at] != id) continue;
      const NodeId sum = move_axis(out, renamed[id], found_.innermost_axes[id], last_axis(id));
      results.push_back(totals.empty() ? sum : combine(out, at, totals[at], sum));
    }
    out.inherit_labels(in_, renamed);
    for (const NodeId row : region_.rows) results.push_back(renamed[row]);
    return results;
  }

  const Graph& in_;
  const BatchRegions& found_;
  const Region& region_;
};

/// Whether a view shows all of its source, in row-major order.
bool only_reshapes(const Graph& graph, NodeId id) {
  const Dims source = graph.shape(graph.input(id, 0));
  return element_count(source) == element_count(graph.shape(id)) &&
         is_row_major(graph.shape(id), graph.view(id).strides(row_major(source)));
}

/// Copies a graph phase by phase, with loops in place of its regions.
Graph with_loops(const Graph& in, const BatchRegions& found) {
  Graph out = in.successor();
  Ids renamed(in.size(), kNoNode);
  const auto whole = [&](NodeId id) {
    if (in.op(id) != Op::view) return renamed[id];
    const NodeId source = renamed[in.input(id, 0)];
    // As one reshape with the tiles' own, it lets a loop write an output straight to its place.
    const bool joins = out.op(source) == Op::reshape && only_reshapes(in, id);
    return renamed[id] = out.add(joins ? graph::Primitive{.op = Op::reshape} : in.primitive(id),
                                 {&source, 1}, in.shape(id), in.dtype(id));
  };
  std::vector<Ids> others(found.regions.size());
  for (NodeId id = 0; id < in.size(); ++id) {
    const std::size_t phase = found.phases[id];
    const bool is_member = found.batch.loops[id] != kWhole && !found.regions[phase].members.empty();
    if (!is_member && in.op(id) != Op::view) others[phase].push_back(id);
  }
  for (std::size_t phase = 0; phase < others.size(); ++phase) {
    for (const NodeId id : others[phase]) {
      NodeIds inputs;
      for (const NodeId input : in.inputs(id)) inputs.push_back(whole(input));
      renamed[id] = in.op(id) == Op::parameter
                        ? out.add_parameter(in.shape(id), in.dtype(id))
                        : out.add(in.primitive(id), inputs, in.shape(id), in.dtype(id));
    }
    const Region& region = found.regions[phase];
    if (region.members.empty()) continue;
    Ids inputs;
    for (const Source& input : region.inputs) inputs.push_back(whole(input.node));
    const Ids results = RegionWriter(in, found, region).write(out, inputs);
    auto result = results.begin();
    for (const NodeId id : region.sums) renamed[id] = *result++;
    for (const NodeId id : region.rows) renamed[id] = *result++;
  }
  for (const NodeId output : in.outputs) out.outputs.push_back(whole(output));
  out.inherit_labels(in, renamed);
  return out;
}

}  // namespace

Graph tile_batches(Graph graph, std::span<const Location> parameters, const Target& target,
                   const Policy& policy) {
  const BatchRegions found = find_regions(graph, parameters, target, policy);
  if (found.regions.empty()) return graph;
  return optimize::optimize(with_loops(graph, found));
}

}  // namespace jiffy::schedule
