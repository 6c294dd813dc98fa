#include "schedule/fusion/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "schedule/axis_classes.hpp"
#include "schedule/fusion/trees.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// A fixed layout outvotes a preference: going against it means a transposing load or store.
constexpr double kFixedWeight = 2;
/// Every other element takes only a few shuffles.
constexpr double kAlternateWeight = 0.5;
/// A tile spans an axis this short, so the lanes can run along the one before it.
constexpr std::int64_t kShortAxis = 4;

bool has_choice(Dims shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

std::size_t last_long_axis(Dims shape) {
  std::size_t axis = shape.empty() ? 0 : shape.size() - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis;
}

std::size_t preferred_axis(Dims shape, std::int64_t lanes, const Target& target) {
  const std::size_t last = last_long_axis(shape);
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(shape) - shape.begin());
  const auto wastes_lanes = [&](std::size_t axis) {
    return target.gpu == nullptr && 8 * shape[axis] <= 7 * round_up(shape[axis], lanes);
  };
  const bool is_narrow = shape[last] < 4 * lanes || (wastes_lanes(last) && !wastes_lanes(longest));
  return is_narrow && shape[longest] >= 2 * shape[last] ? longest : last;
}

class Election {
 public:
  explicit Election(const Graph& graph) : graph_(graph), classes_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) classes_.add_node(graph.rank(id));
    votes_.resize(classes_.size());
  }

  void tie(NodeId a, std::size_t a_axis, NodeId b, std::size_t b_axis) {
    // Constants are shared by unrelated nodes, and lie nowhere.
    if (graph_.op(b) == Op::constant || !has_choice(graph_.shape(b))) return;
    const std::uint32_t from = classes_.of(a, a_axis);
    const std::uint32_t to = classes_.of(b, b_axis);
    if (from == to) return;
    classes_.merge(from, to);
    votes_[to] += votes_[from];
  }

  void vote(NodeId id, std::size_t axis, double weight) {
    if (!has_choice(graph_.shape(id))) return;
    votes_[classes_.of(id, axis)] += weight * static_cast<double>(element_count(graph_.shape(id)));
  }

  void vote_row_major(NodeId id) { vote(id, last_long_axis(graph_.shape(id)), kFixedWeight); }

  std::size_t winner(NodeId id) {
    const Dims shape = graph_.shape(id);
    std::size_t best = last_long_axis(shape);
    for (std::size_t axis = best; axis-- > 0;) {
      const double votes = votes_[classes_.of(id, axis)];
      // A short axis cannot win only because the others are disliked.
      if (shape[axis] > (votes > 0 ? 1 : kShortAxis) && votes > votes_[classes_.of(id, best)])
        best = axis;
    }
    return best;
  }

 private:
  const Graph& graph_;
  AxisClasses classes_;
  std::vector<double> votes_;
};

/// Ties a view's axes to its source's. Lanes along an axis that skips elements would have to
/// gather them, unless another axis of the view takes them in order.
void tie_through(const Graph& graph, const graph::View& view, NodeId part, NodeId source,
                 Election& election) {
  for (std::size_t axis = 0; axis < view.walks.size(); ++axis) {
    const graph::View::Walk& walk = view.walks[axis];
    if (!walk.moves() || graph.op(part) == Op::constant) continue;
    election.tie(part, axis, source, walk.axis);
    if (std::ranges::count(view.walks, graph::View::Walk{walk.axis, 1}) == 0)
      election.vote(part, axis, walk.step == 2 ? -kAlternateWeight : -kFixedWeight);
  }
}

/// A reshape moves nothing if the innermost axis is the last, or is one that it leaves as it is.
void tie_reshaped(const Graph& graph, NodeId from, NodeId to, Election& election) {
  const Dims source = graph.shape(from);
  const Dims shape = graph.shape(to);
  for (std::size_t axis = 0; axis < last_long_axis(shape); ++axis) {
    const auto is_same = [&](std::size_t at) {
      return source[at] == shape[axis] &&
             element_count(source.first(at)) == element_count(shape.first(axis));
    };
    std::size_t same = 0;
    while (same < source.size() && !is_same(same)) ++same;
    if (same < source.size()) {
      election.tie(to, axis, from, same);
    } else if (element_count(shape.subspan(axis + 1)) > kShortAxis) {
      election.vote(to, axis, -kFixedWeight);
    }
  }
  if (!has_choice(source)) election.vote_row_major(to);
  if (!shape.empty()) election.tie(to, last_long_axis(shape), from, last_long_axis(source));
}

void tie_to_inputs(const Graph& graph, NodeId id, Election& election) {
  const Op op = graph.op(id);
  if (op == Op::map || op == Op::update) {
    for (const NodeId input : graph.inputs(id).first(op == Op::map ? graph.inputs(id).size() : 1)) {
      for (std::size_t axis = 0; axis < graph.rank(id); ++axis) election.tie(id, axis, input, axis);
    }
    if (op == Op::update) tie_through(graph, graph.view(id), graph.input(id, 1), id, election);
  } else if (is_fused_gather(graph, id)) {
    for (std::size_t axis = 0; axis < graph.rank(id); ++axis)
      election.tie(id, axis, graph.indices(id), axis);
  } else if (op == Op::view) {
    tie_through(graph, graph.view(id), id, graph.input(id, 0), election);
  } else if (op == Op::reduce) {
    const NodeId operand = graph.input(id, 0);
    for (std::size_t axis = 0, kept = 0; axis < graph.rank(operand); ++axis) {
      if (!has_axis(graph.attribute(id), axis)) election.tie(id, kept++, operand, axis);
    }
  }
}

/// Whether an axis of a view shares an axis of its source with another.
bool slides(const graph::View& view, std::size_t axis) {
  const auto is_along = [&](const graph::View::Walk& walk) {
    return walk.moves() && walk.axis == view.walks[axis].axis;
  };
  return view.walks[axis].moves() && std::ranges::count_if(view.walks, is_along) > 1;
}

/// Whether a reduction is over small windows of several axes, which leave the lanes to its result.
bool reduces_windows(const Graph& graph, NodeId id) {
  constexpr std::int64_t kWidest = 8;
  const Shape window = without_axes(graph.shape(graph.input(id, 0)), ~graph.attribute(id));
  return has_choice(window) && std::ranges::max(window) <= kWidest && has_choice(graph.shape(id));
}

/// A convolution does much work for each element, so its lanes must be full. It keeps its windows'
/// layout where it can.
void vote_as_convolution(const Graph& graph, NodeId id, std::size_t input, std::int64_t lanes,
                         Election& election) {
  // Windows that slide along the lanes are not aligned. An axis is liked if it is good, or the
  // best.
  constexpr double kSliding = 0.93;
  constexpr double kOuter = 0.6;
  constexpr double kGood = 0.9;
  constexpr double kNearly = 0.02;
  const NodeId windows = graph.input(id, input);
  const Dims shape = graph.shape(id);
  const graph::View view = graph.view(windows);
  const graph::Contraction loops = graph.contraction(id);
  const auto terms = static_cast<double>(element_count(Dims(loops.extents).subspan(shape.size())));
  std::vector<double> merits;
  merits.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    double& used = merits.emplace_back(static_cast<double>(shape[axis]) /
                                       static_cast<double>(round_up(shape[axis], lanes)));
    if (const auto& walk = (input == 0 ? loops.a : loops.b).walks[axis]; walk.moves()) {
      election.tie(id, axis, windows, walk.axis);
      const graph::View::Walk& own = view.walks[walk.axis];
      // Of the axes that windows slide along, only the last is worth having innermost. With a
      // stride it would have to be packed again.
      const bool is_last = own.axis + 1 == view.start.size();
      if (slides(view, walk.axis)) used *= own.step != 1 ? -1 : is_last ? kSliding : kOuter;
    }
  }
  const double par = std::min(kGood, std::ranges::max(merits) - kNearly);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    election.vote(id, axis, (merits[axis] - par) * terms);
}

}  // namespace

std::optional<std::size_t> convolved_input(const Graph& graph, NodeId id) {
  for (std::size_t input = 0; input < 2; ++input) {
    const NodeId windows = graph.input(id, input);
    if (graph.op(windows) != Op::view) continue;
    const graph::View view = graph.view(windows);
    const Dims shape = graph.shape(windows);
    if (!view.overlapping_axis(shape)) continue;
    const Dims labels =
        graph.attributes(id).subspan(input == 0 ? 0 : graph.rank(graph.input(id, 0)));
    std::array<std::int64_t, 2> kept_and_summed{1, 1};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (slides(view, axis))
        kept_and_summed[std::cmp_less(labels[axis], graph.rank(id)) ? 0 : 1] *= shape[axis];
    }
    if (kept_and_summed[0] > kept_and_summed[1]) return input;
  }
  return std::nullopt;
}

std::vector<std::uint8_t> choose_innermost_axes(const Graph& graph,
                                                std::span<const Location> parameters,
                                                const Target& target,
                                                std::span<const Location* const> outputs) {
  Election election(graph);
  const auto lanes_of = [&](NodeId id, std::int64_t vector_bytes) {
    return vector_bytes / std::max<std::int64_t>(4, bytes_of(graph.dtype(id)));
  };
  const auto vote_as_it_lies = [&](NodeId id, const Location& place) {
    for (std::size_t axis = 0; axis < graph.rank(id); ++axis) {
      if (place.strides[axis] == 1) election.vote(id, axis, kFixedWeight);
    }
  };
  const auto vote_preferred = [&](NodeId id) {
    if (graph.rank(id) < 2) return;
    election.vote(id, preferred_axis(graph.shape(id), lanes_of(id, target.vector_bytes), target),
                  1);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (has_choice(graph.shape(id))) tie_to_inputs(graph, id, election);
    switch (graph.op(id)) {
      case Op::parameter: vote_as_it_lies(id, parameters[graph.attribute(id)]); break;
      case Op::contract:
        if (const std::optional<std::size_t> input = convolved_input(graph, id)) {
          vote_as_convolution(graph, id, *input, lanes_of(id, target.wide_vector_bytes), election);
        } else {
          vote_preferred(id);
        }
        break;
      case Op::reduce: vote_preferred(reduces_windows(graph, id) ? id : graph.input(id, 0)); break;
      case Op::reshape:
        tie_reshaped(graph, graph.input(id, 0), id, election);
        tie_reshaped(graph, id, graph.input(id, 0), election);
        break;
      case Op::gather:
        if (!is_fused_gather(graph, id)) election.vote_row_major(id);
        break;
      case Op::argsort: election.vote_row_major(graph.input(id, 0)); [[fallthrough]];
      case Op::scatter:
      case Op::result: election.vote_row_major(id); break;
      case Op::constant:
      case Op::iota:
      case Op::map:
      case Op::view:
      case Op::update:
      case Op::check:
      case Op::scan:
      case Op::composite:
      case Op::custom:
      case Op::observe: break;
    }
  }
  for (std::size_t at = 0; const NodeId output : graph.outputs) {
    const Location* place = outputs.empty() ? nullptr : outputs[at++];
    place == nullptr ? election.vote_row_major(output) : vote_as_it_lies(output, *place);
  }

  std::vector<std::uint8_t> innermost(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    innermost[id] = static_cast<std::uint8_t>(election.winner(id));
  }
  return innermost;
}

Strides strides_with_innermost(Dims shape, std::size_t innermost, std::int64_t gap) {
  if (shape.empty()) return {};
  Shape others(shape);
  others[innermost] = 1;
  Strides strides = row_major(others);
  for (std::int64_t& stride : strides) stride *= shape[innermost] + gap;
  strides[innermost] = shape[innermost] == 1 ? 0 : 1;
  return strides;
}

Strides stored_strides(Dims shape, DType dtype, std::size_t innermost, const Target& target) {
  // Runs that start a multiple of this apart share a few sets, whose count is a power of two.
  const auto period = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(target.level1_bytes)) / 32);
  const bool is_moved = innermost != last_long_axis(shape) && has_choice(shape);
  const bool crowds =
      is_moved && target.gpu == nullptr && shape[innermost] * bytes_of(dtype) % period == 0;
  return strides_with_innermost(shape, innermost, crowds ? kCacheLine / bytes_of(dtype) : 0);
}

Strides carried_strides(const Graph& body, const graph::Scan& loop, std::size_t carry,
                        const Target& target) {
  const NodeId next = body.outputs[carry];
  const Dims shape = body.shape(next);
  const bool may_move = target.gpu == nullptr &&
                        static_cast<double>(loop.length) >= 8 * target.overhead_scale &&
                        body.op(next) == Op::map && has_choice(shape);
  if (!may_move) return row_major(shape);
  const std::int64_t lanes =
      target.vector_bytes / std::max<std::int64_t>(4, bytes_of(body.dtype(next)));
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(shape) - shape.begin());
  const bool is_narrow = shape[last_long_axis(shape)] < lanes && shape[longest] >= 2 * lanes;
  return is_narrow && element_count(shape) > 0
             ? stored_strides(shape, body.dtype(next), longest, target)
             : row_major(shape);
}

}  // namespace jiffy::schedule
