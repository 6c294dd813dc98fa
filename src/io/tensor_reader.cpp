#include "io/tensor_reader.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "jiffy/ops/dtypes.hpp"

namespace jiffy::io {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

std::optional<std::uint64_t> bytes_needed(const Shape& shape, DType dtype) {
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t extent : shape) {
    if (extent > std::numeric_limits<std::int64_t>::max() / bytes) return std::nullopt;
    bytes *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

void from_big_endian(std::span<std::byte> bytes, DType dtype) {
  const std::size_t width = size_of(real_dtype(dtype));
  if (width == 1) return;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::ranges::reverse(bytes.subspan(at, width));
  }
}

Tensor as_plain_number(const Tensor& x) {
  if (x.ndim() == 0 && x.dtype() == float64) return x.item<double>();
  if (x.ndim() == 0 && x.dtype() == complex128) return detail::as_plain_number(x);
  if (x.ndim() == 0 && x.dtype() == int64) return x.item<std::int64_t>();
  return x;
}

}  // namespace jiffy::io
