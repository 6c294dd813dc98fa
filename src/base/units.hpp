#pragma once

#include <cstdint>
#include <string>

namespace jiffy {

/// To three digits, in a unit that suits: "4.07 us", "1.35 s".
std::string time_text(double seconds);

/// "512 B", "1.37 MB".
std::string bytes_text(std::int64_t bytes);

}  // namespace jiffy
