#pragma once

// The table of operations. To add one, add a row to the `*_rows.cpp` file of its topic:
//
//   const Topic kReductionRows("reductions", {
//       Row("sum, over axes", {numbers({2, 3, 5})}, kAll, CALL(sum(a, {0, 2})), "a.sum((0, 2))"),
//   });
//
// That is its name, its arguments, the dtypes that it accepts, the call, the same in NumPy, and
// then any flags. Both expressions see the arguments as `a`, `b`, `c` and `d`, and the dtype under
// test as `dtype`. The call may return a tree, where NumPy returns a tuple. `numpy_oracle.py` has a
// few functions that NumPy lacks; an empty expression leaves NumPy out. From each row:
//
//   values_test       compares `reference` with NumPy, and each back end with `reference`, lazily
//                     and under `jit`, in each accepted dtype; the other dtypes must throw
//   derivatives_test  compares derivatives with finite differences, in float64
//   batching_test     compares `vmap` with a loop
//
// Choose extents that are not multiples of a vector's width. A row's tests are named after it, so
// `--gtest_filter=*reductions_sum*` runs only those.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"

namespace jiffy::test {

using Tensors = std::vector<Tensor>;
using Extents = std::initializer_list<std::int64_t>;

/// How to draw one argument. Like a row it is plain data, which keeps a long table quick to
/// compile.
struct Argument {
  enum class Domain : std::uint8_t { absent, numbers, positives, interval, specials };

  Domain domain = Domain::absent;
  double low = 0;
  double high = 0;
  std::optional<DType> dtype = {};
  std::array<std::int64_t, 16> extents = {};
  std::size_t rank = 0;

  constexpr Argument shaped(Extents shape) const {
    Argument result = *this;
    for (const std::int64_t extent : shape) result.extents.at(result.rank++) = extent;
    return result;
  }
  /// In this dtype, whichever is under test.
  constexpr Argument as(DType fixed) const {
    Argument result = *this;
    result.dtype = fixed;
    return result;
  }
  Shape shape() const { return Shape(std::span(extents).first(rank)); }
};

/// Floats of either sign from 0.3 to 1.7, away from the kinks and poles at 0; integers up to 9.
constexpr Argument numbers(Extents shape) {
  return Argument{Argument::Domain::numbers}.shaped(shape);
}
/// Floats from 0.3 to 1.7, and integers from 1 to 4.
constexpr Argument positives(Extents shape) {
  return Argument{Argument::Domain::positives}.shaped(shape);
}
/// Both ends are included.
constexpr Argument between(double low, double high, Extents shape) {
  return Argument{Argument::Domain::interval, low, high}.shaped(shape);
}
constexpr Argument fractions(Extents shape) { return between(0.05, 0.95, shape); }
constexpr Argument indices_below(int count, Extents shape) {
  return between(0, count - 1, shape).as(int64);
}
constexpr Argument mask(Extents shape) { return numbers(shape).as(bool_); }
/// NaN, infinities, both zeros, extremes and many ties. Such a row is not differentiated.
constexpr Argument specials(Extents shape) {
  return Argument{Argument::Domain::specials}.shaped(shape);
}

/// The kinds of dtype that a row accepts, joined by `|`.
enum Accepts : std::uint8_t {
  kBools = 1,
  kSigned = 2,
  kUnsigned = 4,
  kFloats = 8,
  /// Bools and integers are computed as float32, so that is what NumPy is given.
  kAsFloats = 16,
  /// The other kinds go unchecked, where they would have had to throw.
  kSkipOthers = 32,
  kIntegers = kSigned | kUnsigned,
  kNumbers = kIntegers | kFloats,
  kAll = kBools | kNumbers,
  kAllAsFloats = kAll | kAsFloats,
  kJustFloats = kFloats | kSkipOthers,
};

/// Joined by `|`.
enum RowFlags : std::uint8_t {
  /// Is also given every combination of special values. Its error is measured against each result
  /// alone, however small, and its zeros must have the right sign.
  kElementwise = 1,
  /// An elementwise row whose zeros may have either sign.
  kEitherZero = 2,
  /// The result's shape depends on the data, so inside `jit` it must fail and say so.
  kDataDependent = 4,
  /// Its derivative is by design not that of its values.
  kNoDerivative = 8,
  /// Its result's dtype is by design not NumPy's.
  kOwnDType = 16,
};

struct Row {
  using Call = Tensors (*)(const Tensor&, const Tensor&, const Tensor&, const Tensor&, DType);
  using Arguments = std::array<Argument, 4>;

  /// `slack` multiplies the error allowed, for a result that is ill-conditioned.
  constexpr Row(const char* title, const Arguments& drawn, unsigned kinds, Call function,
                const char* expression, unsigned options = 0, double slack = 1)
      : name(title),
        arguments(drawn),
        accepted(kinds),
        call(function),
        numpy(expression),
        flags(options),
        tolerance(slack) {}

  const char* name;
  Arguments arguments;
  unsigned accepted;
  Call call;
  const char* numpy;
  unsigned flags;
  double tolerance;

  bool is(RowFlags flag) const { return (flags & flag) != 0; }
  bool accepts(DType dtype) const {
    const Accepts integers = is_signed_integer(dtype) ? kSigned : kUnsigned;
    return (accepted & (is_floating(dtype) ? kFloats : dtype == bool_ ? kBools : integers)) != 0;
  }
  Tensors operator()(Tensors given, DType dtype) const {
    given.resize(arguments.size());
    return call(given[0], given[1], given[2], given[3], dtype);
  }
};

/// Adds its rows to the table.
struct Topic {
  Topic(const char* name, std::initializer_list<Row> rows) {
    for (const Row& row : rows) table().emplace_back(name, row);
  }

  static std::vector<std::pair<std::string, Row>>& table() {
    static std::vector<std::pair<std::string, Row>> rows;
    return rows;
  }
};

}  // namespace jiffy::test

#define CALL(...)                                                        \
  []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b, \
     [[maybe_unused]] const Tensor& c, [[maybe_unused]] const Tensor& d, \
     [[maybe_unused]] DType dtype) { return tree::leaves(__VA_ARGS__); }
