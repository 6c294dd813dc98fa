#include "jiffy/nn/linear.hpp"

#include <string>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "nn/building.hpp"

namespace jiffy::nn {

Linear::Linear(std::int64_t inputs, std::int64_t outputs, Rng& rng, const LinearOptions& options) {
  if (inputs < 1 || outputs < 1) {
    throw Error("Linear: needs at least one input and one output, not " + std::to_string(inputs) +
                " and " + std::to_string(outputs));
  }
  check_floating("Linear", options.dtype);
  const auto fan = static_cast<double>(inputs);
  weight = default_values({outputs, inputs}, fan, rng, options.dtype);
  if (options.bias) bias = default_values({outputs}, fan, rng, options.dtype);
}

Tensor Linear::operator()(const Tensor& x) const {
  check_last_axis("Linear", "the input", x, weight.shape(-1));
  const Tensor product = matmul(x, matrix_transpose(weight));
  return bias ? product + *bias : product;
}

Linear LazyLinear::build(const Tensor& example, Rng& rng) const {
  return {example_extent("LazyLinear", example, -1), outputs, rng, options};
}

}  // namespace jiffy::nn
