#pragma once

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

/// A network with all that it needs to go from a table's rows, or from arrays, to predictions. It
/// is what `jiffy train` saves.
struct TableModel {
  Encoder encoder = {};
  Target target = {};
  /// From the encoder's features to the target's outputs, with ReLU between its layers.
  nn::MLP network = {};

  /// From the encoder's values. It throws, and names the row, if a prediction is not finite.
  Predictions predict(const Tensor& values) const;
  /// Columns are found by name. `encoder.read_csv` reads a file to suit.
  Predictions predict(const io::Table& table) const;

  /// A column named "prediction", then one named "probability_CLASS" for each class.
  io::Table to_table(const Predictions& predictions) const;

  /// On one part of a `Dataset`.
  Evaluation evaluate(const Examples& examples) const;
};

}  // namespace jiffy::data
