#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace jiffy::native {

/// Machine code in private pages, which are written once and then made executable. They are never
/// both at once, and a forked child shares nothing writable with its parent.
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
  std::uint8_t* pages_ = nullptr;
  std::size_t size_;
};

}  // namespace jiffy::native
