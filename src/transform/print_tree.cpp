// The pending work is made a graph, which is then recorded twice more. Once, each node that is
// shown gets a label, and the compiled program says what became of it. Once, each has a zero added
// to it, whose gradient is the node's.

#include "jiffy/transform/print_tree.hpp"

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <set>

#include "base/columns.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "compile/compile.hpp"
#include "graph/print.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/print.hpp"
#include "jiffy/transform/tape.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/derivative.hpp"
#include "transform/replay.hpp"

namespace jiffy {
namespace detail {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// Given a node and its value, returns what the later nodes are to use.
using Substitute = std::function<Tensor(NodeId, const Tensor&)>;

/// As `replay_quietly`, but loops are traced anew, so that they keep what a gradient needs.
std::vector<Tensor> retrace(const Graph& graph, std::span<const Tensor> inputs,
                            const Substitute& substitute) {
  std::vector<Tensor> values(graph.size());
  std::map<NodeId, std::vector<Tensor>> loops;
  for (NodeId id = 0; id < graph.size(); ++id) {
    std::vector<Tensor> operands;
    for (const NodeId input : graph.inputs(id)) operands.push_back(values[input]);
    if (graph.op(id) == Op::scan) {
      const auto loop = graph::Scan::decode(graph.attributes(id));
      const std::span<const Tensor> all = operands;
      const auto step = [&](std::span<const Tensor> given) {
        return retrace(graph.body(id), joined(given, all.subspan(given.size())), nullptr);
      };
      loops[id] = record_loop("print_tree", loop, step, all.first(loop.carries),
                              all.subspan(loop.carries, loop.xs));
      continue;
    }
    if (graph.op(id) == Op::parameter) {
      values[id] = typed(inputs[graph.attribute(id)]);
    } else if (graph.op(id) == Op::result && loops.contains(graph.input(id, 0))) {
      values[id] = loops[graph.input(id, 0)][graph.attribute(id)];
    } else {
      values[id] = replay_node(graph, id, operands);
    }
    if (substitute) values[id] = substitute(id, values[id]);
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

/// The first few elements.
std::string glimpse(const Tensor& x) {
  constexpr std::int64_t kShown = 3;
  const Tensor first = detail::reshape(x, {x.size()})(slice(0, kShown));
  eval(first);
  std::string out;
  for (std::int64_t at = 0; at < first.size(); ++at) {
    if (at > 0) out += ' ';
    out += is_floating(x.dtype()) ? text("{:.4g}", first(at).item<double>()) : to_string(first(at));
  }
  return x.ndim() == 0 ? out : text("[{}{}]", out, x.size() > kShown ? " ..." : "");
}

class TreePrinter {
 public:
  TreePrinter(const Tensor& x, const PrintTreeOptions& options)
      : options_(with_defaults({})),
        recording_(Draft().finish({}, {&x, 1})),
        graph_(recording_.graph),
        wants_gradients_(options.gradients && is_floating(x.dtype())) {
    find_labels();
    add_line(graph_.outputs[0], options.depth, "", "");
    find_places();
    find_values();
  }

  std::string str() const {
    std::vector<std::vector<std::string>> rows{{"node", "type", "value", "gradient", "place"}};
    for (const auto& [id, start, is_repeat] : lines_) {
      const Shown& node = shown_.at(id);
      const std::string type = text("{}{}", graph_.dtype(id), Shape(graph_.shape(id)));
      if (is_repeat) {
        rows.push_back({start, type, "as above", "", ""});
      } else {
        rows.push_back({start, type, glimpse(node.value),
                        node.gradient.has_value() ? glimpse(node.gradient) : "", node.place});
      }
    }
    if (!wants_gradients_) {
      for (std::vector<std::string>& row : rows) row.erase(row.begin() + 3);
    }
    return in_columns(rows, 0, 80);
  }

 private:
  struct Line {
    NodeId id;
    std::string start;
    bool is_repeat;
  };
  struct Shown {
    Tensor value;
    Tensor gradient;
    std::string place;
  };

  /// Skips what the user did not write: copies, and the views that broadcast an operand.
  NodeId written(NodeId id) const {
    const auto is_implicit = [&] {
      if (graph_.op(id) == Op::map) return graph_.fn(id) == graph::Fn::copy;
      return graph_.op(id) == Op::view && broadcasts(id);
    };
    while (is_implicit()) id = graph_.input(id, 0);
    return id;
  }

  bool broadcasts(NodeId id) const {
    const Dims source = graph_.shape(graph_.input(id, 0));
    const Dims shape = graph_.shape(id);
    const auto fits = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
    return source.size() <= shape.size() &&
           std::ranges::equal(source, shape.last(source.size()), fits) &&
           graph_.view(id) == graph::View::broadcast(source, shape);
  }

  const Node* leaf(NodeId id) const {
    return graph_.op(id) == Op::parameter ? &node_of(recording_.captured[graph_.attribute(id)])
                                          : nullptr;
  }

  /// A literal is a constant of the program, unless it has been given a name.
  bool is_constant(NodeId id) const {
    return leaf(id) != nullptr && leaf(id)->value.is_literal() && !labels_.contains(id);
  }

  void find_labels() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node* node = leaf(id);
      const bool was_label =
          node != nullptr && node->primitive.op == Op::map && !node->primitive.attributes.empty();
      const std::string name = was_label ? graph::decode_text(node->primitive.attributes)
                                         : graph::label_held_by(graph_, id);
      if (!name.empty()) labels_[written(id)] += text(" '{}'", name);
    }
  }

  void add_line(NodeId given, int depth, const std::string& branch, const std::string& indent) {
    const NodeId id = written(given);
    const NodeId source = graph_.op(id) == Op::result ? graph_.input(id, 0) : id;
    const std::span<const NodeId> operands = graph_.inputs(source);
    std::string name = graph::operation_name(graph_.op(source), graph_.fn(source));
    if (graph_.op(source) == Op::composite)
      name = graph::Composite::decode(graph_.attributes(source)).name;
    if (leaf(id) != nullptr) name = is_constant(id) ? "constant" : "tensor";
    if (labels_.contains(id)) name += labels_.at(id);
    const bool is_repeat = expanded_.contains(id);
    const bool is_cut = depth == 0 && !operands.empty() && !is_repeat;
    shown_.try_emplace(id);
    lines_.push_back({id, branch + name + (is_cut ? " ..." : ""), is_repeat});
    if (is_repeat || is_cut || operands.empty()) return;
    expanded_.insert(id);
    for (std::size_t at = 0; at < operands.size(); ++at) {
      const bool is_last = at + 1 == operands.size();
      add_line(operands[at], depth - 1, indent + (is_last ? "`- " : "|- "),
               indent + (is_last ? "   " : "|  "));
    }
  }

  static std::vector<Tensor> pull_back_ones(const Tape& tape, const Tensor& output) {
    const Tensor seed = ones(output.shape(), output.dtype());
    return tape.pull_back({&output, 1}, {&seed, 1});
  }

  /// The value and the leaves' gradients, with each shown node labelled by its id.
  graph::Computation labelled_computation() const {
    graph::Computation computation;
    Trace trace(Trace::Kind::jit);
    std::optional<Tape> tape;
    if (wants_gradients_) tape.emplace();
    std::vector<Tensor> inputs;
    for (const NodeId id : graph_.parameters()) {
      const Tensor& given = recording_.captured[inputs.size()];
      if (is_constant(id)) {
        inputs.push_back(given);
        continue;
      }
      computation.strides.push_back(node_of(given).value.strides);
      const Tensor input = trace.input(given.shape(), given.dtype());
      inputs.push_back(tape ? tape->watch(input) : input);
    }
    std::vector<Tensor> outputs = retrace(graph_, inputs, [&](NodeId id, const Tensor& value) {
      return shown_.contains(id) && leaf(id) == nullptr ? label(value, text("%{}", id)) : value;
    });
    for (const Tensor& gradient :
         tape ? pull_back_ones(*tape, outputs[0]) : std::vector<Tensor>()) {
      if (gradient.has_value()) outputs.push_back(gradient);
    }
    Recording recording = trace.finish(outputs);
    for (const Tensor& captured : recording.captured)
      computation.strides.push_back(row_major(captured.shape()));
    computation.graph = std::move(recording.graph);
    return computation;
  }

  void find_places() {
    runtime::Journal journal(true);
    compile::compile(labelled_computation(), options_, journal);
    const std::vector<Profile::Instruction>& instructions = journal.outline.profile.instructions;
    for (auto& [id, node] : shown_) {
      const std::string name = text("%{}", id);
      const auto having = [&](std::vector<std::string> Profile::Instruction::* labels) {
        std::string numbers;
        for (std::size_t at = 0; at < instructions.size(); ++at) {
          if (std::ranges::count(instructions[at].*labels, name) > 0) numbers += text(" #{}", at);
        }
        return numbers;
      };
      if (leaf(id) != nullptr) {
        node.place = is_constant(id) ? "in the code" : "stored, as an argument";
      } else if (const std::string stored = having(&Profile::Instruction::stored_labels);
                 !stored.empty()) {
        node.place = "stored by" + stored;
      } else if (const std::string inlined = having(&Profile::Instruction::inlined_labels);
                 !inlined.empty()) {
        node.place = "inlined in" + inlined;
      } else {
        node.place = "needs no instruction";
      }
    }
  }

  void find_values() {
    Tape tape;
    std::map<NodeId, Tensor> nudges;
    for (const auto& entry : shown_) {
      const NodeId id = entry.first;
      if (!wants_gradients_ || is_constant(id) || !is_inexact(graph_.dtype(id))) continue;
      // Adding -0 changes no number, not even a zero.
      nudges[id] = tape.watch(full(Shape(graph_.shape(id)), -0.0, graph_.dtype(id)));
    }
    std::vector<Tensor> wanted =
        retrace(graph_, recording_.captured, [&](NodeId id, const Tensor& value) {
          if (shown_.contains(id)) shown_[id].value = value;
          return nudges.contains(id) ? value + nudges[id] : value;
        });
    const std::vector<Tensor> gradients =
        wants_gradients_ ? pull_back_ones(tape, wanted[0]) : std::vector<Tensor>();
    for (auto gradient = gradients.begin(); const auto& [id, nudge] : nudges) {
      wanted.push_back(shown_[id].gradient = or_zeros(*gradient++, nudge));
    }
    for (const auto& entry : shown_) wanted.push_back(entry.second.value);
    evaluate(wanted);
  }

  Options options_;
  Recording recording_;
  const Graph& graph_;
  bool wants_gradients_;
  std::map<NodeId, std::string> labels_;
  std::vector<Line> lines_;
  std::set<NodeId> expanded_;
  std::map<NodeId, Shown> shown_;
};

}  // namespace
}  // namespace detail

void print_tree(std::ostream& out, const Tensor& x, const PrintTreeOptions& options) {
  constexpr int kMaxDepth = 1000;
  if (options.depth < 0 || options.depth > kMaxDepth) {
    fail("print_tree: the depth must be from 0 to {}, not {}", kMaxDepth, options.depth);
  }
  if (detail::node_of(x).trace != 0) {
    fail(
        "print_tree: a traced {}{} has no values yet; call the function outside jit, vmap and "
        "loops",
        x.dtype(), x.shape());
  }
  Options compile = options.compile;
  compile.check_nan = false;
  const ScopedOptions scope(compile);
  out << detail::TreePrinter(x, options).str();
}

void print_tree(const Tensor& x, const PrintTreeOptions& options) {
  print_tree(std::cout, x, options);
}

}  // namespace jiffy
