// The loop of `solve_ivp`. Each turn *attempts* a step, and *commits* it if it is accepted. With
// `t_eval`, a scan around the loop stops it at each of those times, and interpolates the last step.
//
// No derivative goes through an attempt: a rejected one may be all NaN, which even a cotangent of 0
// would spread. So under a derivative, committing takes the step again, with a size of 0 if it was
// rejected. A turn then commits the attempt of the turn before, so that going back through it
// needs no attempt at all.

#include "jiffy/integrate/integrate.hpp"

#include <fmt/format.h>

#include <memory>

#include "integrate/events.hpp"
#include "integrate/stepper.hpp"
#include "integrate/tableau.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/custom_jvp.hpp"
#include "jiffy/transform/scan.hpp"

namespace jiffy::integrate {
namespace {

// How a solve stands. Those below 0 are failures.
constexpr std::int64_t kRunning = 2;
constexpr std::int64_t kAtEvent = 1;
constexpr std::int64_t kAtEnd = 0;
constexpr std::int64_t kStepTooSmall = -1;
constexpr std::int64_t kNotFinite = -2;
constexpr std::int64_t kTooManySteps = -3;

/// An attempt that is still to be committed.
struct Pending {
  Tensor h;
  Step step;
  Tensor is_accepted;
  /// Whether it reaches the end of the span.
  Tensor is_last;
  /// `kRunning` if another can follow it.
  Tensor outlook;
  Work work;
  JIFFY_FIELDS(h, step, is_accepted, is_last, outlook, work);
};

struct Progress {
  Tensor outcome;
  Point point;
  /// For the next attempt.
  Tensor step_size;
  Tensors memory;
  Pending pending;
  Work work;
  /// The key of the last accepted step's end, before which it is minus infinity.
  Tensor reached;
  /// That step's, if anything will read it.
  Interpolant interpolant;
  Watch watch;
  JIFFY_FIELDS(outcome, point, step_size, memory, pending, work, reached, interpolant, watch);
};

std::unique_ptr<Stepper> stepper_for(const Problem& problem) {
  const Method method = problem.options.method;
  if (method == Method::radau) return radau_stepper(problem);
  return explicit_stepper(problem, method == Method::rk45 ? rk45_tableau() : dop853_tableau());
}

class Solver {
 public:
  explicit Solver(const Problem& problem)
      : problem_(problem),
        stepper_(stepper_for(problem)),
        start_{problem.t0, problem.y0, problem.slope(problem.t0, problem.y0)},
        is_differentiated_(derivative_order() > 0) {}

  Solution solve() const {
    const Tensor endless = full({}, inf, problem_.dtype);
    if (!problem_.t_eval) return solution(advanced(beginning(), endless), {});
    const auto to_next_time = [&](const Progress& before, const std::pair<Tensor, Tensor>& next) {
      const auto& [t, key] = next;
      const Progress now = advanced(before, key);
      const Tensor is_reached = now.reached >= key;
      const Tensor y = now.interpolant.at(where(is_reached, t, now.interpolant.start));
      return std::pair(now, where(is_reached, y, nan));
    };
    // A further key, which no step reaches, takes the solve on to its end.
    const auto extended = [&](const Tensor& x) { return concat({x, expand_dims(endless, 0)}); };
    const auto [last, states] = scan(
        to_next_time, beginning(), std::pair(extended(*problem_.t_eval), extended(problem_.keys)));
    return solution(last, moveaxis(states(slice(0, -1)), 0, -1));
  }

 private:
  /// Once a step has reached this key, or the solve has stopped.
  Progress advanced(const Progress& first, const Tensor& key) const {
    const auto goes_on = [&](const Progress& now) {
      return (now.outcome == kRunning) & ~(now.reached >= key);
    };
    const auto turn = [&](const Progress& now) {
      return is_differentiated_ ? attempt(commit(now, key)) : commit(attempt(now), key);
    };
    return while_loop(goes_on, turn, first);
  }

  /// Hairer, Nørsett and Wanner's guess, from the sizes of the state and its first two derivatives.
  Tensor first_step_size() const {
    const Tensor unit = problem_.tolerance(abs(start_.y));
    const auto norm = [&](const Tensor& x) { return sqrt(problem_.squared_norm(x, unit)); };
    const Tensor size = norm(start_.y);
    const Tensor speed = norm(start_.f);
    const Tensor probe = minimum(where((size < 1e-5) | (speed < 1e-5), 1e-6, 0.01 * size / speed),
                                 abs(problem_.t1 - start_.t));
    const Tensor h = probe * problem_.direction;
    const Tensor bend = norm(problem_.slope(start_.t + h, start_.y + h * start_.f) - start_.f);
    const Tensor greater = where(bend / probe > speed, bend / probe, speed);
    const Tensor guess = pow(0.01 / greater, 1.0 / (stepper_->traits().error_order + 1));
    return minimum(100 * probe, where(greater <= 1e-15, maximum(1e-3 * probe, 1e-6), guess));
  }

  Progress beginning() const {
    const Stepper::Traits traits = stepper_->traits();
    const Tensor size = problem_.first_step ? *problem_.first_step : first_step_size();
    const Tensor least = problem_.least_step(start_.t);
    const Tensor running = full({}, kRunning);
    const Tensor no = zeros({}, bool_);
    const Tensor blank = zeros_like(start_.y);
    return {
        .outcome = running,
        .point = start_,
        .step_size = stop_gradient(minimum(where(size > least, size, least), problem_.max_step)),
        .memory = stepper_->first_memory(),
        .pending = {.h = zeros_like(start_.t),
                    .step = {blank, blank, Tensors(traits.stages, blank)},
                    .is_accepted = no,
                    .is_last = no,
                    .outlook = running,
                    .work = Work::of(0, 0)},
        .work = Work::of(0, problem_.first_step ? 1 : 2),
        .reached = full_like(start_.t, -inf),
        .interpolant = {start_.t, zeros_like(start_.t), Tensors(traits.terms, blank)},
        .watch = Watch(problem_, start_.t, start_.y)};
  }

  Progress attempt(Progress now) const {
    const Point from = held_fixed(now.point);
    const Tensor end = stop_gradient(problem_.t1);
    const Tensor goal = from.t + problem_.direction * now.step_size;
    const Tensor is_last = problem_.direction * (goal - end) >= 0;
    const Tensor h = where(is_last, end, goal) - from.t;
    const Trial trial = held_fixed(stepper_->attempt(from, h, now.memory));

    // Only a rejection takes a step below the least.
    const Tensor least = problem_.least_step(where(trial.is_accepted, goal, from.t));
    const Tensor wanted = abs(h) * trial.factor;
    const Tensor raised = where(trial.is_accepted & (wanted < least), least, wanted);
    now.step_size = where(raised > problem_.max_step, problem_.max_step, raised);
    now.memory = trial.memory;
    const Tensor can_go_on = (now.step_size >= least) & (now.step_size < inf);
    const Tensor failure =
        where(trial.is_finite & (now.step_size < inf), kStepTooSmall, full({}, kNotFinite));
    now.pending = {.h = h,
                   .step = trial.step,
                   .is_accepted = trial.is_accepted,
                   .is_last = is_last & trial.is_accepted,
                   .outlook = where(can_go_on, kRunning, failure),
                   .work = trial.work};
    return now;
  }

  Progress commit(Progress now, const Tensor& key) const {
    const Pending& pending = now.pending;
    const Point from = now.point;
    const auto if_accepted = [&](const Tensor& x, const Tensor& otherwise) {
      return where(pending.is_accepted, x, otherwise);
    };
    const auto or_zero = [&](const Tensor& x) { return if_accepted(x, 0); };
    // The last step's size is the one that moves with the ends of the span.
    const Tensor h = where(pending.is_last, problem_.t1 - from.t, or_zero(pending.h));
    const Step step = is_differentiated_
                          ? stepper_->retake(from, h, tree::map(or_zero, pending.step.stages))
                          : pending.step;
    now.point = {where(pending.is_last, problem_.t1, from.t + h), if_accepted(step.y, from.y),
                 if_accepted(step.f, from.f)};
    now.work = tree::map(add, now.work, pending.work);

    Tensor outcome = pending.outlook;
    if (const auto limit = problem_.options.max_steps)
      outcome = where((outcome == kRunning) & (now.work.steps >= *limit), kTooManySteps, outcome);
    const Tensor has_event =
        now.watch.advance(problem_, now.point.t, now.point.y, pending.is_accepted);
    now.outcome = where(has_event, kAtEvent, where(pending.is_last, kAtEnd, outcome));

    now.reached = if_accepted(problem_.direction * stop_gradient(now.point.t), now.reached);
    const Tensor is_needed = (now.reached >= key) | has_event;
    now.interpolant = {from.t, h, stepper_->terms(from, h, step, is_needed)};
    now.work.slopes += where(is_needed, stepper_->traits().slopes_for_terms, 0);
    return now;
  }

  /// The interpolated states at `t_eval`, but for those beyond an event.
  Tensor states_until(const Stop& stop, const Tensor& states) const {
    // An empty span has no interpolant for a derivative in these times to go through.
    const Tensor is_empty = problem_.t0 == problem_.t1;
    const Tensor drift = expand_dims(where(is_empty & isfinite(start_.f), start_.f, 0), -1) *
                         where(is_empty, variation_of(*problem_.t_eval - problem_.t1), 0);
    const Tensor is_before = problem_.keys <= problem_.direction * stop.t;
    return where(is_before, is_differentiated_ ? states + drift : states, nan);
  }

  /// `x`, unless a failure is to be an error.
  Tensor unless_failed(Tensor x, const Tensor& outcome) const {
    if (problem_.options.on_failure == OnFailure::nan) return x;
    const auto refuse = [&](std::int64_t failure, const std::string& cause) {
      x = check(x, outcome != failure,
                fmt::format("solve_ivp: it cannot reach the end of t_span, because {}; set "
                            "on_failure to nan for the states up to there",
                            cause));
    };
    refuse(kStepTooSmall,
           "the step that it needs is too short for the time's digits, as where the solution "
           "blows up");
    refuse(kNotFinite,
           "the state, its slope or the time becomes NaN or infinite, however short the step");
    if (const auto limit = problem_.options.max_steps)
      refuse(kTooManySteps, fmt::format("that takes more than max_steps, {}", *limit));
    return x;
  }

  Solution solution(const Progress& last, const Tensor& states) const {
    const auto result = [&](const Tensor& x) { return unless_failed(x, last.outcome); };
    Stop stop{last.point.t, where(last.outcome < 0, nan, last.point.y)};
    if (!problem_.options.events.empty())
      stop = first_event(problem_, last.watch, last.interpolant, stop);
    Solution solved{
        .t = result(problem_.t_eval.value_or(stack({start_.t, stop.t}))),
        .y = result(problem_.t_eval ? states_until(stop, states) : stack({start_.y, stop.y}, -1)),
        .status = maximum(last.outcome, -1),
        .t_events = {},
        .y_events = {},
        .nfev = last.work.slopes,
        .njev = last.work.jacobians,
        .nlu = last.work.factorizations};
    for (const Tensor& is_event : stop.is_event) {
      solved.t_events.push_back(result(expand_dims(where(is_event, stop.t, nan), 0)));
      solved.y_events.push_back(result(expand_dims(where(is_event, stop.y, nan), 0)));
    }
    return solved;
  }

  const Problem& problem_;
  std::unique_ptr<Stepper> stepper_;
  Point start_;
  bool is_differentiated_;
};

}  // namespace

Solution solve_ivp(const Function& fun, const std::pair<Tensor, Tensor>& t_span, const Tensor& y0,
                   const SolveOptions& options) {
  return Solver(Problem(fun, t_span, y0, options)).solve();
}

}  // namespace jiffy::integrate
