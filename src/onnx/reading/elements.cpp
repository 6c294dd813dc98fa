#include "onnx/reading/elements.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "io/file.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::onnx {
namespace {

namespace fs = std::filesystem;

std::uint64_t bytes_for(const Integers& extents, DType dtype) {
  constexpr std::size_t kMostExtents = 32;
  if (extents.size() > kMostExtents) reject("it has {} axes", extents.size());
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      reject("its shape cannot be {}", extents);
  }
  return static_cast<std::uint64_t>(bytes);
}

bool is_within(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// Links are followed. A download cache links both files into a second folder, so the data may also
/// lie beside the file that the model's own link leads to.
fs::path external_file(std::string_view location, const std::string& model) {
  std::error_code error;
  const fs::path relative = io::checked_path(std::string(location));
  const fs::path folder = fs::canonical(fs::absolute(model, error).parent_path(), error);
  if (!relative.is_absolute() && std::ranges::count(relative, fs::path("..")) == 0) {
    fs::path file = fs::canonical(folder / relative, error);
    if (error || !fs::is_regular_file(file, error)) {
      throw Error(
          fmt::format("its data should be in the file {}, beside the model", io::quote(location)),
          Error::Kind::file, ENOENT);
    }
    if (is_within(file, folder) || file.parent_path() == fs::canonical(model, error).parent_path())
      return file;
  }
  reject("its data is in {}, which is outside the model's folder", io::quote(location));
}

std::optional<std::uint64_t> external_number(const Properties& external, std::string_view key) {
  const auto found = external.find(key);
  if (found == external.end()) return std::nullopt;
  const std::string_view text = found->second;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    reject("its {} cannot be {}", key, io::quote(text));
  return number;
}

/// An integer's low bytes are the element. That goes for the bits of a half type too.
Tensor from_integers(const TensorMessage& message, DType dtype) {
  const std::size_t size = size_of(dtype);
  return detail::write_bytes(message.extents, dtype, [&](std::span<std::byte> bytes) {
    for (std::size_t at = 0; at < message.integers.size(); ++at)
      std::memcpy(&bytes[at * size], &message.integers[at], size);
  });
}

}  // namespace

DType dtype_for(std::int64_t code) {
  constexpr auto kCodes = std::to_array<std::int64_t>(
      {9, 3, 5, 6, 7, 2, 4, 12, 13, 10, 16, 1, 11, 14, 15});  // In the order of `DType`.
  const auto* const found = std::ranges::find(kCodes, code);
  if (found != kCodes.end()) return static_cast<DType>(found - kCodes.begin());
  if (code == 8) reject("Jiffy has no tensors of strings");
  if (code > 16 && code <= 28)
    reject("Jiffy has no floats of 8 bits or fewer, nor integers of fewer (ONNX's type {})", code);
  reject("{} is not a type of ONNX's", code);
}

void ElementReader::count(const TensorMessage& message, DType dtype, std::uint64_t found) {
  const std::uint64_t needed = bytes_for(message.extents, dtype);
  if (found != needed)
    reject("{}{} needs {} bytes, but it has {}", to_string(dtype), message.extents, needed, found);
  constexpr std::uint64_t kMostRepeats = 64;
  constexpr std::uint64_t kAnyway = std::uint64_t{64} << 20;
  bytes_read_ += found;
  if (bytes_read_ > kAnyway + kMostRepeats * stored_bytes_)
    reject("the tensors up to it take over {} times the bytes that are stored", kMostRepeats);
}

Tensor ElementReader::read_external(const TensorMessage& message, DType dtype) {
  const auto location = message.external.find("location");
  if (location == message.external.end()) reject("its data is external, but has no location");
  if (!model_)
    reject("its data is in the file {}; load the model from its path", io::quote(location->second));
  const auto [path, is_new] = files_.insert(external_file(location->second, *model_));
  const io::InputFile file(*path);
  if (is_new) stored_bytes_ += file.size();
  const std::uint64_t offset = external_number(message.external, "offset").value_or(0);
  const std::uint64_t length =
      external_number(message.external, "length").value_or(bytes_for(message.extents, dtype));
  if (offset > file.size() || length > file.size() - offset) {
    reject("its {} bytes at {} run past the end of {}, which has {}", length, offset,
           io::quote(location->second), file.size());
  }
  count(message, dtype, length);
  return detail::write_bytes(message.extents, dtype,
                             [&](std::span<std::byte> bytes) { file.read_at(offset, bytes); });
}

Tensor ElementReader::read(const TensorMessage& message) {
  const DType dtype = dtype_for(message.element_type);
  if (message.is_external) return read_external(message, dtype);
  const bool is_listed_as_floats = is_inexact(dtype) && size_of(dtype) > 2;
  if (!message.raw && (is_listed_as_floats ? !message.integers.empty() : !message.floating.empty()))
    reject("it is {}, but holds {}", to_string(dtype), is_listed_as_floats ? "integers" : "floats");
  if (!message.raw && !is_listed_as_floats) {
    count(message, dtype, message.integers.size() * size_of(dtype));
    return from_integers(message, dtype);
  }
  const Bytes bytes = message.raw.value_or(message.floating);
  count(message, dtype, bytes.size());
  return from_bytes(std::as_bytes(std::span(bytes)), message.extents, dtype);
}

}  // namespace jiffy::onnx
