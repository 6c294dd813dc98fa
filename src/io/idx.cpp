#include "jiffy/io/idx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <vector>

#include "io/stream.hpp"
#include "io/tensor_reader.hpp"
#include "jiffy/ops/creation.hpp"

// An IDX file is two zero bytes, a byte for the dtype, a byte for the number of axes, each extent
// in 4 bytes, and the row-major elements. Everything is big-endian.

namespace jiffy::io {
namespace {

std::array<std::uint8_t, 4> read_word(InputStream& stream) {
  std::array<std::uint8_t, 4> word{};
  if (stream.read(std::as_writable_bytes(std::span(word))) != word.size()) {
    refuse(stream.path(), "truncated: the file ends inside the IDX header");
  }
  return word;
}

DType dtype_of_code(const std::string& path, std::uint8_t code) {
  switch (code) {
    case 0x08: return uint8;
    case 0x09: return int8;
    case 0x0B: return int16;
    case 0x0C: return int32;
    case 0x0D: return float32;
    case 0x0E: return float64;
    default: refuse(path, "not an IDX file: {:#04x} is not one of its type codes", code);
  }
}

Shape read_shape(InputStream& stream, std::size_t axes) {
  if (axes > kMostAxes) {
    refuse(stream.path(), "the array has {} axes, over the limit of {}", axes, kMostAxes);
  }
  Shape shape;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    std::int64_t extent = 0;
    for (const std::uint8_t byte : read_word(stream)) extent = extent << 8 | byte;
    shape.push_back(extent);
  }
  return shape;
}

/// A gzipped file's true size is known only at its end. So memory is taken as the data arrives,
/// and never on the header's word.
std::vector<std::byte> read_at_most(InputStream& stream, std::size_t limit) {
  constexpr std::size_t kPiece = 1 << 20;
  constexpr std::size_t kUsualCompression = 8;
  std::vector<std::byte> bytes;
  bytes.reserve(std::min<std::size_t>(limit, stream.stored_size() * kUsualCompression));
  while (bytes.size() < limit) {
    const std::size_t filled = bytes.size();
    const std::size_t wanted = std::min(kPiece, limit - filled);
    bytes.resize(filled + wanted);
    bytes.resize(filled + stream.read(std::span(bytes).last(wanted)));
    if (bytes.size() < filled + wanted) break;
  }
  return bytes;
}

}  // namespace

Tensor read_idx(const std::string& path) {
  InputStream stream(path);
  const std::array<std::uint8_t, 4> magic = read_word(stream);
  if (magic[0] != 0 || magic[1] != 0) {
    refuse(path, "not an IDX file: it does not start with two zero bytes");
  }
  const DType dtype = dtype_of_code(path, magic[2]);
  const Shape shape = read_shape(stream, magic[3]);
  const std::optional<std::uint64_t> size = bytes_needed(shape, dtype);
  if (!size) refuse(path, "the shape {} is impossibly large", to_string(shape));
  const std::size_t needed = *size;

  // Asking for one byte more finds any excess, and makes zlib reach the checksum.
  std::vector<std::byte> bytes;
  try {
    bytes = read_at_most(stream, needed + 1);
  } catch (const std::bad_alloc&) {
    refuse(path, "out of memory: {}{} needs {} bytes", to_string(dtype), to_string(shape), needed);
  }
  if (bytes.size() < needed) {
    refuse(path, "truncated: {}{} needs {} bytes, but only {} follow the header", to_string(dtype),
           to_string(shape), needed, bytes.size());
  }
  if (bytes.size() > needed) {
    refuse(path, "there is more data than the header's {}{}", to_string(dtype), to_string(shape));
  }
  from_big_endian(bytes, dtype);
  try {
    return from_bytes(bytes, shape, dtype);
  } catch (const Error& error) {
    refuse(path, "{}", error.what());
  }
}

}  // namespace jiffy::io
