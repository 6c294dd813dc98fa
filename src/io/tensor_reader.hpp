#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "io/file.hpp"
#include "jiffy/io/save.hpp"

namespace jiffy::io {

using Tensors = std::map<std::string, Tensor>;

/// What a file's header says of one tensor.
struct TensorEntry {
  /// Nothing if Jiffy cannot hold it. That is an error only once the tensor is wanted.
  std::optional<DType> dtype = {};
  /// In that case, the rest of a sentence about the tensor that says why.
  std::string obstacle = {};
  Shape shape = {};
};

/// A tensor's own limit. Checking it first keeps a shape short enough for a message.
inline constexpr std::size_t kMostAxes = 32;

/// The size of the elements. Nothing if the extents overflow, even where one of them is 0.
std::optional<std::uint64_t> bytes_needed(const Shape& shape, DType dtype);

/// Changes big-endian elements to this machine's order.
void from_big_endian(std::span<std::byte> bytes, DType dtype);

/// A float64, complex128 or int64 scalar, made weak. Any other tensor is returned as it is.
Tensor as_plain_number(const Tensor& x);

}  // namespace jiffy::io

namespace jiffy::detail {

/// A file of one format. Its constructor fills in the entries, and checks their sizes against the
/// file's.
class TensorReader {
 public:
  explicit TensorReader(const std::string& path) : file(path) {}
  TensorReader(const TensorReader&) = delete;
  TensorReader& operator=(const TensorReader&) = delete;
  virtual ~TensorReader() = default;

  /// The tensor of an entry that has a dtype.
  virtual Tensor read(const std::string& name) const = 0;
  /// Whether the format can say that a scalar was a plain number.
  virtual bool marks_plain_numbers() const { return false; }

  io::InputFile file;
  std::map<std::string, io::TensorEntry> entries;
  Metadata metadata;
};

}  // namespace jiffy::detail
