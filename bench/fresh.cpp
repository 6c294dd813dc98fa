// Compiles and runs 21 different five-element programs, each a polynomial with its derivative. A
// step here is one whole compile, and `step_us` is the median of all but the first.

#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

Arrays make_points() { return {{"inputs.0", jf::asarray<float>({-2, -1, 0, 1, 2})}}; }

std::array<jf::Tensor, 2> compile_and_run(const jf::Tensor& points, int constant,
                                          const jf::Options& options) {
  const auto polynomial = [constant](const jf::Tensor& x) {
    const jf::Tensor y = 3 * jf::square(x) - 4 * x + constant;
    return std::pair(jf::sum(y), y);
  };
  const auto values_and_slopes = [&](const jf::Tensor& x) {
    const auto [sum_and_values, slopes] = jf::value_and_grad_aux(polynomial)(x);
    return std::array{sum_and_values.second, slopes};
  };
  return jf::jit(values_and_slopes, options)(points);
}

Figures measure_fresh(const Arrays& data, const Settings& settings) {
  const jf::Tensor& points = array_named(data, "inputs.0");
  std::vector<double> times;
  double checksum = 0;
  int constant = 5;
  for (; constant <= 25; ++constant) {
    const Stopwatch watch;
    const auto outputs = compile_and_run(points, constant, settings.options);
    times.push_back(watch.seconds());
    checksum += sum_of_squares(outputs);
  }
  soak(settings, [&] { compile_and_run(points, constant++, settings.options); });
  return {.first_s = times.front(),
          .step_us = median({times.begin() + 1, times.end()}) * 1e6,
          .total_s = std::accumulate(times.begin(), times.end(), 0.0),
          .result = checksum,
          .checksum = checksum};
}

}  // namespace

Workload fresh_workload() { return {"fresh", make_points, measure_fresh, true}; }

}  // namespace bench
