#pragma once

#include <string>
#include <tuple>

#include "convert.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

// A layer, an optimiser or an `Rng` is, in Python, an object whose attributes are the fields that
// `JIFFY_FIELDS` lists. A call reads them into the C++ struct, and writes back the tensors that
// changed. So they are trees, and are copied and pickled, like any module.

namespace jiffy::python {

template <class T>
concept Record = requires { T::jiffy_field_names(); };

std::string field_name(std::string_view list, std::size_t position);
nb::object field_of(nb::handle object, std::string_view list, std::size_t position);

void update_field(nb::handle field, const Tensor& value);
void update_field(nb::handle field, const Frozen<Tensor>& value);
void update_field(nb::handle field, const Tensors& values);
/// No call changes a setting.
template <class T>
void update_field(nb::handle /*field*/, const T& /*value*/) {}

template <>
struct Converter<Frozen<Tensor>> {
  static Frozen<Tensor> read(nb::handle object) { return {to_tensor(object)}; }
  static nb::object write(const Frozen<Tensor>& value) { return wrap(*value); }
};

template <Record T>
struct Converter<T> {
  static T read(nb::handle object) {
    T record = blank(object);
    std::size_t at = 0;
    const auto read_fields = [&]<class... Fields>(Fields&... fields) {
      ((fields = Converter<Fields>::read(field_of(object, T::jiffy_field_names(), at++))), ...);
    };
    std::apply(read_fields, record.jiffy_fields());
    return record;
  }

  static void update(nb::handle object, const T& record) {
    std::size_t at = 0;
    const auto update_fields = [&](const auto&... fields) {
      (update_field(field_of(object, T::jiffy_field_names(), at++), fields), ...);
    };
    std::apply(update_fields, record.jiffy_fields());
  }

  /// The fields by name, for the Python class to take as its attributes.
  static nb::object write(const T& record) {
    nb::dict dict;
    std::size_t at = 0;
    const auto write_fields = [&](const auto&... fields) {
      ((dict[field_name(T::jiffy_field_names(), at++).c_str()] = python::write(fields)), ...);
    };
    std::apply(write_fields, record.jiffy_fields());
    return dict;
  }

  static std::string annotation() { return "dict[str, typing.Any]"; }

 private:
  static T blank(nb::handle object) {
    if constexpr (std::is_same_v<T, Rng>) {
      if (!nb::hasattr(object, "counter")) fail_as_not("a jiffy.Rng", object);
      return Rng(0);
    } else if constexpr (std::is_default_constructible_v<T>) {
      return {};
    } else {
      return T(Tensors());
    }
  }
};

}  // namespace jiffy::python
