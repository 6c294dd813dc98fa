// A 784-128-10 network takes one epoch of Adam over Fashion-MNIST. Its speed is that of the first
// layer's two matrix products and of the update.

#include <random>

#include "perceptron.hpp"
#include "training.hpp"

namespace bench {
namespace {

/// Noise, in which each class brightens every tenth pixel so that there is something to learn.
Arrays make_images() {
  constexpr std::int64_t kBatches = 468;
  constexpr std::int64_t kBatchSize = 128;
  constexpr int kPixels = 784;
  constexpr int kClasses = 10;
  std::mt19937 engine(0);
  std::uniform_int_distribution<std::int32_t> classes(0, kClasses - 1);
  std::uniform_real_distribution<float> noise(0, 0.95F);
  std::vector<std::int32_t> labels(kBatches * kBatchSize);
  std::vector<float> images;
  images.reserve(labels.size() * kPixels);
  for (std::int32_t& label : labels) {
    label = classes(engine);
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      images.push_back(noise(engine) + (pixel % kClasses == label ? 0.05F : 0));
    }
  }
  Arrays arrays = random_parameters({kPixels, 128, kClasses}, engine);
  arrays["x"] = jf::asarray(images, {kBatches, kBatchSize, kPixels});
  arrays["y"] = jf::asarray(labels, {kBatches, kBatchSize});
  return arrays;
}

jf::Tensor mlp_loss(const Perceptron& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::cross_entropy(model(x), y);
}

Figures measure_mlp(const Arrays& data, Mode mode, const jf::Options& options) {
  const Perceptron model = read_perceptron(data);
  const jf::Tensor& images = array_named(data, "x");
  const Training<Perceptron, jf::optim::Adam> training{
      .model = model,
      .optimizer = jf::optim::Adam(model, {.rate = 1e-3}),
      .loss = mlp_loss,
      .x = images,
      .y = array_named(data, "y"),
      .steps = images.shape(0)};
  return measure_training(training, mode, options);
}

}  // namespace

Workload mlp_workload() { return {"mlp", make_images, measure_mlp}; }

}  // namespace bench
