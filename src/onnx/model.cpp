#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <utility>

#include "io/file.hpp"
#include "jiffy/onnx/onnx.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/transform/jit.hpp"
#include "onnx/running/frame.hpp"

namespace jiffy::onnx {
namespace {

std::string names_of(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port& port : ports) names.push_back(io::quote(port.name));
  return fmt::format("{} ({})", ports.size(), fmt::join(names, ", "));
}

bool has_shape(const Port& port, const Tensor& x) {
  const auto fits = [](const Dimension& axis, std::int64_t extent) {
    return axis.extent.value_or(extent) == extent;
  };
  return !port.shape || std::ranges::equal(*port.shape, x.shape(), fits);
}

Tensor as_input(const Port& port, const Tensor& x) {
  const DType dtype = *port.dtype;
  const bool rounds = is_inexact(dtype) && (is_complex(dtype) || !is_complex(x.dtype()));
  const bool is_whole = detail::is_plain_number(x) && is_integer(x.dtype()) && is_integer(dtype);
  const bool converts = rounds || is_whole || can_cast(x.dtype(), dtype);
  if (converts && has_shape(port, x)) return asarray(x, dtype);
  throw Error(fmt::format("onnx: the input {} must be {}, not {}{}", io::quote(port.name),
                          type_of(port), to_string(x.dtype()), to_string(x.shape())),
              converts ? Error::Kind::value : Error::Kind::type);
}

Tensors tree_of(const Model& model, const Definition& definition) {
  Tensors tree;
  tree.reserve(definition.tree.size());
  for (const std::string& name : definition.tree) {
    auto found = model.weights.find(name);
    if (found == model.weights.end()) {
      found = model.frozen->find(name);
      if (found == model.frozen->end()) reject("onnx: the weight {} is missing", io::quote(name));
    }
    tree.push_back(found->second);
  }
  if (const std::size_t count = model.weights.size() + model.frozen->size(); count != tree.size())
    reject("onnx: the model has {} tensors, but its graph has {}; is a name misspelt?", count,
           tree.size());
  return tree;
}

Tensors inputs_for(const Description& description, const Tensors& given) {
  if (given.size() != description.inputs.size())
    reject("onnx: the model's inputs are {}, not {}", names_of(description.inputs), given.size());
  Tensors inputs;
  inputs.reserve(given.size());
  for (const Port& port : description.inputs)
    inputs.push_back(as_input(port, given[inputs.size()]));
  return inputs;
}

Tensors replay_graph(const Definition& definition, const Tensors& tree, const Tensors& inputs,
                     Rng* rng) {
  const Surroundings surroundings{&definition.constants, {tree.begin(), tree.end()}, rng};
  return in_context(
      [] { return std::string("onnx"); },
      [&] {
        return tensors_in(
            Frame(surroundings, nullptr, definition.graph).run({inputs.begin(), inputs.end()}));
      });
}

/// What an error becomes while a graph is traced, to tell it from one in the program.
struct UntraceableGraph : std::exception {};

}  // namespace

/// A graph as a jitted function of its tree and its inputs.
class Model::Compiled {
 public:
  explicit Compiled(const Definition& definition)
      : definition_(&definition),
        function_(jit([&definition](const Tensors& tree, const Tensors& inputs) {
          try {
            return replay_graph(definition, tree, inputs, nullptr);
          } catch (const Error&) {
            throw UntraceableGraph();
          }
        })) {}

  Tensors run(const Tensors& tree, const Tensors& inputs) {
    if (detail::in_transform() || reads_values_)
      return replay_graph(*definition_, tree, inputs, nullptr);
    try {
      return function_(tree, inputs);
    } catch (const UntraceableGraph&) {
      // If the fault is in the graph or in the inputs, it comes up again here.
      Tensors outputs = replay_graph(*definition_, tree, inputs, nullptr);
      reads_values_ = true;
      return outputs;
    }
  }

 private:
  const Definition* definition_;
  std::function<Tensors(const Tensors&, const Tensors&)> function_;
  /// Whether it has been found to run only on inputs that can be read.
  std::atomic<bool> reads_values_ = false;
};

std::string type_of(const Port& port) {
  const std::string dtype = port.dtype ? to_string(*port.dtype) : "?";
  if (!port.shape) return dtype + "[...]";
  std::vector<std::string> axes;
  axes.reserve(port.shape->size());
  for (const auto& [extent, name] : *port.shape)
    axes.push_back(extent ? std::to_string(*extent) : name.empty() ? "?" : unquoted(name));
  return fmt::format("{}[{}]", dtype, fmt::join(axes, ", "));
}

Model::Model(std::shared_ptr<const Definition> definition)
    : definition_(std::move(definition)),
      compiled_(std::make_shared<Compiled>(this->definition())),
      fingerprint_(description().fingerprint) {}

const Definition& Model::definition() const {
  if (definition_ == nullptr) reject("onnx: this model has no graph; get one from onnx::load");
  return *definition_;
}

const Description& Model::description() const { return definition().description; }

void Model::check_output_count(std::size_t count) const {
  const std::vector<Port>& outputs = description().outputs;
  if (count == outputs.size()) return;
  reject("onnx: the model's outputs are {}, not {}; use call<{}>(inputs...)", names_of(outputs),
         count, outputs.size());
}

Tensors Model::run(const Tensors& inputs) const {
  const Tensors tree = tree_of(*this, definition());
  return compiled_->run(tree, inputs_for(description(), inputs));
}

Tensors Model::run(const Tensors& inputs, Rng& rng) const {
  return replay_graph(definition(), tree_of(*this, definition()), inputs_for(description(), inputs),
                      &rng);
}

}  // namespace jiffy::onnx
