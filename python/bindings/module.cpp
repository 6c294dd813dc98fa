#include "define.hpp"
#include "jiffy/base/version.hpp"
#include "parts.hpp"

namespace python = jiffy::python;

NB_MODULE(_core, m) {
  m.doc() = "Jiffy's C++ library. Only the package itself may use this module.";
  // `package` keeps the package's classes, and through them these functions, until the end.
  nanobind::set_leak_warnings(false);
  python::register_errors();
  python::define(m, "link", python::link_package);
  python::define(m, "version", jiffy::version);
  for (const auto bind :
       {python::bind_handle,       python::bind_exchange,   python::bind_arrays,
        python::bind_indexing,     python::bind_random,     python::bind_tree,
        python::bind_changes,      python::bind_transforms, python::bind_jit,
        python::bind_nn_functions, python::bind_layers,     python::bind_optimizers,
        python::bind_linalg,       python::bind_fft,        python::bind_special,
        python::bind_integrate,    python::bind_files,      python::bind_inspection,
        python::bind_custom_jvp,   python::bind_onnx}) {
    bind(m);
  }
}
