#include "jiffy/transform/custom_jvp.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {

void bind_custom_jvp(nb::module_& m) {
  define(m, "derivative_order", +[] { return static_cast<Integer>(derivative_order()); });
  define(
      m, "custom_jvp", +[](const detail::LeafFunction& rule, const Tensors& arguments) {
        return detail::custom_jvp_leaves(rule, arguments);
      });
}

}  // namespace jiffy::python
