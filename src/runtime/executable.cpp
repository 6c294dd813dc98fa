#include "runtime/executable.hpp"

#include "base/fail.hpp"

namespace jiffy::runtime {
namespace {

/// See `detail::required_exact` for what the culprit is.
[[noreturn]] void fail_as_inexact(std::int64_t culprit, graph::Exactness check) {
  using graph::Fn;
  const char* name = graph::traits(check.fn).name;
  if (check.fn == Fn::convert) {
    fail(Error::Kind::overflow, "the number {} does not fit in {}; convert the tensor with astype",
         culprit, check.dtype);
  }
  if (culprit > 0) {
    fail(Error::Kind::overflow,
         "{}: the result of these plain integers does not fit in {}; write one as a fraction, or "
         "make it a tensor with asarray if it should wrap",
         name, check.dtype);
  }
  if (check.fn == Fn::pow) {
    fail(
        "pow: an integer to the power {} is no integer; make the base floating-point: 10.0 for 10, "
        "or with astype",
        culprit);
  }
  if (check.fn == Fn::shift_left || check.fn == Fn::shift_right)
    fail("{}: a plain integer cannot be shifted by {}; shift it the other way", name, culprit);
  fail("{}: a plain integer is divided by zero; test the divisor first, with cond", name);
}

}  // namespace

void fail_index(std::int64_t index, std::int64_t extent, const graph::Lookup& lookup) {
  if (lookup.checks) fail_as_inexact(index, *lookup.checks);
  if (lookup.width > 0) {
    fail(Error::Kind::index, "a slice of {} from index {} is out of range for an axis of extent {}",
         lookup.width, index, extent);
  }
  fail(Error::Kind::index,
       "index {} is out of range for an axis of extent {}; it must be from {} to {}", index, extent,
       lookup.wraps ? -extent : 0, extent - 1);
}

}  // namespace jiffy::runtime
