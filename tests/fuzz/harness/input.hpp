#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// What each target defines. It may catch `jiffy::Error`; any other exception is a finding.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks it up by name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace jiffy::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// The path of a file of this name, which holds these bytes until the next call. It lies in memory.
std::string file_holding(const std::string& name, std::string_view bytes);

/// Reads every tensor that can be read. Aborts on an error that is not one line about this file.
void read_tensors(const std::string& path);

}  // namespace jiffy::fuzz
