#include "convert.hpp"

#include <algorithm>
#include <climits>

#include "jiffy/tensor/handle.hpp"

namespace jiffy::python {
namespace {

nb::object as_integer(nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) fail_as_not("an integer", object);
  return checked(PyNumber_Index(object.ptr()));
}

[[noreturn]] void fail_as_too_large(nb::handle number, const char* dtype) {
  throw BadArgument(
      std::string("the number ") + nb::str(number).c_str() + " does not fit in " + dtype,
      Error::Kind::overflow);
}

/// Calls `visit(name, field)` for each option.
template <class Self, class Visit>
void each_option(Self& options, const Visit& visit) {
  visit("backend", options.backend);
  visit("threads", options.threads);
  visit("isa", options.isa);
  visit("optimize", options.optimize);
  visit("inline_cutoff", options.inline_cutoff);
  visit("check_nan", options.check_nan);
  visit("cache", options.cache);
}

}  // namespace

bool Converter<bool>::read(nb::handle object) {
  const int truth = PyObject_IsTrue(object.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}
nb::object Converter<bool>::write(const bool& value) { return nb::bool_(value); }

int Converter<int>::read(nb::handle object) {
  const Integer value = Converter<Integer>::read(object);
  if (value < INT_MIN || value > INT_MAX) fail_as_too_large(object, "int32");
  return static_cast<int>(value);
}
nb::object Converter<int>::write(const int& value) { return nb::int_(value); }

Integer Converter<Integer>::read(nb::handle object) {
  int overflow = 0;
  const Integer value = PyLong_AsLongLongAndOverflow(as_integer(object).ptr(), &overflow);
  if (overflow != 0) fail_as_too_large(object, "int64");
  return value;
}
nb::object Converter<Integer>::write(const Integer& value) { return nb::int_(value); }

std::uint64_t Converter<std::uint64_t>::read(nb::handle object) {
  const std::uint64_t value = PyLong_AsUnsignedLongLong(as_integer(object).ptr());
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  fail_as_too_large(object, "uint64");
}
nb::object Converter<std::uint64_t>::write(const std::uint64_t& value) { return nb::int_(value); }

double Converter<double>::read(nb::handle object) {
  if (PyNumber_Check(object.ptr()) == 0) fail_as_not("a number", object);
  const bool is_numpys = is_instance(object, package.numpy_scalar);
  if (is_numpys ? is_complex(to_tensor(object).dtype()) : PyComplex_Check(object.ptr()) != 0)
    fail_as_not("a real number", object);
  const double value = PyFloat_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}
nb::object Converter<double>::write(const double& value) { return nb::float_(value); }

std::string Converter<std::string>::read(nb::handle object) {
  if (PyBytes_Check(object.ptr()))
    return {PyBytes_AS_STRING(object.ptr()), static_cast<std::size_t>(Py_SIZE(object.ptr()))};
  if (!PyUnicode_Check(object.ptr())) fail_as_not("a string", object);
  return read(checked(PyUnicode_AsEncodedString(object.ptr(), "utf-8", "surrogateescape")));
}
nb::object Converter<std::string>::write(const std::string& value) {
  return checked(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "surrogateescape"));
}

DType Converter<DType>::read(nb::handle object) {
  const auto found = std::ranges::find(package.dtypes, object.ptr(), &nb::handle::ptr);
  if (found == package.dtypes.end()) return read(package.as_dtype(object));
  return static_cast<DType>(found - package.dtypes.begin());
}
nb::object Converter<DType>::write(const DType& value) {
  return nb::borrow(package.dtypes[static_cast<std::size_t>(value)]);
}

Shape Converter<Shape>::read(nb::handle object) {
  if (PyLong_CheckExact(object.ptr())) return Converter<Integer>::read(object);
  const bool is_many = PySequence_Check(object.ptr()) != 0 && PyObject_Size(object.ptr()) >= 0;
  // An array without axes is one integer.
  PyErr_Clear();
  if (!is_many) return Converter<Integer>::read(object);
  Shape shape;
  for (const nb::handle item : items_of(object)) shape.push_back(Converter<Integer>::read(item));
  return shape;
}
nb::object Converter<Shape>::write(const Shape& value) {
  nb::object tuple = checked(PyTuple_New(std::ssize(value)));
  for (Py_ssize_t at = 0; const Integer extent : value)
    PyTuple_SET_ITEM(tuple.ptr(), at++, nb::int_(extent).release().ptr());
  return tuple;
}

Options Converter<Options>::read(nb::handle object) {
  Options options;
  for (const nb::handle key : items_of(object)) {
    const std::string given = Converter<std::string>::read(key);
    const nb::object value = object[key];
    std::string names;
    bool is_known = false;
    each_option(options, [&]<class Field>(const char* name, Field& field) {
      names += (names.empty() ? "" : ", ") + std::string(name);
      if (given != name) return;
      is_known = true;
      if (!value.is_none()) field = Converter<Field>::read(value);
    });
    if (is_known) continue;
    throw BadArgument(("no option is named '" + given + "'; there are ").append(names),
                      Error::Kind::type);
  }
  return options;
}
nb::object Converter<Options>::write(const Options& value) {
  nb::dict dict;
  each_option(value,
              [&](const char* name, const auto& field) { dict[name] = python::write(field); });
  return dict;
}

OptionalAxes Converter<OptionalAxes>::read(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  return Converter<Axes>::read(object);
}

detail::LeafFunction Converter<detail::LeafFunction>::read(nb::handle function) {
  return [function](std::span<const Tensor> inputs) {
    Tensors outputs;
    for (const nb::handle item : items_of(function(write(Tensors(inputs.begin(), inputs.end())))))
      outputs.push_back(item.is_none() ? Tensor() : to_tensor(item));
    return outputs;
  };
}

nb::tuple items_of(nb::handle object) {
  if (Py_TYPE(object.ptr())->tp_iter == nullptr && PySequence_Check(object.ptr()) == 0)
    fail_as_not("a list or a tuple", object);
  return nb::borrow<nb::tuple>(checked(PySequence_Tuple(object.ptr())));
}

std::size_t choose(const char* what, nb::handle word, std::initializer_list<const char*> choices) {
  const auto given = read<std::string>(word);
  std::string all;
  for (std::size_t at = 0; const char* choice : choices) {
    if (given == choice) return at;
    all += (at == 0 ? "'" : at + 1 == choices.size() ? " or '" : ", '") + std::string(choice) + "'";
    ++at;
  }
  throw BadArgument(what + (" must be " + all) + ", not '" + given + "'");
}

nb::object make_capsule(std::shared_ptr<const void> value, const std::type_info& type) {
  return nb::capsule(new std::shared_ptr<const void>(std::move(value)), type.name(),
                     [](void* held) noexcept {
                       const detail::OutsideTraces outside;
                       delete static_cast<std::shared_ptr<const void>*>(held);
                     });
}

const std::shared_ptr<const void>& in_capsule(nb::handle capsule, const std::type_info& type) {
  const void* held = PyCapsule_GetPointer(capsule.ptr(), type.name());
  if (held == nullptr) throw nb::python_error();
  return *static_cast<const std::shared_ptr<const void>*>(held);
}

}  // namespace jiffy::python
