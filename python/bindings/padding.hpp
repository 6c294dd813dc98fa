#pragma once

#include "convert.hpp"
#include "jiffy/ops/convolution.hpp"

namespace jiffy::python {

template <>
struct Converter<Padding> {
  static Padding read(nb::handle object) {
    if (PyUnicode_Check(object.ptr())) return Padding(Converter<std::string>::read(object));
    return Converter<PerAxis>::read(object);
  }
  static nb::object write(const Padding& padding) {
    return padding.widths ? python::write(*padding.widths) : nb::str("same");
  }
};

}  // namespace jiffy::python
