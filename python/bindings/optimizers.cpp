// To the optimisers, a model is the list of its tensors that are not frozen.

#include "define.hpp"
#include "fit.hpp"
#include "jiffy/optim/adam.hpp"
#include "jiffy/optim/clipping.hpp"
#include "jiffy/optim/lbfgs.hpp"
#include "jiffy/optim/rmsprop.hpp"
#include "jiffy/optim/schedule.hpp"
#include "jiffy/optim/sgd.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {

/// Only a `jiffy.Tensor` stays a tensor. NumPy's scalars are plain numbers, as Python's are.
template <class T>
struct Converter<optim::BasicNumber<T>> {
  static optim::BasicNumber<T> read(nb::handle object) {
    if (is_handle(object)) return to_tensor(object);
    return Converter<T>::read(object);
  }
  static nb::object write(const optim::BasicNumber<T>& number) {
    return number.is_tensor() ? Converter<Tensor>::write(number) : Converter<T>::write(number);
  }
};

namespace {

using optim::Count;
using optim::Number;

template <class Optimizer>
Tensors stepped(Optimizer& optimizer, Tensors model, const Tensors& gradients) {
  optimizer.update(model, gradients);
  return model;
}

}  // namespace

void bind_optimizers(nb::module_& m) {
  define(
      m, "SGD",
      +[](const Tensors& model, const Number& rate, const Number& momentum,
          const Number& weight_decay,
          bool nesterov) { return optim::SGD(model, {rate, momentum, weight_decay, nesterov}); });
  define(m, "step_sgd", stepped<optim::SGD>);
  define(
      m, "Adam",
      +[](const Tensors& model, const Number& rate, const Number& beta1, const Number& beta2,
          const Number& epsilon, const Number& weight_decay, bool is_decoupled) {
        return optim::Adam(model, {rate, beta1, beta2, epsilon, weight_decay, is_decoupled});
      });
  define(m, "step_adam", stepped<optim::Adam>);
  define(
      m, "RMSprop",
      +[](const Tensors& model, const Number& rate, const Number& alpha, const Number& epsilon,
          const Number& weight_decay, const Number& momentum, bool centered) {
        return optim::RMSprop(model, {rate, alpha, epsilon, weight_decay, momentum, centered});
      });
  define(m, "step_rmsprop", stepped<optim::RMSprop>);
  define(
      m, "LBFGS",
      +[](const Tensors& model, const Number& rate, const Count& iterations,
          const Number& tolerance_grad, const Number& tolerance_change, Integer history) {
        return optim::LBFGS(model, {rate, iterations, tolerance_grad, tolerance_change, history});
      });
  // Its last call of `loss` is with the new parameters.
  define(
      m, "step_lbfgs",
      +[](optim::LBFGS& optimizer, Tensors model, const detail::LeafFunction& loss) {
        return optimizer.update(model, [&](const Tensors& trial) { return loss(trial).at(0); });
      });

  define(m, "global_norm", optim::global_norm<Tensors>);
  define(m, "clip_by_global_norm", optim::clip_by_global_norm<Tensors>);
  define(m, "clip_by_value", optim::clip_by_value<Tensors>);

  using optim::Schedule;
  define(m, "Schedule", +[](const Number& rate) { return hold(Schedule(rate)); });
  define(
      m, "linear_schedule", +[](const Number& first, const Number& last, const Count& steps) {
        return hold(optim::linear_schedule(first, last, steps));
      });
  define(
      m, "cosine_schedule", +[](const Number& first, const Number& last, const Count& steps) {
        return hold(optim::cosine_schedule(first, last, steps));
      });
  define(
      m, "warmup_schedule", +[](const Count& steps, const Held<Schedule>& then) {
        return hold(optim::warmup_schedule(steps, *then));
      });
  define(
      m, "rate_at", +[](const Held<Schedule>& schedule, Integer step) {
        return schedule->is_plain() ? write((*schedule)(step)) : write((*schedule)(Tensor(step)));
      });
  define(
      m, "rates_at",
      +[](const Held<Schedule>& schedule, const Tensor& step) { return (*schedule)(step); });

  bind_fit(m);
}

}  // namespace jiffy::python
