// A controller steers a pendulum by the Jacobian of a model that was trained in PyTorch. The real
// pendulum is heavier and stiffer than the model, so the controller also fine-tunes the model as it
// goes. The result can then be exported as C, for a device that has no Jiffy.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>
#include <utility>

namespace jf = jiffy;
using jf::Tensor;
using jf::onnx::Model;

constexpr double kSeconds = 0.05;
constexpr int kSteps = 1000;
/// How many steps the controller looks ahead, and how many the model learns from.
constexpr int kHorizon = 4;
constexpr int kRemembered = 64;

/// The real pendulum. A state is an angle and a speed, in a batch of one.
Tensor swing(const Tensor& state, const Tensor& torque) {
  const Tensor angle = state(0, 0);
  const Tensor speed = state(0, 1);
  const Tensor next = speed + kSeconds * (0.6 * torque(0, 0) - 12 * jf::sin(angle) - 0.8 * speed);
  return jf::stack({angle + kSeconds * next, next})(jf::newaxis);
}

Tensor wanted_angle(const Tensor& step) { return 0.8 * jf::sin(1.5 * kSeconds * step); }

/// Plans the next few torques by Gauss and Newton's method, and returns the first.
Tensor steer(const Model& model, const Tensor& state, const Tensor& step) {
  const auto misses = [&](const Tensor& torques) {
    const auto predict = [&](const Tensor& now, const Tensor& torque) {
      const Tensor next = model(now, jf::reshape(torque, {1, 1}));
      return std::pair(next, next(0, 0));
    };
    return jf::scan(predict, state, torques).second -
           wanted_angle(step + jf::arange(1, kHorizon + 1));
  };
  Tensor torques = jf::zeros({kHorizon});
  for (int turn = 0; turn < 2; ++turn) {
    const Tensor slopes = jf::jacobian(misses)(torques);
    const Tensor curvature = jf::matmul(jf::transpose(slopes), slopes) + 1e-6 * jf::eye(kHorizon);
    torques -= jf::linalg::solve(curvature, jf::matmul(misses(torques), slopes));
  }
  return jf::reshape(jf::clip(torques(0), -20, 20), {1, 1});
}

/// The last steps that were seen. It starts as a pendulum at rest.
struct Memory {
  Tensor states = jf::zeros({kRemembered, 2});
  Tensor torques = jf::zeros({kRemembered, 1});
  Tensor next_states = jf::zeros({kRemembered, 2});
  JIFFY_FIELDS(states, torques, next_states);
};

Tensor surprise(const Model& model, const Memory& memory) {
  return jf::nn::mse_loss(model(memory.states, memory.torques), memory.next_states);
}

/// Follows the wanted angle, and returns the error over the second half of the run.
double follow(Model& model, double learning_rate) {
  const auto control = jf::jit(
      [](Model& learnt, jf::optim::Adam& adam, Memory& memory, Tensor& state, const Tensor& step) {
        const Tensor torque = steer(learnt, state, step);
        const Tensor place = step % kRemembered;
        memory.states.at(place) = state(0);
        memory.torques.at(place) = torque(0);
        state = swing(state, torque);
        memory.next_states.at(place) = state(0);
        adam.update(learnt, jf::grad(surprise)(learnt, memory));
        return state(0, 0) - wanted_angle(step + 1);
      });
  jf::optim::Adam adam(model, {.rate = learning_rate});
  Memory memory;
  Tensor state = jf::zeros({1, 2});
  double squares = 0;
  for (int step = 0; step < kSteps; ++step) {
    const auto miss = control(model, adam, memory, state, Tensor(step)).item<double>();
    if (2 * step >= kSteps) squares += miss * miss;
  }
  return std::sqrt(2 * squares / kSteps);
}

int main(int argc, char** argv) try {
  std::string path = "examples/pendulum.onnx";
  std::string source;
  CLI::App app("Steers a pendulum by a model in ONNX's format, and fine-tunes that.");
  app.add_option("--model", path, "The model, as scripts/onnx_pendulum.py writes it");
  app.add_option("--export", source, "A .c file for the tuned model; its header goes beside it");
  CLI11_PARSE(app, argc, argv);

  Model model = jf::onnx::load(path);
  fmt::print("error with the model as it came: {:.5f}\n", follow(model, 0));
  fmt::print("error with fine-tuning: {:.5f}\n", follow(model, 0.003));

  if (source.empty()) return 0;
  const auto predict = [&](const Tensor& state, const Tensor& torque) {
    return model(state, torque);
  };
  const jf::ExportOptions names{
      .name = "pendulum", .arguments = {"state", "torque"}, .results = {"next_state"}};
  jf::export_c(predict, names, jf::zeros({1, 2}), jf::zeros({1, 1})).save(source);
} catch (const std::exception& error) {
  std::cerr << "pendulum: " << error.what() << '\n';
  return 1;
}
