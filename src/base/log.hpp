#pragma once

#include <cstdint>
#include <string>

namespace jiffy {

enum class LogLevel : std::uint8_t { off, warning, info, debug };

/// Whether `JIFFY_LOG` lets this level through. Unset, it stands for `warning`.
bool is_logged(LogLevel level);

/// Writes to standard error, with "jiffy: " before each line.
void write_log(LogLevel level, const std::string& lines);

}  // namespace jiffy
