#include "optimize/simplify.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/fail.hpp"
#include "graph/print.hpp"
#include "graph/scalar.hpp"
#include "optimize/simplifier.hpp"

namespace jiffy::optimize {
namespace {

/// That of a power of two, if both are normal numbers in any float type that divides.
std::optional<Bits> exact_reciprocal(Bits number, DType dtype) {
  const auto value = from_bits<double>(graph::convert_bits(number, dtype, float64));
  int exponent = 0;
  if (std::abs(std::frexp(value, &exponent)) != 0.5 || std::abs(exponent) > 120)
    return std::nullopt;
  return graph::convert_bits(to_bits(1 / value), float64, dtype);
}

}  // namespace

std::vector<NodeId> Simplifier::run(std::span<const NodeId> arguments) && {
  for (NodeId id = 0; id < in_.size(); ++id) {
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(renamed_[input]);
    stage_ = std::max(least_stage_, in_.stage(id));
    const bool is_given = in_.op(id) == Op::parameter && !arguments.empty();
    renamed_[id] = is_given ? arguments[in_.attribute(id)] : rewrite(id, inputs);
    if (in_.op(id) == Op::map && !in_.attributes(id).empty()) {
      out_.labels.push_back({renamed_[id], graph::label_held_by(in_, id)});
    }
  }
  out_.inherit_labels(in_, renamed_);
  std::vector<NodeId> outputs;
  outputs.reserve(in_.outputs.size());
  for (const NodeId output : in_.outputs) outputs.push_back(renamed_[output]);
  return outputs;
}

NodeId Simplifier::rewrite(NodeId id, const NodeIds& inputs) {
  switch (in_.op(id)) {
    case Op::parameter: return out_.add_parameter(in_.shape(id), in_.dtype(id));
    case Op::map: return map(in_.fn(id), inputs, in_.shape(id), in_.dtype(id));
    case Op::view: return view(inputs[0], in_.view(id), in_.shape(id));
    case Op::reshape: return reshape(inputs[0], in_.shape(id));
    case Op::scan: return loop(id, inputs);
    case Op::reduce: return reduce(id, inputs);
    case Op::contract: return contract(id, inputs);
    case Op::gather:
    case Op::scatter: return lookup(id, inputs);
    case Op::check: return check(id, inputs);
    // It matters only to derivatives, which have all been taken by now.
    case Op::custom: dissolved_[id].assign(inputs.begin(), inputs.end()); return graph::kNoNode;
    case Op::composite: return composite(id, inputs);
    case Op::result: return result(id, inputs);
    case Op::constant:
    case Op::iota:
    case Op::update:
    case Op::argsort:
    case Op::observe: break;
  }
  return keep(id, inputs);
}

NodeId Simplifier::keep(NodeId id, const NodeIds& inputs) {
  graph::Primitive primitive = in_.primitive(id);
  primitive.stage = stage_;
  return out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
}

NodeId Simplifier::composite(NodeId id, const NodeIds& inputs) {
  const auto composite = graph::Composite::decode(in_.attributes(id));
  if (composite.routine != nullptr && routines_ == Routines::called) return keep(id, inputs);
  if (composite.needs_routine) {
    fail("{}: this runs only in a CPU's JIT, and not on a GPU or in exported C", composite.name);
  }
  return dissolve(id, inputs);
}

/// Puts a node's body in its place.
NodeId Simplifier::dissolve(NodeId id, const NodeIds& inputs) {
  dissolved_[id] =
      Simplifier(in_.body(id), out_, ranges_, routines_, rewrites_, stage_).run(inputs);
  return graph::kNoNode;
}

NodeId Simplifier::result(NodeId id, const NodeIds& inputs) {
  const auto which = static_cast<std::size_t>(in_.attribute(id));
  if (inputs[0] == graph::kNoNode) return dissolved_.at(in_.input(id, 0))[which];
  const NodeId loop = inputs[0];
  if (out_.op(loop) != Op::scan || which >= graph::Scan::decode(out_.attributes(loop)).carries)
    return keep(id, inputs);
  graph::Primitive primitive = in_.primitive(id);
  primitive.stage = stage_;
  const Shape carried(out_.shape(out_.input(loop, which)));
  return reshape(out_.add(primitive, inputs, carried, in_.dtype(id)), in_.shape(id));
}

NodeId Simplifier::map(Fn fn, const NodeIds& inputs, Dims shape, DType dtype) {
  const DType operand = out_.dtype(inputs.back());
  if (fn == Fn::copy || fn == Fn::stop_gradient || (fn == Fn::convert && operand == dtype)) {
    ++rewrites_.dropped_copies;
    return inputs[0];
  }
  if (fn == Fn::select && is_constant(inputs[0])) {
    const std::size_t chosen = out_.attribute(inputs[0]) != 0 ? 1 : 2;
    if (!ranges_.can_fail(inputs[3 - chosen])) {
      ++rewrites_.folded_constants;
      return inputs[chosen];
    }
  }
  if (const std::optional<NodeId> written =
          fn == Fn::select ? guarded_write(inputs, shape) : std::nullopt) {
    return *written;
  }
  if (std::ranges::all_of(inputs, [&](NodeId input) { return is_constant(input); })) {
    ++rewrites_.folded_constants;
    std::array<Bits, 3> values{};
    for (std::size_t at = 0; at < inputs.size(); ++at) values[at] = out_.attribute(inputs[at]);
    const graph::ScalarFunction function = graph::scalar_function(fn, operand, dtype);
    return out_.add_constant(function(values[0], values[1], values[2]), shape, dtype);
  }
  if (const std::optional<NodeId> same = is_integer(operand) || operand == bool_
                                             ? on_whole_numbers(fn, inputs, shape, dtype)
                                             : std::nullopt) {
    ++rewrites_.folded_constants;
    return *same;
  }
  if (inputs.size() == 2 && is_constant(inputs[1])) {
    const Bits number = out_.attribute(inputs[1]);
    if (const std::optional<Bits> factor =
            fn == Fn::divide ? exact_reciprocal(number, dtype) : std::nullopt) {
      return map(Fn::multiply, {inputs[0], out_.add_constant(*factor, shape, dtype)}, shape, dtype);
    }
  }
  return out_.add({.op = Op::map, .fn = fn, .stage = stage_}, inputs, shape, dtype);
}

/// What lies under the last few updates of an array that leave a part of it alone.
NodeId Simplifier::untouched_base(NodeId id, const View& part, Dims shape) const {
  constexpr int kMostUpdates = 8;
  for (int count = 0; count < kMostUpdates && out_.op(id) == Op::update; ++count) {
    if (!are_disjoint(part, shape, out_.view(id), out_.shape(out_.input(id, 1)))) break;
    id = out_.input(id, 0);
  }
  return id;
}

NodeId Simplifier::view(NodeId source, View part, Dims shape) {
  const DType dtype = out_.dtype(source);
  if (out_.op(source) == Op::view) {
    ++rewrites_.merged_views;
    part = compose(part, out_.view(source));
    source = out_.input(source, 0);
  }
  if (const NodeId base = untouched_base(source, part, shape); is_constant(base))
    return out_.add_constant(out_.attribute(base), shape, dtype);
  if (std::ranges::equal(shape, out_.shape(source)) && part == View::identity(shape)) {
    return source;
  }
  return out_.add({.op = Op::view, .stage = stage_, .attributes = part.encode()}, {&source, 1},
                  shape, dtype);
}

NodeId Simplifier::reshape(NodeId source, Dims shape) {
  const DType dtype = out_.dtype(source);
  if (is_constant(source)) return out_.add_constant(out_.attribute(source), shape, dtype);
  if (out_.op(source) == Op::reshape) {
    ++rewrites_.merged_views;
    source = out_.input(source, 0);
  }
  if (std::ranges::equal(shape, out_.shape(source))) return source;
  return out_.add({.op = Op::reshape, .stage = stage_}, {&source, 1}, shape, dtype);
}

/// A sum starts from +0, which a lone term of -0 would otherwise not show.
NodeId Simplifier::sum_of_one(NodeId id, NodeId term) {
  const NodeId zero = out_.add_constant(0, in_.shape(id), in_.dtype(id));
  return map(Fn::add, {term, zero}, in_.shape(id), in_.dtype(id));
}

NodeId Simplifier::reduce(NodeId id, const NodeIds& inputs) {
  const Dims operand = in_.shape(in_.input(id, 0));
  if (element_count(operand) != element_count(in_.shape(id))) return keep(id, inputs);
  ++rewrites_.sums_of_one;
  View kept = View::origin(operand.size());
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (!has_axis(in_.attribute(id), axis)) kept.add_axis(operand[axis], axis);
  }
  const NodeId term = view(inputs[0], kept, in_.shape(id));
  return in_.fn(id) == Fn::add ? sum_of_one(id, term) : term;
}

NodeId Simplifier::contract(NodeId id, const NodeIds& inputs) {
  graph::Contraction loops = in_.contraction(id);
  const Dims shape = in_.shape(id);
  if (element_count(loops.extents) != element_count(shape)) return keep(id, inputs);
  ++rewrites_.sums_of_one;
  loops.a.walks.resize(shape.size());
  loops.b.walks.resize(shape.size());
  const NodeIds factors{view(inputs[0], loops.a, shape), view(inputs[1], loops.b, shape)};
  if (is_floating(in_.dtype(id)))
    return map(Fn::fma, {factors[0], factors[1], out_.add_constant(0, shape, in_.dtype(id))}, shape,
               in_.dtype(id));
  return sum_of_one(id, map(Fn::multiply, factors, shape, in_.dtype(id)));
}

Graph simplified(const Graph& graph, std::vector<Range> parameters, Routines routines,
                 Rewrites& rewrites) {
  Graph out = graph.successor();
  Ranges ranges(out, std::move(parameters));
  out.outputs = Simplifier(graph, out, ranges, routines, rewrites).run();
  return out;
}

Graph simplify(const Graph& graph, Routines routines, Rewrites& rewrites) {
  return simplified(graph, {}, routines, rewrites);
}

}  // namespace jiffy::optimize
