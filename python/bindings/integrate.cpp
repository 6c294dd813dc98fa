#include "parts.hpp"

namespace jiffy::python {

void bind_integrate(nb::module_& /*m*/) {}

}  // namespace jiffy::python
