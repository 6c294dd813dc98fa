#include "onnx/running/frame.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "jiffy/base/options.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/tensor/reads.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// A static value of up to this many elements is computed at once. Most are shapes.
constexpr std::int64_t kMostFolded = 64;

bool is_static(const Node& node, const Frame& frame) {
  if (node.op->has(Trait::random) || !node.bodies.empty()) return false;
  for (std::size_t at = 0; at < node.inputs.size(); ++at) {
    const Operand input = node.inputs[at];
    if (input.origin == Operand::Origin::absent || node.op->role_of(at) == 'T') continue;
    if (!frame[input].is_static) return false;
  }
  return true;
}

Tensor folded(const Tensor& x) {
  if (x.size() > kMostFolded) return x;
  if (!detail::is_ready(x)) {
    // Interpreting so little is quicker than compiling it.
    const ScopedOptions scope({.backend = "reference", .check_nan = false});
    eval(x);
  }
  return as_literal(x);
}

/// A branch would keep even the work that depends on none of its inputs, which could then not be
/// read. So static work is done as if no trace were open.
Values run_static(const Call& call) {
  // `jit` would take these handles for captured ones, and drop its program when they are destroyed.
  const detail::Unobserved unobserved;
  Values results;
  {
    const detail::OutsideTraces outside;
    results = call.translate();
    for (Value& result : results) {
      if (result.tensor.has_value()) result.tensor = folded(result.tensor);
      result.is_static = true;
    }
  }
  Values own = results;
  const detail::OutsideTraces outside;
  results.clear();
  return own;
}

}  // namespace

Tensor as_literal(const Tensor& x) {
  if (x.size() != 1 || is_complex(x.dtype()) || x.dtype() == uint64) return x;
  if (!is_floating(x.dtype()))
    return full(x.shape(), x.dtype() == bool_ ? Tensor(x.item<bool>()) : x.item<std::int64_t>(),
                x.dtype());
  const auto number = x.item<double>();
  return std::isnan(number) ? x : full(x.shape(), number, x.dtype());
}

const Tensor& tensor_in(const Value& value) {
  if (value.tensor.has_value()) return value.tensor;
  reject("a tensor is needed, not {}", value.sequence ? "a sequence" : "an absent value");
}

Tensors tensors_in(std::span<const Value> values) {
  Tensors tensors;
  tensors.reserve(values.size());
  for (const Value& value : values) tensors.push_back(tensor_in(value));
  return tensors;
}

const Value& Frame::operator[](Operand operand) const {
  switch (operand.origin) {
    case Operand::Origin::absent: reject("an input is missing");
    case Operand::Origin::constant: return (*surroundings_->constants)[operand.index];
    case Operand::Origin::tree: return surroundings_->tree[operand.index];
    case Operand::Origin::computed: break;
  }
  const Frame* owner = this;
  while (operand.index < owner->graph_->first) owner = owner->outer_;
  return owner->values_[operand.index - owner->graph_->first];
}

void Frame::run_node(const Node& node) {
  const Call call(node, *this);
  Values results = is_static(node, *this) ? run_static(call) : call.translate();
  for (std::size_t at = 0; at < node.outputs.size(); ++at) {
    if (!call.wants(at)) continue;
    if (at >= results.size()) reject("it gives {} outputs, not {}", results.size(), at + 1);
    values_[node.outputs[at].index - graph_->first] = std::move(results[at]);
  }
  // A value that could still be reached would be stored if the pending work were run.
  for (const std::size_t value : node.last_reads) values_[value - graph_->first] = {};
}

Values Frame::run(Values inputs) && {
  if (inputs.size() != graph_->input_count)
    reject("its graph takes {} inputs, not {}", graph_->input_count, inputs.size());
  values_.resize(graph_->end - graph_->first);
  std::ranges::move(inputs, values_.begin());
  for (const Node& node : graph_->nodes) {
    in_context([&] { return fmt::format("{} {}", node.op->name, io::quote(node.name)); },
               [&] { run_node(node); });
  }
  Values outputs;
  outputs.reserve(graph_->outputs.size());
  for (const Operand output : graph_->outputs) outputs.push_back((*this)[output]);
  return outputs;
}

}  // namespace jiffy::onnx
