// Runs a model that files_test.py has trained.
//
// Usage: load_model MODEL INPUTS.npy OUTPUTS.npy

#include <iostream>

#include "jiffy/io/save.hpp"
#include "jiffy/nn/convolution.hpp"
#include "jiffy/nn/mlp.hpp"
#include "jiffy/nn/normalization.hpp"
#include "jiffy/nn/pooling.hpp"
#include "jiffy/nn/sequential.hpp"

namespace {

namespace nn = jiffy::nn;

struct Net {
  nn::Sequential features;
  nn::MLP head;
  JIFFY_FIELDS(features, head);
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  jiffy::Rng rng(99);
  Net net{.features = nn::Sequential(
              {nn::Conv1d(1, 4, 3, rng), nn::BatchNorm1d(4), nn::relu, nn::Flatten()}),
          .head = nn::MLP({24, 16, 1}, rng, {.activation = nn::tanh})};
  jiffy::load(argv[1], net);
  nn::set_training(net, false);
  jiffy::Tensor x;
  jiffy::load(argv[2], x);
  jiffy::save(argv[3], net.head(net.features(x)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
