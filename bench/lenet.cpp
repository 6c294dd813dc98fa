// LeNet takes 100 steps of Adam on Fashion-MNIST: two convolutions with few channels, each pooled,
// and three dense layers.

#include <cmath>

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

struct LeNet {
  jf::nn::Conv2d first;
  jf::nn::Conv2d second;
  jf::nn::MLP head;
  JIFFY_FIELDS(first, second, head);

  jf::Tensor operator()(const jf::Tensor& pixels) const {
    jf::Tensor x = jf::reshape(pixels, {-1, 1, 28, 28});
    x = jf::max_pool2d(jf::relu(first(x)), 2);
    x = jf::max_pool2d(jf::relu(second(x)), 2);
    return head(jf::flatten(x, 1));
  }
};

Arrays make_lenet() {
  RandomData data;
  data.set_images(100);
  data.add_normal({6, 1, 5, 5}, std::sqrt(2.0 / 25));
  data.add_filled(6, 0);
  data.add_normal({16, 6, 5, 5}, std::sqrt(2.0 / 150));
  data.add_filled(16, 0);
  data.add_dense({256, 120, 84, 10});
  return data.arrays;
}

LeNet read_lenet(const Arrays& data) {
  Parameters parameters(data);
  LeNet model{parameters.convolution(), parameters.convolution(), parameters.mlp()};
  // The stored weight takes its features with the channels last.
  jf::Tensor& weight = model.head.layers[0].weight;
  const jf::Tensor channels_first = jf::moveaxis(jf::reshape(weight, {-1, 4, 4, 16}), -1, 1);
  weight = jf::reshape(dense_copy(channels_first), weight.shape());
  return model;
}

jf::Tensor lenet_loss(const LeNet& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::cross_entropy(model(x), y);
}

Figures measure_lenet(const Arrays& data, const Settings& settings) {
  const LeNet model = read_lenet(data);
  const jf::optim::Adam adam(model, {.rate = 1e-3});
  return Training(model, adam, lenet_loss, data, 100).measure(settings);
}

}  // namespace

Workload lenet_workload() { return {"lenet", make_lenet, measure_lenet}; }

}  // namespace bench
