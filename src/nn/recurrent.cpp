#include "jiffy/nn/recurrent.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <vector>

#include "jiffy/nn/activations.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/scan.hpp"
#include "nn/building.hpp"
#include "nn/precision.hpp"

// Each gate has its own products, so that no step slices or joins anything and the gates' formulas
// fuse with them. The inputs' products are taken for the whole sequence at once, before the loop.

namespace jiffy::nn {
namespace {

using detail::RecurrentCell;
using detail::RecurrentLayers;

/// The hidden values, and after them an LSTM's cell.
using State = std::vector<Tensor>;
/// A tensor for each gate.
using Gates = std::vector<Tensor>;

State gru_step(const Gates& input, const Gates& hidden, const State& state) {
  const Tensor reset = sigmoid(input[0] + hidden[0]);
  const Tensor update = sigmoid(input[1] + hidden[1]);
  const Tensor fresh = tanh(input[2] + reset * hidden[2]);
  return {fresh + update * (state[0] - fresh)};
}

State lstm_step(const Gates& input, const Gates& hidden, const State& state) {
  const auto gate = [&](std::size_t at) { return input[at] + hidden[at]; };
  const Tensor cell = sigmoid(gate(1)) * state[1] + sigmoid(gate(0)) * tanh(gate(2));
  return {sigmoid(gate(3)) * tanh(cell), cell};
}

struct Recurrence {
  const char* cell_name;
  const char* name;
  std::int64_t gates;
  std::size_t states;
  State (*step)(const Gates& input, const Gates& hidden, const State& state);
};
constexpr Recurrence kGru{"GRUCell", "GRU", 3, 1, gru_step};
constexpr Recurrence kLstm{"LSTMCell", "LSTM", 4, 2, lstm_step};

RecurrentCell new_cell(const char* name, std::int64_t gates, std::int64_t inputs,
                       std::int64_t hidden, Rng& rng, const CellOptions& options) {
  check_size(name, "the number of inputs", inputs);
  check_size(name, "the hidden size", hidden);
  check_floating(name, options.dtype);
  const auto values = [&](const Shape& shape) {
    return default_values(shape, static_cast<double>(hidden), rng, options.dtype);
  };
  const auto bias = [&] {
    return options.bias ? std::optional(values({gates * hidden})) : std::nullopt;
  };
  return {values({gates * hidden, inputs}), values({gates * hidden, hidden}), bias(), bias()};
}

/// A cell's weight and bias, divided among its gates.
class Projection {
 public:
  Projection(std::int64_t gates, DType dtype, const Tensor& weight,
             const std::optional<Tensor>& bias)
      : weights_(split(transpose(precise_for(dtype, weight)), gates, 1)) {
    if (bias) biases_ = split(precise_for(dtype, *bias), gates);
  }

  Gates operator()(const Tensor& x) const {
    Gates gates;
    gates.reserve(weights_.size());
    for (const Tensor& weight : weights_) gates.push_back(matmul(x, weight));
    for (std::size_t at = 0; at < biases_.size(); ++at) gates[at] += biases_[at];
    return gates;
  }

 private:
  Gates weights_;
  Gates biases_;
};

DType recurrent_dtype(const RecurrentCell& cell, const Tensor& x, const State& given) {
  DType dtype = result_type(x, cell.weight_ih);
  for (const Tensor& part : given) dtype = result_type(dtype, part);
  return dtype;
}

/// The state that was given, or zeros, in the dtype that steps compute in.
State first_state(const char* name, std::size_t parts, State given, const Shape& shape,
                  DType dtype) {
  given.resize(parts, zeros(shape));
  for (Tensor& part : given) {
    if (part.shape() != shape) {
      throw Error(fmt::format("{}: for this input the state must have shape {}, not {}", name,
                              to_string(shape), to_string(part.shape())));
    }
    part = precise_for(dtype, part);
  }
  return given;
}

State step_cell(const Recurrence& kind, const RecurrentCell& cell, const Tensor& x,
                const State& given) {
  check_last_axis(kind.cell_name, "the input", x, cell.weight_ih.shape(-1));
  const DType dtype = recurrent_dtype(cell, x, given);
  Shape shape = x.shape();
  shape.back() = cell.weight_hh.shape(-1);
  const State state = first_state(kind.cell_name, kind.states, given, shape, dtype);
  const Projection of_input(kind.gates, dtype, cell.weight_ih, cell.bias_ih);
  const Projection of_hidden(kind.gates, dtype, cell.weight_hh, cell.bias_hh);
  State next = kind.step(of_input(precise_for(dtype, x)), of_hidden(state[0]), state);
  for (Tensor& part : next) part = astype(part, dtype);
  return next;
}

std::string cell_suffix(std::int64_t layer, bool reverse) {
  return fmt::format("_l{}{}", layer, reverse ? "_reverse" : "");
}

RecurrentLayers new_layers(const Recurrence& kind, std::int64_t inputs, std::int64_t hidden,
                           Rng& rng, const RecurrentOptions& options) {
  check_size(kind.name, "the number of layers", options.num_layers);
  RecurrentLayers layers{{}, options.num_layers, options.batch_first, options.bidirectional};
  const int directions = options.bidirectional ? 2 : 1;
  for (std::int64_t layer = 0; layer < options.num_layers; ++layer) {
    for (int direction = 0; direction < directions; ++direction) {
      const RecurrentCell cell =
          new_cell(kind.name, kind.gates, layer == 0 ? inputs : directions * hidden, hidden, rng,
                   {.bias = options.bias, .dtype = options.dtype});
      tree::for_each(cell, [&](const std::string& name, const Tensor& values) {
        layers.parameters.emplace(name + cell_suffix(layer, direction == 1), values);
      });
    }
  }
  return layers;
}

RecurrentCell cell_of(const char* name, const RecurrentLayers& layers, std::int64_t layer,
                      bool reverse) {
  const std::string suffix = cell_suffix(layer, reverse);
  const auto find = [&](const char* field) {
    const auto found = layers.parameters.find(field + suffix);
    return found == layers.parameters.end() ? std::nullopt : std::optional(found->second);
  };
  const auto require = [&](const char* field) {
    if (const std::optional<Tensor> found = find(field)) return *found;
    throw Error(
        fmt::format("{}: it has no {}{}; construct it with its sizes", name, field, suffix));
  };
  return {require("weight_ih"), require("weight_hh"), find("bias_ih"), find("bias_hh")};
}

/// The last state, and the hidden values at each position along the first axis of `x`.
std::pair<State, Tensor> scan_cell(const Recurrence& kind, const RecurrentCell& cell,
                                   const Tensor& x, const State& first, bool reverse) {
  const Projection of_input(kind.gates, x.dtype(), cell.weight_ih, cell.bias_ih);
  const Projection of_hidden(kind.gates, x.dtype(), cell.weight_hh, cell.bias_hh);
  const auto step = [&](const State& state, const Gates& input) {
    const State next = kind.step(input, of_hidden(state[0]), state);
    return std::pair(next, next[0]);
  };
  return scan(step, first, of_input(x), {.reverse = reverse});
}

std::pair<Tensor, State> run_layers(const Recurrence& kind, const RecurrentLayers& layers,
                                    const Tensor& x, const State& given) {
  check_size(kind.name, "the number of layers", layers.num_layers);
  const RecurrentCell bottom = cell_of(kind.name, layers, 0, false);
  if (x.ndim() != 2 && x.ndim() != 3) {
    throw Error(fmt::format("{}: the input must be [{}, features] or [length, features], not {}",
                            kind.name, layers.batch_first ? "batch, length" : "length, batch",
                            to_string(x.shape())));
  }
  check_last_axis(kind.name, "the input", x, bottom.weight_ih.shape(-1));
  const std::int64_t time_axis = layers.batch_first && x.ndim() == 3 ? 1 : 0;
  const DType dtype = recurrent_dtype(bottom, x, given);
  Tensor sequence = moveaxis(precise_for(dtype, x), time_axis, 0);

  const int directions = layers.bidirectional ? 2 : 1;
  Shape shape = sequence.shape();
  shape[0] = layers.num_layers * directions;
  shape.back() = bottom.weight_hh.shape(-1);
  const State first = first_state(kind.name, kind.states, given, shape, dtype);
  std::vector<std::vector<Tensor>> last(kind.states);
  for (std::int64_t layer = 0; layer < layers.num_layers; ++layer) {
    std::vector<Tensor> outputs;
    for (int direction = 0; direction < directions; ++direction) {
      const bool reverse = direction == 1;
      State own = first;
      for (Tensor& part : own) part = part(layer * directions + direction);
      const auto [state, hidden] =
          scan_cell(kind, cell_of(kind.name, layers, layer, reverse), sequence, own, reverse);
      for (std::size_t at = 0; at < kind.states; ++at) last[at].push_back(state[at]);
      outputs.push_back(hidden);
    }
    sequence = concat(outputs, -1);
  }
  State stacked;
  stacked.reserve(last.size());
  for (const std::vector<Tensor>& parts : last) stacked.push_back(astype(stack(parts), dtype));
  return {astype(moveaxis(sequence, 0, time_axis), dtype), stacked};
}

}  // namespace

GRUCell::GRUCell(std::int64_t inputs, std::int64_t hidden, Rng& rng, const CellOptions& options)
    : RecurrentCell(new_cell(kGru.cell_name, kGru.gates, inputs, hidden, rng, options)) {}

Tensor GRUCell::operator()(const Tensor& x, const std::optional<Tensor>& state) const {
  return step_cell(kGru, *this, x, tree::leaves(state))[0];
}

LSTMCell::LSTMCell(std::int64_t inputs, std::int64_t hidden, Rng& rng, const CellOptions& options)
    : RecurrentCell(new_cell(kLstm.cell_name, kLstm.gates, inputs, hidden, rng, options)) {}

LSTMState LSTMCell::operator()(const Tensor& x, const std::optional<LSTMState>& state) const {
  const State next = step_cell(kLstm, *this, x, tree::leaves(state));
  return {next[0], next[1]};
}

GRU::GRU(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options)
    : RecurrentLayers(new_layers(kGru, inputs, hidden, rng, options)) {}

std::pair<Tensor, Tensor> GRU::operator()(const Tensor& x,
                                          const std::optional<Tensor>& state) const {
  const auto [outputs, last] = run_layers(kGru, *this, x, tree::leaves(state));
  return {outputs, last[0]};
}

LSTM::LSTM(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options)
    : RecurrentLayers(new_layers(kLstm, inputs, hidden, rng, options)) {}

std::pair<Tensor, LSTMState> LSTM::operator()(const Tensor& x,
                                              const std::optional<LSTMState>& state) const {
  const auto [outputs, last] = run_layers(kLstm, *this, x, tree::leaves(state));
  return {outputs, {last[0], last[1]}};
}

}  // namespace jiffy::nn
