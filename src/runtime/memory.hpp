#pragma once

#include <cstdint>

namespace jiffy::runtime {

void count_held(std::int64_t bytes);
void count_released(std::int64_t bytes);
/// Over all threads, the bytes that buffers hold, and the most that they have held since a reset.
std::int64_t bytes_in_use();
std::int64_t peak_bytes();
void reset_peak_bytes();

/// The bytes of other libraries that buffers keep alive. The change may be negative.
void count_borrowed(std::int64_t change);
std::int64_t borrowed_bytes();

/// A running total of the bytes moved from one array to another, as they were.
void count_copied(std::int64_t bytes);
std::int64_t copied_bytes();

}  // namespace jiffy::runtime
