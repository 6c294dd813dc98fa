#include "define.hpp"

#include <array>
#include <span>
#include <utility>

namespace jiffy::python {
namespace {

constinit thread_local std::span<PyObject* const> innermost_arguments;

class ArgumentScope {
 public:
  explicit ArgumentScope(std::span<PyObject* const> arguments)
      : outer_(std::exchange(innermost_arguments, arguments)) {}
  ArgumentScope(const ArgumentScope&) = delete;
  ArgumentScope& operator=(const ArgumentScope&) = delete;
  ~ArgumentScope() { innermost_arguments = outer_; }

 private:
  std::span<PyObject* const> outer_;
};

template <std::size_t>
using AnyObject = nb::handle;

/// A fixed arity spares each call a tuple.
template <std::size_t... At>
void add_with_arity(nb::module_& m, const Binding& binding, const char* signature,
                    std::index_sequence<At...> /*positions*/) {
  if (sizeof...(At) == binding.arity) {
    const auto call = [binding](AnyObject<At>... arguments) {
      return invoke(binding, std::array<PyObject*, sizeof...(At)>{arguments.ptr()...}.data());
    };
    m.def(binding.name, call, (static_cast<void>(At), nb::arg().none())..., nb::sig(signature));
  } else if constexpr (sizeof...(At) < Binding::kMaxArity) {
    add_with_arity(m, binding, signature, std::make_index_sequence<sizeof...(At) + 1>());
  }
}

}  // namespace

nb::object running_arguments() {
  nb::list arguments;
  for (PyObject* argument : innermost_arguments) arguments.append(nb::handle(argument));
  return items_of(arguments);
}

nb::object invoke(const Binding& binding, PyObject* const* arguments) {
  try {
    const ArgumentScope scope({arguments, binding.arity});
    // Recording an operation may run the work that is pending.
    const Running running(ReleaseGil::briefly);
    return binding.call(binding.function, arguments);
  } catch (const BadArgument& error) {
    throw Error(binding.name + std::string(": ") + error.what(), error.kind());
  }
}

void add_binding(nb::module_& m, const Binding& binding, const std::string& result_annotation) {
  std::string signature = std::string("def ") + binding.name + "(";
  for (std::size_t at = 0; at < binding.arity; ++at)
    signature += "arg" + std::to_string(at) + ": object, ";
  signature += (binding.arity == 0 ? ") -> " : "/) -> ") + result_annotation;
  add_with_arity(m, binding, signature.c_str(), std::index_sequence<>());
}

}  // namespace jiffy::python
