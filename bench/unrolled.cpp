// A 2-8-1 network learns exclusive-or, with every step of SGD traced into one program. That is what
// a C++ loop inside `jit` gives, so this measures how compiling grows with the graph.

#include <utility>
#include <vector>

#include "parameters.hpp"
#include "random_data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

Arrays make_truth_table() {
  RandomData data;
  data.add_dense({2, 8, 1});
  data.arrays["x"] = jf::asarray<float>({0, 0, 0, 1, 1, 0, 1, 1}, {1, 4, 2});
  data.arrays["y"] = jf::asarray<float>({0, 1, 1, 0}, {1, 4, 1});
  return data.arrays;
}

jf::Tensor squashed_error(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::mse_loss(jf::nn::sigmoid(model(x)), y);
}

template <int Steps>
Figures measure_unrolled(const Arrays& data, const Settings& settings) {
  const auto train = [](jf::nn::MLP model, const jf::Tensor& x, const jf::Tensor& y) {
    jf::optim::SGD sgd(model, {.rate = 0.5});
    jf::Tensor last;
    for (int step = 0; step < Steps; ++step) {
      auto [loss, gradients] = jf::value_and_grad(squashed_error)(model, x, y);
      sgd.update(model, gradients);
      last = loss;
    }
    return std::pair(last, model);
  };
  const jf::nn::MLP model = Parameters(data).mlp(jf::nn::sigmoid);
  const jf::Tensor x = array_named(data, "x")(0);
  const jf::Tensor y = array_named(data, "y")(0);
  jf::eval(model, x, y);
  const auto program = jf::jit(train, settings.options);

  const Stopwatch cold;
  const auto [loss, trained] = program(model, x, y);
  const double seconds = cold.seconds();
  const double warm = median_of_runs(settings, [&] {
    const Stopwatch watch;
    program(model, x, y);
    return watch.seconds();
  });
  if (settings.profiles) print_profile(program.lower(model, x, y));
  return {.first_s = seconds,
          .step_us = warm * 1e6 / Steps,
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
