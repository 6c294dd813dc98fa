#pragma once

#include <cstddef>

#include "tensor/node.hpp"

namespace jiffy::detail {

/// `t` times the partial derivative of an elementwise node with respect to one of its inputs. The
/// result has no value where that derivative is zero everywhere.
Tensor times_partial(Node& node, std::size_t input, const Tensor& t);

}  // namespace jiffy::detail
