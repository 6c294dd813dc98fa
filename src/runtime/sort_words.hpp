#pragma once

#include <cstddef>
#include <cstdint>

namespace jiffy::runtime {

/// Sorts int32 or int64 words into `out`, which is either `words` or `spare`. The other, which is
/// as long, is overwritten. It allocates nothing, and takes linear time on any input.
template <class Word>
void sort_words(Word* words, Word* spare, Word* out, std::int64_t count, std::size_t vector_bytes);

}  // namespace jiffy::runtime
