// A 2-16-8-4-1 network learns two half-moons: hinge loss, and SGD with weight decay and a falling
// rate. The layers are far narrower than a vector, so overheads and layout decide its speed.

#include <cmath>
#include <numbers>
#include <random>

#include "perceptron.hpp"
#include "training.hpp"

namespace bench {
namespace {

Arrays make_moons() {
  constexpr std::int64_t kBatches = 64;
  constexpr std::int64_t kBatchSize = 240;
  std::mt19937 engine(0);
  std::uniform_real_distribution<float> angles(0, std::numbers::pi_v<float>);
  std::uniform_real_distribution<float> noise(-0.1F, 0.1F);
  std::vector<float> points;
  std::vector<float> labels;
  while (std::ssize(labels) < kBatches * kBatchSize) {
    const float angle = angles(engine);
    const float across = std::cos(angle);
    const float up = std::sin(angle);
    for (const float value : {across, up, 1 - across, 0.5F - up}) {
      points.push_back(value + noise(engine));
    }
    labels.insert(labels.end(), {1, -1});
  }
  Arrays arrays = random_parameters({2, 16, 8, 4, 1}, engine);
  arrays.erase("params.7");  // The last layer has no bias.
  arrays["x"] = jf::asarray(points, {kBatches, kBatchSize, 2});
  arrays["y"] = jf::asarray(labels, {kBatches, kBatchSize, 1});
  return arrays;
}

jf::Tensor moons_loss(const Perceptron& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::hinge_loss(model(x), y);
}

Figures measure_moons(const Arrays& data, Mode mode, const jf::Options& options) {
  const Perceptron model = read_perceptron(data);
  const Training<Perceptron, jf::optim::SGD> training{
      .model = model,
      .optimizer = jf::optim::SGD(model, {.weight_decay = 2e-4}),
      .loss = moons_loss,
      .x = array_named(data, "x"),
      .y = array_named(data, "y"),
      .steps = 6400,
      .final_rate = 0.01};
  return measure_training(training, mode, options);
}

}  // namespace

Workload moons_workload() { return {"moons", make_moons, measure_moons}; }

}  // namespace bench
