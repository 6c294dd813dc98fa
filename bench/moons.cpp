// A 2-16-8-4-1 network learns two half-moons: hinge loss, and SGD with weight decay and a falling
// rate. The layers are far narrower than a vector, so overheads and layout decide its speed.

#include <cmath>
#include <numbers>
#include <random>

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

Arrays make_moons() {
  constexpr std::int64_t kBatches = 64;
  constexpr std::int64_t kBatchSize = 240;
  RandomData data;
  std::uniform_real_distribution<float> angles(0, std::numbers::pi_v<float>);
  std::uniform_real_distribution<float> noise(-0.1F, 0.1F);
  std::vector<float> points;
  std::vector<float> labels;
  while (std::ssize(labels) < kBatches * kBatchSize) {
    const float angle = angles(data.engine);
    const float across = std::cos(angle);
    const float up = std::sin(angle);
    for (const float value : {across, up, 1 - across, 0.5F - up}) {
      points.push_back(value + noise(data.engine));
    }
    labels.insert(labels.end(), {1, -1});
  }
  data.add_dense({2, 16, 8, 4});
  data.add_normal({4, 1}, std::sqrt(0.5));
  data.arrays["x"] = jf::asarray(points, {kBatches, kBatchSize, 2});
  data.arrays["y"] = jf::asarray(labels, {kBatches, kBatchSize, 1});
  return data.arrays;
}

jf::Tensor moons_loss(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::hinge_loss(model(x), y);
}

Figures train_moons(const jf::nn::MLP& model, decltype(&moons_loss) loss, const Arrays& data,
                    const Settings& settings) {
  const jf::optim::SGD sgd(model, {.weight_decay = 2e-4});
  return Training(model, sgd, loss, data, 6400, 0.01).measure(settings);
}

Figures measure_moons(const Arrays& data, const Settings& settings) {
  return train_moons(Parameters(data).mlp(), moons_loss, data, settings);
}

/// Each model's weights reach only its own term, so each gets its own gradient.
jf::Tensor ensemble_loss(const jf::nn::MLP& models, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::sum(jf::vmap(moons_loss, {.in_axes = {0, std::nullopt, std::nullopt}})(models, x, y));
}

/// 64 models at once, which start a little apart.
Figures measure_ensemble(const Arrays& data, const Settings& settings) {
  jf::Rng rng(0);
  const auto scattered = [&](const jf::Tensor& weight) {
    const jf::Tensor copies = jf::stack(std::vector(64, weight));
    return copies + rng.normal(copies.shape(), 0.0, 0.01);
  };
  return train_moons(jf::tree::map(scattered, Parameters(data).mlp()), ensemble_loss, data,
                     settings);
}

}  // namespace

std::vector<Workload> moons_workloads() {
  return {{"moons", make_moons, measure_moons}, {"moons64", make_moons, measure_ensemble}};
}

}  // namespace bench
