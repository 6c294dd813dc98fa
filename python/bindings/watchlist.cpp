#include "watchlist.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarraytypes.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "convert.hpp"
#include "settings.hpp"

namespace jiffy::python {
namespace {

/// Both are NumPy's arrays, and the second is row-major.
bool is_same_array(nb::handle value, nb::handle expected, std::size_t bytes) {
  auto* a = reinterpret_cast<PyArrayObject*>(value.ptr());
  auto* b = reinterpret_cast<PyArrayObject*>(expected.ptr());
  const auto shape = [](PyArrayObject* x) {
    return std::span(PyArray_DIMS(x), static_cast<std::size_t>(PyArray_NDIM(x)));
  };
  return PyArray_IS_C_CONTIGUOUS(a) != 0 && PyArray_TYPE(a) == PyArray_TYPE(b) &&
         PyArray_DESCR(a)->byteorder == PyArray_DESCR(b)->byteorder &&
         std::ranges::equal(shape(a), shape(b)) &&
         std::memcmp(PyArray_DATA(a), PyArray_DATA(b), bytes) == 0;
}

}  // namespace

void Watchlist::Found::clear() {
  for (PyObject* value : values) Py_DECREF(value);
  values.clear();
  tensors.clear();
}

Watchlist::Watchlist(nb::object steps) : description_(std::move(steps)) {
  for (const nb::handle fields : description_) {
    const auto field = [&](Py_ssize_t at) { return PyTuple_GET_ITEM(fields.ptr(), at); };
    Step& step = steps_.emplace_back(Step{.fetch = static_cast<Fetch>(read<int>(field(0))),
                                          .check = static_cast<Check>(read<int>(field(3))),
                                          .key = field(2),
                                          .expected = field(4)});
    if (PyTuple_Check(field(1))) {
      step.known_source = PyTuple_GET_ITEM(field(1), 0);
    } else {
      step.source = read<std::uint64_t>(field(1));
    }
    if (step.check == Check::tensor || step.check == Check::alias)
      step.place = read<std::uint64_t>(step.expected);
    if (step.check == Check::array) step.place = read<std::uint64_t>(step.expected.attr("nbytes"));
    if (step.check == Check::tensor) tensor_count_ = std::max(tensor_count_, step.place + 1);
  }
}

bool Watchlist::holds(const Structure& arguments, Found& found) const {
  found.clear();
  found.tensors.resize(tensor_count_, nullptr);
  for (const Step& step : steps_) {
    PyObject* value = fetch(step, arguments, found);
    if (value == nullptr) {
      if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0)
        throw nb::python_error();
      PyErr_Clear();
      value = Py_NewRef(package.missing.ptr());
    }
    found.values.push_back(value);
    try {
      if (!passes(step, value, found)) return false;
    } catch (const nb::python_error& error) {
      // A value that cannot be compared is another.
      if (!error.matches(PyExc_Exception)) throw;
      return false;
    }
  }
  return true;
}

/// A new reference, or null if there is no such thing.
inline PyObject* Watchlist::fetch(const Step& step, const Structure& arguments,
                                  const Found& found) {
  PyObject* key = step.key.ptr();
  if (step.fetch == Fetch::setting) return Py_NewRef(arguments.nodes[step.source].value.ptr());
  PyObject* source = step.known_source != nullptr ? step.known_source : found.values[step.source];
  switch (step.fetch) {
    case Fetch::item:
      return PyDict_Check(source) ? Py_XNewRef(PyDict_GetItemWithError(source, key))
                                  : PyObject_GetItem(source, key);
    case Fetch::cell: return PyCell_Get(source);
    case Fetch::code: return Py_NewRef(PyFunction_GET_CODE(source));
    case Fetch::attribute: return PyObject_GetAttr(source, key);
    case Fetch::call: return PyObject_CallOneArg(key, source);
    case Fetch::source:
    case Fetch::setting: break;
  }
  return Py_NewRef(source);
}

inline bool Watchlist::passes(const Step& step, nb::handle value, Found& found) {
  switch (step.check) {
    case Check::nothing: break;
    case Check::identical: return value.is(step.expected);
    case Check::same: return is_same_setting(value, step.expected);
    case Check::type: return value.type().is(step.expected);
    case Check::tensor: found.tensors[step.place] = value.ptr(); return is_handle(value);
    case Check::alias: return value.ptr() == found.values[step.place];
    case Check::array: return is_same_array(value, step.expected, step.place);
  }
  return true;
}

int Watchlist::traverse(visitproc visit, void* arg) const {
  Py_VISIT(description_.ptr());
  return 0;
}

}  // namespace jiffy::python
