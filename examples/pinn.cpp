// A physics-informed network solves the heat equation, given no values of the solution but those on
// the boundary:
//
//   u_t = 0.1 u_xx for x and t in [0, 1],   u(x, 0) = sin(pi x),   u(0, t) = u(1, t) = 0.
//
// It comes within 0.001 of the exact solution, everywhere on a 101 x 101 grid.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <numbers>
#include <vector>

namespace jf = jiffy;
using jf::Tensor;
using jf::nn::MLP;
using std::numbers::pi;

constexpr double kDiffusivity = 0.1;

Tensor exact(const Tensor& x, const Tensor& t) {
  return jf::sin(pi * x) * jf::exp(-kDiffusivity * pi * pi * t);
}

Tensor estimate(const MLP& net, const Tensor& x, const Tensor& t) {
  return net(jf::stack({x, t}, -1))(jf::ellipsis, 0);
}

/// How far the network is from obeying the equation, at one point.
Tensor residual(const MLP& net, const Tensor& x, const Tensor& t) {
  const auto along_x = [&](const Tensor& place) { return estimate(net, place, t); };
  const auto along_t = [&](const Tensor& time) { return estimate(net, x, time); };
  return jf::grad(along_t)(t) - kDiffusivity * jf::grad(jf::grad(along_x))(x);
}

/// `x` and `t` are points inside the square.
Tensor loss(const MLP& net, const Tensor& x, const Tensor& t) {
  const Tensor inside = jf::vmap(residual, {.in_axes = {std::nullopt, 0, 0}})(net, x, t);
  const Tensor edge = jf::linspace(0, 1, 32, jf::float64);
  const Tensor zero = jf::zeros_like(edge);
  const Tensor initial = estimate(net, edge, zero) - jf::sin(pi * edge);
  const Tensor ends = jf::concat({estimate(net, zero, edge), estimate(net, zero + 1, edge)});
  return jf::mean(jf::square(inside)) + jf::mean(jf::square(initial)) + jf::mean(jf::square(ends));
}

int main(int argc, char** argv) try {
  int rounds = 10;
  CLI::App app("Solves the heat equation with a physics-informed network.");
  app.add_option("--rounds", rounds, "Each is 200 iterations of L-BFGS")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  jf::Rng rng(0);
  MLP net({2, 16, 16, 1}, rng, {.activation = jf::tanh, .dtype = jf::float64});
  const Tensor x = rng.uniform({256}, 0.0, 1.0, jf::float64);
  const Tensor t = rng.uniform({256}, 0.0, 1.0, jf::float64);

  // The loss is smooth and sees all its points at once, which is what L-BFGS needs.
  jf::optim::LBFGS lbfgs(net, {.max_iterations = 200, .tolerance_change = 0});
  const auto improve = jf::jit([&](MLP& model, jf::optim::LBFGS& optimizer) {
    return optimizer.update(model, [&](const MLP& trial) { return loss(trial, x, t); });
  });
  for (int round = 1; round <= rounds; ++round) {
    fmt::print("round {:2}: loss {:.2e}\n", round, improve(net, lbfgs).item<double>());
  }

  const Tensor line = jf::linspace(0, 1, 101, jf::float64);
  const std::vector<Tensor> grid = jf::meshgrid({line, line});
  const Tensor errors = estimate(net, grid[0], grid[1]) - exact(grid[0], grid[1]);
  fmt::print("largest error: {:.1e}\n", jf::max(jf::abs(errors)).item<double>());
} catch (const std::exception& error) {
  std::cerr << "pinn: " << error.what() << '\n';
  return 1;
}
