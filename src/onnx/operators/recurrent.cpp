// RNN, GRU and LSTM. Each gate has its own products, so that no step slices anything and the gates'
// formulas fuse with them. The inputs' products are taken for the whole sequence, before the loop.

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/scan.hpp"
#include "onnx/operators/activations.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

struct Cell;

struct CellKind {
  std::int64_t gates;
  /// The hidden values, and after them an LSTM's cell.
  std::size_t states;
  std::span<const std::string_view> activations;
  /// From each gate's share of the input, to the next state.
  Tensors (*step)(const Cell& cell, const Tensors& input, const Tensors& state);
};

/// The functions of all directions. Each takes the next alpha and beta, if it has a use for them.
std::vector<Activation> activations_of(const Call& call, const CellKind& kind, std::size_t count) {
  const std::vector<std::string> names = call.texts("activations");
  if (!names.empty() && names.size() < count)
    reject("it needs {} activations, not {}", count, names.size());
  Reals alphas = call.reals("activation_alpha");
  Reals betas = call.reals("activation_beta");
  const auto take_first = [](Reals& given, std::optional<double>& setting) {
    if (!setting || given.empty()) return;
    setting = given.front();
    given.erase(given.begin());
  };
  std::vector<Activation> all;
  all.reserve(count);
  for (std::size_t at = 0; at < count; ++at) {
    all.push_back(find_activation(names.empty() ? kind.activations[at % kind.activations.size()]
                                                : names[at]));
    take_first(alphas, all.back().alpha);
    take_first(betas, all.back().beta);
  }
  return all;
}

/// One direction's weights and settings. Each list has a tensor for each gate.
struct Cell {
  const Call* call;
  std::span<const Activation> functions;
  Tensors input_weights = {};
  Tensors hidden_weights = {};
  /// The inputs' biases, and then those of the hidden values.
  Tensors biases = {};
  Tensors peepholes = {};

  Tensor apply(std::size_t function, const Tensor& x) const {
    const Activation& chosen = functions[function];
    return chosen.apply(x, chosen.alpha.value_or(0), chosen.beta.value_or(0));
  }

  Tensor gate(std::size_t function, const Tensor& x) const {
    return apply(function,
                 call->has("clip") ? clip(x, -call->real("clip"), call->real("clip")) : x);
  }

  Tensor of_input(std::size_t gate, const Tensor& x) const {
    const Tensor product = matmul(x, input_weights[gate]);
    return biases.empty() ? product : product + biases[gate];
  }

  Tensor of_hidden(std::size_t gate, const Tensor& x) const {
    const Tensor product = matmul(x, hidden_weights[gate]);
    return biases.empty() ? product : product + biases[hidden_weights.size() + gate];
  }
};

Tensors plain_step(const Cell& cell, const Tensors& input, const Tensors& state) {
  return {cell.gate(0, input[0] + cell.of_hidden(0, state[0]))};
}

Tensors gated_step(const Cell& cell, const Tensors& input, const Tensors& state) {
  const Tensor& hidden = state[0];
  const Tensor update = cell.gate(0, input[0] + cell.of_hidden(0, hidden));
  const Tensor reset = cell.gate(0, input[1] + cell.of_hidden(1, hidden));
  const Tensor fresh = cell.gate(
      1, input[2] + (cell.call->flag("linear_before_reset") ? reset * cell.of_hidden(2, hidden)
                                                            : cell.of_hidden(2, reset * hidden)));
  return {fresh + update * (hidden - fresh)};
}

/// The gates are in the order input, output, forget and candidate.
Tensors long_memory_step(const Cell& cell, const Tensors& input, const Tensors& state) {
  const auto total = [&](std::size_t gate) { return input[gate] + cell.of_hidden(gate, state[0]); };
  const auto gate = [&](std::size_t at, const Tensor& memory) {
    return cell.gate(0,
                     cell.peepholes.empty() ? total(at) : total(at) + cell.peepholes[at] * memory);
  };
  const Tensor let_in = gate(0, state[1]);
  const Tensor kept = cell.call->flag("input_forget") ? 1 - let_in : gate(2, state[1]);
  const Tensor memory = kept * state[1] + let_in * cell.gate(1, total(3));
  return {gate(1, memory) * cell.apply(2, memory), memory};
}

/// The last state, and the hidden values at each time. `x` is [time, batch, features].
std::pair<Tensors, Tensor> run_cell(const CellKind& kind, const Cell& cell, const Tensor& x,
                                    const Tensors& first, bool reverse) {
  Tensors inputs;
  for (std::size_t gate = 0; gate < cell.input_weights.size(); ++gate)
    inputs.push_back(cell.of_input(gate, x));
  // Past the end of its own sequence, a member of the batch keeps its state and gives zeros.
  const bool has_lengths = cell.call->has(4);
  if (has_lengths)
    inputs.push_back(laid_along(arange(x.shape(0)), 0, 3) < laid_along((*cell.call)[4], 1, 3));
  const auto step = [&](const Tensors& state, const Tensors& input) {
    Tensors next = kind.step(cell, input, state);
    if (!has_lengths) return std::pair(next, next[0]);
    for (std::size_t at = 0; at < next.size(); ++at)
      next[at] = where(input.back(), next[at], state[at]);
    return std::pair(next, where(input.back(), next[0], 0));
  };
  if (x.shape(0) != 1) return scan(step, first, inputs, {.reverse = reverse});
  for (Tensor& input : inputs) input = input(0);
  const auto [last, hidden] = step(first, inputs);
  return {last, expand_dims(hidden, 0)};
}

Values run_layer(const Call& call, const CellKind& kind) {
  const std::string_view direction =
      call.choice("direction", {"forward", "reverse", "bidirectional"});
  const std::int64_t directions = direction == "bidirectional" ? 2 : 1;
  const bool is_batch_first = call.flag("layout");
  const auto batch_second = [&](const Tensor& x) { return is_batch_first ? swapaxes(x, 0, 1) : x; };
  const Tensor x = batch_second(call.with_rank(0, 3));
  const std::int64_t size = call.count("hidden_size", call[2].shape(-1));
  const auto input_of_shape = [&](std::size_t input, const Shape& shape) {
    if (call[input].shape() != shape)
      reject("input {} must have shape {}, not {}", input, to_string(shape),
             to_string(call[input].shape()));
    return call[input];
  };
  const Tensor weights = input_of_shape(1, {directions, kind.gates * size, x.shape(2)});
  const Tensor recurrence = input_of_shape(2, {directions, kind.gates * size, size});
  const DType dtype = result_type(x, weights, recurrence);
  const Tensor nothing = zeros({directions, x.shape(1), size}, dtype);
  const std::size_t each = kind.activations.size();
  const std::vector<Activation> functions =
      activations_of(call, kind, each * static_cast<std::size_t>(directions));

  // The hidden values at each time, and then each part of the last state.
  std::vector<Tensors> results(1 + kind.states);
  for (std::int64_t at = 0; at < directions; ++at) {
    Cell cell{&call, std::span(functions).subspan(static_cast<std::size_t>(at) * each, each)};
    cell.input_weights = split(transpose(weights(at)), kind.gates, 1);
    cell.hidden_weights = split(transpose(recurrence(at)), kind.gates, 1);
    if (call.has(3))
      cell.biases =
          split(input_of_shape(3, {directions, 2 * kind.gates * size})(at), 2 * kind.gates);
    if (call.has(7)) cell.peepholes = split(input_of_shape(7, {directions, 3 * size})(at), 3);
    Tensors first(kind.states, nothing(at));
    for (std::size_t part = 0; part < kind.states; ++part) {
      if (call.has(5 + part))
        first[part] = astype(
            batch_second(input_of_shape(5 + part, batch_second(nothing).shape()))(at), dtype);
    }
    const auto [last, hidden] = run_cell(kind, cell, x, first, at == 1 || direction == "reverse");
    results[0].push_back(hidden);
    for (std::size_t part = 0; part < kind.states; ++part) results[1 + part].push_back(last[part]);
  }
  const Tensor all = stack(results[0], 1);
  Values outputs{is_batch_first ? moveaxis(all, 2, 0) : all};
  for (std::size_t part = 1; part < results.size(); ++part)
    outputs.emplace_back(batch_second(stack(results[part])));
  return outputs;
}

constexpr auto kGateFunctions = std::to_array<std::string_view>({"Sigmoid", "Tanh", "Tanh"});
constexpr CellKind kPlainCell{1, 1, std::span(kGateFunctions).last(1), plain_step};
constexpr CellKind kGatedCell{3, 1, std::span(kGateFunctions).first(2), gated_step};
constexpr CellKind kLongMemoryCell{4, 2, kGateFunctions, long_memory_step};

constexpr auto kRecurrent = std::to_array<Operator>({
    {"GRU", "XWWwch", +[](const Call& call) { return run_layer(call, kGatedCell); },
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "linear_before_reset",
     Trait::widens, 7},
    {"LSTM", "XWWwchhw", +[](const Call& call) { return run_layer(call, kLongMemoryCell); },
     "activation_alpha activation_beta activations clip direction hidden_size input_forget layout",
     Trait::widens, 7},
    {"RNN", "XWWwch", +[](const Call& call) { return run_layer(call, kPlainCell); },
     "activation_alpha activation_beta activations clip direction hidden_size layout",
     Trait::widens, 7},
});

}  // namespace

Operators recurrent_operators() { return kRecurrent; }

}  // namespace jiffy::onnx
