#include "optimize/ranges.hpp"

#include <algorithm>
#include <initializer_list>

#include "graph/ordering.hpp"

namespace jiffy::optimize {
namespace {

using graph::Fn;
using graph::NodeId;
using graph::Op;

Range range_of(DType dtype) {
  if (dtype == bool_) return {0, 1};
  if (!is_integer(dtype) || size_of(dtype) == 8) return {};
  const std::int64_t count = std::int64_t{1} << 8 * size_of(dtype);
  return is_signed_integer(dtype) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// The least range that holds these numbers, unless one overflows.
Range spanning(std::initializer_list<__int128_t> numbers) {
  const auto [least, most] = std::minmax(numbers);
  if (least < INT64_MIN || most > INT64_MAX) return {};
  return {static_cast<std::int64_t>(least), static_cast<std::int64_t>(most)};
}

Range either(const Range& a, const Range& b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// Whatever its inputs are.
bool fails_itself(const graph::Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  if (op == Op::gather || op == Op::scatter) return !graph.lookup(id).is_proved;
  if (op != Op::scan) return op == Op::check;
  const graph::Graph& body = graph.body(id);
  for (NodeId inner = 0; inner < body.size(); ++inner) {
    if (fails_itself(body, inner)) return true;
  }
  return false;
}

}  // namespace

Range Range::after_steps(std::int64_t step, std::int64_t count) const {
  const __int128_t distance = __int128_t{step} * std::max<std::int64_t>(count, 0);
  return spanning({least, most, least + distance, most + distance});
}

std::optional<std::int64_t> counter_step(const graph::Graph& body, std::size_t carry) {
  const NodeId next = body.outputs[carry];
  if (body.op(next) != Op::map || body.fn(next) != Fn::add ||
      !is_signed_integer(body.dtype(next)) || body.input(next, 0) != body.parameters()[carry] ||
      body.op(body.input(next, 1)) != Op::constant) {
    return std::nullopt;
  }
  return body.attributes(body.input(next, 1))[0];
}

bool Ranges::can_fail(NodeId id) {
  if (graph_.op(id) == Op::constant) return false;
  while (can_fail_.size() <= id) {
    const auto next = static_cast<NodeId>(can_fail_.size());
    const auto is_known_to = [&](NodeId input) -> bool { return can_fail_[input]; };
    can_fail_.push_back(std::ranges::any_of(graph_.inputs(next), is_known_to) ||
                        fails_itself(graph_, next));
  }
  return can_fail_[id];
}

Range Ranges::of(NodeId id) {
  while (known_.size() <= id) {
    const auto next = static_cast<NodeId>(known_.size());
    const DType dtype = graph_.dtype(next);
    const Range all = range_of(dtype);
    const Range found = is_integer(dtype) ? find(next) : all;
    // What does not fit the dtype has wrapped.
    const bool fits = found.least >= (dtype == uint64 ? 0 : all.least) && found.most <= all.most;
    known_.push_back(fits ? found : all);
  }
  return known_[id];
}

Range Ranges::of_map(NodeId id) const {
  const Fn fn = graph_.fn(id);
  const std::span<const NodeId> inputs = graph_.inputs(id);
  const Range a = known_[inputs.front()];
  const Range b = known_[inputs.back()];
  const __int128_t least = a.least;
  const __int128_t most = a.most;
  if (fn == Fn::select) return either(known_[inputs[1]], b);
  if (fn == Fn::remainder && b.least > 0) return {0, b.most - 1};
  if (fn == Fn::bit_and && (a.least >= 0 || b.least >= 0))
    return {0, std::min(a.least >= 0 ? a.most : b.most, b.least >= 0 ? b.most : a.most)};
  if (graph_.dtype(inputs[0]) == uint64 && (a.least < 0 || b.least < 0)) return {};
  if (fn == Fn::copy || fn == Fn::convert) return a;
  if (fn == Fn::negate) return spanning({-least, -most});
  if (fn == Fn::add) return spanning({least + b.least, most + b.most});
  if (fn == Fn::subtract) return spanning({least - b.most, most - b.least});
  if (fn == Fn::multiply)
    return spanning({least * b.least, least * b.most, most * b.least, most * b.most});
  if (fn == Fn::floor_divide && a.least >= 0 && b.least > 0)
    return {a.least / b.most, a.most / b.least};
  if (fn == Fn::shift_right && a.least >= 0 && b.is_below(64))
    return {a.least >> b.most, a.most >> b.least};
  if (fn == Fn::maximum) return {std::max(a.least, b.least), std::max(a.most, b.most)};
  if (fn == Fn::minimum) return {std::min(a.least, b.least), std::min(a.most, b.most)};
  return {};
}

Range Ranges::find(NodeId id) const {
  const std::span<const NodeId> inputs = graph_.inputs(id);
  switch (graph_.op(id)) {
    case Op::parameter:
      return graph_.attribute(id) < parameters_.size() ? parameters_[graph_.attribute(id)]
                                                       : Range{};
    case Op::constant: return {graph_.attributes(id)[0], graph_.attributes(id)[0]};
    case Op::iota: return {0, std::max<std::int64_t>(graph_.shape(id)[0] - 1, 0)};
    case Op::map: return of_map(id);
    case Op::view:
    case Op::reshape:
    case Op::gather: return known_[inputs[0]];
    case Op::scatter:
      if (graph_.fn(id) == Fn::add) break;
      [[fallthrough]];
    case Op::update: return either(known_[inputs.front()], known_[inputs.back()]);
    case Op::argsort:
      if (graph::Ordering::decode(graph_.attributes(id)).gives_values) return known_[inputs[0]];
      return {0, graph_.shape(inputs[0]).back() - 1};
    case Op::reduce: {
      const Range terms = known_[inputs[0]];
      const __int128_t count =
          element_count(without_axes(graph_.shape(inputs[0]), ~graph_.attribute(id)));
      return graph_.fn(id) == Fn::add ? spanning({count * terms.least, count * terms.most}) : terms;
    }
    case Op::check:
    case Op::contract:
    case Op::scan:
    case Op::custom:
    case Op::composite:
    case Op::observe:
    case Op::result: break;
  }
  return {};
}

}  // namespace jiffy::optimize
