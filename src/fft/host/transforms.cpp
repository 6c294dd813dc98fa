// Everything comes down to `transform_lines`. Many short rows are its lines as they are. A long row
// is seen as a matrix, whose columns are the lines of one pass, and whose rows are those of a
// second.

#include "fft/host/transforms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "base/dims.hpp"
#include "base/per_thread.hpp"
#include "fft/host/lines.hpp"
#include "fft/host/pack.hpp"
#include "fft/plan.hpp"
#include "runtime/buffer.hpp"

namespace jiffy::fft {
namespace {

constexpr std::size_t kNarrowestBytes = 16;

/// A longer row is not a line, if it can be a matrix: a block of them would outgrow the cache.
constexpr std::int64_t kMaxLine = 1024;
/// Work with several passes takes about so many elements through them at a time.
constexpr std::int64_t kChunkElements = 4096;

/// A thread forgets its tables of one kind once their lengths add up to this.
constexpr std::int64_t kMaxTableElements = std::int64_t{1} << 22;

template <class Table>
std::shared_ptr<const Table> table_for(std::int64_t length) {
  struct Known {
    std::map<std::int64_t, std::shared_ptr<const Table>> tables;
    std::int64_t elements = 0;
  };
  auto& known = per_thread<Known>();
  if (const auto found = known.tables.find(length); found != known.tables.end())
    return found->second;
  auto table = std::make_shared<const Table>(length);
  if (known.elements > kMaxTableElements) known = {};
  known.elements += length;
  return known.tables[length] = std::move(table);
}

/// Uninitialised.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count)
      : buffer_(count * static_cast<std::int64_t>(sizeof(std::complex<T>))) {}
  std::complex<T>* data() const { return reinterpret_cast<std::complex<T>*>(buffer_.data()); }

 private:
  runtime::Buffer buffer_;
};

template <class T>
std::int64_t lanes_in(std::size_t vector_bytes) {
  return static_cast<std::int64_t>(vector_bytes / sizeof(T));
}

/// The widest that has no more lanes than this, or else the narrowest.
template <class T>
std::size_t vector_bytes_for(std::int64_t lanes) {
  std::size_t bytes = runtime::widest_vector_bytes();
  while (bytes > kNarrowestBytes && lanes_in<T>(bytes) > lanes) bytes /= 2;
  return bytes;
}

/// Calls `work(Pack(), row, at)` for packs that cover `count` places in each row.
template <class T, class Work>
void for_each_pack_in(std::int64_t rows, std::int64_t count, const Work& work) {
  runtime::with_vectors(vector_bytes_for<T>(count), [&](auto bytes) JIFFY_INLINED {
    constexpr std::size_t kLanes = bytes() / sizeof(T);
    if (bytes() > kNarrowestBytes || std::cmp_greater_equal(count, kLanes)) {
      for_each_pack<Pack<T, kLanes>>(rows, count, work);
    } else {
      for_each_pack<Pack<T, 1>>(rows, count, work);
    }
  });
}

/// Calls `work(first, count, a, b)` for runs of rows, with two scratch arrays of rows of `width`.
template <class T, class Work>
void for_each_chunk(std::int64_t rows, std::int64_t width, const Work& work) {
  const std::int64_t block = width <= kMaxLine ? lanes_in<T>(runtime::widest_vector_bytes()) : 1;
  const std::int64_t most = std::min(rows, round_up(ceil_div(kChunkElements, width), block));
  const Scratch<T> scratch(2 * most * width);
  for (std::int64_t first = 0; first < rows; first += most)
    work(first, std::min(most, rows - first), scratch.data(), scratch.data() + most * width);
}

/// Roughly the time for each element of so many lines. Idle lanes and narrow vectors add to it.
template <class T>
double cost_of_lines(std::int64_t count, std::size_t vector_bytes) {
  const auto lanes = static_cast<double>(round_up(count, lanes_in<T>(vector_bytes)));
  return lanes / static_cast<double>(count) * (0.25 + 48 / static_cast<double>(vector_bytes));
}

/// A length as a matrix whose sides both fill vectors, if it has such factors.
template <class T>
struct TwoPasses {
  explicit TwoPasses(std::int64_t length) {
    std::int64_t height = 0;
    for (std::int64_t side = lanes_in<T>(kNarrowestBytes); side * side <= length; ++side) {
      if (length % side != 0) continue;
      const std::int64_t width = length / side;
      // A long side outgrows the cache.
      const double imbalance = std::log2(static_cast<double>(width) / static_cast<double>(side));
      for (std::size_t bytes = vector_bytes_for<T>(side); bytes >= kNarrowestBytes; bytes /= 2) {
        const double own = (cost_of_lines<T>(side, bytes) + cost_of_lines<T>(width, bytes)) *
                           (0.6 + imbalance / 32);
        if (own >= cost) continue;
        cost = own;
        height = side;
        vector_bytes = bytes;
      }
    }
    if (height == 0) return;
    columns.emplace(height);
    rows.emplace(length / height);
    twiddles = twiddles_for<T>(height, length / height, vector_bytes);
  }

  /// As `cost_of_lines`. Infinite without such factors.
  double cost = std::numeric_limits<double>::infinity();
  std::optional<Stages<T>> columns;
  std::optional<Stages<T>> rows;
  std::vector<T> twiddles;
  std::size_t vector_bytes = 0;
};

template <class T>
void convolve_rows(const std::complex<T>* from, std::complex<T>* to, std::int64_t rows,
                   std::int64_t length, bool is_backward, T scale) {
  const auto tables = convolution_for<T>(length);
  const std::int64_t padded = std::ssize(tables->filter);
  const std::complex<T>* chirp = tables->chirp.data();
  const std::complex<T>* filter = tables->filter.data();
  for_each_chunk<T>(rows, padded, [&](std::int64_t first, std::int64_t count, auto* a, auto* b) {
    for (std::int64_t row = 0; row < count; ++row)
      std::fill_n(a + row * padded + length, padded - length, 0);
    for_each_pack_in<T>(count, length, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
      const Z term = Z::load(from + (first + row) * length + at).swapped_if(is_backward);
      (term * Z::load(chirp + at)).store(a + row * padded + at);
    });
    transform_complex<T>(a, b, count, padded, 1, false, 1);
    for_each_pack_in<T>(count, padded, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
      (Z::load(b + row * padded + at) * Z::load(filter + at)).store(a + row * padded + at);
    });
    transform_complex<T>(a, b, count, padded, 1, true, scale);
    for_each_pack_in<T>(count, length, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
      const Z term = Z::load(b + row * padded + at) * Z::load(chirp + at);
      term.swapped_if(is_backward).store(to + (first + row) * length + at);
    });
  });
}

}  // namespace

/// An even number of reals are half as many complex numbers. Each term of their transform and its
/// mirror image give two terms of the reals', and the same sums lead back.
template <class T>
struct Untangling {
  explicit Untangling(std::int64_t length) : half(length / 2) {
    for (std::int64_t at = 1; 2 * at <= half; ++at)
      turns.emplace_back(root_of_unity(4 * at + length, 4 * length));
  }

  /// All but the first term of each row, and the last of a real transform.
  void apply(const std::complex<T>* from, std::complex<T>* to, std::int64_t rows,
             bool is_backward) const {
    const std::int64_t width_in = half + (is_backward ? 1 : 0);
    const std::int64_t width_out = half + (is_backward ? 0 : 1);
    const T sign = is_backward ? -1 : 1;
    const std::complex<T>* table = turns.data();
    const std::int64_t end = half;
    for_each_pack_in<T>(rows, half / 2, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
      const std::int64_t opposite = end - at - Z::kCount;
      const Z term = Z::load(from + row * width_in + at + 1);
      const Z image = Z::load(from + row * width_in + opposite).mirrored(Z::kEachLane);
      Z turn = Z::load(table + at);
      turn.imag *= sign;
      const Z odd = (term - image) * turn;
      (term + image - odd).mirrored(Z::kEachLane).store(to + row * width_out + opposite);
      (term + image + odd).store(to + row * width_out + at + 1);
    });
  }

  std::int64_t half;
  std::vector<std::complex<T>> turns;
};

template <class T>
Convolution<T>::Convolution(std::int64_t length)
    : filter(static_cast<std::size_t>(convolution_length(length))) {
  std::vector<std::complex<T>> wrapped(filter.size());
  std::int64_t square = 0;
  for (std::size_t at = 0; std::cmp_less(at, length); ++at) {
    chirp.emplace_back(root_of_unity(square, 2 * length));
    wrapped[at] = wrapped[(wrapped.size() - at) % wrapped.size()] = std::conj(chirp.back());
    square = (square + 2 * static_cast<std::int64_t>(at) + 1) % (2 * length);
  }
  transform_complex<T>(wrapped.data(), filter.data(), 1, std::ssize(filter), 1, false,
                       1 / static_cast<T>(filter.size()));
}

template <class T>
std::shared_ptr<const Convolution<T>> convolution_for(std::int64_t length) {
  return table_for<Convolution<T>>(length);
}

bool suits_columns(std::int64_t length, std::int64_t inner) {
  return inner >= 2 && length <= kChunkElements * inner && length <= 8 * kChunkElements &&
         !needs_convolution(length);
}

template <class T>
void transform_complex(const std::complex<T>* from, std::complex<T>* to, std::int64_t outer,
                       std::int64_t length, std::int64_t inner, bool is_backward, T scale) {
  using enum Lie;
  if (length == 1) {
    for_each_pack_in<T>(1, outer * inner, [=]<class Z>(const Z&, auto, auto at) JIFFY_INLINED {
      (Z::load(from + at) * scale).store(to + at);
    });
    return;
  }
  if (inner > 1) {
    const auto stages = table_for<Stages<T>>(length);
    for (std::int64_t at = 0; at < outer * length * inner; at += length * inner) {
      transform_lines<T>({*stages, inner, from + at, to + at, in_columns, in_columns, is_backward,
                          is_backward, scale},
                         vector_bytes_for<T>(inner));
    }
    return;
  }
  if (needs_convolution(length)) return convolve_rows(from, to, outer, length, is_backward, scale);
  const auto passes = table_for<TwoPasses<T>>(length);
  const auto& [cost, columns, rows, twiddles, vector_bytes] = *passes;
  const std::size_t line_bytes = vector_bytes_for<T>(std::min(outer, 2 * length));
  // Lines get dearer as their buffers leave the first-level cache.
  const double spill = 1 + static_cast<double>(length) / kMaxLine / 2;
  const bool are_lines = length <= kMaxLine && outer >= lanes_in<T>(line_bytes) &&
                         cost_of_lines<T>(outer, line_bytes) * spill < cost;
  if (are_lines || !columns) {
    transform_lines<T>({*table_for<Stages<T>>(length), outer, from, to, in_rows, in_rows,
                        is_backward, is_backward, scale},
                       line_bytes);
    return;
  }
  const Scratch<T> between(length);
  for (std::int64_t at = 0; at < outer * length; at += length) {
    transform_lines<T>({*columns, rows->length(), from + at, between.data(), in_columns, in_rows,
                        is_backward, false, 1, twiddles.data()},
                       vector_bytes);
    transform_lines<T>({*rows, columns->length(), between.data(), to + at, in_columns, in_columns,
                        false, is_backward, scale},
                       vector_bytes);
  }
}

template <class T>
void transform_reals(const T* from, std::complex<T>* to, std::int64_t rows, std::int64_t length,
                     T scale) {
  const std::int64_t half = length / 2;
  if (length % 2 == 1) {
    for_each_chunk<T>(rows, length, [&](std::int64_t first, std::int64_t count, auto* a, auto* b) {
      for_each_pack_in<T>(1, count * length, [=]<class Z>(const Z&, auto, auto at) JIFFY_INLINED {
        Z::load_reals(from + first * length + at, Z::kEachLane).store(a + at);
      });
      transform_complex(a, b, count, length, 1, false, scale);
      std::complex<T>* terms = to + first * (half + 1);
      for (std::int64_t row = 0; row < count; ++row)
        terms[row * (half + 1)] = b[row * length].real();
      for_each_pack_in<T>(count, half, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
        Z::load(b + row * length + at + 1).store(terms + row * (half + 1) + at + 1);
      });
    });
    return;
  }
  const auto untangling = table_for<Untangling<T>>(length);
  for_each_chunk<T>(rows, half, [&](std::int64_t first, std::int64_t count, auto* a, auto*) {
    std::complex<T>* terms = to + first * (half + 1);
    transform_complex(reinterpret_cast<const std::complex<T>*>(from) + first * half, a, count, half,
                      1, false, scale / 2);
    untangling->apply(a, terms, count, false);
    for (std::int64_t row = 0; row < count; ++row, terms += half + 1) {
      terms[0] = 2 * (a[row * half].real() + a[row * half].imag());
      terms[half] = 2 * (a[row * half].real() - a[row * half].imag());
    }
  });
}

template <class T>
void transform_to_reals(const std::complex<T>* from, T* to, std::int64_t rows, std::int64_t length,
                        T scale) {
  const std::int64_t half = length / 2;
  if (length % 2 == 1) {
    for_each_chunk<T>(rows, length, [&](std::int64_t first, std::int64_t count, auto* a, auto* b) {
      const std::complex<T>* terms = from + first * (half + 1);
      for (std::int64_t row = 0; row < count; ++row)
        a[row * length] = terms[row * (half + 1)].real();
      for_each_pack_in<T>(count, half, [=]<class Z>(const Z&, auto row, auto at) JIFFY_INLINED {
        const Z term = Z::load(terms + row * (half + 1) + at + 1);
        term.store(a + row * length + at + 1);
        term.mirrored(Z::kEachLane).store(a + (row + 1) * length - at - Z::kCount);
      });
      transform_complex(a, b, count, length, 1, true, scale);
      for_each_pack_in<T>(1, count * length, [=]<class Z>(const Z&, auto, auto at) JIFFY_INLINED {
        Z::load(b + at).store_reals(to + first * length + at, Z::kEachLane);
      });
    });
    return;
  }
  const auto untangling = table_for<Untangling<T>>(length);
  for_each_chunk<T>(rows, half, [&](std::int64_t first, std::int64_t count, auto* a, auto*) {
    const std::complex<T>* terms = from + first * (half + 1);
    untangling->apply(terms, a, count, true);
    for (std::int64_t row = 0; row < count; ++row, terms += half + 1)
      a[row * half] = {terms[0].real() + terms[half].real(), terms[0].real() - terms[half].real()};
    transform_complex(a, reinterpret_cast<std::complex<T>*>(to) + first * half, count, half, 1,
                      true, scale);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define JIFFY_INSTANTIATE(T)                                                                   \
  template void transform_complex(const std::complex<T>*, std::complex<T>*, std::int64_t,      \
                                  std::int64_t, std::int64_t, bool, T);                        \
  template void transform_reals(const T*, std::complex<T>*, std::int64_t, std::int64_t, T);    \
  template void transform_to_reals(const std::complex<T>*, T*, std::int64_t, std::int64_t, T); \
  template std::shared_ptr<const Convolution<T>> convolution_for(std::int64_t)
// NOLINTEND(bugprone-macro-parentheses)
JIFFY_INSTANTIATE(float);
JIFFY_INSTANTIATE(double);
#undef JIFFY_INSTANTIATE

}  // namespace jiffy::fft
