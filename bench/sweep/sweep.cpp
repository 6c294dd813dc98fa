// jiffy-sweep: trains dense networks of many widths on batches of many sizes, on one thread, and
// prints the share of the core's peak that a whole step reaches.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <map>
#include <string>
#include <vector>

#include "peak.hpp"

namespace bench {
namespace {

namespace jf = jiffy;

jf::Tensor squared_error(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::mse_loss(model(x), y);
}

jf::Tensor train(jf::nn::MLP& model, jf::optim::SGD& sgd, const jf::Tensor& x,
                 const jf::Tensor& y) {
  auto [loss, gradients] = jf::value_and_grad(squared_error)(model, x, y);
  sgd.update(model, gradients);
  return loss;
}

/// The median of five rounds. Each is set against the peak just after it, as a shared machine's
/// speed drifts.
double share_of_peak(std::int64_t width, std::int64_t batch, const jf::nn::MLPOptions& options) {
  using Clock = std::chrono::steady_clock;
  jf::Rng rng(0);
  jf::nn::MLP model({width, width, width, width}, rng, options);
  jf::optim::SGD sgd(model, {.rate = 1e-3});
  const jf::Tensor x = rng.normal({batch, width}, 0.0, 1.0, options.dtype);
  const jf::Tensor y = rng.normal({batch, width}, 0.0, 1.0, options.dtype);
  const auto step = jf::jit(train, {.threads = 1});
  step(model, sgd, x, y);

  // Three products forwards, three for the weights' gradients, and two for the layers' inputs'.
  const double cost = options.dtype == jf::float64 ? 2 : 1;
  const double operations = cost * static_cast<double>(16 * batch * width * width);
  std::vector<double> shares(5);
  for (double& share : shares) {
    const Clock::time_point start = Clock::now();
    std::chrono::duration<double> seconds{};
    double steps = 0;
    for (; seconds < std::chrono::milliseconds(4); seconds = Clock::now() - start, ++steps) {
      step(model, sgd, x, y);
    }
    share = steps * operations / seconds.count() / measure_peak();
  }
  std::ranges::sort(shares);
  return shares[shares.size() / 2];
}

int run_sweep(int argc, char** argv) {
  const std::map<std::string, jf::nn::Activation> activations = {
      {"relu", jf::relu}, {"tanh", jf::tanh}, {"gelu", jf::nn::gelu}};
  std::vector<std::int64_t> widths = {1, 2, 4, 7, 8, 16, 17, 32, 33, 64, 100, 128, 256, 257, 512};
  std::vector<std::int64_t> batches = {1, 2, 7, 32, 100, 240, 1001, 4096, 10000};
  std::string activation = "relu";
  bool wide = false;
  CLI::App app("Prints the share of one core's peak that training steps reach.", "jiffy-sweep");
  app.add_option("--widths", widths)->delimiter(',')->check(CLI::PositiveNumber);
  app.add_option("--batches", batches)->delimiter(',')->check(CLI::PositiveNumber);
  app.add_option("--activation", activation)->check(CLI::IsMember(&activations));
  app.add_flag("--float64", wide, "Rather than float32");
  CLI11_PARSE(app, argc, argv);

  const jf::nn::MLPOptions options{.activation = activations.at(activation),
                                   .dtype = wide ? jf::float64 : jf::float32};
  jf::plot::Table table{.headers = {"width \\ batch"}};
  for (const std::int64_t batch : batches) table.headers.push_back(std::to_string(batch));
  for (const std::int64_t width : widths) {
    std::vector<std::string>& row = table.rows.emplace_back(1, std::to_string(width));
    for (const std::int64_t batch : batches) {
      row.push_back(fmt::format("{:.0f}%", 100 * share_of_peak(width, batch, options)));
    }
  }
  fmt::print("{}The float32 peak is now {:.0f} GFLOP/s.\n", to_text(table), measure_peak() / 1e9);
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run_sweep(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "jiffy-sweep: " << error.what() << '\n';
    return 1;
  }
}
