#pragma once

// Every sanitizer has this. It is looked for at run time, since a test may be linked with a
// sanitized library without having been compiled for it.
extern "C" [[gnu::weak]] void
__sanitizer_print_stack_trace();  // NOLINT(readability-identifier-naming)

namespace jiffy::test {

/// Whether a sanitizer has replaced the allocator.
inline const bool kSanitized = __sanitizer_print_stack_trace != nullptr;

}  // namespace jiffy::test
