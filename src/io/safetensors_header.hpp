#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"

namespace jiffy::io {

inline constexpr const char* kMetadataKey = "__metadata__";
/// A header may name this many tensors, and as many keys of metadata.
inline constexpr std::size_t kMostHeaderNames = 1'000'000;

/// What a header says of a tensor. A field that is absent, or not of its type, has no value.
struct TensorFields {
  std::optional<std::string> dtype = {};
  /// Lists of integers from 0 to the largest int64.
  std::optional<std::vector<std::int64_t>> shape = {};
  std::optional<std::vector<std::int64_t>> data_offsets = {};
};

struct HeaderHandlers {
  std::function<void(const std::string& name, const TensorFields& fields)> on_tensor;
  std::function<void(const std::string& key, std::string value)> on_metadata;
};

/// Parses the JSON in a part of a file as it is read, and hands on each item as it ends. No tree of
/// the JSON is built, since junk would take twenty times its size in one.
void parse_safetensors_header(const InputFile& file, std::uint64_t offset, std::uint64_t size,
                              const HeaderHandlers& handlers);

}  // namespace jiffy::io
