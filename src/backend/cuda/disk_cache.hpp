#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace jiffy::cuda {

/// What `make` gave for this key before, in any process; or else what it gives now.
///
/// Entries are files in `JIFFY_CACHE_DIR`, or else in the user's cache folder. Each holds its whole
/// key and a checksum, and appears at once, so a damaged one is only made again. Beyond
/// `most_bytes`, those least recently used go. Without a folder to write in, nothing is kept.
std::string cached_on_disk(const std::string& key, const std::function<std::string()>& make,
                           std::uintmax_t most_bytes = 256 << 20);

}  // namespace jiffy::cuda
