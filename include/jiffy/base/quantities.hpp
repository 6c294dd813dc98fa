#pragma once

#include <cstdint>
#include <string>

namespace jiffy {

/// Three significant digits and a unit, in ASCII: "850 ns", "12.3 us", "1.50 ms", "125 s".
std::string format_duration(double seconds);

/// "512 B", "1.50 KiB", "23.4 MiB".
std::string format_bytes(std::int64_t bytes);

}  // namespace jiffy
