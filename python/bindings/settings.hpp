#pragma once

#include "package.hpp"

namespace jiffy::python {

bool is_equal_setting(nb::handle a, nb::handle b);

/// Whether two static values trace alike, which is stricter than `==`. 1, 1.0 and True differ, and
/// so do the two zeros, however deep they lie. NaN is itself. Either may be null.
inline bool is_same_setting(nb::handle a, nb::handle b) {
  return a.is(b) || (a.is_valid() && b.is_valid() && is_equal_setting(a, b));
}

}  // namespace jiffy::python
