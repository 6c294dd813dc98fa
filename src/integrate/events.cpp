#include "integrate/events.hpp"

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/custom_jvp.hpp"

namespace jiffy::integrate {
namespace {

using Curve = std::function<Tensor(const Tensor& t)>;

/// By bisection: the last time at which a curve has not passed 0. It starts at the value `first`.
Tensor root_between(const Curve& curve, const Tensor& start, const Tensor& end,
                    const Tensor& first) {
  using Bracket = std::pair<Tensor, Tensor>;
  const auto halve = [&](const Tensor& /*turn*/, const Bracket& bracket) {
    const Tensor middle = bracket.first + (bracket.second - bracket.first) / 2;
    const Tensor is_before = (first != 0) & (curve(middle) * sign(first) >= 0);
    return Bracket(where(is_before, middle, bracket.first),
                   where(is_before, bracket.second, middle));
  };
  const Bracket whole = held_fixed(Bracket(start, end));
  return stop_gradient(fori_loop(0, finfo(start.dtype()).bits, halve, whole).first);
}

/// The same root, with its implicit derivatives. An iteration from it leaves its value, and makes
/// one more order of them right.
Tensor moving_root(const Curve& curve, Tensor root) {
  const std::size_t orders = derivative_order();
  if (orders == 0) return root;
  const Tensor slope = stop_gradient(grad(curve)(root));
  for (std::size_t order = 0; order < orders; ++order)
    root -= variation_of(curve(root)) / where(abs(slope) > 0, slope, inf);
  return root;
}

}  // namespace

Watch::Watch(const Problem& problem, const Tensor& t, const Tensor& y)
    : has_crossed(problem.options.events.size(), zeros({}, bool_)) {
  while (values.size() < has_crossed.size())
    values.push_back(stop_gradient(problem.event(values.size(), t, y)));
}

Tensor Watch::advance(const Problem& problem, const Tensor& t, const Tensor& y,
                      const Tensor& is_taken) {
  Tensor has_any = zeros({}, bool_);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Tensor next = stop_gradient(problem.event(at, t, y));
    const Tensor rises = (values[at] <= 0) & (next >= 0);
    const Tensor falls = (values[at] >= 0) & (next <= 0);
    const double direction = problem.options.events[at].direction;
    has_crossed[at] = is_taken & (direction > 0 ? rises : direction < 0 ? falls : rises | falls);
    values[at] = where(has_crossed[at], values[at], next);
    has_any |= has_crossed[at];
  }
  return has_any;
}

Stop first_event(const Problem& problem, const Watch& watch, const Interpolant& step, Stop end) {
  Tensor t = end.t;
  Tensor has_any = zeros({}, bool_);
  for (std::size_t at = 0; at < watch.values.size(); ++at) {
    const Curve curve = [&](const Tensor& time) { return problem.event(at, time, step.at(time)); };
    // In a branch, an event that did not happen costs nothing, and puts no NaN in a derivative.
    const auto locate = [&] {
      return moving_root(curve, root_between(curve, step.start, end.t, watch.values[at]));
    };
    const Tensor root = cond(watch.has_crossed[at], locate, [&] { return end.t; });
    const Tensor is_first =
        watch.has_crossed[at] & (~has_any | (problem.direction * (root - t) < 0));
    for (Tensor& earlier : end.is_event) earlier &= ~is_first;
    end.is_event.push_back(is_first);
    t = where(is_first, root, t);
    has_any |= is_first;
  }
  return {t, where(has_any, step.at(t), end.y), end.is_event};
}

}  // namespace jiffy::integrate
