// A 1-32-32-1 network solves u'' = -y on [0, 1], with u = 0 at both ends. The loss holds a second
// derivative, so a step differentiates three deep.

#include <cmath>
#include <numbers>
#include <vector>

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

Arrays make_pinn() {
  constexpr int kPoints = 256;
  constexpr float kPi = std::numbers::pi_v<float>;
  std::vector<float> points;
  std::vector<float> sources;
  for (int at = 0; at < kPoints; ++at) {
    points.push_back(static_cast<float>(at) / (kPoints - 1));
    sources.push_back(kPi * kPi * std::sin(kPi * points.back()));
  }
  RandomData data;
  data.add_dense({1, 32, 32, 1}, 1);
  data.arrays["x"] = jf::asarray(points, {1, kPoints, 1});
  data.arrays["y"] = jf::asarray(sources, {1, kPoints, 1});
  return data.arrays;
}

jf::Tensor pinn_loss(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  const jf::Tensor ones = jf::ones_like(x);
  const auto value_and_slope = jf::jvp([&](const jf::Tensor& at) { return model(at); }, ones);
  const auto [values, derivatives] = jf::jvp(value_and_slope, x, ones);
  const jf::Tensor& u = values.first;
  const jf::Tensor& curvature = derivatives.second;
  return jf::mean(jf::square(curvature + y)) + jf::square(u(0, 0)) + jf::square(u(-1, 0));
}

Figures measure_pinn(const Arrays& data, const Settings& settings) {
  const jf::nn::MLP model = Parameters(data).mlp(jf::tanh);
  const jf::optim::Adam adam(model, {.rate = 1e-3});
  return Training(model, adam, pinn_loss, data, 2000).measure(settings);
}

}  // namespace

Workload pinn_workload() { return {"pinn", make_pinn, measure_pinn}; }

}  // namespace bench
