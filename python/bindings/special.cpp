#include "jiffy/special/special.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {

void bind_special(nb::module_& m) {
  define(m, "gammaln", special::gammaln);
  define(m, "digamma", special::digamma);
  define(m, "polygamma", special::polygamma);
  define(m, "betaln", special::betaln);
  define(m, "gammainc", special::gammainc);
  define(m, "gammaincc", special::gammaincc);
  define(m, "betainc", special::betainc);
  define(m, "xlogy", special::xlogy);
  define(m, "xlog1py", special::xlog1py);
  define(m, "expit", special::expit);
  define(m, "logit", special::logit);
  define(m, "ndtr", special::ndtr);
  define(m, "log_ndtr", special::log_ndtr);
  define(m, "ndtri", special::ndtri);
  define(m, "i0e", special::i0e);
  define(m, "i1e", special::i1e);
}

}  // namespace jiffy::python
