// A Kalman filter tracks a wandering point in the plane, from noisy readings of its position. It
// learns how noisy the motion and the readings are, from the gradient of their likelihood through
// the whole filter. Its step can then be exported as C, for a device that has no Jiffy.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>
#include <utility>

namespace jf = jiffy;
using jf::matmul;
using jf::Tensor;

constexpr int kSteps = 2000;
/// Deviations: of each step's change of velocity, and of a reading.
constexpr double kPush = 0.05;
constexpr double kBlur = 2;

/// The state is a position and then a velocity, which friction slows.
Tensor motion() {
  return jf::asarray<double>({1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0.98, 0, 0, 0, 0, 0.98}, {4, 4});
}
Tensor is_velocity() { return jf::asarray<double>({0, 0, 1, 1}); }

struct Noise {
  Tensor log_push = jf::zeros({}, jf::float64);
  Tensor log_blur = jf::zeros({}, jf::float64);
  JIFFY_FIELDS(log_push, log_blur);
};

struct Belief {
  Tensor mean = jf::zeros({4}, jf::float64);
  Tensor covariance = jf::eye(4, jf::float64);
  JIFFY_FIELDS(mean, covariance);
};

/// Takes a reading in, and returns the negative logarithm of its likelihood, but for a constant.
Tensor update(Belief& belief, const Noise& noise, const Tensor& reading) {
  const jf::Slice position = jf::slice(0, 2);
  const Tensor mean = matmul(motion(), belief.mean);
  const Tensor covariance = matmul(matmul(motion(), belief.covariance), jf::transpose(motion())) +
                            jf::diag(jf::exp(2 * noise.log_push) * is_velocity());
  const Tensor root = jf::linalg::cholesky(covariance(position, position) +
                                           jf::exp(2 * noise.log_blur) * jf::eye(2, jf::float64));
  const Tensor gain = jf::linalg::solve_triangular(root, covariance(position), {.lower = true});
  const Tensor miss = jf::linalg::solve_triangular(root, reading - mean(position), {.lower = true});
  belief = {mean + matmul(miss, gain), covariance - matmul(jf::transpose(gain), gain)};
  return 0.5 * jf::sum(jf::square(miss)) + jf::sum(jf::log(jf::linalg::diagonal(root)));
}

/// For each reading, the state that is then believed, and its surprise.
std::pair<Tensor, Tensor> filter(const Noise& noise, const Tensor& readings) {
  const auto step = [&](Belief belief, const Tensor& reading) {
    const Tensor surprise = update(belief, noise, reading);
    return std::pair(belief, std::pair(belief.mean, surprise));
  };
  return jf::scan(step, Belief(), readings).second;
}

Tensor simulate(jf::Rng& rng) {
  const auto step = [](const Tensor& state, const Tensor& push) {
    const Tensor next = matmul(motion(), state) + push * is_velocity();
    return std::pair(next, next(jf::slice(0, 2)));
  };
  return jf::scan(step, Belief().mean, rng.normal({kSteps, 4}, 0.0, kPush, jf::float64)).second;
}

int main(int argc, char** argv) try {
  std::string svg;
  std::string source;
  CLI::App app("Learns the noise of a Kalman filter, and exports its step.");
  app.add_option("--svg", svg, "A file to draw the track in");
  app.add_option("--export", source, "A .c file for the step; its header goes beside it");
  CLI11_PARSE(app, argc, argv);

  jf::Rng rng(0);
  const Tensor track = simulate(rng);
  const Tensor readings = rng.normal({kSteps, 2}, track, kBlur, jf::float64);

  Noise noise;
  jf::optim::LBFGS(noise, {.max_iterations = 50}).update(noise, [&](const Noise& trial) {
    return jf::mean(filter(trial, readings).second);
  });
  const Tensor estimates = filter(noise, readings).first(jf::slice(), jf::slice(0, 2));

  const auto start_of = [](const Tensor& points, jf::plot::Style style, const char* label) {
    const Tensor first = points(jf::slice(0, 150));
    return jf::plot::Series{first(jf::slice(), 0), first(jf::slice(), 1), style, label};
  };
  const jf::plot::Figure figure{.title = "The first 150 steps",
                                .series = {start_of(readings, jf::plot::Style::points, "readings"),
                                           start_of(track, jf::plot::Style::line, "track"),
                                           start_of(estimates, jf::plot::Style::line, "filter")}};
  std::cout << jf::plot::to_text(figure);
  if (!svg.empty()) jf::io::write_file(svg, jf::plot::to_svg(figure));

  const auto error_of = [&](const Tensor& points) {
    return std::sqrt(jf::mean(jf::square(points - track)).item<double>());
  };
  fmt::print("push: {:.3f}, which is truly {}\n", jf::exp(noise.log_push).item<double>(), kPush);
  fmt::print("blur: {:.3f}, which is truly {}\n", jf::exp(noise.log_blur).item<double>(), kBlur);
  fmt::print("error of the readings: {:.2f}\n", error_of(readings));
  fmt::print("error of the filter: {:.2f}\n", error_of(estimates));

  if (source.empty()) return 0;
  // The belief is the C function's state, and the learnt noise is among its constants.
  const auto step = [&](Belief& belief, const Tensor& reading) {
    update(belief, noise, reading);
    return belief.mean;
  };
  const jf::ExportOptions names{
      .name = "kalman", .arguments = {"belief", "reading"}, .results = {"estimate"}};
  jf::export_c(step, names, Belief(), readings(0)).save(source);
} catch (const std::exception& error) {
  std::cerr << "kalman: " << error.what() << '\n';
  return 1;
}
