#include "parts.hpp"

namespace jiffy::python {

void bind_fft(nb::module_& /*m*/) {}

}  // namespace jiffy::python
