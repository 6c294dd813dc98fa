// A neural ODE: a network learns the slope of a damped pendulum from a few noisy swings, by the
// gradient of `solve_ivp`. It then predicts a swing that it has not seen, for twice as long.
//
//   neural_ode --svg swing.svg

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>

namespace jf = jiffy;
using jf::Tensor;
using jf::nn::MLP;

/// A state is an angle and its speed, along the last axis.
Tensor pendulum(const Tensor& state) {
  const Tensor angle = state(jf::ellipsis, 0);
  const Tensor speed = state(jf::ellipsis, 1);
  return jf::stack({speed, -2 * jf::sin(angle) - 0.3 * speed}, -1);
}

/// The states at these times, along a further axis. Many swings are solved as one system.
template <class Slope>
Tensor swing(const Slope& slope, const Tensor& start, const Tensor& times) {
  const auto fun = [&](const Tensor& /*t*/, const Tensor& state) { return slope(state); };
  return jf::integrate::solve_ivp(fun, {0, times(-1)}, start, {.t_eval = times, .rtol = 1e-4}).y;
}

int main(int argc, char** argv) try {
  int steps = 2000;
  std::string svg;
  CLI::App app("Learns a pendulum's equation of motion with a neural ODE.");
  app.add_option("--steps", steps, "Steps of Adam")->capture_default_str();
  app.add_option("--svg", svg, "Also write the plot to this file");
  CLI11_PARSE(app, argc, argv);
  if (!svg.empty()) jf::io::check_writable(svg);

  jf::Rng rng(0);
  const Tensor starts = rng.uniform({32, 2}, -1.8, 1.8);
  const Tensor times = jf::linspace(0.5, 4, 8);
  const Tensor seen = rng.normal({32, 2, 8}, swing(pendulum, starts, times), 0.02);

  MLP net({2, 32, 2}, rng, {.activation = jf::tanh});
  jf::optim::Adam adam(net, {.rate = 1e-2});
  const auto loss = [&](const MLP& model) {
    return jf::mean(jf::square(swing(model, starts, times) - seen));
  };
  const auto train = jf::jit([&](MLP& model, jf::optim::Adam& optimizer) {
    auto [value, gradient] = jf::value_and_grad(loss)(model);
    optimizer.update(model, gradient);
    return value;
  });
  for (int step = 1; step <= steps; ++step) {
    const Tensor value = train(net, adam);
    if (step % 500 == 0) fmt::print("step {:4}: loss {:.2e}\n", step, value.item<double>());
  }

  const Tensor start = jf::asarray<float>({1.5, 0});
  const Tensor longer = jf::linspace(0, 8, 81);
  const Tensor truth = swing(pendulum, start, longer)(0);
  const Tensor predicted = swing(net, start, longer)(0);
  const jf::plot::Figure figure{
      .title = "A new swing",
      .x_label = "time",
      .y_label = "angle",
      .series = {{.x = longer, .y = truth, .style = jf::plot::Style::points, .label = "pendulum"},
                 {.x = longer, .y = predicted, .label = "neural ODE"}}};
  std::cout << to_text(figure);
  if (!svg.empty()) jf::io::write_file(svg, to_svg(figure));
  fmt::print("largest error in the angle: {:.3f}\n",
             jf::max(jf::abs(predicted - truth)).item<double>());
} catch (const std::exception& error) {
  std::cerr << "neural_ode: " << error.what() << '\n';
  return 1;
}
