#include "plot/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace jiffy::plot {
namespace {

/// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
double round_step(double rough) {
  const double power = std::pow(10.0, std::floor(std::log10(rough)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= rough) return factor * power;
  }
  return 10 * power;
}

std::vector<double> multiples_between(double low, double high, double step) {
  constexpr double kSlack = 1e-9;
  const double first = std::ceil((low / step) - kSlack);
  const double count = std::floor((high / step) + kSlack) - first + 1;
  std::vector<double> values(static_cast<std::size_t>(count));
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = (first + static_cast<double>(at)) * step;
  }
  return values;
}

std::vector<double> ones_twos_and_fives(double low, double high) {
  std::vector<double> values;
  const auto last = static_cast<int>(std::ceil(std::log10(high)));
  for (auto power = static_cast<int>(std::floor(std::log10(low))); power <= last; ++power) {
    for (const double factor : {1.0, 2.0, 5.0}) {
      const double value = factor * std::pow(10.0, power);
      if (value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

/// Enough to tell the last two apart, as for timestamps, but too few to show rounding.
int digits_for(const std::vector<double>& values) {
  if (values.size() < 2) return 10;
  const double step = values.back() - values[values.size() - 2];
  const double steps = std::max(std::abs(values.front()), std::abs(values.back())) / step;
  return static_cast<int>(std::clamp(std::log10(steps) + 2, 10.0, 14.0));
}

}  // namespace

Axis::Axis(std::span<const double> values, bool logarithmic) : logarithmic_(logarithmic) {
  if (!values.empty()) {
    low_ = std::ranges::min(values);
    high_ = std::ranges::max(values);
  }
  // Values that differ only by rounding are drawn as one.
  if (high_ - low_ <= std::max(1e-11 * std::abs(high_), 1e-300)) high_ = low_;
}

double Axis::scaled(double value) const {
  // Halved, so that the difference of two finite values is finite.
  return logarithmic_ ? std::log10(value) : value / 2;
}

double Axis::position(double value) const {
  if (high_ == low_) return 0.5;
  return std::clamp((scaled(value) - scaled(low_)) / (scaled(high_) - scaled(low_)), 0.0, 1.0);
}

std::vector<Tick> Axis::ticks(int most) const {
  most = std::max(most, 3);
  std::vector<double> values;
  if (logarithmic_) {
    const double step = std::max(1.0, std::ceil((scaled(high_) - scaled(low_)) / most));
    values = multiples_between(scaled(low_), scaled(high_), step);
    for (double& value : values) value = std::pow(10.0, value);
    if (step == 1) {
      const std::vector<double> finer = ones_twos_and_fives(low_, high_);
      const bool fits = std::cmp_less_equal(finer.size(), most) || values.size() < 2;
      if (fits && finer.size() > 2) values = finer;
    }
  }
  if (high_ == low_) {
    values = {low_};
  } else if (values.size() < 2) {
    // The next round step after 1e308 is infinite.
    const double step = std::min(round_step((high_ / most) - (low_ / most)), 1e308);
    values = multiples_between(low_, high_, step);
    // One label alone gives no scale.
    if (values.size() < 2) values = multiples_between(low_, high_, round_step(step / 3));
  }
  const int digits = digits_for(values);
  std::vector<Tick> ticks;
  ticks.reserve(values.size());
  for (const double value : values) {
    ticks.push_back({.position = position(value), .label = fmt::format("{:.{}g}", value, digits)});
  }
  return ticks;
}

}  // namespace jiffy::plot
