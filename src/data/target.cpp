#include "jiffy/data/target.hpp"

#include "jiffy/nn/losses.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::data {

std::string to_string(Task task) {
  return task == Task::classification ? "classification" : "regression";
}

Tensor Target::encode(const Tensor& values, DType dtype) const {
  if (task() == Task::classification) return values;
  return astype((astype(values, float64) - mean) / deviation, dtype);
}

Tensor Target::loss(const Tensor& outputs, const Tensor& encoded) const {
  return task() == Task::classification ? nn::cross_entropy(outputs, encoded)
                                        : nn::mse_loss(squeeze(outputs, 1), encoded);
}

}  // namespace jiffy::data
