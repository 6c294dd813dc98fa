#pragma once

#include <string>

#include "jiffy/base/error.hpp"
#include "package.hpp"

namespace jiffy::python {

/// An argument that cannot be converted. The function that was called puts its name in front.
class BadArgument : public Error {
 public:
  using Error::Error;
};

std::string type_name_of(nb::handle object);

/// Throws "expected an integer, not str".
[[noreturn]] void fail_as_not(const char* expected, nb::handle given);

/// Inside a `catch`, sets Python's exception from the one that is being handled.
void set_python_error() noexcept;

/// What a type's slot returns: a new reference to the work's result, or null once it has thrown.
template <class Work>
PyObject* in_slot(const Work& work) noexcept {
  try {
    return work().release().ptr();
  } catch (const std::exception&) {
    set_python_error();
    return nullptr;
  }
}

void register_errors();

}  // namespace jiffy::python
