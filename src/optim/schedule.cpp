#include "jiffy/optim/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {
namespace {

double within_unit(double x) { return std::clamp(x, 0.0, 1.0); }
Tensor within_unit(const Tensor& x) { return clip(x, 0.0, 1.0); }

}  // namespace

template <class Number>
Number Schedule::Phase::rate_at(const Number& step) const {
  using std::cos;
  Number progress = within_unit((step - start) / steps);
  if (is_cosine) progress = 0.5 - 0.5 * cos(std::numbers::pi * progress);
  // A constant rate must not waver in its last digit, and any other must give both ends exactly.
  if (first == last) return first + 0 * progress;
  return first * (1 - progress) + last * progress;
}

Schedule::Schedule(double rate) : Schedule("Schedule", {.first = rate, .last = rate}) {}

Schedule::Schedule(const char* name, const Phase& phase) : phases_{phase} {
  for (const double rate : {phase.first, phase.last}) {
    detail::check_setting(fmt::format("{}: a rate", name).c_str(), rate, HUGE_VAL);
  }
  if (phase.steps < 1) {
    throw Error(fmt::format("{}: needs at least 1 step, not {}", name, phase.steps));
  }
}

double Schedule::operator()(std::int64_t step) const {
  const auto time = static_cast<double>(step);
  double rate = 0;
  for (const Phase& phase : phases_) {
    if (phase.start == 0 || time >= phase.start) rate = phase.rate_at(time);
  }
  return rate;
}

Tensor Schedule::operator()(const Tensor& step) const {
  const detail::AuxiliaryScope auxiliary(true);
  const Tensor time = astype(step, float64);
  Tensor rate = 0.0;
  for (const Phase& phase : phases_) {
    const Tensor own = phase.rate_at(time);
    rate = phase.start == 0 ? own : where(time >= phase.start, own, rate);
  }
  // An optimiser's rate starts as a plain number, and a step that changed that would compile twice.
  return detail::as_plain_number(rate);
}

Schedule linear_schedule(double first, double last, std::int64_t steps) {
  return {"linear_schedule", {.steps = static_cast<double>(steps), .first = first, .last = last}};
}

Schedule cosine_schedule(double first, double last, std::int64_t steps) {
  return {"cosine_schedule",
          {.steps = static_cast<double>(steps), .first = first, .last = last, .is_cosine = true}};
}

Schedule warmup_schedule(std::int64_t steps, const Schedule& then) {
  if (steps == 0) return then;
  const auto length = static_cast<double>(steps);
  Schedule result("warmup_schedule", {.steps = length, .last = then(0)});
  result.phases_.reserve(1 + then.phases_.size());
  for (Schedule::Phase phase : then.phases_) {
    phase.start += length;
    result.phases_.push_back(phase);
  }
  return result;
}

}  // namespace jiffy::optim
