#include "backend/native/code_pages.hpp"

#include <array>

#include "base/os.hpp"
#include "jiffy/base/error.hpp"

namespace jiffy::native {

CodePages::CodePages(std::span<const std::uint8_t> code)
    : pages_(code.empty() ? nullptr : os::map_code(code)), size_(code.size()) {}

CodePages::~CodePages() {
  if (pages_ != nullptr) os::unmap_code(pages_, size_);
}

bool CodePages::are_allowed() {
  try {
    const CodePages trial(std::array<std::uint8_t, 1>{});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace jiffy::native
