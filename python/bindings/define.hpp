#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "convert.hpp"
#include "running.hpp"

// The extension is private, and its functions take every argument, by position. Names, defaults
// and docstrings belong to the Python functions that call them. So all share one nanobind
// signature, and the extension compiles in a fraction of the time.

namespace jiffy::python {

struct Binding {
  const char* name;
  void (*function)();
  nb::object (*call)(void (*function)(), PyObject* const* arguments);
  std::size_t arity;
};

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
    nb::object result = nb::none();
    if constexpr (std::is_void_v<Result>) {
      function(arguments.value...);
    } else {
      result = write(function(arguments.value...));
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

/// Adds a function to the module. Its parameters and its result need a `Converter`.
template <class Result, class... Parameters>
void define(nb::module_& m, const char* name, Result (*function)(Parameters...)) {
  add_binding(m,
              {name, reinterpret_cast<void (*)()>(function), Caller<Result, Parameters...>::call,
               sizeof...(Parameters)},
              Converter<Result>::annotation());
}

}  // namespace jiffy::python
