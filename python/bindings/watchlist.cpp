#include "watchlist.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "convert.hpp"
#include "settings.hpp"

namespace jiffy::python {
namespace {

/// An array's elements, unless they have gaps.
class Bytes {
 public:
  explicit Bytes(nb::handle array)
      : is_open_(PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_SIMPLE) == 0) {
    if (!is_open_) PyErr_Clear();
  }
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes() {
    if (is_open_) PyBuffer_Release(&buffer_);
  }

  bool are(nb::handle bytes) const {
    return is_open_ && buffer_.len == Py_SIZE(bytes.ptr()) &&
           std::memcmp(buffer_.buf, PyBytes_AS_STRING(bytes.ptr()),
                       static_cast<std::size_t>(buffer_.len)) == 0;
  }

 private:
  Py_buffer buffer_ = {};
  bool is_open_;
};

}  // namespace

void Watchlist::Found::clear() {
  for (PyObject* value : values) Py_DECREF(value);
  values.clear();
  tensors.clear();
}

Watchlist::Watchlist(nb::object steps) : description_(std::move(steps)) {
  for (const nb::handle fields : description_) {
    const auto field = [&](Py_ssize_t at) { return PyTuple_GET_ITEM(fields.ptr(), at); };
    const auto check = static_cast<Check>(read<int>(field(3)));
    const bool has_place = check == Check::tensor || check == Check::alias;
    const Step& step = steps_.emplace_back(Step{static_cast<Fetch>(read<int>(field(0))), check,
                                                read<std::uint64_t>(field(1)), field(2), field(4),
                                                has_place ? read<std::uint64_t>(field(4)) : 0});
    if (check == Check::tensor) tensor_count_ = std::max(tensor_count_, step.place + 1);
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
    if (!passes(step, value, found)) return false;
  }
  return true;
}

/// A new reference, or null if there is no such thing.
PyObject* Watchlist::fetch(const Step& step, const Structure& arguments, const Found& found) {
  PyObject* key = step.key.ptr();
  if (step.fetch == Fetch::setting) return Py_NewRef(arguments.nodes[step.source].value.ptr());
  // A step that names itself as its source has that with it, in a pair with its key.
  PyObject* source = nullptr;
  if (step.source < found.values.size()) {
    source = found.values[step.source];
  } else {
    source = PyTuple_GET_ITEM(key, 0);
    key = PyTuple_GET_ITEM(key, 1);
  }
  switch (step.fetch) {
    case Fetch::item:
      return PyDict_Check(source) ? Py_XNewRef(PyDict_GetItemWithError(source, key))
                                  : PyObject_GetItem(source, key);
    case Fetch::cell: return PyCell_Get(source);
    case Fetch::attribute: return PyObject_GetAttr(source, key);
    case Fetch::call: return PyObject_CallOneArg(key, source);
    case Fetch::source:
    case Fetch::setting: break;
  }
  return Py_NewRef(source);
}

bool Watchlist::passes(const Step& step, nb::handle value, Found& found) {
  switch (step.check) {
    case Check::nothing: break;
    case Check::identical: return value.is(step.expected);
    case Check::same: return is_same_setting(value, step.expected);
    case Check::type: return value.type().is(step.expected);
    case Check::tensor: found.tensors[step.place] = value.ptr(); return is_handle(value);
    case Check::alias: return value.ptr() == found.values[step.place];
    case Check::array: return Bytes(value).are(step.expected);
  }
  return true;
}

int Watchlist::traverse(visitproc visit, void* arg) const {
  Py_VISIT(description_.ptr());
  return 0;
}

}  // namespace jiffy::python
