#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "jiffy/linalg/systems.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::integrate {

using linalg::OnFailure;

/// A function of the time, a scalar, and the state. It is traced, and may use the tensors around
/// it.
using Function = std::function<Tensor(const Tensor& t, const Tensor& y)>;

enum class Method : std::uint8_t {
  /// Explicit, of order 5: Dormand and Prince's pair.
  rk45,
  /// Explicit, of order 8, for tight tolerances.
  dop853,
  /// Implicit, of order 5, for stiff problems: Radau IIA.
  radau,
};

/// The solve stops where this scalar function reaches 0.
struct Event {
  Function function;
  /// If positive, only on its way up; if negative, only on its way down.
  double direction = 0;
};

struct SolveOptions {
  Method method = Method::rk45;
  /// The times to give the state at: a vector, in order from the start to the end. With none, they
  /// are the start and where the solve stops.
  std::optional<Tensor> t_eval = {};
  std::vector<Event> events = {};
  /// A step's error is held to `atol + rtol * abs(y)`. Both broadcast to the state. `rtol` is at
  /// least 100 times the dtype's epsilon.
  Tensor rtol = 1e-3;
  Tensor atol = 1e-6;
  std::optional<Tensor> first_step = {};
  Tensor max_step = inf;
  /// For `radau`'s iterations: the derivative of the function in the state, as a square matrix.
  /// With none, the function is differentiated.
  Function jac = {};
  /// The most steps to try, rejected ones included.
  std::optional<std::int64_t> max_steps = {};
  /// What a solve that cannot reach its end gives: an error when the work runs, or NaN for each
  /// state that it did not reach.
  OnFailure on_failure = OnFailure::error;
};

struct Solution {
  Tensor t;
  /// The states, along a last axis. After an event they are NaN.
  Tensor y;
  /// 0 at the end of the span, 1 at an event, and -1 after a failure.
  Tensor status;
  /// For each event, the time and the state, along a first axis of 1. They are NaN unless it is the
  /// one that stopped the solve.
  std::vector<Tensor> t_events;
  std::vector<Tensor> y_events;
  /// How often the function and its Jacobian were evaluated, and a matrix was factored.
  Tensor nfev;
  Tensor njev;
  Tensor nlu;
  JIFFY_FIELDS(t, y, status, t_events, y_events, nfev, njev, nlu);
};

/// Solves `dy/dt = fun(t, y)` from `y0`, forwards or backwards over a span of time, as one compiled
/// loop. The state may have any shape. It is float32 or float64 as `y0` is, and float64 for
/// integers or a plain number; the times take that dtype.
///
/// The solution and the events' times have derivatives in `y0`, the times, and whatever the
/// functions use. Those hold the sizes of the steps fixed.
Solution solve_ivp(const Function& fun, const std::pair<Tensor, Tensor>& t_span, const Tensor& y0,
                   const SolveOptions& options = {});

}  // namespace jiffy::integrate
