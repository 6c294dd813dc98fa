#pragma once

#include "package.hpp"

namespace jiffy::python {

/// Adds the training loop to the module.
void bind_fit(nb::module_& m);

}  // namespace jiffy::python
