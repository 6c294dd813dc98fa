#include <memory>

#include "integrate/stepper.hpp"
#include "integrate/tableau.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/control_flow.hpp"

namespace jiffy::integrate {
namespace {

/// Its memory is whether the last trial was rejected.
class ExplicitStepper final : public Stepper {
 public:
  ExplicitStepper(const Problem& problem, const Tableau& tableau)
      : problem_(problem), tableau_(tableau) {}

  Traits traits() const override {
    return {.error_order = tableau_.error_order,
            .stages = tableau_.last + 1,
            .terms = 4 + tableau_.interpolant.size(),
            .slopes_for_terms = static_cast<std::int64_t>(tableau_.stages.size() - tableau_.last)};
  }

  Tensors first_memory() const override { return {zeros({}, bool_)}; }

  Trial attempt(const Point& from, const Tensor& h, const Tensors& memory) const override {
    const Step step = retake(from, h, {});
    const Tensor is_finite = all(isfinite(step.y) & isfinite(step.f));
    const Tensor error = where(is_finite, squared_error(from, h, step), inf);
    const Tensor ideal = 0.9 * exp(log(error) * (-0.5 / (tableau_.error_order + 1)));
    // A step does not grow straight after a rejection. An error of NaN takes the least factor.
    const Tensor greatest = where(memory[0], 1, full_like(h, kGreatestFactor));
    const Tensor is_accepted = error < 1;
    return {.step = step,
            .is_accepted = is_accepted,
            .is_finite = is_finite,
            .factor =
                where(ideal > greatest, greatest, where(ideal > kLeastFactor, ideal, kLeastFactor)),
            .work = Work::of(1, tableau_.last),
            .memory = {~is_accepted}};
  }

  Step retake(const Point& from, const Tensor& h, const Tensors& /*stages*/) const override {
    Tensors stages{from.f};
    const Tensor y = add_stages(from, h, tableau_.last, stages);
    return {y, stages.back(), stages};
  }

  Tensors terms(const Point& from, const Tensor& h, const Step& step,
                const Tensor& is_needed) const override {
    const auto beyond_cubic = [&] {
      Tensors stages = step.stages;
      add_stages(from, h, tableau_.stages.size(), stages);
      Tensors list;
      for (const Tableau::Weights& weights : tableau_.interpolant)
        list.push_back(h * weighted_sum(weights, stages));
      return list;
    };
    const auto blank = [&] { return Tensors(tableau_.interpolant.size(), zeros_like(from.y)); };
    const Tensor rise = step.y - from.y;
    Tensors list{from.y, rise, h * from.f - rise, 2 * rise - h * (from.f + step.f)};
    const bool is_cheap = traits().slopes_for_terms == 0;
    for (const Tensor& term : is_cheap ? beyond_cubic() : cond(is_needed, beyond_cubic, blank))
      list.push_back(term);
    return list;
  }

 private:
  /// Computes those up to stage `last`, and returns the state of that one.
  Tensor add_stages(const Point& from, const Tensor& h, std::size_t last, Tensors& stages) const {
    Tensor y;
    while (stages.size() <= last) {
      const Tableau::Stage& stage = tableau_.stages[stages.size() - 1];
      y = from.y + h * weighted_sum(stage.weights, stages);
      stages.push_back(problem_.slope(from.t + stage.node * h, y));
    }
    return y;
  }

  /// In units of the tolerance.
  Tensor squared_error(const Point& from, const Tensor& h, const Step& step) const {
    const Tensor unit = problem_.tolerance(maximum(abs(from.y), abs(step.y)));
    const auto estimate = [&](const Tableau::Weights& weights) {
      return problem_.squared_norm(h * weighted_sum(weights, step.stages), unit);
    };
    Tensor fine = estimate(tableau_.error);
    if (tableau_.coarse_error.empty()) return fine;
    const Tensor both = fine + 0.01 * estimate(tableau_.coarse_error);
    return where(both == 0, 0, where(both < inf, fine * (fine / both), inf));
  }

  const Problem& problem_;
  const Tableau& tableau_;
};

}  // namespace

std::unique_ptr<Stepper> explicit_stepper(const Problem& problem, const Tableau& tableau) {
  return std::make_unique<ExplicitStepper>(problem, tableau);
}

}  // namespace jiffy::integrate
