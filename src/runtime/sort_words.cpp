// A radix sort from the highest digit. A pass deals the words into bins by the leading bits of
// their distance from the least. A long bin gets a pass of its own, and a network sorts the short
// ones, as many together as it holds.

#include "runtime/sort_words.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/sort_network.hpp"

namespace jiffy::runtime {
namespace {

/// More bins than these would not stay in the first-level cache.
constexpr int kMostDigitBits = 11;

/// The most vectors that a network holds in registers.
constexpr std::size_t network_rows(std::size_t vector_bytes) {
#if defined(__x86_64__)
  return vector_bytes / 4;
#else
  return vector_bytes;
#endif
}

/// Sorts `count` words by the smallest network that holds them. Up to `room`, the words that follow
/// are no smaller, and may be sorted along with them.
template <class Word, std::size_t Bytes, std::size_t Rows = 1>
[[gnu::always_inline]] inline void run_network(const Word* from, Word* to, std::size_t count,
                                               std::size_t room) {
  using Network = SortNetwork<Word, Bytes, Rows>;
  if constexpr (Rows < network_rows(Bytes)) {
    if (count > Network::kSize) return run_network<Word, Bytes, 2 * Rows>(from, to, count, room);
  }
  std::array<Word, Network::kSize> padded;
  const bool is_padded = room < Network::kSize;
  if (is_padded) {
    padded.fill(std::numeric_limits<Word>::max());
    std::memcpy(padded.data(), from, count * sizeof(Word));
  }
  Network::sort(is_padded ? padded.data() : from, is_padded ? padded.data() : to);
  if (is_padded) std::memcpy(to, padded.data(), count * sizeof(Word));
}

template <class Word>
class WordSorter {
 public:
  explicit WordSorter(std::size_t vector_bytes)
      : vector_bytes_(vector_bytes),
        network_size_(network_rows(vector_bytes) * vector_bytes / sizeof(Word)) {}

  void sort(Word* words, Word* spare, Word* out, std::size_t count) const {
    if (count <= network_size_) {
      sort_short(words, out, count, count);
    } else if (!std::is_sorted(words, words + count)) {
      sort_long(words, spare, out, count);
    } else if (out != words) {
      std::copy_n(words, count, out);
    }
  }

 private:
  using Unsigned = std::make_unsigned_t<Word>;

  [[gnu::noinline]] void sort_short(const Word* from, Word* to, std::size_t count,
                                    std::size_t room) const {
    with_vectors(vector_bytes_, [&](auto bytes) __attribute__((always_inline)) {
      run_network<Word, bytes>(from, to, count, room);
    });
  }

  /// The least and the greatest, of a vector's worth or more.
  std::pair<Word, Word> limits(const Word* words, std::size_t count) const {
    std::pair found(words[0], words[0]);
    with_vectors(vector_bytes_, [&](auto bytes) {
      constexpr std::size_t kLanes = bytes / sizeof(Word);
      typename WordVector<Word, bytes>::type some;
      std::memcpy(&some, words + count - kLanes, bytes);
      auto least = some;
      auto most = some;
      for (std::size_t at = 0; at + kLanes < count; at += kLanes) {
        std::memcpy(&some, words + at, bytes);
        lower_to(least, some);
        raise_to(most, some);
      }
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        found = {std::min<Word>(found.first, least[lane]),
                 std::max<Word>(found.second, most[lane])};
      }
    });
    return found;
  }

  void sort_long(Word* words, Word* spare, Word* out, std::size_t count) const {
    const auto [least, most] = limits(words, count);
    const auto base = static_cast<Unsigned>(least);
    const Unsigned range = static_cast<Unsigned>(most) - base;
    // Bins that are far shorter than a network leave little of it empty.
    const int bits =
        std::min(static_cast<int>(std::bit_width(64 * count / network_size_)), kMostDigitBits);
    const int shift = std::max(static_cast<int>(std::bit_width(range)) - bits, 0);
    const auto bin_of = [=](Word word) { return (static_cast<Unsigned>(word) - base) >> shift; };
    const std::size_t bins = (range >> shift) + 1;

    // Each bin's length, then its start, and at last its end.
    std::array<std::size_t, std::size_t{1} << kMostDigitBits> edges;
    std::fill_n(edges.begin(), bins, 0);
#pragma GCC unroll 4
    for (std::size_t at = 0; at < count; ++at) ++edges[bin_of(words[at])];
    for (std::size_t bin = 0, start = 0; bin < bins; ++bin)
      start += std::exchange(edges[bin], start);
#pragma GCC unroll 4
    for (std::size_t at = 0; at < count; ++at) {
      const Word word = words[at];
      spare[edges[bin_of(word)]++] = word;
    }

    for (std::size_t start = 0; start < count;) {
      // The bin of the first word that a network would not hold is left for the next.
      std::size_t end = count;
      if (start + network_size_ < count) {
        const std::size_t bin = bin_of(spare[start + network_size_]);
        end = bin == bin_of(spare[start]) ? edges[bin] : edges[bin - 1];
      }
      if (end - start <= network_size_) {
        sort_short(spare + start, out + start, end - start, count - start);
      } else {
        sort(spare + start, words + start, out + start, end - start);
      }
      start = end;
    }
  }

  std::size_t vector_bytes_;
  std::size_t network_size_;
};

}  // namespace

template <class Word>
void sort_words(Word* words, Word* spare, Word* out, std::int64_t count, std::size_t vector_bytes) {
  WordSorter<Word>(vector_bytes).sort(words, spare, out, static_cast<std::size_t>(count));
}

template void sort_words(std::int32_t*, std::int32_t*, std::int32_t*, std::int64_t, std::size_t);
template void sort_words(std::int64_t*, std::int64_t*, std::int64_t*, std::int64_t, std::size_t);

}  // namespace jiffy::runtime
