#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "handle.hpp"
#include "jiffy/base/options.hpp"
#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/loop.hpp"

// Between Python's objects and C++'s. Unlike nanobind's casters, these say why they refuse one.

namespace jiffy::python {

using Tensors = std::vector<Tensor>;
using Integer = std::int64_t;

/// Has `read`, or `write` and `annotation` (the Python type that it gives), or all three.
template <class T>
struct Converter;

template <class T>
T read(nb::handle object) {
  return Converter<T>::read(object);
}

template <class T>
nb::object write(const T& value) {
  return Converter<T>::write(value);
}

/// A tuple of these values.
template <class... Values>
nb::object pack(const Values&... values) {
  return nb::make_tuple(write(values)...);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define JIFFY_DECLARE_CONVERTER(Type, name)          \
  template <>                                        \
  struct Converter<Type> {                           \
    static Type read(nb::handle object);             \
    static nb::object write(const Type& value);      \
    static std::string annotation() { return name; } \
  }
// NOLINTEND(bugprone-macro-parentheses)

JIFFY_DECLARE_CONVERTER(bool, "bool");
JIFFY_DECLARE_CONVERTER(int, "int");
JIFFY_DECLARE_CONVERTER(std::int64_t, "int");
JIFFY_DECLARE_CONVERTER(std::uint64_t, "int");
JIFFY_DECLARE_CONVERTER(double, "float");
JIFFY_DECLARE_CONVERTER(std::string, "str");
JIFFY_DECLARE_CONVERTER(DType, "jiffy._dtypes.DType");
JIFFY_DECLARE_CONVERTER(Shape, "tuple[int, ...]");
JIFFY_DECLARE_CONVERTER(Options, "dict[str, typing.Any]");

#undef JIFFY_DECLARE_CONVERTER

template <>
struct Converter<Tensor> {
  static Tensor read(nb::handle object) { return to_tensor(object); }
  static nb::object write(Tensor value) { return wrap(std::move(value)); }
  static std::string annotation() { return "jiffy._tensor.Tensor"; }
};

/// The items of any iterable. Nothing can change them while they are being converted.
nb::tuple items_of(nb::handle object);

/// The position of a string among some words.
std::size_t choose(const char* what, nb::handle word, std::initializer_list<const char*> choices);

template <>
struct Converter<nb::handle> {
  static nb::handle read(nb::handle object) { return object; }
};

template <>
struct Converter<nb::object> {
  static nb::object write(const nb::object& value) { return value; }
  static std::string annotation() { return "typing.Any"; }
};

template <>
struct Converter<void> {
  static std::string annotation() { return "None"; }
};

/// As a `Shape`: one integer, or some.
template <class Tag>
struct Converter<detail::IntegerList<Tag>> : Converter<Shape> {
  static detail::IntegerList<Tag> read(nb::handle object) {
    const Shape items = Converter<Shape>::read(object);
    return detail::IntegerList<Tag>(std::span<const Integer>(items));
  }
  static nb::object write(const detail::IntegerList<Tag>& value) {
    return Converter<Shape>::write(Shape(std::span<const Integer>(value)));
  }
};

template <>
struct Converter<OptionalAxes> {
  static OptionalAxes read(nb::handle object);
};

/// A Python function from a list of tensors to another, in which `None` has no value. The
/// function is borrowed, and is called with the GIL held.
template <>
struct Converter<detail::LeafFunction> {
  static detail::LeafFunction read(nb::handle function);
};

template <class T>
struct Converter<std::optional<T>> {
  static std::optional<T> read(nb::handle object) {
    if (object.is_none()) return std::nullopt;
    return std::optional<T>(std::in_place, Converter<T>::read(object));
  }
  static nb::object write(const std::optional<T>& value) {
    return value ? Converter<T>::write(*value) : nb::none();
  }
  static std::string annotation() { return Converter<T>::annotation() + " | None"; }
};

template <class T>
struct Converter<std::vector<T>> {
  static std::vector<T> read(nb::handle object) {
    std::vector<T> values;
    for (const nb::handle item : items_of(object)) values.push_back(Converter<T>::read(item));
    return values;
  }
  static nb::object write(const std::vector<T>& values) {
    nb::list list;
    for (const T& value : values) list.append(Converter<T>::write(value));
    return list;
  }
  static std::string annotation() { return "list[" + Converter<T>::annotation() + "]"; }
};

template <class T>
struct Converter<std::map<std::string, T>> {
  static std::map<std::string, T> read(nb::handle object) {
    if (!PyDict_Check(object.ptr())) fail_as_not("a dict", object);
    std::map<std::string, T> values;
    for (const nb::handle key : items_of(object))
      values.emplace(Converter<std::string>::read(key), Converter<T>::read(object[key]));
    return values;
  }
  static nb::object write(const std::map<std::string, T>& values) {
    nb::dict dict;
    for (const auto& [key, value] : values)
      dict[Converter<std::string>::write(key)] = Converter<T>::write(value);
    return dict;
  }
  static std::string annotation() { return "dict[str, " + Converter<T>::annotation() + "]"; }
};

nb::object make_capsule(std::shared_ptr<const void> value, const std::type_info& type);
const std::shared_ptr<const void>& in_capsule(nb::handle capsule, const std::type_info& type);

/// A C++ object that Python only holds.
template <class T>
using Held = std::shared_ptr<const T>;

template <class T>
struct Converter<Held<T>> {
  static Held<T> read(nb::handle object) {
    return std::static_pointer_cast<const T>(in_capsule(object, typeid(T)));
  }
  static nb::object write(const Held<T>& value) { return make_capsule(value, typeid(T)); }
  static std::string annotation() { return "object"; }
};

template <class T>
Held<T> hold(T value) {
  return std::make_shared<const T>(std::move(value));
}

}  // namespace jiffy::python
