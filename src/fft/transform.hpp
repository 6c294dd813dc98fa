#pragma once

#include <cstddef>
#include <cstdint>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::fft {

enum class Kind : std::uint8_t {
  forward,
  backward,
  /// Forward, keeping the first `length / 2 + 1` terms.
  from_reals,
  /// Backward, from such terms.
  to_reals,
};

/// What the result is divided by.
enum class Divisor : std::uint8_t { one, root_of_length, length };

/// One transform along one axis, as a composite. `x` already has the dtype and the extent that this
/// kind takes.
Tensor transform_along(const Tensor& x, std::size_t axis, std::int64_t length, Kind kind,
                       Divisor divisor);

}  // namespace jiffy::fft
