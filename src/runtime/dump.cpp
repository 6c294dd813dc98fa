#include "runtime/dump.hpp"

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/fail.hpp"

namespace jiffy::runtime {

Dump::Dump() {
  const char* folder = std::getenv("JIFFY_DUMP");
  if (folder == nullptr || *folder == '\0') return;
  static std::atomic<int> compiles;
  std::error_code ignored;  // Writing will say what is wrong.
  std::filesystem::create_directories(folder, ignored);
  prefix_ = text("{}/{:03}-", folder, compiles++);
}

void Dump::write(const char* name, const std::string& contents) const {
  std::ofstream file(prefix_ + name, std::ios::binary);
  if (!(file << contents << std::flush)) fail("JIFFY_DUMP: cannot write {}{}", prefix_, name);
}

}  // namespace jiffy::runtime
