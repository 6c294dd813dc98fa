#pragma once

#include <functional>
#include <vector>

#include "train/record.hpp"

namespace jiffy::train {

/// Tells one loss function from another, which cannot be compared from one process to the next, by
/// its value on one fixed batch with fixed random numbers.
class Probe {
 public:
  /// It refers to its arguments, and compiles nothing until it is called.
  Probe(const detail::Learner& learner, const Layout& layout, const FitOptions& options);

  /// The loss with this state's weights, which it leaves alone.
  double operator()(const State& state) const;

  /// Throws, with the cause alone, unless the record's weights give its loss, within rounding.
  void check(const Record& record) const;

 private:
  /// Of the coarsest dtype that the loss may be computed in.
  double epsilon_;
  std::vector<Tensor> batch_;
  std::function<Tensor(const State&, const std::vector<Tensor>&)> loss_;
};

}  // namespace jiffy::train
