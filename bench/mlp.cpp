// A 784-128-10 network takes one epoch of Adam over Fashion-MNIST. Its speed is that of the first
// layer's two matrix products and of the update.

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

Arrays make_mlp() {
  RandomData data;
  data.set_images(468);
  data.add_dense({784, 128, 10});
  return data.arrays;
}

jf::Tensor mlp_loss(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::cross_entropy(model(x), y);
}

Figures measure_mlp(const Arrays& data, const Settings& settings) {
  const jf::nn::MLP model = Parameters(data).mlp();
  const jf::optim::Adam adam(model, {.rate = 1e-3});
  return Training(model, adam, mlp_loss, data, array_named(data, "x").shape(0)).measure(settings);
}

}  // namespace

Workload mlp_workload() { return {"mlp", make_mlp, measure_mlp}; }

}  // namespace bench
