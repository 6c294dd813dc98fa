// The base class of a jitted function. A warm call runs no Python. To trace, it calls the method
// `_trace` of the subclass, and inside another transform `_inline`.
//
// A record's tensors are possible state, and are updated where they lie. So is any other leaf that
// lies as state does, and keeps its shape and dtype. The other leaves that the function changes are
// returned like results. All are then written back.

#include "jiffy/transform/jit.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <memory>
#include <ranges>
#include <unordered_map>

#include "define.hpp"
#include "jiffy/tensor/handle.hpp"
#include "parts.hpp"
#include "programs.hpp"

namespace jiffy::python {
namespace {

/// The most programs that are kept for one kind of call, each for other captured values.
constexpr std::size_t kMaxVersions = 8;

struct JitObject {
  PyObject object;
  Programs* programs;
};

Programs*& programs_in(nb::handle self) {
  return reinterpret_cast<JitObject*>(self.ptr())->programs;
}

Programs& programs_of(nb::handle self) {
  if (programs_in(self) == nullptr) throw Error("jit: the function has not been initialised");
  return *programs_in(self);
}

class BorrowedArguments {
 public:
  explicit BorrowedArguments(Programs& programs)
      : programs_(programs),
        held_(programs.spare ? std::move(programs.spare) : std::make_unique<CallArguments>()) {}
  BorrowedArguments(const BorrowedArguments&) = delete;
  BorrowedArguments& operator=(const BorrowedArguments&) = delete;
  ~BorrowedArguments() {
    held_->flat.clear();
    held_->tensors.clear();
    programs_.spare = std::move(held_);
  }

  CallArguments* operator->() const { return held_.get(); }

 private:
  Programs& programs_;
  std::unique_ptr<CallArguments> held_;
};

/// It works on handles of its own, so no other thread can take a tensor from under a program.
class JittedCall {
 public:
  JittedCall(nb::handle self, nb::handle args, nb::handle kwargs)
      : self_(self),
        programs_(programs_of(self)),
        borrowed_(programs_),
        arguments_(borrowed_->flat),
        tensors_(borrowed_->tensors),
        call_(programs_.cache()) {
    flatten_call(args, kwargs, programs_.statics(), arguments_);
    for (const Flattened::Leaf& leaf : arguments_.leaves) tensors_.push_back(to_tensor(leaf.value));
    compute(tensors_);
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (may_be_state(at)) {
        call_.add_possible_state(tensors_[at]);
      } else {
        call_.add_input(tensors_[at]);
      }
    }
  }

  nb::object run() {
    const std::uint64_t number = programs_.number_of(arguments_.structure);
    call_.add_fixed(&number, sizeof number);
    if (!call_.find([this](const void* plan) { return fits(*static_cast<const Plan*>(plan)); }))
      compile();
    const Plan& plan = *static_cast<const Plan*>(call_.skeleton());
    const Held<Tensors> constants = constants_of(*plan.captures);
    const bool has_changes = !plan.changes.leaves().empty();
    if (has_changes) claim_state(plan.changes);
    execute(plan, constants == nullptr ? std::span<const Tensor>() : *constants);

    if (has_changes) {
      for (const std::size_t at : plan.returned_changes) tensors_[at] = next_result();
      plan.changes.write(arguments_, tensors_);
    }
    // The most usual result needs no list.
    if (plan.result_count == 1 && plan.returned_arguments.empty()) {
      nb::object only = wrap(next_result());
      return plan.result.unflatten({&only, 1});
    }
    std::vector<nb::object> results(plan.result_count);
    for (const auto& [leaf, node] : plan.returned_arguments)
      results[leaf] = arguments_.objects[node];
    for (nb::object& result : results) {
      if (!result.is_valid()) result = wrap(next_result());
    }
    return plan.result.unflatten(results);
  }

  Program lower() {
    // Without the first part, which says whether the argument was passed by name.
    std::vector<std::string> argument_paths = paths_in(arguments_.structure);
    for (std::string& path : argument_paths) path.erase(0, 2);
    std::vector<std::string> result_paths;
    const auto tracer = [&](std::span<const Tensor> inputs) {
      const WithGil gil;
      detail::Traced traced = trace(inputs);
      const Plan& plan = *static_cast<const Plan*>(traced.skeleton.get());
      for (const std::size_t at : plan.returned_changes) result_paths.push_back(argument_paths[at]);
      const std::vector<std::string> paths = paths_in(plan.result);
      for (std::size_t at = 0; at < paths.size(); ++at) {
        if (std::ranges::count(plan.returned_arguments | std::views::keys, at) == 0)
          result_paths.push_back(paths[at]);
      }
      return traced;
    };
    const Running running;
    return call_.lower(tracer, argument_paths, result_paths);
  }

 private:
  bool may_be_state(std::size_t leaf) const {
    return arguments_.leaves[leaf].is_in_record || detail::lies_like_state(tensors_[leaf]);
  }

  bool fits(const Plan& plan) {
    for (const auto& [leaf, was_array] : plan.arrays) {
      if (is_array(arguments_.leaves[leaf].value) != was_array) return false;
    }
    fit_ = plan.captures->fit(found_, &arguments_.structure);
    if (fit_ <= Captures::Fit::new_variables) return true;
    (fit_ == Captures::Fit::new_tensors ? outgrown_ : versions_).push_back(plan.captures->expiry());
    return false;
  }

  /// Captured tensors that have been seen to change become variables. If the function needs their
  /// values as it is traced, that fails, and they are compiled in as they now are.
  void compile() {
    struct Other {
      std::shared_ptr<const Plan> plan;
      Watchlist::Found found;
    };
    std::list<Other> others;
    std::vector<std::vector<nb::object>> attempts(1);
    for (const std::shared_ptr<const Plan>& plan : programs_.plans()) {
      Other& other = others.emplace_back();
      other.plan = plan;
      if (plan->captures->fit(other.found) == Captures::Fit::none) {
        others.pop_back();
        continue;
      }
      for (std::vector<nb::object>& handles : plan->captures->next_variables(other.found)) {
        if (handles.size() > attempts.back().size()) attempts.push_back(std::move(handles));
      }
    }
    for (const detail::ChangeFlag& expiry : outgrown_) *expiry = true;
    if (versions_.size() >= kMaxVersions) *versions_.back() = true;

    // Only the three with the most, and the one with none, are tried.
    if (attempts.size() > 4) attempts.erase(attempts.begin() + 1, attempts.end() - 3);
    while (!try_to_compile(attempts.back())) attempts.pop_back();
    for (const Other& other : others) other.plan->captures->accept_side_effects(other.found);
    // It has just been traced, so this only finds what it captured.
    static_cast<const Plan*>(call_.skeleton())->captures->fit(found_, &arguments_.structure);
    fit_ = Captures::Fit::exact;
  }

  bool try_to_compile(const std::vector<nb::object>& variables) {
    Tensors values;
    for (const nb::object& handle : variables) values.push_back(tensor_in(handle));
    const auto tracer = [&](std::span<const Tensor> inputs) {
      const WithGil gil;
      Reading reading(variables, inputs.last(variables.size()));
      return trace(inputs.first(tensors_.size()), &reading);
    };
    try {
      const Running running;
      call_.compile(tracer, values);
      return true;
    } catch (const nb::python_error& error) {
      if (variables.empty() || !error.matches(PyExc_Exception)) throw;
    } catch (const Error&) {
      if (variables.empty()) throw;
    }
    return false;
  }

  detail::Traced trace(std::span<const Tensor> given, Reading* reading = nullptr) {
    const Tensors inputs(given.begin(), given.end());
    const Copies copies(arguments_, inputs);
    const nb::object returned = self_.attr("_trace")(copies.tree());
    Plan plan{.changes = Changes(arguments_.structure)};
    const Tensors after = plan.changes.add("jit", copies.flat(), inputs);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const ArrayRole role = array_role_in(copies.flat().leaves[at].value);
      if (role.has_mattered) plan.arrays.emplace_back(at, role.is_array);
    }

    detail::Traced traced;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const bool keeps_type = after[at].shape() == inputs[at].shape() &&
                              after[at].dtype() == inputs[at].dtype() &&
                              !detail::is_plain_number(after[at]);
      const bool is_state = arguments_.leaves[at].is_in_record || (may_be_state(at) && keeps_type);
      if (may_be_state(at)) traced.state.push_back(is_state ? after[at] : inputs[at]);
      if (is_state || detail::is_same_tensor(after[at], inputs[at])) continue;
      plan.returned_changes.push_back(at);
      traced.results.push_back(after[at]);
    }
    add_result(returned, copies.flat(), plan, traced.results);
    if (reading != nullptr) {
      reading->stop();
      const nb::object function = self_.attr("_function");
      traced.expiry.push_back(
          plan.captures.emplace(function, arguments_.structure, *reading).expiry());
    }
    traced.skeleton = programs_.make_plan(std::move(plan));
    return traced;
  }

  /// An argument that is returned is the caller's own object, so that `net = step(net)` goes on
  /// with the same model.
  static void add_result(nb::handle returned, const Flattened& copies, Plan& plan,
                         Tensors& tensors) {
    std::unordered_map<PyObject*, std::size_t> nodes;
    for (const std::size_t at : plan.changes.kept()) nodes.emplace(copies.objects[at].ptr(), at);
    const nb::object is_argument =
        nb::cpp_function([&](nb::handle x) { return nodes.contains(x.ptr()); }, nb::arg().none());
    Flattened result = flatten(returned, Shared::within_a_record, is_argument);
    for (const Flattened::Leaf& leaf : result.leaves) {
      if (const auto node = nodes.find(leaf.value); node != nodes.end()) {
        plan.returned_arguments.emplace_back(plan.result_count, node->second);
      } else {
        tensors.push_back(to_tensor(leaf.value));
      }
      ++plan.result_count;
    }
    plan.result = std::move(result.structure);
  }

  /// The work on the variables is done again only when they have changed.
  Held<Tensors> constants_of(Captures& captures) {
    if (fit_ == Captures::Fit::exact) return captures.constants();
    const Tensors variables = captures.values_of_variables(found_);
    Held<Tensors> constants;
    {
      const Running running;
      constants = hold(call_.constants_for(variables));
    }
    captures.set_constants(variables, constants);
    return constants;
  }

  /// State is copied if anything else holds it, so the handles that are to be assigned to let go of
  /// it meanwhile. No Python runs to see that.
  void claim_state(const Changes& changes) {
    changes.check("jit", arguments_, found_);
    const auto overwritten = changes.overwritten(arguments_);
    const auto set_handles = [&](bool hold) {
      for (const std::size_t at : overwritten) {
        const nb::handle value = arguments_.leaves[at].value;
        if (is_handle(value)) tensor_in(value) = hold ? tensors_[at] : Tensor();
      }
    };
    set_handles(false);
    try {
      call_.claim_possible_state();
    } catch (...) {
      set_handles(true);
      throw;
    }
    set_handles(true);
  }

  void execute(const Plan& plan, std::span<const Tensor> constants) {
    if (plan.is_quick) {
      bool was_long = false;
      {
        const Running running(ReleaseGil::if_long);
        call_.run(constants);
        was_long = running.has_released();
      }
      plan.is_quick = !was_long;
      return;
    }
    std::chrono::steady_clock::duration taken;
    {
      const Running running;
      const auto start = std::chrono::steady_clock::now();
      call_.run(constants);
      taken = std::chrono::steady_clock::now() - start;
    }
    plan.is_quick = taken < std::chrono::microseconds(20);
  }

  Tensor next_result() {
    Tensor result;
    call_.take_result(result);
    return result;
  }

  nb::handle self_;
  Programs& programs_;
  BorrowedArguments borrowed_;
  Flattened& arguments_;
  Tensors& tensors_;
  detail::JitCall call_;
  /// Of the last program that was looked at.
  Watchlist::Found found_;
  Captures::Fit fit_ = Captures::Fit::none;
  /// The programs for this kind of call that did not fit: by tensors' values alone, or otherwise.
  std::vector<detail::ChangeFlag> outgrown_;
  std::vector<detail::ChangeFlag> versions_;
};

std::vector<Tensor*> handles_in(const nb::tuple& targets) {
  std::vector<Tensor*> handles;
  for (const nb::handle target : targets) handles.push_back(&state_in(target));
  return handles;
}

PyObject* call_jitted(PyObject* self, PyObject* args, PyObject* kwargs) {
  try {
    if (!detail::in_transform()) return JittedCall(self, args, kwargs).run().release().ptr();
    const nb::object keywords = kwargs == nullptr ? nb::dict() : nb::borrow(kwargs);
    const detail::Nesting nesting;
    return nb::handle(self).attr("_inline")(nb::handle(args), keywords).release().ptr();
  } catch (const std::exception&) {
    set_python_error();
    return nullptr;
  }
}

int traverse_jitted(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return programs_in(self) == nullptr ? 0 : programs_in(self)->traverse(visit, arg);
}

int clear_jitted(PyObject* self) {
  const detail::OutsideTraces outside;
  delete std::exchange(programs_in(self), nullptr);
  return 0;
}

void destroy_jitted(PyObject* self) {
  PyObject_GC_UnTrack(self);
  clear_jitted(self);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

void bind_jit(nb::module_& m) {
  std::array slots{PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call_jitted)},
                   PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(traverse_jitted)},
                   PyType_Slot{Py_tp_clear, reinterpret_cast<void*>(clear_jitted)},
                   PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy_jitted)},
                   PyType_Slot{0, nullptr}};
  PyType_Spec spec{"jiffy._core.JitBase", sizeof(JitObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  m.attr("JitBase") = checked(PyType_FromSpec(&spec));

  define(m, "in_transform", detail::in_transform);
  define(
      m, "assign_state",
      +[](const std::string& operation, nb::handle targets, const Tensors& values) {
        const nb::tuple held = items_of(targets);
        detail::assign_state(operation.c_str(), handles_in(held), values);
      });
  define(
      m, "jit",
      +[](nb::handle self, const Options& options, const std::vector<Integer>& positions,
          const std::vector<std::string>& names) {
        if (programs_in(self) != nullptr) throw BadArgument("the function is already initialised");
        programs_in(self) = new Programs(options, {positions, names});
      });
  define(
      m, "compile_count", +[](nb::handle self) {
        return static_cast<Integer>(detail::compile_count(programs_of(self).cache()));
      });
  define(
      m, "lower", +[](nb::handle self, nb::handle args, nb::handle kwargs) {
        detail::check_not_in_transform("lower");
        return hold(JittedCall(self, args, kwargs).lower());
      });
}

}  // namespace jiffy::python
