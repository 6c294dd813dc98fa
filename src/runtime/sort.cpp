// Everything here comes down to `sort_words`, which need not be stable. Elements are sorted as
// their keys. Positions are sorted as words that hold a key and then the position, so no two are
// equal. To take only the first few, one pass finds a limit for their keys, and another lists the
// few positions that are within it.

#include "runtime/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>

#include "graph/ordering.hpp"
#include "runtime/sort_words.hpp"

namespace jiffy::runtime {
namespace {

/// Up to this length, counting how many come before each element is quicker than a network.
constexpr std::int64_t kLongestRanked = 8;
/// A selection tests so many elements at once for any that it must keep.
constexpr std::int64_t kSelectedBlock = 16;

template <class T>
class RowSorter {
 public:
  using Word = graph::SortWord<T>;

  RowSorter(const schedule::Sort& sort, std::byte* scratch, std::size_t vector_bytes)
      : length_(sort.length),
        kept_(sort.kept),
        descending_(sort.ordering.descending),
        position_bits_(static_cast<int>(std::bit_width(static_cast<Bits>(sort.length - 1)))),
        scratch_(scratch),
        vector_bytes_(vector_bytes) {}

  void write_values(const Word* row, Word* out) const {
    if (length_ <= kLongestRanked) {
      by_rank(row, [&](std::int64_t rank, std::int64_t at) { out[rank] = row[at]; });
      return;
    }
    const bool is_lossy = convert_words(row, out, [&](auto& words, auto& lost) {
      const auto bits = words;
      graph::turn_into_keys<T>(words, descending_);
      auto restored = words;
      graph::turn_into_bits<T>(restored, descending_);
      lost |= restored ^ bits;
    });
    sort_words(out, reinterpret_cast<Word*>(scratch_), out, length_, vector_bytes_);
    const auto run_of = [&](T value) {
      return is_lossy ? std::lower_bound(out, out + length_, key(std::bit_cast<Word>(value))) : out;
    };
    Word* zeros = run_of(0);
    Word* nans = run_of(std::numeric_limits<T>::quiet_NaN());
    convert_words(out, out, [&](auto& words, auto& /*lost*/) {
      graph::turn_into_bits<T>(words, descending_);
    });
    if (is_lossy) restore_bits(row, zeros, nans);
  }

  void write_positions(const Word* row, std::int64_t* out) const {
    auto* positions = reinterpret_cast<std::int64_t*>(scratch_);
    if (length_ <= kLongestRanked) {
      by_rank(row, [&](std::int64_t rank, std::int64_t at) { positions[rank] = at; });
      for (std::int64_t at = 0; at < kept_; ++at) out[at] = positions[at];
      return;
    }
    if (kept_ == length_) positions = out;
    const std::int64_t groups = ceil_div(2 * kept_, kSelectedBlock) * kSelectedBlock;
    std::int64_t count = length_;
    if (2 * groups <= length_) {
      count = list_within(row, limit_of_kept(row, groups), positions);
    } else {
      std::iota(positions, positions + count, 0);
    }
    put_in_order(row, positions, count);
    if (positions != out) std::copy_n(positions, kept_, out);
  }

 private:
  Word key(Word bits) const { return graph::sort_key<T>(bits, descending_); }

  /// Calls `place(rank, position)` for each element of a short row.
  void by_rank(const Word* row, const auto& place) const {
    std::array<Word, kLongestRanked> keys;
    const auto length = static_cast<std::size_t>(length_);
    for (std::size_t at = 0; at < length; ++at) keys[at] = key(row[at]);
    for (std::size_t at = 0; at < length; ++at) {
      std::int64_t rank = 0;
      for (std::size_t other = 0; other < at; ++other) rank += keys[other] <= keys[at] ? 1 : 0;
      for (std::size_t other = at + 1; other < length; ++other)
        rank += keys[other] < keys[at] ? 1 : 0;
      place(rank, static_cast<std::int64_t>(at));
    }
  }

  /// Calls `change(words, lost)` on a row, by vectors and then by words. Returns whether that set
  /// any bit of `lost`.
  bool convert_words(const Word* from, Word* to, const auto& change) const {
    Word lost = 0;
    with_vectors(vector_bytes_, [&](auto bytes) {
      constexpr std::size_t kLanes = bytes / sizeof(Word);
      const auto length = static_cast<std::size_t>(length_);
      typename WordVector<Word, bytes>::type lost_lanes{};
      std::size_t at = 0;
      for (; at + kLanes <= length; at += kLanes) {
        decltype(lost_lanes) words;
        std::memcpy(&words, from + at, bytes);
        change(words, lost_lanes);
        std::memcpy(to + at, &words, bytes);
      }
      for (; at < length; ++at) change(to[at] = from[at], lost);
      for (std::size_t lane = 0; lane < kLanes; ++lane) lost |= lost_lanes[lane];
    });
    return lost != 0;
  }

  /// Zeros and NaNs are not told apart by their keys, so their runs are copied from the row.
  void restore_bits(const Word* row, Word* zeros, Word* nans) const {
    const Word zero = key(0);
    const Word nan = key(std::bit_cast<Word>(std::numeric_limits<T>::quiet_NaN()));
    for (std::int64_t at = 0; at < length_; ++at) {
      const Word own = key(row[at]);
      if (own == zero) {
        *zeros++ = row[at];
      } else if (own == nan) {
        *nans++ = row[at];
      }
    }
  }

  /// Sorts some positions by their keys, and equal ones by themselves. If a word cannot hold both,
  /// it takes the keys' leading bits, and the runs that those leave undecided are sorted again.
  void put_in_order(const Word* row, std::int64_t* positions, std::int64_t count) const {
    std::int64_t* spare = reinterpret_cast<std::int64_t*>(scratch_) + length_;
    std::int64_t least = INT64_MAX;
    std::int64_t most = INT64_MIN;
    for (std::int64_t at = 0; at < count; ++at) {
      spare[at] = key(row[positions[at]]);
      least = std::min(least, spare[at]);
      most = std::max(most, spare[at]);
    }
    const auto key_bits = static_cast<int>(std::bit_width(to_bits(most) - to_bits(least)));
    const int low_bits = position_bits_;
    const int dropped = std::max(key_bits + low_bits - 63, 0);
    for (std::int64_t at = 0; at < count; ++at) {
      const Bits leading = (to_bits(spare[at]) - to_bits(least)) >> dropped;
      positions[at] |= static_cast<std::int64_t>(leading << low_bits);
    }
    sort_words(positions, spare, positions, count, vector_bytes_);

    const std::int64_t mask = (std::int64_t{1} << low_bits) - 1;
    for (std::int64_t start = 0, end = 0; start < count; start = end) {
      const std::int64_t last_tied = positions[start] | mask;
      do {
        positions[end++] &= mask;
      } while (end < count && (dropped == 0 || positions[end] <= last_tied));
      if (dropped > 0 && end - start > 1) put_in_order(row, positions + start, end - start);
    }
  }

  /// A key that none of the kept elements exceeds. The row is dealt into groups, as cards are, and
  /// the limit is what `kept_` of the groups' least keys are within.
  Word limit_of_kept(const Word* row, std::int64_t groups) const {
    auto* minima = reinterpret_cast<Word*>(scratch_);
    std::fill_n(minima, groups, std::numeric_limits<Word>::max());
    with_vectors(vector_bytes_, [&](auto bytes) {
      constexpr auto kLanes = static_cast<std::int64_t>(bytes / sizeof(Word));
      const bool descending = descending_;
      for (std::int64_t at = 0, group = 0, last = length_ - kLanes; at <= last; at += kLanes) {
        typename WordVector<Word, bytes>::type words;
        decltype(words) least;
        std::memcpy(&words, row + at, bytes);
        std::memcpy(&least, minima + group, bytes);
        graph::turn_into_keys<T>(words, descending);
        lower_to(least, words);
        std::memcpy(minima + group, &least, bytes);
        group = group + kLanes == groups ? 0 : group + kLanes;
      }
    });
    sort_words(minima, minima + groups, minima, groups, vector_bytes_);
    return minima[kept_ - 1];
  }

  /// Lists the positions whose keys are within a limit, and returns their number. Once there are
  /// enough, it leaves out those that only equal it, since they would lose their ties.
  std::int64_t list_within(const Word* row, Word limit, std::int64_t* positions) const {
    std::int64_t listed = 0;
    with_vectors(vector_bytes_, [&](auto bytes) {
      const std::int64_t length = length_;
      const bool has_lower = limit > std::numeric_limits<Word>::min();
      std::array<Word, kSelectedBlock> keys;
      Word bound = limit;
      std::int64_t count = 0;
      std::int64_t at = 0;
      for (; at + kSelectedBlock <= length; at += kSelectedBlock) {
        if (least_key<bytes>(row + at, keys.data()) > bound) continue;
#pragma GCC unroll 16
        for (std::size_t own = 0; own < keys.size(); ++own) {
          positions[count] = at + static_cast<std::int64_t>(own);
          count += keys[own] <= bound ? 1 : 0;
        }
        if (count >= kept_ && has_lower) bound = limit - 1;
      }
      for (; at < length; ++at) {
        if (key(row[at]) <= bound) positions[count++] = at;
      }
      listed = count;
    });
    return listed;
  }

  /// Of a block, whose keys it also writes.
  template <std::size_t Bytes>
  [[gnu::always_inline]] Word least_key(const Word* block, Word* keys) const {
    using Vector = typename WordVector<Word, Bytes>::type;
    constexpr std::size_t kLanes = Bytes / sizeof(Word);
    Vector least = Vector{} + std::numeric_limits<Word>::max();
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kSelectedBlock; at += kLanes) {
      Vector words;
      std::memcpy(&words, block + at, Bytes);
      graph::turn_into_keys<T>(words, descending_);
      std::memcpy(keys + at, &words, Bytes);
      lower_to(least, words);
    }
    spread_least<kLanes / 2>(least, std::make_index_sequence<kLanes>());
    return least[0];
  }

  std::int64_t length_;
  std::int64_t kept_;
  bool descending_;
  int position_bits_;
  std::byte* scratch_;
  std::size_t vector_bytes_;
};

}  // namespace

void sort_rows(const schedule::Sort& sort, const std::byte* keys, std::byte* order,
               std::byte* scratch, std::size_t vector_bytes) {
  graph::with_sorted_type(sort.dtype, [&]<class T>(T /*zero*/) {
    using Word = graph::SortWord<T>;
    const RowSorter<T> sorter(sort, scratch, vector_bytes);
    for (std::int64_t at = 0; at < sort.rows; ++at) {
      const Word* row = reinterpret_cast<const Word*>(keys) + at * sort.length;
      if (sort.ordering.gives_values) {
        sorter.write_values(row, reinterpret_cast<Word*>(order) + at * sort.kept);
      } else {
        sorter.write_positions(row, reinterpret_cast<std::int64_t*>(order) + at * sort.kept);
      }
    }
  });
}

}  // namespace jiffy::runtime
