// LeNet-5 learns to tell ten kinds of 28 x 28 picture apart.
//
//   lenet /usr/share/datasets/fashion-mnist     (Debian's dataset-fashion-mnist)
//
// After three epochs of Fashion-MNIST, it gets more than 89% of the test pictures right.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>

namespace jf = jiffy;
namespace nn = jiffy::nn;

constexpr std::int64_t kBatch = 64;

/// Bytes that are [count, height, width], and a class for each.
struct Pictures {
  jf::Tensor images, labels;
  JIFFY_FIELDS(images, labels);
};

Pictures read_pictures(const std::string& stem) {
  const auto read = [](const std::string& path) {
    return jf::io::read_idx(std::filesystem::exists(path) ? path : path + ".gz");
  };
  return {read(stem + "-images-idx3-ubyte"), read(stem + "-labels-idx1-ubyte")};
}

/// Adds an axis for the one channel, and brings the bytes near zero.
jf::Tensor as_input(const jf::Tensor& images) { return jf::expand_dims(images, 1) / 80.0 - 1; }

/// The lazy layers take their input sizes from the example.
nn::Sequential make_lenet(const jf::Tensor& example, jf::Rng& rng) {
  return {example,
          rng,
          {as_input,                                                          //
           nn::LazyConv2d{6, 5, {.padding = 2}}, nn::relu, nn::MaxPool2d{2},  //
           nn::LazyConv2d{16, 5}, nn::relu, nn::MaxPool2d{2},                 //
           nn::Flatten{},                                                     //
           nn::LazyLinear{120}, nn::relu, nn::LazyLinear{84}, nn::relu, nn::LazyLinear{10}}};
}

jf::Tensor batch_loss(const nn::Sequential& net, const Pictures& all, const jf::Tensor& rows) {
  return nn::cross_entropy(net(all.images(rows)), all.labels(rows));
}

jf::Tensor train_step(nn::Sequential& net, jf::optim::AdamW& adam, const Pictures& all,
                      const jf::Tensor& rows) {
  auto [loss, gradients] = jf::value_and_grad(batch_loss)(net, all, rows);
  adam.update(net, gradients);
  return loss;
}

double accuracy(const nn::Sequential& net, const Pictures& all) {
  const std::int64_t count = all.images.shape(0);
  double correct = 0;
  for (std::int64_t start = 0; start < count; start += kBatch) {
    const jf::Slice rows = jf::slice(start, start + kBatch);
    correct += jf::sum(jf::argmax(net(all.images(rows)), 1) == all.labels(rows)).item<double>();
  }
  return correct / static_cast<double>(count);
}

int main(int argc, char** argv) try {
  std::string folder;
  std::int64_t epochs = 3;
  CLI::App app("Trains LeNet-5 on MNIST or Fashion-MNIST.");
  app.add_option("folder", folder, "Holds the four IDX files")->required();
  app.add_option("--epochs", epochs)->capture_default_str()->check(CLI::Range(1, 10000));
  CLI11_PARSE(app, argc, argv);

  const Pictures training = read_pictures(folder + "/train");
  const Pictures test = read_pictures(folder + "/t10k");
  const std::int64_t count = training.images.shape(0);
  const std::int64_t batches = (count + kBatch - 1) / kBatch;

  jf::Rng rng(0);
  nn::Sequential net = make_lenet(training.images, rng);
  jf::optim::AdamW adam(net);
  const jf::optim::Schedule schedule = jf::optim::cosine_schedule(4e-3, 0, epochs * batches);
  const auto step = jf::jit(train_step);

  for (std::int64_t epoch = 0; epoch < epochs; ++epoch) {
    const jf::Tensor order = rng.permutation(count);
    jf::eval(order);
    double total = 0;
    for (std::int64_t batch = 0; batch < batches; ++batch) {
      const jf::Tensor rows = order(jf::slice(batch * kBatch, (batch + 1) * kBatch));
      adam.rate = schedule(epoch * batches + batch);
      total += step(net, adam, training, rows).item<double>() * static_cast<double>(rows.size());
    }
    fmt::print("epoch {}: training loss {:.3f}\n", epoch + 1, total / static_cast<double>(count));
  }
  fmt::print("test accuracy: {:.1f}%\n", 100 * accuracy(net, test));
} catch (const std::exception& error) {
  std::cerr << "lenet: " << error.what() << '\n';
  return 1;
}
