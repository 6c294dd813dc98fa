#include "package.hpp"

namespace jiffy::python {
namespace {

nb::handle imported(const char* module, const char* name) {
  return nb::getattr(nb::module_::import_(module), name).release();
}

PyTypeObject* imported_type(const char* module, const char* name) {
  return reinterpret_cast<PyTypeObject*>(imported(module, name).ptr());
}

}  // namespace

void link_package() {
  package = {.tensor = imported_type("jiffy._tensor", "Tensor"),
             .record = imported_type("jiffy._record", "Record"),
             .wrapper = imported_type("jiffy._record", "Wrapper"),
             .frozen = imported_type("jiffy._record", "Frozen"),
             .structure = imported_type("jiffy._structure", "Structure"),
             .reads = imported_type("jiffy._captures", "Reads"),
             .static_argument = imported_type("jiffy._static", "Static"),
             .dynamic_slice = imported_type("jiffy._indexing", "DynamicSlice"),
             .numpy_array = imported_type("numpy", "ndarray"),
             .numpy_scalar = imported_type("numpy", "generic"),
             .dtypes = {},
             .as_dtype = imported("jiffy._dtypes", "as_dtype"),
             .as_tensor = imported("jiffy._exchange", "as_tensor"),
             .is_operand = imported("jiffy._tensor", "is_operand"),
             .fields_of = imported("jiffy._structure", "fields_of"),
             .stray_attributes = imported("jiffy._structure", "stray_attributes"),
             .missing = imported("jiffy._watching", "MISSING")};
  for (const nb::handle dtype : imported("jiffy._dtypes", "ALL")) package.dtypes.push_back(dtype);
}

}  // namespace jiffy::python
