#include "define.hpp"

#include <utility>

namespace jiffy::python {
namespace {

constinit thread_local PyObject* innermost_arguments = nullptr;

class ArgumentScope {
 public:
  explicit ArgumentScope(nb::handle arguments)
      : outer_(std::exchange(innermost_arguments, arguments.ptr())) {}
  ArgumentScope(const ArgumentScope&) = delete;
  ArgumentScope& operator=(const ArgumentScope&) = delete;
  ~ArgumentScope() { innermost_arguments = outer_; }

 private:
  PyObject* outer_;
};

}  // namespace

nb::object running_arguments() {
  return innermost_arguments == nullptr ? nb::tuple() : nb::borrow(innermost_arguments);
}

void add_binding(nb::module_& m, const Binding& binding, const std::string& result_annotation) {
  std::string signature = std::string("def ") + binding.name + "(";
  for (std::size_t at = 0; at < binding.arity; ++at)
    signature += "arg" + std::to_string(at) + ": object, ";
  signature += (binding.arity == 0 ? ") -> " : "/) -> ") + result_annotation;

  const auto call = [binding](const nb::args& arguments) {
    try {
      if (arguments.size() != binding.arity)
        throw BadArgument("wrong number of arguments", Error::Kind::type);
      const ArgumentScope scope(arguments);
      // Recording an operation may run the work that is pending.
      const Running running(ReleaseGil::briefly);
      return binding.call(binding.function, PySequence_Fast_ITEMS(arguments.ptr()));
    } catch (const BadArgument& error) {
      throw Error(binding.name + std::string(": ") + error.what(), error.kind());
    }
  };
  m.def(binding.name, call, nb::sig(signature.c_str()));
}

}  // namespace jiffy::python
