#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/jiffy.hpp"
#include "tensor/trace.hpp"

namespace jiffy::test {

using TensorFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// What `jit` would hand to a back end, for row-major arguments of these shapes. The first `state`
/// results replace the first arguments. The function may capture no tensor.
inline graph::Computation computation_of(const TensorFunction& function,
                                         const std::vector<Shape>& shapes, std::size_t state = 0,
                                         DType dtype = float32) {
  detail::Trace trace(detail::Trace::Kind::jit);
  std::vector<Tensor> inputs;
  std::vector<Strides> strides;
  for (const Shape& shape : shapes) {
    inputs.push_back(trace.input(shape, dtype));
    strides.push_back(row_major(shape));
  }
  std::vector<std::size_t> replaced(state);
  std::iota(replaced.begin(), replaced.end(), 0);
  return {trace.finish(function(inputs)).graph, strides, replaced};
}

}  // namespace jiffy::test
