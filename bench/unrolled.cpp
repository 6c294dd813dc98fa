// A 2-8-1 network learns exclusive-or, with every step of SGD traced into one program. That is what
// a C++ loop inside `jit` gives, so this measures how compiling grows with the graph.

#include <random>
#include <utility>
#include <vector>

#include "perceptron.hpp"
#include "workload.hpp"

namespace bench {
namespace {

Arrays make_truth_table() {
  std::mt19937 engine(0);
  Arrays arrays = random_parameters({2, 8, 1}, engine);
  arrays["x"] = jf::asarray<float>({0, 0, 0, 1, 1, 0, 1, 1}, {1, 4, 2});
  arrays["y"] = jf::asarray<float>({0, 1, 1, 0}, {1, 4, 1});
  return arrays;
}

jf::Tensor squashed_error(const Perceptron& model, jf::Tensor x, const jf::Tensor& y) {
  for (const jf::nn::Linear& layer : model.layers) x = jf::nn::sigmoid(layer(x));
  return jf::nn::mse_loss(x, y);
}

template <int Steps>
Figures measure_unrolled(const Arrays& data, Mode /*mode*/, const jf::Options& options) {
  const auto train = [](Perceptron model, const jf::Tensor& x, const jf::Tensor& y) {
    jf::optim::SGD sgd(model, {.rate = 0.5});
    jf::Tensor last;
    for (int step = 0; step < Steps; ++step) {
      auto [loss, gradients] = jf::value_and_grad(squashed_error)(model, x, y);
      sgd.update(model, gradients);
      last = loss;
    }
    return std::pair(last, model);
  };
  const Perceptron model = read_perceptron(data);
  const jf::Tensor x = array_named(data, "x")(0);
  const jf::Tensor y = array_named(data, "y")(0);
  jf::eval(model, x, y);
  const auto program = jf::jit(train, options);

  const Stopwatch cold;
  const auto [loss, trained] = program(model, x, y);
  const double seconds = cold.seconds();
  std::vector<double> warm(5);
  for (double& each : warm) {
    const Stopwatch watch;
    program(model, x, y);
    each = watch.seconds();
  }
  return {.first_s = seconds,
          .step_us = median(warm) * 1e6 / Steps,
          .total_s = seconds,
          .result = loss.template item<double>(),
          .checksum = sum_of_squares(jf::tree::leaves(trained))};
}

}  // namespace

std::vector<Workload> unrolled_workloads() {
  return {{"unrolled100", make_truth_table, measure_unrolled<100>, true},
          {"unrolled1000", make_truth_table, measure_unrolled<1000>, true},
          {"unrolled10000", make_truth_table, measure_unrolled<10000>, true}};
}

}  // namespace bench
