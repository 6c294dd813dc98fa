#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace jiffy::io {

/// Makes or replaces a file atomically, as `save` does: after a failure, a kill or a power cut, the
/// path holds either the old contents or the new.
void write_file(const std::string& path, std::string_view text);
void write_file(const std::string& path, std::span<const std::byte> bytes);

/// Throws if `write_file` or `save` could not start on this path. It changes nothing, so a long
/// job can call it first.
void check_writable(const std::string& path);

}  // namespace jiffy::io
