#include "onnx/reading/linking.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "io/file.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

using Origin = Operand::Origin;

constexpr int kDeepestNesting = 64;
/// Functions that each call the next one twice make a small file into any number of nodes.
constexpr std::size_t kMostExpandedBytes = std::size_t{32} << 20;

struct Scope;

/// An attribute, and the scope in which the names in its graph are found.
struct Bound {
  const AttributeMessage* attribute;
  const Scope* scope;
};
using Bindings = std::map<std::string_view, Bound>;

/// The names of one graph, or of one call of a function.
struct Scope {
  const Opsets* opsets;
  /// The attributes of the function that it is in.
  const Bindings* attributes;
  const Scope* outer = nullptr;
  std::unordered_map<std::string_view, Operand> names = {};

  Operand find(std::string_view name) const {
    if (name.empty()) return {};
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      const auto found = scope->names.find(name);
      if (found != scope->names.end()) return found->second;
    }
    reject("{} is used, but nothing before that defines it", io::quote(name));
  }

  void define(std::string_view name, Operand operand) {
    if (!name.empty() && !names.emplace(name, operand).second)
      reject("{} is defined twice", io::quote(name));
  }
};

Bindings attributes_of(const NodeMessage& message, const Scope& scope) {
  Bindings bindings;
  for (const AttributeMessage& attribute : message.attributes) {
    Bound bound{&attribute, &scope};
    if (!attribute.reference.empty()) {
      const auto given = scope.attributes->find(attribute.reference);
      if (given == scope.attributes->end()) continue;
      bound = given->second;
    }
    if (!bindings.emplace(attribute.value.name, bound).second)
      reject("a node has the attribute {} twice", io::quote(attribute.value.name));
  }
  return bindings;
}

class Linker {
 public:
  explicit Linker(const ModelMessage& model) : model_(&model) {
    for (const FunctionMessage& function : model.functions)
      functions_[{function.domain, function.name, function.overload}] = &function;
  }

  Linked run(const GraphMessage& message) && {
    const Bindings none;
    linked_.graph = link_graph(message, {&model_->opsets, &none});
    if (!lacking_.empty()) reject("it needs what Jiffy lacks: {}", fmt::join(lacking_, ", "));
    return std::move(linked_);
  }

 private:
  Operand computed() { return {Origin::computed, next_value_++}; }

  Operand store(Stored stored) {
    linked_.stored.push_back(std::move(stored));
    return {Origin::constant, linked_.stored.size() - 1};
  }

  /// Each call of a function shares the tensors in it.
  Operand store_once(Bytes bytes, std::string_view name, bool is_initializer) {
    const auto [place, is_new] = places_.try_emplace(bytes.data());
    if (!is_new) return place->second;
    TensorMessage message = parse_tensor(bytes);
    return place->second = store({std::string(is_initializer ? message.name : name),
                                  std::move(message), is_initializer});
  }

  Graph link_graph(const GraphMessage& message, Scope scope) {
    const bool is_top = scope.outer == nullptr;
    if (message.has_sparse_initializers) lacking_.emplace("sparse tensors");
    for (const Bytes bytes : message.initializers) {
      const Operand operand = store_once(bytes, {}, true);
      scope.define(linked_.stored[operand.index].message.name, operand);
    }
    Graph graph{.first = next_value_};
    for (const Bytes bytes : message.inputs) {
      ValueMessage input = parse_value(bytes);
      const auto stored = scope.names.find(input.name);
      if (stored != scope.names.end() && stored->second.origin == Origin::constant) continue;
      scope.define(input.name, computed());
      if (is_top) linked_.inputs.push_back(std::move(input));
    }
    graph.input_count = next_value_ - graph.first;
    add_nodes(message.nodes, scope, graph);
    for (const Bytes bytes : message.outputs) {
      ValueMessage output = parse_value(bytes);
      graph.outputs.push_back(scope.find(output.name));
      if (graph.outputs.back().origin == Origin::absent) reject("an output has no value");
      if (is_top) linked_.outputs.push_back(std::move(output));
    }
    graph.end = next_value_;
    return graph;
  }

  void add_nodes(const std::vector<Bytes>& nodes, Scope& scope, Graph& graph) {
    if (++depth_ > kDeepestNesting)
      reject("its functions and graphs nest over {} deep; does one call itself?", kDeepestNesting);
    for (const Bytes bytes : nodes) add_node(parse_node(bytes), scope, graph);
    --depth_;
  }

  void add_node(const NodeMessage& message, Scope& scope, Graph& graph) {
    Node node;
    node.name =
        message.name.empty() && !message.outputs.empty() ? message.outputs[0] : message.name;
    for (const std::string_view name : message.inputs) {
      // With a sparse tensor missing, its name is too.
      node.inputs.push_back(lacking_.empty() ? scope.find(name) : Operand{Origin::computed});
    }
    Bindings attributes = attributes_of(message, scope);
    const auto function = functions_.find({message.domain, message.op_type, message.overload});
    std::vector<Operand> outputs =
        function == functions_.end()
            ? add_operator(message, std::move(node), attributes, scope, graph)
            : expand(*function->second, node.inputs, std::move(attributes), graph);
    if (outputs.size() < message.outputs.size()) {
      reject("{} gives {} outputs, not {}", unquoted(message.op_type), outputs.size(),
             message.outputs.size());
    }
    for (std::size_t at = 0; at < message.outputs.size(); ++at)
      scope.define(message.outputs[at], outputs[at]);
  }

  std::vector<Operand> expand(const FunctionMessage& function, std::vector<Operand> inputs,
                              Bindings attributes, Graph& graph) {
    if (inputs.size() > function.inputs.size()) {
      reject("the function {} takes {} inputs, not {}", io::quote(function.name),
             function.inputs.size(), inputs.size());
    }
    if (!expanded_.insert(&function).second) charge(function.whole.size());
    Scope scope{function.opsets.contains("") ? &function.opsets : &model_->opsets, &attributes};
    for (const AttributeMessage& fallback : function.defaults)
      attributes.try_emplace(fallback.value.name, Bound{&fallback, &scope});
    inputs.resize(function.inputs.size());
    for (std::size_t at = 0; at < inputs.size(); ++at)
      scope.define(function.inputs[at], inputs[at]);
    add_nodes(function.nodes, scope, graph);
    std::vector<Operand> outputs;
    outputs.reserve(function.outputs.size());
    for (const std::string_view name : function.outputs) outputs.push_back(scope.find(name));
    return outputs;
  }

  void charge(std::size_t bytes) {
    expanded_bytes_ += bytes;
    if (expanded_bytes_ > kMostExpandedBytes)
      reject("its functions expand to over {} MiB of nodes", kMostExpandedBytes >> 20);
  }

  /// Null if it is lacking.
  const Operator* find_supported(const NodeMessage& message, std::int64_t opset) {
    const Operator* op = message.domain.empty() ? find_operator(message.op_type) : nullptr;
    if (op != nullptr && (opset < 1 || opset > kNewestOpset))
      reject("its opset is {}, and Jiffy knows those up to {}", opset, kNewestOpset);
    if (op != nullptr && opset >= op->since) return op;
    std::string name = unquoted(message.op_type);
    if (!message.domain.empty()) name = unquoted(message.domain) + "." + name;
    lacking_.insert(op == nullptr ? name : fmt::format("{} before opset {}", name, op->since));
    return nullptr;
  }

  void add_attribute(Node& node, std::string_view name, const Bound& bound, const Scope& scope) {
    Attribute attribute = bound.attribute->value;
    const Bytes contents = bound.attribute->contents;
    if (bound.scope != &scope) {
      charge(contents.size() + attribute.integers.size() + attribute.reals.size());
      for (const std::string& text : attribute.texts) charge(text.size() + 1);
    }
    attribute.name = name;
    if (attribute.kind == Attribute::Kind::tensor) {
      attribute.integers = {
          static_cast<std::int64_t>(store_once(contents, node.name, false).index)};
    } else if (attribute.kind == Attribute::Kind::graph) {
      attribute.integers = {std::ssize(node.bodies)};
      node.bodies.push_back(link_graph(
          parse_graph(contents), {bound.scope->opsets, bound.scope->attributes, bound.scope}));
    }
    if (node.op != nullptr && !node.op->has_attribute(name))
      lacking_.insert(fmt::format("{} with {}", node.op->name, io::quote(name)));
    node.attributes.push_back(std::move(attribute));
  }

  std::vector<Operand> add_operator(const NodeMessage& message, Node node,
                                    const Bindings& attributes, const Scope& scope, Graph& graph) {
    const auto opset = scope.opsets->find("");
    if (opset != scope.opsets->end()) {
      node.opset = opset->second;
    } else if (message.domain.empty()) {
      reject("it is cut short, or names no version of the standard operators");
    }
    node.op = find_supported(message, node.opset);
    if (node.op != nullptr && node.op->name == "Constant" && !message.outputs.empty())
      node.name = message.outputs[0];
    for (const auto& [name, bound] : attributes) add_attribute(node, name, bound, scope);
    if (lacking_.empty()) {
      check_node(node);
      if (const std::optional<Operand> same = alias_of(node, message)) return {*same};
    }
    for (std::size_t at = 0; at < message.outputs.size(); ++at) node.outputs.push_back(computed());
    return graph.nodes.emplace_back(std::move(node)).outputs;
  }

  /// The output of a node that computes nothing.
  std::optional<Operand> alias_of(const Node& node, const NodeMessage& message) {
    if (node.op->name == "Constant" && node.attributes.size() == 1 &&
        node.attributes[0].kind == Attribute::Kind::tensor) {
      return Operand{Origin::constant, static_cast<std::size_t>(node.attributes[0].integers[0])};
    }
    if (node.op->name != "Identity") return std::nullopt;
    const Operand input = node.inputs[0];
    // PyTorch stores tensors that happen to be equal once, and gives the others their names back
    // like this. They must train apart.
    if (model_->producer != "pytorch" || depth_ > 1 || input.origin != Origin::constant ||
        !linked_.stored[input.index].is_initializer || message.outputs.empty())
      return input;
    TensorMessage copy = linked_.stored[input.index].message;
    charge(copy.integers.size() + copy.floating.size());
    return store({std::string(message.outputs[0]), std::move(copy), true});
  }

  const ModelMessage* model_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const FunctionMessage*>
      functions_;
  Linked linked_;
  std::set<std::string> lacking_;
  std::unordered_map<const char*, Operand> places_;
  std::set<const FunctionMessage*> expanded_;
  std::size_t expanded_bytes_ = 0;
  std::size_t next_value_ = 0;
  int depth_ = 0;
};

}  // namespace

Linked link(const ModelMessage& model, const GraphMessage& graph) {
  return Linker(model).run(graph);
}

}  // namespace jiffy::onnx
