#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

// Every tensor starts uniform within 1 / sqrt(hidden) of zero. A state that is not given is zero.

namespace jiffy {
namespace nn {

struct CellOptions {
  bool bias = true;
  DType dtype = float32;
};

struct RecurrentOptions {
  /// Each layer after the first reads the outputs of the one before.
  std::int64_t num_layers = 1;
  bool bias = true;
  /// Whether sequences are [batch, length, features], rather than [length, batch, features].
  bool batch_first = false;
  /// Each layer also runs backwards, and its outputs are those of both directions, side by side.
  bool bidirectional = false;
  DType dtype = float32;
};

}  // namespace nn

namespace detail {

/// The gates' rows lie one after another, in PyTorch's order.
struct RecurrentCell {
  /// [gates * hidden, inputs].
  Tensor weight_ih;
  /// [gates * hidden, hidden].
  Tensor weight_hh;
  /// Each [gates * hidden].
  std::optional<Tensor> bias_ih;
  std::optional<Tensor> bias_hh;
  JIFFY_FIELDS(weight_ih, weight_hh, bias_ih, bias_hh);
};

struct RecurrentLayers {
  /// Each cell's tensors, by PyTorch's names: "weight_ih_l0", "bias_hh_l1_reverse".
  std::map<std::string, Tensor> parameters;
  std::int64_t num_layers = 1;
  bool batch_first = false;
  bool bidirectional = false;

  /// Those names are the tensors' whole paths.
  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    walk(self.parameters, visitor, frozen);
    walk(self.num_layers, visitor);
    walk(self.batch_first, visitor);
    walk(self.bidirectional, visitor);
  }
};

}  // namespace detail

namespace nn {

/// One step of a gated recurrent unit. Its gates are reset, update and new.
struct GRUCell : detail::RecurrentCell {
  GRUCell() = default;
  GRUCell(std::int64_t inputs, std::int64_t hidden, Rng& rng, const CellOptions& options = {});

  /// The next state, [..., hidden], from an input that is [..., inputs].
  Tensor operator()(const Tensor& x, const std::optional<Tensor>& state = {}) const;
};

struct LSTMState {
  Tensor hidden;
  Tensor cell;
  JIFFY_FIELDS(hidden, cell);
};

/// One step of a long short-term memory. Its gates are input, forget, cell and output.
struct LSTMCell : detail::RecurrentCell {
  LSTMCell() = default;
  LSTMCell(std::int64_t inputs, std::int64_t hidden, Rng& rng, const CellOptions& options = {});

  LSTMState operator()(const Tensor& x, const std::optional<LSTMState>& state = {}) const;
};

/// `GRUCell`s that run over a sequence, as one compiled loop each.
struct GRU : detail::RecurrentLayers {
  GRU() = default;
  GRU(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options = {});

  /// The last layer's output at each position, and the last state. A state is
  /// [layers * directions, batch, hidden]. The batch axis may be absent from all.
  std::pair<Tensor, Tensor> operator()(const Tensor& x,
                                       const std::optional<Tensor>& state = {}) const;
};

/// As `GRU`, with `LSTMCell`s.
struct LSTM : detail::RecurrentLayers {
  LSTM() = default;
  LSTM(std::int64_t inputs, std::int64_t hidden, Rng& rng, const RecurrentOptions& options = {});

  std::pair<Tensor, LSTMState> operator()(const Tensor& x,
                                          const std::optional<LSTMState>& state = {}) const;
};

}  // namespace nn
}  // namespace jiffy
