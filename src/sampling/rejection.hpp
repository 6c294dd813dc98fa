#pragma once

#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::sampling {

struct Candidate {
  Tensor value;
  Tensor is_accepted;
};

/// Makes a candidate from an element's parameters, and two independent values that are uniform in
/// (0, 1).
using Proposal = Candidate (*)(const std::vector<Tensor>& parameters, const Tensor& u,
                               const Tensor& v);

/// Each element's first accepted candidate, in float64, unless `settled` already has one. An
/// element draws from the stream that its key names, so no other has a say in what it gets. The
/// tensors all have one shape.
Tensor first_accepted(const Tensor& keys, const std::vector<Tensor>& parameters,
                      const Candidate& settled, Proposal propose);

}  // namespace jiffy::sampling
