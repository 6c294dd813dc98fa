#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "jiffy/data/encoder.hpp"
#include "jiffy/data/examples.hpp"
#include "jiffy/data/target.hpp"
#include "jiffy/nn/mlp.hpp"

namespace jiffy::data {

struct Predictions {
  /// For each row, an int64 position in the target's classes, or a float64 amount.
  Tensor values = {};
  /// [rows, classes]. It has no value in regression.
  Tensor probabilities = {};
};

/// How well a model does on some rows.
struct Evaluation {
  double loss = 0;
  /// The accuracy, or the root mean squared error in the target's units.
  double score = 0;
  /// The `values` of the predictions.
  Tensor predicted = {};
};

/// Dense layers over the features, followed by the embedding of each input that has them.
struct TableNetwork : nn::MLP {
  /// [the encoder's embeddings, their width], if it has any.
  std::optional<Tensor> embedding;
  JIFFY_FIELDS(layers, activation, embedding);

  TableNetwork() = default;
  TableNetwork(nn::MLP dense) : nn::MLP(std::move(dense)) {}
  /// With hidden layers of these widths. The embeddings start at 0, as an unknown category stays.
  TableNetwork(const Encoder& encoder, const std::vector<std::int64_t>& hidden,
               const Target& target, Rng& rng, DType dtype = float32);

  using nn::MLP::operator();
  Tensor operator()(const NetworkInput& input) const;
};

/// The width of the embeddings that a new `TableNetwork` has.
inline constexpr std::int64_t kEmbeddingWidth = 16;

/// The number of inputs to a network's first layer, given the width of its embeddings.
std::int64_t first_width(const Encoder& encoder, std::int64_t embedding_width = kEmbeddingWidth);

/// A network with all that it needs to go from a table's rows, or from arrays, to predictions. It
/// is what `jiffy train` saves.
struct TableModel {
  Encoder encoder = {};
  Target target = {};
  /// From the encoder's `network_input` to the target's outputs, with ReLU between its layers.
  TableNetwork network = {};

  /// From the encoder's values. It throws, and names the row, if a prediction is not finite.
  Predictions predict(const Tensor& values) const;
  /// Columns are found by name. `encoder.read_csv` reads a file to suit.
  Predictions predict(const io::Table& table) const;

  /// A column named "prediction", then one named "probability_CLASS" for each class.
  io::Table to_table(const Predictions& predictions) const;

  /// Gives `write` the text of `to_csv(to_table(predict(...)))` a few rows at a time, so that its
  /// memory does not grow with the rows times the classes. It throws before it writes anything.
  void predict_csv(const Tensor& values, const std::function<void(std::string_view)>& write) const;
  void predict_csv(const io::Table& table,
                   const std::function<void(std::string_view)>& write) const;

  /// On one part of a `Dataset`.
  Evaluation evaluate(const Examples& examples) const;
};

}  // namespace jiffy::data
