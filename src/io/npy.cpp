#include "io/npy.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "io/little_endian.hpp"
#include "io/replacement.hpp"
#include "jiffy/base/allocation.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::io {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
/// The most that version 1 can have. Only a structured dtype needs more.
constexpr std::uint32_t kLongestNpyHeader = 65'535;

class NpyReader : public detail::TensorReader {
 public:
  explicit NpyReader(const std::string& path)
      : TensorReader(path), layout_(read_npy_layout(path, file.size(), starting_at(0))) {
    entries[""] = layout_.header.entry;
  }

  Tensor read(const std::string& /*name*/) const override {
    return read_npy_elements(layout_.header, starting_at(layout_.data_start));
  }

 private:
  ReadNext starting_at(std::uint64_t offset) const {
    return [this, offset](std::span<std::byte> bytes) mutable {
      file.read_at(offset, bytes);
      offset += bytes.size();
    };
  }

  NpyLayout layout_;
};

void check_data_size(const std::string& place, const Shape& shape, DType dtype,
                     std::uint64_t size) {
  const std::optional<std::uint64_t> needed = bytes_needed(shape, dtype);
  if (!needed) refuse(place, "the shape {} is impossibly large", to_string(shape));
  if (*needed > size) {
    refuse(place, "truncated: {}{} needs {} bytes, but only {} follow the header", to_string(dtype),
           to_string(shape), *needed, size);
  }
  if (*needed < size) {
    refuse(place, "{} more bytes follow the header's {}{}; for several arrays, use numpy.savez",
           size - *needed, to_string(dtype), to_string(shape));
  }
}

}  // namespace

NpyLayout read_npy_layout(const std::string& place, std::uint64_t size, const ReadNext& read) {
  std::uint64_t position = 0;
  const auto take = [&](std::size_t count) {
    if (count > size - position) refuse(place, "truncated: the file ends inside the .npy header");
    std::string text(count, '\0');
    read(std::as_writable_bytes(std::span(text)));
    position += count;
    return text;
  };
  if (take(kNpyMagic.size()) != kNpyMagic) {
    refuse(place, "not an .npy file: it does not start with \\x93NUMPY");
  }
  const std::string version = take(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    refuse(place, "version {}.{} of .npy is unknown; 1.0, 2.0 and 3.0 can be read",
           static_cast<std::uint8_t>(version[0]), static_cast<std::uint8_t>(version[1]));
  }
  const std::uint64_t length = from_little_endian(take(version[0] == 1 ? 2 : 4));
  if (length > kLongestNpyHeader) {
    refuse(place, "the .npy header would take {} bytes, over the limit of {}", length,
           kLongestNpyHeader);
  }
  const NpyHeader header = parse_npy_header(place, take(length));
  if (header.entry.dtype) {
    check_data_size(place, header.entry.shape, *header.entry.dtype, size - position);
  }
  return {.header = header, .data_start = position};
}

Tensor read_npy_elements(const NpyHeader& header, const ReadNext& read) {
  const DType dtype = *header.entry.dtype;
  Shape shape = header.entry.shape;
  if (header.fortran_order) std::ranges::reverse(shape);
  const Tensor stored = detail::write_bytes(shape, dtype, [&](std::span<std::byte> bytes) {
    read(bytes);
    if (header.big_endian) from_big_endian(bytes, dtype);
  });
  return header.fortran_order ? transpose(stored) : stored;
}

std::string npy_prologue(const std::string& place, const Tensor& tensor) {
  // NumPy aligns the elements so, for readers that map the file.
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kFixed = kNpyMagic.size() + 4;
  std::string header = format_npy_header(place, tensor.shape(), tensor.dtype());
  header.append(kAlignment - 1 - ((kFixed + header.size()) % kAlignment), ' ');
  header += '\n';
  return std::string(kNpyMagic) + '\1' + '\0' + to_little_endian(header.size(), 2) + header;
}

std::unique_ptr<detail::TensorReader> open_npy(const std::string& path) {
  return std::make_unique<NpyReader>(path);
}

void write_npy(const std::string& path, const Tensor& tensor) {
  const std::string prologue = npy_prologue(path, tensor);
  ReplacementFile file(path);
  file.write(prologue);
  file.write(tensor.to_bytes());
  file.commit();
}

}  // namespace jiffy::io
