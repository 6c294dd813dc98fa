#include "optimize/simplify.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "base/fail.hpp"
#include "graph/print.hpp"
#include "graph/scalar.hpp"
#include "graph/slices.hpp"
#include "optimize/ranges.hpp"

namespace jiffy::optimize {
namespace {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;
using graph::View;

/// That of a power of two, if both are normal numbers in any float type that divides.
std::optional<Bits> exact_reciprocal(Bits number, DType dtype) {
  const auto value = from_bits<double>(graph::convert_bits(number, dtype, float64));
  int exponent = 0;
  if (std::abs(std::frexp(value, &exponent)) != 0.5 || std::abs(exponent) > 120)
    return std::nullopt;
  return graph::convert_bits(to_bits(1 / value), float64, dtype);
}

Graph simplified(const Graph& graph, std::vector<Range> parameters, Routines routines,
                 Rewrites& rewrites);

class Simplifier {
 public:
  /// It adds to `out`. An expansion's nodes are of the composite's stage.
  Simplifier(const Graph& source, Graph& out, Ranges& ranges, Routines routines, Rewrites& rewrites,
             graph::Stage least_stage = graph::Stage::none)
      : in_(source),
        out_(out),
        ranges_(ranges),
        renamed_(source.size()),
        routines_(routines),
        rewrites_(rewrites),
        least_stage_(least_stage) {}

  /// Returns the outputs. The parameters are the `arguments`, or if there are none, new ones.
  std::vector<NodeId> run(std::span<const NodeId> arguments = {}) && {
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

 private:
  bool is_constant(NodeId id) const { return out_.op(id) == Op::constant; }

  NodeId keep(NodeId id, const NodeIds& inputs) {
    graph::Primitive primitive = in_.primitive(id);
    primitive.stage = stage_;
    if (primitive.op == Op::gather || primitive.op == Op::scatter) {
      graph::Lookup lookup = in_.lookup(id);
      lookup.is_proved = lookup.is_proved || passes(id, inputs[1]);
      primitive.attributes = lookup.encode();
    }
    return out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
  }

  /// A carry that is updated in another shape is carried in that one, and so can change in place.
  NodeId loop(NodeId id, NodeIds inputs) {
    graph::Primitive primitive = in_.primitive(id);
    primitive.stage = stage_;
    const graph::Scan scan = graph::Scan::decode(primitive.attributes);
    std::vector<Range> ranges(inputs.size());
    for (std::size_t at = scan.carries; at < inputs.size(); ++at) {
      if (is_integer(out_.dtype(inputs[at]))) ranges[at] = ranges_.of(inputs[at]);
    }
    Graph body = simplified(*primitive.body, ranges, routines_, rewrites_);
    bool is_reshaped = false;
    for (std::size_t at = 0; at < scan.carries && !scan.parallel; ++at) {
      NodeId& next = body.outputs[at];
      if (body.op(next) != Op::reshape || base_of(body, body.input(next, 0)) == graph::kNoNode)
        continue;
      next = body.input(next, 0);
      inputs[at] = reshape(inputs[at], body.shape(next));
      is_reshaped = true;
    }
    if (is_reshaped) body = shaped_as_outputs(body, scan.carries, std::move(ranges));
    primitive.body = std::make_shared<const Graph>(std::move(body));
    return out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
  }

  /// A loop's body, in which each carry starts in the shape that it ends in.
  Graph shaped_as_outputs(const Graph& body, std::size_t carries, std::vector<Range> known) const {
    Graph shaped = body.successor();
    Ranges ranges(shaped, std::move(known));
    Simplifier simplifier(body, shaped, ranges, routines_, rewrites_);
    std::vector<NodeId> arguments;
    for (const NodeId old : body.parameters()) {
      const std::size_t at = arguments.size();
      const NodeId given =
          shaped.add_parameter(body.shape(at < carries ? body.outputs[at] : old), body.dtype(old));
      arguments.push_back(simplifier.reshape(given, body.shape(old)));
    }
    shaped.outputs = std::move(simplifier).run(arguments);
    return shaped;
  }

  NodeId rewrite(NodeId id, const NodeIds& inputs) {
    switch (in_.op(id)) {
      case Op::parameter: return out_.add_parameter(in_.shape(id), in_.dtype(id));
      case Op::map: return map(in_.fn(id), inputs, in_.shape(id), in_.dtype(id));
      case Op::view: return view(inputs[0], in_.view(id), in_.shape(id));
      case Op::reshape: return reshape(inputs[0], in_.shape(id));
      case Op::scan: return loop(id, inputs);
      case Op::reduce: return reduce(id, inputs);
      case Op::contract: return contract(id, inputs);
      case Op::check: return check(id, inputs);
      // It matters only to derivatives, which have all been taken by now.
      case Op::custom: dissolved_[id].assign(inputs.begin(), inputs.end()); return graph::kNoNode;
      case Op::composite: return composite(id, inputs);
      case Op::result: return result(id, inputs);
      case Op::constant:
      case Op::iota:
      case Op::update:
      case Op::gather:
      case Op::scatter:
      case Op::argsort:
      case Op::observe: break;
    }
    return keep(id, inputs);
  }

  bool passes(NodeId id, NodeId indices) {
    return ranges_.of(indices).is_below(in_.check(id).limit());
  }

  NodeId check(NodeId id, const NodeIds& inputs) {
    return passes(id, inputs[0]) ? out_.add_constant(1, {}, bool_) : keep(id, inputs);
  }

  NodeId composite(NodeId id, const NodeIds& inputs) {
    const auto composite = graph::Composite::decode(in_.attributes(id));
    if (composite.routine != nullptr && routines_ == Routines::called) return keep(id, inputs);
    if (composite.needs_routine) {
      fail("{}: this runs only in a CPU's JIT, and not on a GPU or in exported C", composite.name);
    }
    dissolved_[id] =
        Simplifier(in_.body(id), out_, ranges_, routines_, rewrites_, stage_).run(inputs);
    return graph::kNoNode;
  }

  NodeId result(NodeId id, const NodeIds& inputs) {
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

  NodeId map(Fn fn, const NodeIds& inputs, Dims shape, DType dtype) {
    const DType operand = out_.dtype(inputs.back());
    if (fn == Fn::copy || fn == Fn::stop_gradient || (fn == Fn::convert && operand == dtype)) {
      ++rewrites_.dropped_copies;
      return inputs[0];
    }
    if (fn == Fn::select && is_constant(inputs[0])) {
      ++rewrites_.folded_constants;
      return inputs[out_.attribute(inputs[0]) != 0 ? 1 : 2];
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
        return map(Fn::multiply, {inputs[0], out_.add_constant(*factor, shape, dtype)}, shape,
                   dtype);
      }
    }
    return out_.add({.op = Op::map, .fn = fn, .stage = stage_}, inputs, shape, dtype);
  }

  /// A choice, by one bool, between a large array and itself after a few small writes. It becomes
  /// those writes, each of the new slice or else of the old one.
  std::optional<NodeId> guarded_write(const NodeIds& inputs, Dims shape) {
    constexpr std::int64_t kLeastElements = 64;
    constexpr std::size_t kMostWrites = 4;
    const NodeId mask = inputs[0];
    if (element_count(shape) < kLeastElements || out_.op(mask) != Op::view ||
        std::ranges::any_of(out_.view(mask).walks, &View::Walk::moves)) {
      return std::nullopt;
    }
    const auto is_small_write = [&](NodeId id) {
      return out_.op(id) == Op::scatter && element_count(out_.shape(out_.input(id, 1))) == 1 &&
             2 * element_count(out_.shape(out_.input(id, 2))) <= element_count(shape) &&
             (out_.fn(id) == Fn::copy || (out_.dtype(id) != bool_ && !is_half(out_.dtype(id))));
    };
    for (const std::size_t changed : {std::size_t{1}, std::size_t{2}}) {
      NodeId array = inputs[3 - changed];
      NodeIds writes;
      NodeId base = inputs[changed];
      for (; base != array && writes.size() < kMostWrites && is_small_write(base);
           base = out_.input(base, 0)) {
        writes.push_back(base);
      }
      if (base != array) continue;
      for (std::size_t at = writes.size(); at-- > 0;) {
        array = write_if(mask, changed == 1, writes[at], array);
      }
      return array;
    }
    return std::nullopt;
  }

  /// Makes a scatter's write in `array`, if the bool that `mask` repeats is `wanted`.
  NodeId write_if(NodeId mask, bool wanted, NodeId scatter, NodeId array) {
    const DType dtype = out_.dtype(array);
    const NodeId index = out_.input(scatter, 1);
    NodeId next = out_.input(scatter, 2);
    const Shape shape(out_.shape(next));
    graph::Primitive primitive{
        .op = Op::gather, .stage = stage_, .attributes = out_.lookup(scatter).encode()};
    const NodeId old = out_.add(primitive, NodeIds{array, index}, shape, dtype);
    if (out_.fn(scatter) != Fn::copy) next = map(out_.fn(scatter), {old, next}, shape, dtype);
    View repeated = View::origin(out_.shape(mask).size());
    repeated.walks.resize(shape.size());
    const NodeId slice =
        map(Fn::select, {view(mask, repeated, shape), wanted ? next : old, wanted ? old : next},
            shape, dtype);
    primitive.op = Op::scatter;
    return out_.add(primitive, NodeIds{array, index, slice}, Shape(out_.shape(array)), dtype);
  }

  /// The algebra that integers and bools allow, and floats do not.
  std::optional<NodeId> on_whole_numbers(Fn fn, const NodeIds& inputs, Dims shape, DType dtype) {
    const NodeId a = inputs[0];
    const NodeId b = inputs.back();
    if (fn == Fn::select) {
      if (out_.op(a) != Op::map || out_.fn(a) != Fn::less) return std::nullopt;
      const NodeIds compared(out_.inputs(a));
      if (compared == NodeIds{inputs[1], b}) return map(Fn::minimum, compared, shape, dtype);
      if (compared == NodeIds{b, inputs[1]}) return map(Fn::maximum, compared, shape, dtype);
      return std::nullopt;
    }
    if (fn == Fn::not_equal && a == b) return out_.add_constant(0, shape, bool_);
    const auto is_zero = [&](NodeId id) { return is_constant(id) && out_.attribute(id) == 0; };
    if ((fn == Fn::add || fn == Fn::bit_or) && (is_zero(a) || is_zero(b)))
      return is_zero(a) ? b : a;
    const bool orders = fn == Fn::less || fn == Fn::minimum || fn == Fn::maximum;
    if ((!orders && fn != Fn::remainder) || out_.dtype(a) == uint64) return std::nullopt;
    const Range first = ranges_.of(a);
    const Range second = ranges_.of(b);
    if (!orders) return first.is_below(second.least) ? std::optional(a) : std::nullopt;
    const bool is_less = first.most < second.least;
    if (!is_less && first.least < second.most) return std::nullopt;
    if (fn == Fn::less) return out_.add_constant(is_less ? 1 : 0, shape, bool_);
    return is_less == (fn == Fn::minimum) ? a : b;
  }

  /// What lies under the last few updates of an array that leave a part of it alone.
  NodeId untouched_base(NodeId id, const View& part, Dims shape) const {
    constexpr int kMostUpdates = 8;
    for (int count = 0; count < kMostUpdates && out_.op(id) == Op::update; ++count) {
      if (!are_disjoint(part, shape, out_.view(id), out_.shape(out_.input(id, 1)))) break;
      id = out_.input(id, 0);
    }
    return id;
  }

  NodeId view(NodeId source, View part, Dims shape) {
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

  NodeId reshape(NodeId source, Dims shape) {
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
  NodeId sum_of_one(NodeId id, NodeId term) {
    const NodeId zero = out_.add_constant(0, in_.shape(id), in_.dtype(id));
    return map(Fn::add, {term, zero}, in_.shape(id), in_.dtype(id));
  }

  NodeId reduce(NodeId id, const NodeIds& inputs) {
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

  NodeId contract(NodeId id, const NodeIds& inputs) {
    graph::Contraction loops = in_.contraction(id);
    const Dims shape = in_.shape(id);
    if (element_count(loops.extents) != element_count(shape)) return keep(id, inputs);
    ++rewrites_.sums_of_one;
    loops.a.walks.resize(shape.size());
    loops.b.walks.resize(shape.size());
    const NodeIds factors{view(inputs[0], loops.a, shape), view(inputs[1], loops.b, shape)};
    if (is_floating(in_.dtype(id)))
      return map(Fn::fma, {factors[0], factors[1], out_.add_constant(0, shape, in_.dtype(id))},
                 shape, in_.dtype(id));
    return sum_of_one(id, map(Fn::multiply, factors, shape, in_.dtype(id)));
  }

  const Graph& in_;
  Graph& out_;
  Ranges& ranges_;
  std::vector<NodeId> renamed_;
  /// The results of the nodes with bodies that are gone.
  std::unordered_map<NodeId, std::vector<NodeId>> dissolved_;
  Routines routines_;
  Rewrites& rewrites_;
  graph::Stage least_stage_;
  /// Of the node being rewritten.
  graph::Stage stage_ = graph::Stage::none;
};

Graph simplified(const Graph& graph, std::vector<Range> parameters, Routines routines,
                 Rewrites& rewrites) {
  Graph out = graph.successor();
  Ranges ranges(out, std::move(parameters));
  out.outputs = Simplifier(graph, out, ranges, routines, rewrites).run();
  return out;
}

}  // namespace

Graph simplify(const Graph& graph, Routines routines, Rewrites& rewrites) {
  return simplified(graph, {}, routines, rewrites);
}

}  // namespace jiffy::optimize
