#include "jiffy/nn/linear.hpp"

#include <cmath>
#include <string>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::nn {

Linear::Linear(std::int64_t inputs, std::int64_t outputs, Rng& rng, const LinearOptions& options) {
  if (inputs < 1 || outputs < 1) {
    throw Error("Linear: needs at least one input and one output, not " + std::to_string(inputs) +
                " and " + std::to_string(outputs));
  }
  const double bound = 1 / std::sqrt(static_cast<double>(inputs));
  weight = rng.uniform({outputs, inputs}, -bound, bound, options.dtype);
  if (options.bias) bias = rng.uniform({outputs}, -bound, bound, options.dtype);
}

Tensor Linear::operator()(const Tensor& x) const {
  if (x.ndim() == 0 || x.shape(-1) != weight.shape(-1)) {
    throw Error("Linear: the input's last axis must have extent " +
                std::to_string(weight.shape(-1)) + ", but its shape is " + to_string(x.shape()));
  }
  const Tensor product = matmul(x, matrix_transpose(weight));
  return bias ? product + *bias : product;
}

}  // namespace jiffy::nn
