#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace jiffy::native {

/// Machine code that can run, for as long as this lives. It is written only once.
class CodePages {
 public:
  explicit CodePages(std::span<const std::uint8_t> code);
  CodePages(const CodePages&) = delete;
  CodePages& operator=(const CodePages&) = delete;
  ~CodePages();

  std::uint8_t* data() const { return pages_; }

  /// Whether this process may make memory executable at all.
  static bool are_allowed();

 private:
  std::uint8_t* pages_;
  std::size_t size_;
};

}  // namespace jiffy::native
