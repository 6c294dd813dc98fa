// Single functions, each called over and over. A step here is one call.

#include <cstdint>
#include <tuple>
#include <vector>

#include "parameters.hpp"
#include "random_data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

template <class Function, class... Arguments>
Figures measure_calls(const Settings& settings, int calls, const Function& function,
                      const Arguments&... arguments) {
  const auto program = jf::jit(function, settings.options);
  const auto call = [&] { return program(arguments...); };
  const auto seconds_for = [&](int count) {
    const Stopwatch watch;
    for (int done = 0; done < count; ++done) call();
    return watch.seconds();
  };
  const Stopwatch cold;
  const auto outputs = call();
  const double first = cold.seconds();
  const double rest = seconds_for(calls - 1);
  const double run = median_of_runs(settings, [&] { return seconds_for(calls); });
  const double checksum = sum_of_squares(jf::tree::leaves(outputs));
  if (settings.profiles) print_profile(program.lower(arguments...));
  return {first, run * 1e6 / calls, first + rest, checksum, checksum};
}

template <int Count, std::int64_t Side>
Arrays make_squares() {
  RandomData data{"inputs"};
  for (int at = 0; at < Count; ++at) data.add_normal({Side, Side});
  return data.arrays;
}

Figures measure_softmax(const Arrays& data, const Settings& settings) {
  const auto softmax = [](const jf::Tensor& x) { return jf::nn::softmax(x); };
  return measure_calls(settings, 1000, softmax, array_named(data, "inputs.0"));
}

Figures measure_softmax_grad(const Arrays& data, const Settings& settings) {
  const auto weighted = [](const jf::Tensor& x, const jf::Tensor& weights) {
    return jf::sum(jf::nn::softmax(x) * weights);
  };
  return measure_calls(settings, 1000, jf::value_and_grad(weighted), array_named(data, "inputs.0"),
                       array_named(data, "inputs.1"));
}

Arrays make_infer() {
  RandomData data{"inputs"};
  data.add_normal({1, 16});
  data.add_dense({16, 64, 64, 4}, 1);
  return data.arrays;
}

Figures measure_infer(const Arrays& data, const Settings& settings) {
  Parameters inputs(data, "inputs");
  const jf::Tensor sample = inputs.next();
  const auto infer = [model = inputs.mlp(jf::tanh)](const jf::Tensor& x) { return model(x); };
  return measure_calls(settings, 10000, infer, sample);
}

template <int Calls>
Figures measure_matmul(const Arrays& data, const Settings& settings) {
  const jf::Tensor& left = array_named(data, "inputs.0");
  const auto product = [](const jf::Tensor& a, const jf::Tensor& b) { return jf::matmul(a, b); };
  Figures figures = measure_calls(settings, Calls, product, left, array_named(data, "inputs.1"));
  figures.result = 2e-3 * static_cast<double>(left.size() * left.shape(0)) / figures.step_us;
  return figures;
}

Arrays make_growth_rates() {
  std::vector<double> rates(100'000);
  for (std::size_t at = 0; at < rates.size(); ++at) {
    rates[at] = 1 + static_cast<double>(at) / static_cast<double>(rates.size() - 1);
  }
  return {{"inputs.0", jf::asarray(rates)}};
}

/// Prey and predators at time 10, by Bogacki and Shampine's method with error control.
jf::Tensor solve_lotka_volterra(const jf::Tensor& growth) {
  using State = std::tuple<jf::Tensor, jf::Tensor, jf::Tensor>;
  const auto slope = [&](const jf::Tensor& u) {
    return jf::stack({growth * u(0) - u(0) * u(1), u(0) * u(1) - 3 * u(1)});
  };
  const auto attempt = [&](const State& state) {
    const auto& [time, wanted, u] = state;
    const jf::Tensor h = jf::minimum(wanted, 10 - time);
    const jf::Tensor k1 = slope(u);
    const jf::Tensor k2 = slope(u + 0.5 * h * k1);
    const jf::Tensor k3 = slope(u + 0.75 * h * k2);
    const jf::Tensor next = u + h * (2 * k1 + 3 * k2 + 4 * k3) / 9;
    const jf::Tensor gap = h * (k2 / 12 + k3 / 9 - 5 * k1 / 72 - slope(next) / 8);
    const jf::Tensor error = jf::sqrt(jf::mean(jf::square(gap / (1e-8 + 1e-8 * jf::abs(u)))));
    return State(jf::where(error <= 1, time + h, time),
                 h * jf::clip(0.9 * jf::pow(error, -1.0 / 3), 0.2, 5.0),
                 jf::where(error <= 1, next, u));
  };
  const auto is_unfinished = [](const State& state) { return std::get<0>(state) < 10; };
  const State start(growth * 0, growth * 0 + 0.01, jf::ones({2}, jf::float64));
  return std::get<2>(jf::while_loop(is_unfinished, attempt, start));
}

Figures measure_solves(const Arrays& data, const Settings& settings) {
  return measure_calls(settings, 1, jf::vmap(solve_lotka_volterra), array_named(data, "inputs.0"));
}

}  // namespace

std::vector<Workload> call_workloads() {
  return {{"softmax", make_squares<1, 300>, measure_softmax, true},
          {"softmax_grad", make_squares<2, 300>, measure_softmax_grad, true},
          {"infer", make_infer, measure_infer, true},
          {"ensemble", make_growth_rates, measure_solves, true},
          {"matmul64", make_squares<2, 64>, measure_matmul<10000>, true},
          {"matmul1024", make_squares<2, 1024>, measure_matmul<20>, true}};
}

}  // namespace bench
