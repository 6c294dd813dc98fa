#include "define.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {
namespace {

template <Tensor (Rng::*Method)(const Shape&, const Tensor&, const Tensor&, DType)>
Tensor draw(Rng& rng, const Shape& shape, const Tensor& first, const Tensor& second, DType dtype) {
  return (rng.*Method)(shape, first, second, dtype);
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
