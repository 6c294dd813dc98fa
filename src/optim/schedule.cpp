#include "jiffy/optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/transform/tape.hpp"
#include "optim/setting.hpp"

namespace jiffy::optim {
namespace {

double within_unit(double x) { return std::clamp(x, 0.0, 1.0); }
Tensor within_unit(const Tensor& x) { return clip(x, 0.0, 1.0); }

/// A plain number, if that loses nothing.
template <class T>
Number plain_if_known(const BasicNumber<T>& number) {
  if (!number.is_tensor()) return static_cast<T>(number);
  const Tensor x = number;
  if (detail::is_traced(x) || detail::Tape::any_reaches(x)) {
    return detail::as_plain_number(astype(x, float64));
  }
  return x.item<double>();
}

Number checked_rate(const std::string& schedule, const Number& rate) {
  return plain_if_known(detail::finite_setting((schedule + ": a rate").c_str(), rate));
}

Number checked_steps(const std::string& schedule, const Count& steps, double least) {
  return plain_if_known(
      detail::checked_setting((schedule + ": the number of steps").c_str(), steps, {least}));
}

}  // namespace

template <class T>
T Schedule::Phase::rate_at(const T& step) const {
  using std::cos;
  const auto value = [](const Number& number) -> T { return number; };
  T progress = within_unit((step - value(start)) / value(steps));
  if (is_cosine) progress = 0.5 - 0.5 * cos(std::numbers::pi * progress);
  // A constant rate must not waver in its last digit, and any other must give both ends exactly.
  if (!first.is_tensor() && !last.is_tensor() &&
      static_cast<double>(first) == static_cast<double>(last)) {
    return value(first) + 0 * progress;
  }
  return value(first) * (1 - progress) + value(last) * progress;
}

Schedule::Schedule(const Number& rate) : Schedule("Schedule", rate, rate, 1, false) {}

Schedule::Schedule(const char* name, const Number& first, const Number& last, const Count& steps,
                   bool is_cosine)
    : phases_{{.steps = checked_steps(name, steps, 1),
               .first = checked_rate(name, first),
               .last = checked_rate(name, last),
               .is_cosine = is_cosine}} {}

bool Schedule::is_plain() const {
  return std::ranges::none_of(phases_, [](const Phase& phase) {
    return phase.steps.is_tensor() || phase.first.is_tensor() || phase.last.is_tensor();
  });
}

double Schedule::operator()(std::int64_t step) const {
  if (!is_plain()) {
    throw Error(
        "Schedule: a setting is traced or differentiated, so a rate is no plain number; give the "
        "step as a Tensor",
        Error::Kind::type);
  }
  const auto time = static_cast<double>(step);
  double rate = 0;
  for (const Phase& phase : phases_) {
    const double start = phase.start;
    if (start == 0 || time >= start) rate = phase.rate_at(time);
  }
  return rate;
}

Tensor Schedule::operator()(const Tensor& step) const {
  const detail::AuxiliaryScope auxiliary(true);
  const Tensor time = astype(step, float64);
  Tensor rate;
  for (const Phase& phase : phases_) {
    const Tensor own = phase.rate_at(time);
    rate = rate.has_value() ? where(time >= phase.start, own, rate) : own;
  }
  // An optimiser's rate starts as a plain number, and a step that changed that would compile twice.
  return detail::as_plain_number(rate);
}

Schedule linear_schedule(const Number& first, const Number& last, const Count& steps) {
  return {"linear_schedule", first, last, steps, false};
}

Schedule cosine_schedule(const Number& first, const Number& last, const Count& steps) {
  return {"cosine_schedule", first, last, steps, true};
}

Schedule warmup_schedule(const Count& steps, const Schedule& then) {
  const Number length = checked_steps("warmup_schedule", steps, 0);
  if (detail::is_off(length)) return then;
  Schedule result = then;
  for (Schedule::Phase& phase : result.phases_) {
    phase.start = length.is_tensor() || phase.start.is_tensor()
                      ? Number(add(phase.start, length))
                      : Number(static_cast<double>(phase.start) + static_cast<double>(length));
  }
  // A traced length may be 0. This phase is then never chosen, but must have no NaN to pass back.
  result.phases_.insert(result.phases_.begin(),
                        {.steps = length.is_tensor() ? Number(maximum(length, 1)) : length,
                         .last = then.is_plain() ? Number(then(0)) : Number(then(Tensor(0)))});
  return result;
}

}  // namespace jiffy::optim
