// A Gaussian process fits noisy samples of a curve. It learns its length scale, its amplitude and
// the noise from the gradient of the marginal likelihood, which goes through a Cholesky
// factorisation.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>

namespace jf = jiffy;
using jf::Tensor;

constexpr double kNoise = 0.2;

Tensor curve(const Tensor& x) { return jf::sin(x) + 0.5 * jf::sin(2.5 * x); }

struct Process {
  Tensor covariance(const Tensor& x, const Tensor& y) const {
    const Tensor distances = (jf::expand_dims(x, -1) - y) / jf::exp(log_length);
    return jf::exp(2 * log_amplitude - 0.5 * jf::square(distances));
  }

  /// The factor of the samples' covariance. A line search may try parameters that have none, and
  /// backs away from NaN.
  Tensor factor(const Tensor& x) const {
    const Tensor noise = jf::exp(2 * log_noise) * jf::eye(x.size(), jf::float64);
    return jf::linalg::cholesky(covariance(x, x) + noise,
                                {.on_failure = jf::linalg::OnFailure::nan});
  }

  Tensor log_length = jf::zeros({}, jf::float64);
  Tensor log_amplitude = jf::zeros({}, jf::float64);
  Tensor log_noise = jf::zeros({}, jf::float64);
  JIFFY_FIELDS(log_length, log_amplitude, log_noise);
};

Tensor whiten(const Tensor& factor, const Tensor& b) {
  return jf::linalg::solve_triangular(factor, b, {.lower = true});
}

/// The negative logarithm of the likelihood, but for a constant.
Tensor loss(const Process& process, const Tensor& x, const Tensor& y) {
  const Tensor l = process.factor(x);
  return 0.5 * jf::sum(jf::square(whiten(l, y))) + jf::sum(jf::log(jf::linalg::diagonal(l)));
}

int main(int argc, char** argv) try {
  int samples = 200;
  std::string svg;
  CLI::App app("Fits a Gaussian process to noisy samples of a curve.");
  app.add_option("--samples", samples)->check(CLI::Range(2, 10'000))->capture_default_str();
  app.add_option("--svg", svg, "A file to draw the fit in");
  CLI11_PARSE(app, argc, argv);

  jf::Rng rng(0);
  const Tensor x = rng.uniform({samples}, 0.0, 10.0, jf::float64);
  const Tensor y = rng.normal({samples}, curve(x), kNoise, jf::float64);

  Process process;
  jf::optim::LBFGS(process, {.max_iterations = 50}).update(process, [&](const Process& trial) {
    return loss(trial, x, y);
  });

  // Beyond the samples, the band widens to the prior's.
  const Tensor grid = jf::linspace(0, 12, 241, jf::float64);
  const Tensor l = process.factor(x);
  const Tensor weights = whiten(l, process.covariance(x, grid));
  const Tensor mean = jf::matmul(whiten(l, y), weights);
  const Tensor band =
      2 * jf::sqrt(jf::exp(2 * process.log_amplitude) - jf::sum(jf::square(weights), 0));

  const jf::plot::Figure figure{
      .title = "The mean, within two deviations",
      .series = {{.x = x, .y = y, .style = jf::plot::Style::points, .label = "samples"},
                 {.x = grid, .y = mean + band, .label = "upper"},
                 {.x = grid, .y = mean - band, .label = "lower"},
                 {.x = grid, .y = mean, .label = "mean"}}};
  std::cout << jf::plot::to_text(figure);
  if (!svg.empty()) jf::io::write_file(svg, jf::plot::to_svg(figure));

  const Tensor errors = jf::abs(mean - curve(grid));
  fmt::print("length scale: {:.2f}\n", jf::exp(process.log_length).item<double>());
  fmt::print("noise: {:.3f}, which is truly {}\n", jf::exp(process.log_noise).item<double>(),
             kNoise);
  fmt::print("mean error among the samples: {:.3f}\n", jf::mean(errors(grid <= 10)).item<double>());
  fmt::print("share of the curve in the band: {:.2f}\n", jf::mean(errors < band).item<double>());
} catch (const std::exception& error) {
  std::cerr << "gaussian_process: " << error.what() << '\n';
  return 1;
}
