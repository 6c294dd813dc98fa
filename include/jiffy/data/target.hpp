#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::data {

enum class Task : std::uint8_t { classification, regression };

/// "classification" or "regression".
std::string to_string(Task task);

/// What a model predicts. Its values are int64 positions in `classes`, or else float64 amounts.
struct Target {
  std::string name = {};
  /// Empty for regression.
  std::vector<std::string> classes = {};
  /// If the classes are numbers as `to_csv` writes them, the one that each name spells.
  std::vector<double> numbers = {};
  /// For regression: the network predicts how many deviations a value lies from the mean.
  double mean = 0;
  double deviation = 1;

  Task task() const { return classes.empty() ? Task::regression : Task::classification; }

  /// The number of the network's outputs: a logit for each class, or one amount.
  std::int64_t width() const { return classes.empty() ? 1 : std::ssize(classes); }

  /// What `loss` compares the outputs with: classes as they are, and amounts standardised.
  Tensor encode(const Tensor& values, DType dtype = float32) const;

  /// The mean over the rows of the cross-entropy, or of the squared error. It can be traced.
  Tensor loss(const Tensor& outputs, const Tensor& encoded) const;
};

}  // namespace jiffy::data
