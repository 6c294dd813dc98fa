#pragma once

#include "jiffy/tensor/tree.hpp"

namespace jiffy::data {

/// Inputs and their targets, with one example at each position of the first axis.
struct Examples {
  Tensor x = {};
  Tensor y = {};
  JIFFY_FIELDS(x, y);
};

}  // namespace jiffy::data
