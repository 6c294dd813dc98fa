#include "parts.hpp"

namespace jiffy::python {

void bind_linalg(nb::module_& /*m*/) {}

}  // namespace jiffy::python
