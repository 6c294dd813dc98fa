// The functions that are a logarithm or an exponential, with care at the ends.

#include "jiffy/special/special.hpp"
#include "special/arithmetic.hpp"
#include "special/definition.hpp"

namespace jiffy::special {
namespace {

/// `x * logarithm(y)`. Where `x` is 0 and the logarithm is not finite, it gets a harmless argument,
/// so that the derivatives are 0 too. `pole` is where it is minus infinity.
Tensor times_logarithm(Arguments x, Tensor (*logarithm)(const Tensor&), double pole) {
  const Tensor is_spared = (x[0] == 0) & ((x[1] <= pole) | (x[1] == inf));
  // Adding 0 makes a zero positive.
  return x[0] * logarithm(where(is_spared, pole + 1, x[1])) + 0;
}

Tensor logit_formula(const Use& use) {
  const Tensor& p = use.x[0];
  return where(p < 0.25, log(p / (1 - p)), log1p((2 * p - 1) / (1 - p)));
}

constexpr Function kLogit({
    .name = "logit",
    .formula = logit_formula,
    .partial = [](const Use& use) { return 1 / (use.x[0] * (1 - use.x[0])); },
});

}  // namespace

Tensor xlogy(const Tensor& x, const Tensor& y) {
  return with_promoted("xlogy", {x, y},
                       [](Arguments both) { return times_logarithm(both, log, 0); });
}

Tensor xlog1py(const Tensor& x, const Tensor& y) {
  return with_promoted("xlog1py", {x, y},
                       [](Arguments both) { return times_logarithm(both, log1p, -1); });
}

Tensor expit(const Tensor& x) {
  return with_promoted("expit", {x}, [](Arguments only) {
    const Tensor is_negative = only[0] < 0;
    const Tensor small = exp(where(is_negative, only[0], -only[0]));
    return where(is_negative, small, 1) / (1 + small);
  });
}

Tensor logit(const Tensor& p) { return kLogit({p}); }

}  // namespace jiffy::special
