#include "jiffy/data/half_moons.hpp"

#include <cmath>
#include <numbers>
#include <string>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::data {

Examples half_moons(std::int64_t count, Rng& rng, const HalfMoonsOptions& options) {
  if (count < 0)
    throw Error("half_moons: the count must be 0 or more, not " + std::to_string(count));
  if (!std::isfinite(options.noise) || options.noise < 0) {
    throw Error("half_moons: the noise must be 0 or more, not " + std::to_string(options.noise));
  }
  const Tensor classes = arange(count) & 1;
  const Tensor angle = rng.uniform({count}, 0.0, std::numbers::pi);
  const Tensor upper = stack({cos(angle), sin(angle)}, 1);
  const Tensor lower = asarray<float>({1, 0.5}) - upper;
  const Tensor points = where(expand_dims(classes, 1) == 0, upper, lower);
  return {.x = points + rng.normal({count, 2}, 0.0, options.noise), .y = classes};
}

}  // namespace jiffy::data
