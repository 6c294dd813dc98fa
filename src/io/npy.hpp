#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/npy_header.hpp"
#include "io/tensor_reader.hpp"

// An .npy file is "\x93NUMPY", two bytes of version, the length of a header in 2 little-endian
// bytes (4 from version 2), the header, and the elements. In these functions `place` starts each
// message: it is the file's path, and in an archive the member's name too.

namespace jiffy::io {

/// Fills a span with a stream's next bytes, or throws.
using ReadNext = std::function<void(std::span<std::byte>)>;

struct NpyLayout {
  NpyHeader header;
  /// The bytes before the elements.
  std::uint64_t data_start = 0;
};

/// Reads up to the elements, and checks that they fill the rest of a stream of `size` bytes.
NpyLayout read_npy_layout(const std::string& place, std::uint64_t size, const ReadNext& read);

/// Reads the elements. The header must have a dtype.
Tensor read_npy_elements(const NpyHeader& header, const ReadNext& read);

/// All that comes before a tensor's elements.
std::string npy_prologue(const std::string& place, const Tensor& tensor);

std::unique_ptr<detail::TensorReader> open_npy(const std::string& path);

void write_npy(const std::string& path, const Tensor& tensor);

}  // namespace jiffy::io
