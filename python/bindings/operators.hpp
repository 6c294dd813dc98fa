#pragma once

#include <vector>

#include "package.hpp"

namespace jiffy::python {

/// A tensor's arithmetic and comparisons, as slots of its base class.
std::vector<PyType_Slot> operator_slots();

}  // namespace jiffy::python
