#pragma once

#include "package.hpp"

// Each adds the functions of one file to the module.

namespace jiffy::python {

void bind_arrays(nb::module_& m);
void bind_changes(nb::module_& m);
void bind_custom_jvp(nb::module_& m);
void bind_everyday(nb::module_& m);
void bind_exchange(nb::module_& m);
void bind_files(nb::module_& m);
void bind_handle(nb::module_& m);
void bind_indexing(nb::module_& m);
void bind_inspection(nb::module_& m);
void bind_jit(nb::module_& m);
void bind_layers(nb::module_& m);
void bind_linalg(nb::module_& m);
void bind_fft(nb::module_& m);
void bind_special(nb::module_& m);
void bind_integrate(nb::module_& m);
void bind_nn_functions(nb::module_& m);
void bind_onnx(nb::module_& m);
void bind_optimizers(nb::module_& m);
void bind_random(nb::module_& m);
void bind_transforms(nb::module_& m);
void bind_tree(nb::module_& m);

}  // namespace jiffy::python
