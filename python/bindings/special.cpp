#include "parts.hpp"

namespace jiffy::python {

void bind_special(nb::module_& /*m*/) {}

}  // namespace jiffy::python
