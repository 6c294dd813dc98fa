#include "fft/host/lines.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/dims.hpp"
#include "fft/host/butterflies.hpp"
#include "runtime/buffer.hpp"

namespace jiffy::fft {
namespace {

/// The lines from `first` that fill the lanes, or all of them if they are too few.
template <class T, std::size_t Lanes>
class Block {
  using Z = Pack<T, Lanes>;
  using Vector = typename Z::Vector;
  /// A vector from each row; or once transposed, the two parts of each of `kSpan` packs.
  using Square = std::array<Vector, Lanes>;
  static constexpr auto kLanes = static_cast<std::int64_t>(Lanes);
  static constexpr std::int64_t kSpan = kLanes / 2;

 public:
  JIFFY_INLINED Block(const Lines<T>& lines, std::int64_t start)
      : count_(lines.count),
        length_(lines.stages.length()),
        first_(std::max<std::int64_t>(std::min(start, count_ - kLanes), 0)) {}

  JIFFY_INLINED void read(const std::complex<T>* from, Lie lie, bool swaps, Z* packs) const {
    if (!moves_vectors(lie)) {
      for (std::int64_t at = 0; at < length_; ++at) packs[at] = Z{};
      for_each_element(lie,
                       [&](std::int64_t offset, std::int64_t at, std::size_t lane) JIFFY_INLINED {
                         (swaps ? packs[at].imag : packs[at].real)[lane] = from[offset].real();
                         (swaps ? packs[at].real : packs[at].imag)[lane] = from[offset].imag();
                       });
    } else if (lie == Lie::in_columns) {
      for (std::int64_t at = 0; at < length_; ++at) {
        fetch_ahead(from, at);
        packs[at] = Z::load(from + at * count_ + first_).swapped_if(swaps);
      }
    } else {
      for (std::int64_t start = 0; start < length_; start += kSpan) {
        const std::int64_t at = std::min(start, length_ - kSpan);
        Square square;
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < Lanes; ++lane)
          Z::read(square[lane], from + row_of(lane) + at);
        transpose(square);
#pragma GCC unroll 8
        for (std::size_t each = 0; each < Lanes / 2; ++each) {
          Z& pack = (packs + at)[each];
          (swaps ? pack.imag : pack.real) = square[2 * each];
          (swaps ? pack.real : pack.imag) = square[2 * each + 1];
        }
      }
    }
  }

  /// `result(at)` gives the pack for a position.
  template <class Result>
  JIFFY_INLINED void write(std::complex<T>* to, Lie lie, const Result& result) const {
    if (!moves_vectors(lie)) {
      for_each_element(lie,
                       [&](std::int64_t offset, std::int64_t at, std::size_t lane) JIFFY_INLINED {
                         const Z pack = result(at);
                         to[offset] = {pack.real[lane], pack.imag[lane]};
                       });
    } else if (lie == Lie::in_columns) {
      for (std::int64_t at = 0; at < length_; ++at) {
        fetch_ahead(to, at);
        result(at).store(to + at * count_ + first_);
      }
    } else {
      for (std::int64_t start = 0; start < length_; start += kSpan) {
        const std::int64_t at = std::min(start, length_ - kSpan);
        Square square;
#pragma GCC unroll 8
        for (std::size_t each = 0; each < Lanes / 2; ++each) {
          const Z pack = result(at + static_cast<std::int64_t>(each));
          square[2 * each] = pack.real;
          square[2 * each + 1] = pack.imag;
        }
        transpose(square);
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < Lanes; ++lane)
          Z::write(to + row_of(lane) + at, square[lane]);
      }
    }
  }

 private:
  template <std::size_t Run = 1>
  JIFFY_INLINED static void transpose(Square& square) {
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Lanes; ++row) {
      if ((row & Run) == 0) Z::template exchange<Run>(square[row], square[row | Run], Z::kEachLane);
    }
    if constexpr (2 * Run < Lanes) transpose<2 * Run>(square);
  }

  /// The core cannot foresee a walk down columns. After a matrix's last block comes the next one's
  /// first.
  JIFFY_INLINED void fetch_ahead(const std::complex<T>* matrix, std::int64_t row) const {
    const std::int64_t next = first_ + kLanes < count_ ? first_ + kLanes : length_ * count_;
    const std::uintptr_t start = std::bit_cast<std::uintptr_t>(matrix) +
                                 static_cast<std::size_t>(row * count_ + next) * sizeof(*matrix);
    for (std::size_t done = 0; done < sizeof(Z); done += 64)
      __builtin_prefetch(std::bit_cast<const void*>(start + done), 0, 2);
  }

  JIFFY_INLINED bool moves_vectors(Lie lie) const {
    return count_ >= kLanes && (lie == Lie::in_columns || length_ >= kSpan);
  }

  JIFFY_INLINED std::int64_t row_of(std::size_t lane) const {
    return (first_ + static_cast<std::int64_t>(place_of(lane, Lanes))) * length_;
  }

  template <class Visit>
  JIFFY_INLINED void for_each_element(Lie lie, const Visit& visit) const {
    for (std::int64_t line = first_; line < std::min(first_ + kLanes, count_); ++line) {
      const std::size_t lane = Z::lane_of(static_cast<std::size_t>(line - first_));
      for (std::int64_t at = 0; at < length_; ++at)
        visit(lie == Lie::in_rows ? line * length_ + at : at * count_ + line, at, lane);
    }
  }

  std::int64_t count_;
  std::int64_t length_;
  std::int64_t first_;
};

template <class T, std::size_t Lanes>
JIFFY_INLINED inline void transform_blocks(const Lines<T> lines, std::byte* buffer) {
  using Z = Pack<T, Lanes>;
  const std::int64_t length = lines.stages.length();
  auto* values = reinterpret_cast<Z*>(buffer);
  const auto* twiddles = lines.twiddles;
  for (std::int64_t start = 0; start < lines.count; start += static_cast<std::int64_t>(Lanes)) {
    const Block<T, Lanes> block(lines, start);
    block.read(lines.from, lines.source, lines.swaps_first, values);
    const Z* results = run_stages(lines.stages, values, values + length);
    block.write(lines.to, lines.destination, [&](std::int64_t at) JIFFY_INLINED {
      if (twiddles == nullptr) return (results[at] * lines.scale).swapped_if(lines.swaps_last);
      const T* parts = twiddles + 2 * (start * length + at * static_cast<std::int64_t>(Lanes));
      Z twiddle;
      Z::read(twiddle.real, parts);
      Z::read(twiddle.imag, parts + Lanes);
      return results[at] * twiddle;
    });
  }
}

}  // namespace

template <class T>
Stages<T>::Stages(std::int64_t length) : radices(radices_of(length)) {
  roots.reserve(static_cast<std::size_t>(length));
  while (std::ssize(roots) < length) roots.emplace_back(root_of_unity(std::ssize(roots), length));
}

template <class T>
void transform_lines(const Lines<T>& lines, std::size_t vector_bytes) {
  const runtime::Buffer buffer(4 * lines.stages.length() * static_cast<std::int64_t>(vector_bytes));
  runtime::with_vectors(vector_bytes, [&](auto bytes) JIFFY_INLINED {
    transform_blocks<T, bytes() / sizeof(T)>(lines, buffer.data());
  });
}

template <class T>
std::vector<T> twiddles_for(std::int64_t length, std::int64_t count, std::size_t vector_bytes) {
  const auto lanes = static_cast<std::int64_t>(vector_bytes / sizeof(T));
  std::vector<T> parts(static_cast<std::size_t>(2 * length * round_up(count, lanes)));
  T* pack = parts.data();
  for (std::int64_t start = 0; start < count; start += lanes) {
    for (std::int64_t at = 0; at < length; ++at, pack += 2 * lanes) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        const std::int64_t column = std::min(start, count - lanes) + place_of(lane, lanes);
        const std::complex<T> root(root_of_unity(at * column, length * count));
        pack[lane] = root.real();
        pack[lanes + lane] = root.imag();
      }
    }
  }
  return parts;
}

template struct Stages<float>;
template struct Stages<double>;
template void transform_lines(const Lines<float>&, std::size_t);
template void transform_lines(const Lines<double>&, std::size_t);
template std::vector<float> twiddles_for(std::int64_t, std::int64_t, std::size_t);
template std::vector<double> twiddles_for(std::int64_t, std::int64_t, std::size_t);

}  // namespace jiffy::fft
