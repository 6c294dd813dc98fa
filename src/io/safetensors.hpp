#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "io/file.hpp"
#include "jiffy/tensor/tensor.hpp"

// A safetensors file is the length of a header in 8 little-endian bytes, the header in JSON, and
// the tensors' row-major elements with no gaps. The format has no plain numbers, so Jiffy lists the
// scalars that were weak in the header's metadata.

namespace jiffy::io {

/// What the header says of one tensor.
struct SafetensorsEntry {
  /// The format's name for the dtype, which may be one that Jiffy lacks.
  std::string dtype;
  Shape shape;
  /// Byte offsets in the data.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool weak = false;
};

class SafetensorsReader {
 public:
  /// Reads the header, and checks it against the file.
  explicit SafetensorsReader(const std::string& path);

  const std::map<std::string, SafetensorsEntry>& entries() const { return entries_; }
  /// Throws if Jiffy has no such dtype.
  DType dtype(const std::string& name) const;
  Tensor read(const std::string& name) const;

 private:
  InputFile file_;
  std::uint64_t data_start_ = 0;
  std::map<std::string, SafetensorsEntry> entries_;
};

void write_safetensors(const std::string& path, const std::map<std::string, Tensor>& tensors);

/// Whether `x` is a weak scalar.
bool is_plain_number(const Tensor& x);

}  // namespace jiffy::io
