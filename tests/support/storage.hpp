#pragma once

#include <cstddef>

#include "jiffy/tensor/tree.hpp"
#include "tensor/node.hpp"

namespace jiffy::test {

/// Where a tensor's first element lies, once its pending work has run.
inline const std::byte* storage_of(const Tensor& x) {
  eval(x);
  return detail::node_of(x).value.data;
}

inline bool is_pending(const Tensor& x) { return !detail::node_of(x).is_ready(); }

}  // namespace jiffy::test
