#include "optim/update.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/tape.hpp"
#include "optim/setting.hpp"

namespace jiffy::detail {
namespace {

Shape shape_as_reals(const Tensor& x) {
  Shape shape;
  if (is_complex(x.dtype())) shape.push_back(2);
  shape.append(x.shape());
  return shape;
}

}  // namespace

Tensor settled(const Tensor& parameter) {
  // Only a scalar can be a plain number, whose dtype is yet to be settled.
  return parameter.ndim() == 0 ? full_like(parameter, parameter) : parameter;
}

Tensor as_reals(const Tensor& x) { return is_complex(x.dtype()) ? stack({real(x), imag(x)}) : x; }

Tensor from_reals(const Tensor& reals, const Tensor& like) {
  const DType dtype = settled(like).dtype();
  return astype(is_complex(dtype) ? make_complex(reals(0), reals(1)) : reals, dtype);
}

DType moment_dtype(const Tensor& parameter) {
  const DType dtype = real_dtype(settled(parameter).dtype());
  return dtype == float16 || dtype == bfloat16 ? float32 : dtype;
}

std::vector<Tensor> zero_moments(std::span<const Tensor> parameters) {
  std::vector<Tensor> moments;
  moments.reserve(parameters.size());
  for (const Tensor& parameter : parameters) {
    moments.push_back(zeros(shape_as_reals(parameter), moment_dtype(parameter)));
  }
  return moments;
}

Tensor accumulate(Tensor& moment, const Tensor& decay, const Tensor& addition) {
  Tensor next = decay * astype(moment, addition.dtype()) + addition;
  moment = astype(next, moment.dtype());
  return next;
}

MovingAverage::MovingAverage(const optim::Number& decay)
    : kept(decay), added(taken_from(1, decay)) {}

Tensor MovingAverage::operator()(Tensor& moment, const Tensor& value) const {
  return accumulate(moment, kept, added * value);
}

Tensor root_of_moment(const Tensor& moment) {
  // The values are the same, and an ordinary step is spared the guard.
  return Tape::is_any_open() ? root_of_squares(moment) : sqrt(moment);
}

std::vector<Tensor> updated(std::span<const Tensor> parameters, std::span<const Tensor> gradients,
                            const UpdateRule& rule) {
  std::vector<Tensor> results;
  results.reserve(parameters.size());
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const Tensor stored = settled(parameters[at]);
    const DType dtype = std::max(moment_dtype(stored), moment_dtype(gradients[at]));
    const Tensor next =
        rule(at, astype(as_reals(stored), dtype), astype(as_reals(gradients[at]), dtype));
    results.push_back(from_reals(next, stored));
  }
  return results;
}

void check_like_parameters(const char* what, std::span<const Tensor> parameters,
                           std::span<const Tensor> others) {
  if (parameters.size() != others.size()) {
    throw Error(fmt::format("{} has {} trainable tensors, but the model has {}", what,
                            others.size(), parameters.size()));
  }
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (shape_as_reals(parameters[at]) == shape_as_reals(others[at])) continue;
    if (is_complex(parameters[at].dtype()) != is_complex(others[at].dtype())) {
      throw Error(fmt::format("{} has {} for trainable tensor {}, but the model has {}", what,
                              to_string(others[at].dtype()), at,
                              to_string(parameters[at].dtype())));
    }
    throw Error(fmt::format("{} has shape {} for trainable tensor {}, but the model has {}", what,
                            to_string(others[at].shape()), at, to_string(parameters[at].shape())));
  }
}

}  // namespace jiffy::detail
