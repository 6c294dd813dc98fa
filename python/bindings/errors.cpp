#include "errors.hpp"

#include <array>
#include <new>
#include <string_view>
#include <utility>

namespace jiffy::python {
namespace {

/// Some remedies quote C++.
std::string respelt(std::string message) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kSpellings{{
      {"std::nullopt", "None"},
      {"{.axis_size = n}", "axis_size=n"},
      {"{.length = n}", "length=n"},
      {"{.keep = true}", "keep=True"},
      {"{.ignore_extra = true}", "ignore_extra=True"},
      {"{.axis = -1}", "axis=-1"},
      {"{.axis = 1}", "axis=1"},
      {"nn::set_training(model, false)", "model.eval()"},
      {"C++ loop", "Python loop"},
      {" by non-const reference", ""},
      {"each non-const reference", "each part of the state"},
      {"to_vector", "tolist"},
      {"an argument that is not a tensor", "a static argument"},
  }};
  for (const auto& [cpp, python] : kSpellings) {
    const std::size_t at = message.find(cpp);
    if (at != std::string::npos) message.replace(at, cpp.size(), python);
  }
  return message;
}

nb::object class_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::value: break;
    case Error::Kind::type: return nb::borrow(PyExc_TypeError);
    case Error::Kind::index: return nb::borrow(PyExc_IndexError);
    // It is both a ValueError and an IndexError.
    case Error::Kind::axis: return nb::module_::import_("numpy.exceptions").attr("AxisError");
    case Error::Kind::overflow: return nb::borrow(PyExc_OverflowError);
    case Error::Kind::memory: return nb::borrow(PyExc_MemoryError);
    case Error::Kind::file: return nb::borrow(PyExc_OSError);
  }
  return nb::borrow(PyExc_ValueError);
}

void set_error(const Error& error) {
  const std::string text = respelt(error.what());
  const nb::object message =
      checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  const nb::object type = class_of(error.kind());
  // Given a number, OSError becomes the subclass for it.
  const nb::object exception =
      error.error_number() == 0 ? type(message) : type(error.error_number(), message);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

}  // namespace

std::string type_name_of(nb::handle object) {
  return object.is_none() ? "None" : Py_TYPE(object.ptr())->tp_name;
}

void fail_as_not(const char* expected, nb::handle given) {
  throw BadArgument(std::string("expected ") + expected + ", not " + type_name_of(given),
                    Error::Kind::type);
}

void set_python_error() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      set_error(error);
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void register_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      set_python_error();
    }
  });
}

}  // namespace jiffy::python
