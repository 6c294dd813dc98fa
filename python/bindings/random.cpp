#include "define.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {
namespace {

template <Tensor (Rng::*Method)(const Shape&, const Tensor&, const Tensor&, DType)>
Tensor draw(Rng& rng, const Shape& shape, const Tensor& first, const Tensor& second, DType dtype) {
  return (rng.*Method)(shape, first, second, dtype);
}

template <Tensor (Rng::*Method)(const Shape&, const Tensor&, DType)>
Tensor draw_by_one(Rng& rng, const Shape& shape, const Tensor& parameter, DType dtype) {
  return (rng.*Method)(shape, parameter, dtype);
}

template <class Items>
Tensor choose_from(Rng& rng, const Items& items, const Shape& shape, bool replace,
                   const std::optional<Tensor>& p, Integer axis) {
  return rng.choice(items, shape, {replace, p, axis});
}

}  // namespace

void bind_random(nb::module_& m) {
  define(m, "Rng", +[](std::uint64_t seed) { return Rng(seed); });
  define(m, "split_rng", +[](Rng& rng, Integer count) { return rng.split(count); });
  define(m, "bits", +[](Rng& rng, const Shape& shape) { return rng.bits(shape); });
  define(m, "uniform", draw<&Rng::uniform>);
  define(m, "normal", draw<&Rng::normal>);
  define(m, "truncated_normal", draw<&Rng::truncated_normal>);
  define(m, "integers", draw<&Rng::integers>);
  define(m, "exponential", draw_by_one<&Rng::exponential>);
  define(m, "gamma", draw<&Rng::gamma>);
  define(m, "beta", draw<&Rng::beta>);
  define(m, "standard_t", draw_by_one<&Rng::standard_t>);
  define(m, "dirichlet", draw_by_one<&Rng::dirichlet>);
  define(m, "multivariate_normal", draw<&Rng::multivariate_normal>);
  define(
      m, "poisson",
      +[](Rng& rng, const Shape& shape, const Tensor& rate) { return rng.poisson(shape, rate); });
  define(
      m, "binomial",
      +[](Rng& rng, const Shape& shape, const Tensor& count, const Tensor& probability) {
        return rng.binomial(shape, count, probability);
      });
  define(m, "choice", choose_from<Integer>);
  define(m, "choice_of_slices", choose_from<Tensor>);
  define(
      m, "bernoulli", +[](Rng& rng, const Shape& shape, const Tensor& probability) {
        return rng.bernoulli(shape, probability);
      });
  define(
      m, "categorical",
      +[](Rng& rng, const Tensor& logits, Integer axis, const std::optional<Shape>& shape) {
        return rng.categorical(logits, {axis, shape});
      });
  define(m, "permutation", +[](Rng& rng, Integer count) { return rng.permutation(count); });
  define(
      m, "permute",
      +[](Rng& rng, const Tensor& x, Integer axis) { return rng.permutation(x, axis); });
}

}  // namespace jiffy::python
