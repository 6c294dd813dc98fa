#pragma once

#include <tuple>
#include <vector>

#include "jiffy/nn/mlp.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/optim/adam.hpp"
#include "jiffy/optim/schedule.hpp"
#include "jiffy/optim/sgd.hpp"
#include "jiffy/train/fit.hpp"
#include "support/expect.hpp"

namespace jiffy::test {

/// One weight, whose training can be followed by hand.
struct Scalar {
  using Loss = Tensor (*)(const Tensor& weight, const Tensor& x);

  Tensor weight = full({}, 1, float64);
  optim::SGD sgd = optim::SGD(weight, {.rate = 0.25});

  train::FitResult fit(Loss loss, const Tensor& x, const train::FitOptions& options) {
    return train::fit(weight, sgd, loss, x, options);
  }
};

inline Tensor squared_distance(const Tensor& weight, const Tensor& x) {
  return mean(square(weight - x));
}

/// The examples' mean, whatever the weight.
inline Tensor mean_example(const Tensor& weight, const Tensor& x) { return mean(x) + 0 * weight; }

/// A small network that keeps statistics of what it has seen, as batch norm does.
struct Watchful {
  nn::MLP mlp;
  Frozen<Tensor> average = {zeros({})};
  Frozen<Tensor> batches = {zeros({}, int64)};
  Frozen<Tensor> gain = {full({}, 0.7)};
  double noise = 0;
  JIFFY_FIELDS(mlp, average, batches, gain, noise);

  Tensor operator()(const Tensor& x) const { return mlp(x) * astype(*gain, x.dtype()); }
};

/// 23 examples, which make batches of 11, 11 and 1.
struct Regression {
  struct Rows {
    Tensor x;
    Tensor y;
    JIFFY_FIELDS(x, y);
  };

  static Rows with_targets(const Tensor& x) { return {.x = x, .y = sin(x(slice(), slice(0, 1)))}; }

  Rng source = Rng(3);
  Rows rows = with_targets(source.normal({23, 2}));
  Watchful model = {.mlp = nn::MLP({2, 3, 1}, source, {.activation = tanh})};
  optim::Adam adam = optim::Adam(model, {.rate = 0.05});
  train::FitOptions options = {.epochs = 4, .batch = 11};

  static Tensor loss(Watchful& net, Rng& rng, const Rows& batch) {
    *net.average = 0.5 * *net.average + 0.5 * mean(batch.x);
    *net.batches += 1;
    const Tensor noise = net.noise * rng.uniform(batch.x.shape(), -1, 1, batch.x.dtype());
    return mean(square(net(batch.x + noise) - batch.y));
  }

  train::FitResult fit() { return train::fit(model, adam, loss, rows, options); }

  /// Every number in the model and the optimiser.
  std::vector<double> numbers() const {
    std::vector<double> all;
    for (const Tensor& leaf : tree::leaves(std::tie(model, adam))) {
      for (const double value : leaf.to_vector<double>()) all.push_back(value);
    }
    return all;
  }
};

}  // namespace jiffy::test
