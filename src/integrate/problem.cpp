#include "integrate/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/jacobian.hpp"

namespace jiffy::integrate {
namespace {

[[noreturn]] void refuse(const std::string& reason, Error::Kind kind = Error::Kind::value) {
  throw Error("solve_ivp: " + reason, kind);
}

DType state_dtype(const Tensor& y0) {
  if (isdtype(y0.dtype(), {"bool", "integral"})) return float64;
  return result_type(y0.dtype(), float32);
}

}  // namespace

Tensor variation_of(const Tensor& x) { return x - stop_gradient(x); }

Problem::Problem(const Function& fun, const std::pair<Tensor, Tensor>& t_span,
                 const Tensor& initial, const SolveOptions& given)
    : options(given),
      y0(astype(initial, state_dtype(initial))),
      dtype(finfo(y0.dtype()).dtype),
      t0(scalar("the start of t_span", t_span.first)),
      t1(scalar("the end of t_span", t_span.second)),
      direction(where(t1 < t0, -1, where(t1 >= t0, ones({}, dtype), nan))),
      max_step(stop_gradient(scalar("max_step", given.max_step))),
      fun_(fun) {
  if (!fun) refuse("there is no function");
  if (std::ranges::any_of(options.events, [](const Event& each) { return !each.function; }))
    refuse("an event has no function");
  if (options.method == Method::radau && is_complex(y0.dtype()))
    refuse("Radau takes only a real state; solve for its two parts", Error::Kind::type);
  if (options.max_steps.value_or(1) < 1)
    refuse(fmt::format("max_steps must be above 0, not {}", *options.max_steps));
  rtol = tolerance_option("rtol", options.rtol, 100 * finfo(dtype).eps);
  atol = tolerance_option("atol", options.atol, finfo(dtype).smallest_normal);
  require(max_step > 0, "max_step must be above 0");
  if (options.events.empty()) require(~isinf(t1), "t_span may be endless only with an event");
  if (options.first_step) {
    first_step = stop_gradient(scalar("first_step", *options.first_step));
    require(*first_step > 0, "first_step must be above 0");
  }
  if (options.t_eval) take_output_times(*options.t_eval);
}

Tensor Problem::scalar(const char* name, const Tensor& x) const {
  if (x.ndim() != 0 || is_complex(x.dtype())) {
    refuse(fmt::format("{} must be a real scalar, not {}{}; use vmap for many", name,
                       to_string(x.dtype()), to_string(x.shape())));
  }
  return astype(x, dtype);
}

Tensor Problem::tolerance_option(const char* name, const Tensor& x, double least) {
  const auto fits = [](std::int64_t own, std::int64_t state) { return own == 1 || own == state; };
  const Shape& shape = y0.shape();
  if (x.ndim() > y0.ndim() ||
      !std::equal(x.shape().begin(), x.shape().end(), shape.end() - x.ndim(), fits)) {
    refuse(fmt::format("{} has shape {}, which does not broadcast to the state's, {}", name,
                       to_string(x.shape()), to_string(shape)));
  }
  require(x >= 0, fmt::format("{} must be 0 or more", name));
  return maximum(stop_gradient(astype(x, dtype)), least);
}

void Problem::take_output_times(const Tensor& times) {
  if (times.ndim() != 1 || is_complex(times.dtype())) {
    refuse(fmt::format("t_eval must be a real vector, not {}{}", to_string(times.dtype()),
                       to_string(times.shape())));
  }
  t_eval = astype(times, dtype);
  // Times in a narrower dtype are within the span if they are once that is rounded too.
  const auto rounded = [&](const Tensor& t) {
    return direction * (is_floating(times.dtype()) ? astype(astype(t, times.dtype()), dtype) : t);
  };
  const Tensor given = direction * stop_gradient(*t_eval);
  require(~((given < rounded(t0)) | (given > rounded(t1))), "t_eval must lie within t_span");
  require(isfinite(*t_eval), "t_eval must be finite");
  require(~(diff(given) < 0), "t_eval must be in order, from the start of t_span to its end");
  keys = minimum(given, direction * stop_gradient(t1));
}

void Problem::require(const Tensor& condition, const std::string& message) {
  t0 = check(t0, condition, "solve_ivp: " + message);
}

Tensor Problem::slope(const Tensor& t, const Tensor& y) const {
  const Tensor f = fun_(t, y);
  // As in SciPy, a scalar will do for a state of one element.
  if (f.shape() != y.shape() && !(f.size() == 1 && y.size() == 1)) {
    refuse(fmt::format("the function gives shape {} for a state of shape {}", to_string(f.shape()),
                       to_string(y.shape())));
  }
  if (is_complex(f.dtype()) && !is_complex(y.dtype()))
    refuse("the function is complex, so y0 must be too", Error::Kind::type);
  return reshape(astype(f, y.dtype()), y.shape());
}

Tensor Problem::jacobian(const Tensor& t, const Tensor& y, bool exact) const {
  const Shape square{y.size(), y.size()};
  const auto at_this_time = [&](const Tensor& state) { return slope(t, state); };
  const Tensor matrix = exact || !options.jac ? reshape(jiffy::jacobian(at_this_time)(y), square)
                                              : astype(options.jac(t, y), dtype);
  if (matrix.shape() != square) {
    refuse(fmt::format("jac must give shape {}, not {}", to_string(square),
                       to_string(matrix.shape())));
  }
  return where(isfinite(matrix), matrix, 0);
}

Tensor Problem::event(std::size_t at, const Tensor& t, const Tensor& y) const {
  const Tensor value = options.events[at].function(t, y);
  if (value.dtype() == bool_) {
    refuse("an event must give a number that reaches 0, such as y - 1, not a bool",
           Error::Kind::type);
  }
  return scalar("an event's value", value.size() == 1 ? reshape(value, {}) : value);
}

Tensor Problem::tolerance(const Tensor& size) const { return atol + size * rtol; }

Tensor Problem::squared_norm(const Tensor& x, const Tensor& unit) const {
  const auto count = static_cast<double>(std::max<std::int64_t>(y0.size(), 1));
  return sum(square(abs(x) / unit)) * (1 / count);
}

Tensor Problem::least_step(const Tensor& t) const {
  return abs(t) * (8 * finfo(dtype).eps) + finfo(dtype).smallest_normal;
}

}  // namespace jiffy::integrate
