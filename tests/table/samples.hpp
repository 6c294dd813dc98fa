#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/dims.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"
#include "table/row.hpp"

// The arguments that a row is given.

namespace jiffy::test {

/// The largest finite value of a floating-point dtype.
inline double largest_of(DType dtype) {
  if (dtype == float16) return 65504;
  if (dtype == bfloat16) return 0x1.fep127;
  return dtype == float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

inline Tensor special_values(DType dtype) {
  if (dtype == bool_) return asarray({false, true});
  if (is_floating(dtype)) {
    const double top = largest_of(dtype);
    return astype(
        asarray<double>({kNan, kInf, -kInf, 0.0, -0.0, 1, -1, 0.5, -0.5, 2, -3, 2.5, top, -top}),
        dtype);
  }
  // In an unsigned dtype these wrap around, to its largest values and those at its middle.
  const auto width = static_cast<std::int64_t>(8 * size_of(dtype));
  const std::int64_t top = INT64_MAX >> (64 - width);
  return astype(asarray<std::int64_t>({0, 1, -1, 2, -2, 7, width - 1, width, top, -top, -top - 1}),
                dtype);
}

inline double draw_float(const Argument& argument, Random& random) {
  using enum Argument::Domain;
  if (argument.domain == interval) return random.uniform(argument.low, argument.high);
  const double magnitude = random.uniform(0.3, 1.7);
  return argument.domain == numbers && random.one_in(2) ? -magnitude : magnitude;
}

inline double draw_integer(const Argument& argument, DType dtype, Random& random) {
  using enum Argument::Domain;
  double low = argument.domain == numbers ? -9 : 1;
  double high = argument.domain == numbers ? 9 : 4;
  if (argument.domain == interval) {
    low = std::ceil(argument.low);
    high = std::floor(argument.high);
  }
  if (!is_signed_integer(dtype)) low = std::max(low, 0.0);
  if (dtype == bool_) high = std::min(high, 1.0);
  return std::floor(random.uniform(low, std::max(low, high) + 1));
}

inline Tensor draw(const Argument& argument, DType tested, Random& random) {
  const DType dtype = argument.dtype.value_or(tested);
  const Shape shape = argument.shape();
  if (argument.domain == Argument::Domain::specials) {
    const Tensor choices = special_values(dtype);
    const Argument places = indices_below(static_cast<int>(choices.size()), {element_count(shape)});
    return reshape(take(choices, draw(places, int64, random)), shape);
  }
  std::vector<double> values(static_cast<std::size_t>(element_count(shape)));
  for (double& value : values) {
    value =
        is_floating(dtype) ? draw_float(argument, random) : draw_integer(argument, dtype, random);
  }
  return astype(asarray(values, shape), dtype);
}

/// Values from each argument's domain.
inline Tensors draw_arguments(const Row& row, DType dtype, std::uint64_t seed = 0) {
  Random random(seed);
  Tensors arguments;
  for (const Argument& argument : row.arguments) {
    if (argument.domain == Argument::Domain::absent) break;
    arguments.push_back(draw(argument, dtype, random));
  }
  eval(arguments);
  return arguments;
}

/// Arguments like these in dtype, which broadcast to every combination of special values.
inline Tensors special_combinations(Tensors arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    Shape along(Shape::filled(arguments.size(), 1));
    along[at] = -1;
    arguments[at] = reshape(special_values(arguments[at].dtype()), along);
  }
  eval(arguments);
  return arguments;
}

/// The lists of arguments on which a row's values are checked.
inline std::vector<Tensors> samples_of(const Row& row, DType dtype) {
  std::vector<Tensors> samples = {draw_arguments(row, dtype)};
  if (row.is(kElementwise)) samples.push_back(special_combinations(samples.front()));
  return samples;
}

}  // namespace jiffy::test
