#include "jiffy/integrate/integrate.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {

template <>
struct Converter<integrate::Function> {
  static integrate::Function read(nb::handle function) {
    if (function.is_none()) return {};
    return [function](const Tensor& t, const Tensor& y) {
      return Converter<Tensor>::read(function(write(t), write(y)));
    };
  }
};

template <>
struct Converter<integrate::Event> {
  static integrate::Event read(nb::handle pair) {
    const nb::tuple items = items_of(pair);
    return {Converter<integrate::Function>::read(items[0]), Converter<double>::read(items[1])};
  }
};

namespace {

nb::object solve_initial_value_problem(const integrate::Function& fun, const Tensor& t0,
                                       const Tensor& t1, const Tensor& y0, nb::handle method,
                                       const std::optional<Tensor>& t_eval,
                                       const std::vector<integrate::Event>& events,
                                       const Tensor& rtol, const Tensor& atol,
                                       const std::optional<Tensor>& first_step,
                                       const Tensor& max_step, const integrate::Function& jac,
                                       std::optional<Integer> max_steps, nb::handle on_failure) {
  const integrate::Solution solution = integrate::solve_ivp(
      fun, {t0, t1}, y0,
      {static_cast<integrate::Method>(choose("method", method, {"RK45", "DOP853", "Radau"})),
       t_eval, events, rtol, atol, first_step, max_step, jac, max_steps,
       static_cast<integrate::OnFailure>(choose("on_failure", on_failure, {"error", "nan"}))});
  return std::apply([](const auto&... fields) { return pack(fields...); }, solution.jiffy_fields());
}

}  // namespace

void bind_integrate(nb::module_& m) { define(m, "solve_ivp", solve_initial_value_problem); }

}  // namespace jiffy::python
