// A 2-3-1 network with no biases learns exclusive-or. With nine weights, a step is all overhead.

#include <random>
#include <vector>

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

Arrays make_xor() {
  constexpr std::int64_t kBatches = 100;
  constexpr std::int64_t kBatchSize = 32;
  RandomData data;
  std::bernoulli_distribution coin;
  std::vector<float> bits;
  std::vector<float> differ;
  while (std::ssize(differ) < kBatches * kBatchSize) {
    const bool first = coin(data.engine);
    const bool second = coin(data.engine);
    bits.insert(bits.end(), {static_cast<float>(first), static_cast<float>(second)});
    differ.push_back(static_cast<float>(first != second));
  }
  data.add_normal({2, 3});
  data.add_normal({3, 1});
  data.arrays["x"] = jf::asarray(bits, {kBatches, kBatchSize, 2});
  data.arrays["y"] = jf::asarray(differ, {kBatches, kBatchSize, 1});
  return data.arrays;
}

jf::Tensor xor_loss(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::binary_cross_entropy_with_logits(model(x), y);
}

Figures measure_xor(const Arrays& data, const Settings& settings) {
  const jf::nn::MLP model = Parameters(data).mlp();
  const jf::optim::SGD sgd(model, {.rate = 0.01});
  return Training(model, sgd, xor_loss, data, 10000).measure(settings);
}

}  // namespace

Workload xor_workload() { return {"xor", make_xor, measure_xor}; }

}  // namespace bench
