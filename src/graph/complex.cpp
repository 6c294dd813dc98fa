#include "graph/complex.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace jiffy::graph {
namespace {

/// How a graph takes and gives a complex value: as one array of pairs, or as an array for each
/// part.
enum class Form : std::uint8_t { pairs, parts };

Shape with_pairs(Dims shape) {
  Shape result(shape);
  result.push_back(2);
  return result;
}

/// The same view, of one part in an array of pairs.
View of_part(View view, std::size_t part) {
  view.start.push_back(static_cast<std::int64_t>(part));
  return view;
}

/// The same view, of whole pairs.
View of_pairs(View view) {
  view.add_axis(2, view.start.size());
  return of_part(std::move(view), 0);
}

class ComplexSplitter {
 public:
  ComplexSplitter(const Graph& source, Form form)
      : in_(source), out_(source.successor()), form_(form), values_(source.size()) {}

  Graph run() && {
    for (NodeId id = 0; id < in_.size(); ++id) values_[id] = rewrite(id);
    NodeIds outputs;
    for (const NodeId id : in_.outputs) append(outputs, id, form_);
    out_.outputs.assign(outputs.begin(), outputs.end());
    return std::move(out_);
  }

 private:
  /// What stands for a node. A complex one has either its parts or its pairs. It stays in pairs for
  /// as long as it is only moved, so a small write to a large argument is still made in place.
  struct Split {
    /// Of a real node, only the first.
    std::array<NodeId, 2> parts = {kNoNode, kNoNode};
    NodeId pairs = kNoNode;

    static Split real(NodeId id) { return {.parts = {id, kNoNode}}; }
    bool is_in_pairs() const { return pairs != kNoNode; }
  };

  /// A real node is each of its own parts, as a condition or an index is to both.
  NodeId part(NodeId id, std::size_t which) {
    const Split& value = values_[id];
    if (!value.is_in_pairs()) return value.parts[is_complex(in_.dtype(id)) ? which : 0];
    const View view = of_part(View::identity(in_.shape(id)), which);
    return out_.add({.op = Op::view, .stage = in_.stage(id), .attributes = view.encode()},
                    {&value.pairs, 1}, in_.shape(id), real_dtype(in_.dtype(id)));
  }

  NodeId pairs(NodeId id) {
    if (values_[id].is_in_pairs()) return values_[id].pairs;
    if (!is_complex(in_.dtype(id))) return part(id, 0);
    const NodeId zeros = out_.add_constant(0, with_pairs(in_.shape(id)), real_dtype(in_.dtype(id)));
    return updated(id, zeros, View::identity(in_.shape(id)), id);
  }

  /// An array of pairs with the shape of node `id`, in which `value` replaces a place.
  NodeId updated(NodeId id, NodeId base, const View& place, NodeId value) {
    for (std::size_t which = 0; which < 2; ++which) {
      base = out_.add(
          {.op = Op::update, .stage = in_.stage(id), .attributes = of_part(place, which).encode()},
          std::array{base, part(value, which)}, with_pairs(in_.shape(id)),
          real_dtype(in_.dtype(id)));
    }
    return base;
  }

  void append(NodeIds& list, NodeId id, Form form) {
    list.push_back(form == Form::pairs ? pairs(id) : part(id, 0));
    if (form == Form::parts && is_complex(in_.dtype(id))) list.push_back(part(id, 1));
  }

  /// A value that comes in this form, from one or two calls of `next(shape, dtype)`.
  template <class Next>
  static Split taken(Dims shape, DType dtype, Form form, Next next) {
    if (!is_complex(dtype)) return Split::real(next(shape, dtype));
    if (form == Form::pairs) return {.pairs = next(with_pairs(shape), real_dtype(dtype))};
    return {.parts = {next(shape, real_dtype(dtype)), next(shape, real_dtype(dtype))}};
  }

  Split on_each_part(NodeId id) {
    Split value;
    for (std::size_t which = 0; which < (is_complex(in_.dtype(id)) ? 2 : 1); ++which) {
      NodeIds inputs;
      for (const NodeId input : in_.inputs(id)) inputs.push_back(part(input, which));
      value.parts[which] =
          out_.add(in_.primitive(id), inputs, in_.shape(id), real_dtype(in_.dtype(id)));
    }
    return value;
  }

  Split on_pairs(NodeId id) {
    Primitive primitive = in_.primitive(id);
    if (primitive.op == Op::update) {
      return {.pairs = updated(id, pairs(in_.input(id, 0)), in_.view(id), in_.input(id, 1))};
    }
    if (primitive.op == Op::view) primitive.attributes = of_pairs(in_.view(id)).encode();
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(pairs(input));
    return {.pairs =
                out_.add(primitive, inputs, with_pairs(in_.shape(id)), real_dtype(in_.dtype(id)))};
  }

  Split map(NodeId id) {
    const NodeId first = in_.input(id, 0);
    const Fn fn = in_.fn(id);
    if (fn == Fn::complex) return {.parts = {part(first, 0), part(in_.input(id, 1), 0)}};
    if (fn == Fn::real || fn == Fn::imag) return Split::real(part(first, fn == Fn::real ? 0 : 1));
    // With an input in pairs, only a copy is left.
    return values_[first].is_in_pairs() ? on_pairs(id) : on_each_part(id);
  }

  /// How many arrays some of a node's inputs become, in parts.
  std::size_t part_count(NodeId id, std::size_t first, std::size_t count) const {
    for (const NodeId input : in_.inputs(id).subspan(first, count))
      count += is_complex(in_.dtype(input)) ? 1 : 0;
    return count;
  }

  std::vector<Split> results_of(NodeId id) {
    Primitive primitive = in_.primitive(id);
    Form form = Form::parts;
    if (primitive.op == Op::scan) {
      Scan loop = Scan::decode(primitive.attributes);
      loop.xs = part_count(id, loop.carries, loop.xs);
      loop.carries = part_count(id, 0, loop.carries);
      primitive.attributes = loop.encode();
    } else if (Composite composite = Composite::decode(primitive.attributes);
               composite.routine == nullptr) {
      composite.arguments = part_count(id, 0, composite.arguments);
      primitive.attributes = composite.encode();
    } else {
      form = Form::pairs;
    }
    const Graph& body = in_.body(id);
    if (has_complex(body))
      primitive.body = std::make_shared<const Graph>(ComplexSplitter(body, form).run());
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) append(inputs, input, form);
    const std::vector<NodeId> arrays =
        out_.add_results(out_.add(primitive, inputs, in_.shape(id), in_.dtype(id)));
    std::vector<Split> results;
    results.reserve(body.outputs.size());
    for (std::size_t next = 0; const NodeId output : body.outputs)
      results.push_back(
          taken({}, body.dtype(output), form, [&](Dims, DType) { return arrays[next++]; }));
    return results;
  }

  Split rewrite(NodeId id) {
    switch (in_.op(id)) {
      case Op::parameter:
        return taken(in_.shape(id), in_.dtype(id), form_,
                     [&](Dims shape, DType dtype) { return out_.add_parameter(shape, dtype); });
      case Op::map: return map(id);
      case Op::view:
      case Op::reshape:
      case Op::update:
      case Op::scatter:
        return values_[in_.input(id, 0)].is_in_pairs() ? on_pairs(id) : on_each_part(id);
      case Op::scan:
      case Op::composite: results_[id] = results_of(id); return {};
      // It matters only to derivatives, which have all been taken by now.
      case Op::custom:
        for (const NodeId input : in_.inputs(id)) results_[id].push_back(values_[input]);
        return {};
      case Op::result: return results_.at(in_.input(id, 0))[in_.attribute(id)];
      case Op::gather: break;
      case Op::constant:
      case Op::iota:
      case Op::check:
      case Op::argsort:
      case Op::reduce:
      case Op::contract:
      case Op::observe:
        JIFFY_ENSURE(part_count(id, 0, in_.inputs(id).size()) == in_.inputs(id).size());
    }
    return on_each_part(id);
  }

  const Graph& in_;
  Graph out_;
  Form form_;
  std::vector<Split> values_;
  std::unordered_map<NodeId, std::vector<Split>> results_;
};

}  // namespace

bool has_complex(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_complex(graph.dtype(id)) || (has_body(graph.op(id)) && has_complex(graph.body(id))))
      return true;
  }
  return false;
}

Computation in_real_parts(const Computation& computation) {
  const Graph& graph = computation.graph;
  Computation result{ComplexSplitter(graph, Form::pairs).run(), computation.strides,
                     computation.state};
  for (std::size_t at = 0; at < result.strides.size(); ++at) {
    if (!is_complex(graph.dtype(graph.parameters()[at]))) continue;
    for (std::int64_t& stride : result.strides[at]) stride *= 2;
    result.strides[at].push_back(1);
  }
  return result;
}

}  // namespace jiffy::graph
