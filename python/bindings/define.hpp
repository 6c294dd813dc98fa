#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "convert.hpp"
#include "running.hpp"

// The extension is private, and its functions take every argument, by position. Names, defaults
// and docstrings belong to the Python functions that call them. So all of one arity share a
// nanobind signature, and the extension compiles in a fraction of the time.

namespace jiffy::python {

struct Binding {
  static constexpr std::size_t kMaxArity = 20;

  const char* name;
  void (*function)();
  nb::object (*call)(void (*function)(), PyObject* const* arguments);
  std::size_t arity;
};

/// Calls it with as many arguments as it takes.
nb::object invoke(const Binding& binding, PyObject* const* arguments);
void add_binding(nb::module_& m, const Binding& binding, const std::string& result_annotation);

/// A tuple of the arguments of the function that this thread is in, which is empty outside any.
nb::object running_arguments();

/// A converted argument. What a function does to one that it takes by non-const reference is
/// written back.
template <class Parameter>
struct Argument {
  using Value = std::remove_cvref_t<Parameter>;

  nb::handle source;
  Value value = Converter<Value>::read(source);

  void write_back() const {
    if constexpr (std::is_same_v<Parameter, Value&>) Converter<Value>::update(source, value);
  }
};

template <class Result, class... Parameters>
struct Caller {
  using Function = Result (*)(Parameters...);

  static nb::object call_converted(Function function, Argument<Parameters>&&... arguments) {
    nb::object result;
    if constexpr (std::is_void_v<Result>) {
      result = nb::none();
      function(arguments.value...);
    } else {
      result = Converter<Result>::write(function(arguments.value...));
    }
    (arguments.write_back(), ...);
    return result;
  }

  template <std::size_t... At>
  static nb::object call_at(Function function, [[maybe_unused]] PyObject* const* arguments,
                            std::index_sequence<At...> /*positions*/) {
    return call_converted(function, Argument<Parameters>{arguments[At]}...);
  }

  static nb::object call(void (*function)(), PyObject* const* arguments) {
    return call_at(reinterpret_cast<Function>(function), arguments,
                   std::index_sequence_for<Parameters...>());
  }
};

template <class Result, class... Parameters>
Binding binding_of(const char* name, Result (*function)(Parameters...)) {
  static_assert(sizeof...(Parameters) <= Binding::kMaxArity);
  return {name, reinterpret_cast<void (*)()>(function), Caller<Result, Parameters...>::call,
          sizeof...(Parameters)};
}

/// Adds a function to the module. Its parameters and its result need a `Converter`.
template <class Result, class... Parameters>
void define(nb::module_& m, const char* name, Result (*function)(Parameters...)) {
  add_binding(m, binding_of(name, function), Converter<Result>::annotation());
}

}  // namespace jiffy::python
