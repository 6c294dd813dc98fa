// The base class of a jitted function. A warm call runs no Python. To trace, it calls the method
// `_trace` of the subclass, and inside another transform `_inline`.
//
// A record's tensors are possible state, and are updated where they lie. Any other argument that
// the function assigns to is returned like a result, and then assigned.

#include "jiffy/transform/jit.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "define.hpp"
#include "jiffy/tensor/handle.hpp"
#include "parts.hpp"
#include "tree.hpp"

namespace jiffy::python {
namespace {

/// What a call must know of its program.
struct Plan {
  Held<Structure> result;
  std::size_t result_count = 0;
  std::vector<std::string> result_paths;
  /// The leaves of the arguments that change: those in records, and the others.
  std::vector<std::size_t> state;
  std::vector<std::size_t> assigned;
  /// Whether its last run was too short to be worth releasing the GIL.
  mutable bool is_quick = false;
};

class Programs {
 public:
  Programs(const Options& options, StaticArguments statics)
      : cache_(detail::make_jit_cache(options)), statics_(std::move(statics)) {}

  detail::JitCache& cache() const { return *cache_; }
  const StaticArguments& statics() const { return statics_; }

  /// A number that stands for a structure in a program's key, and never for another.
  std::uint64_t number_of(const Structure& structure) {
    for (std::size_t at = known_.size(); at-- > 0;) {
      if (at >= known_.size()) continue;
      // Comparing can run Python, and so let another thread change the list.
      const auto [other, number] = known_[at];
      if (*other == structure) return number;
    }
    Held<Structure> oldest;
    if (known_.size() == kMaxStructures) {
      oldest = std::move(known_.front().first);
      known_.erase(known_.begin());
    }
    return known_.emplace_back(hold(structure), next_number_++).second;
  }

  std::shared_ptr<Plan> make_plan() {
    std::erase_if(plans_, [](const std::weak_ptr<const Plan>& plan) { return plan.expired(); });
    // The cache drops a program while it compiles another, without the GIL.
    std::shared_ptr<Plan> plan(new Plan, [](const Plan* dropped) {
      const WithGil gil;
      delete dropped;
    });
    plans_.push_back(plan);
    return plan;
  }

  int traverse(visitproc visit, void* arg) const {
    for (const auto& [structure, number] : known_) {
      if (const int status = structure->traverse(visit, arg)) return status;
    }
    for (const std::weak_ptr<const Plan>& weak : plans_) {
      const std::shared_ptr<const Plan> plan = weak.lock();
      if (plan == nullptr || plan->result == nullptr) continue;
      if (const int status = plan->result->traverse(visit, arg)) return status;
    }
    return 0;
  }

 private:
  static constexpr std::size_t kMaxStructures = 128;

  std::shared_ptr<detail::JitCache> cache_;
  StaticArguments statics_;
  std::vector<std::pair<Held<Structure>, std::uint64_t>> known_;
  std::uint64_t next_number_ = 0;
  std::vector<std::weak_ptr<const Plan>> plans_;
};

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

/// It works on handles of its own, so no other thread can take a tensor from under a program.
class JittedCall {
 public:
  JittedCall(nb::handle self, nb::handle args, nb::handle kwargs)
      : self_(self),
        programs_(programs_of(self)),
        arguments_(flatten_call(args, kwargs, programs_.statics())),
        tensors_(computed_leaves(arguments_)),
        call_(programs_.cache()) {
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (arguments_.leaves[at].is_in_record) {
        call_.add_possible_state(tensors_[at]);
      } else {
        call_.add_input(tensors_[at]);
      }
    }
  }

  nb::object run() {
    const std::uint64_t number = programs_.number_of(arguments_.structure);
    call_.add_fixed(&number, sizeof number);
    if (!find()) {
      const Running running;
      call_.compile([this](std::span<const Tensor> inputs) { return trace(inputs); });
    }
    const Plan& plan = *static_cast<const Plan*>(call_.skeleton());
    check_changes(plan);
    execute(plan);

    for (const std::size_t at : plan.state) assign(arguments_.leaves[at].value, tensors_[at]);
    for (const std::size_t at : plan.assigned) {
      const nb::handle target = arguments_.leaves[at].value;
      const Tensor value = next_result();
      if (is_handle(target)) assign(target, value);
    }
    // The most usual result needs no list.
    if (plan.result_count == 1) {
      nb::object only = wrap(next_result());
      return plan.result->unflatten({&only, 1});
    }
    std::vector<nb::object> results(plan.result_count);
    for (nb::object& result : results) result = wrap(next_result());
    return plan.result->unflatten(results);
  }

  Program lower(std::vector<std::string> argument_paths) {
    std::vector<std::string> result_paths;
    const auto tracer = [&](std::span<const Tensor> inputs) {
      detail::Traced traced = trace(inputs);
      const Plan& plan = *static_cast<const Plan*>(traced.skeleton.get());
      for (const std::size_t at : plan.assigned) result_paths.push_back(argument_paths[at]);
      result_paths.insert(result_paths.end(), plan.result_paths.begin(), plan.result_paths.end());
      return traced;
    };
    const Running running;
    return call_.lower(tracer, argument_paths, result_paths);
  }

 private:
  static Tensors computed_leaves(const Flattened& arguments) {
    Tensors tensors;
    tensors.reserve(arguments.leaves.size());
    for (const Flattened::Leaf& leaf : arguments.leaves) tensors.push_back(to_tensor(leaf.value));
    compute(tensors);
    return tensors;
  }

  /// State is copied if anything else holds it, so Python's handles let go of it meanwhile. No
  /// Python runs to see that.
  bool find() {
    const auto set_handles = [this](bool hold) {
      for (std::size_t at = 0; at < tensors_.size(); ++at) {
        const auto& [value, is_in_record] = arguments_.leaves[at];
        if (is_in_record && is_handle(value)) tensor_in(value) = hold ? tensors_[at] : Tensor();
      }
    };
    set_handles(false);
    try {
      const bool is_found = call_.find();
      set_handles(true);
      return is_found;
    } catch (...) {
      set_handles(true);
      throw;
    }
  }

  detail::Traced trace(std::span<const Tensor> inputs) {
    const WithGil gil;
    const nb::object answer = self_.attr("_trace")(write(hold(arguments_.structure)),
                                                   write(Tensors(inputs.begin(), inputs.end())));
    const auto after = read<Tensors>(answer[0]);
    const std::shared_ptr<Plan> plan = programs_.make_plan();
    detail::Traced traced{.state = {}, .results = {}, .skeleton = plan};
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const bool changes = !detail::is_same_tensor(after.at(at), inputs[at]);
      if (arguments_.leaves[at].is_in_record) {
        traced.state.push_back(after[at]);
        if (changes) plan->state.push_back(at);
      } else if (changes) {
        traced.results.push_back(after[at]);
        plan->assigned.push_back(at);
      }
    }
    const auto results = read<Tensors>(answer[1]);
    traced.results.insert(traced.results.end(), results.begin(), results.end());
    plan->result_count = results.size();
    plan->result = hold(*read<Held<Structure>>(answer[2]));
    plan->result_paths = read<std::vector<std::string>>(answer[3]);
    return traced;
  }

  /// Throws if a new value would be lost.
  void check_changes(const Plan& plan) const {
    if (plan.state.empty() && plan.assigned.empty()) return;
    std::vector<Tensor*> targets;
    targets.reserve(plan.state.size() + plan.assigned.size());
    for (const std::size_t at : plan.state)
      targets.push_back(&state_in(arguments_.leaves[at].value));
    for (const std::size_t at : plan.assigned) {
      const nb::handle target = arguments_.leaves[at].value;
      if (is_handle(target)) targets.push_back(&tensor_in(target));
    }
    detail::check_distinct("jit", targets);
  }

  void execute(const Plan& plan) {
    if (plan.is_quick) {
      bool was_long = false;
      {
        const Running running(ReleaseGil::if_long);
        call_.run();
        was_long = running.has_released();
      }
      plan.is_quick = !was_long;
      return;
    }
    std::chrono::steady_clock::duration taken;
    {
      const Running running;
      const auto start = std::chrono::steady_clock::now();
      call_.run();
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
  Flattened arguments_;
  Tensors tensors_;
  detail::JitCall call_;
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
      m, "replace_state", +[](nb::handle targets, const Tensors& values) {
        const nb::tuple held = items_of(targets);
        detail::replace_state(handles_in(held), values);
      });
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
      m, "lower",
      +[](nb::handle self, nb::handle args, nb::handle kwargs,
          const std::vector<std::string>& paths) {
        detail::check_not_in_transform("lower");
        return hold(JittedCall(self, args, kwargs).lower(paths));
      });
}

}  // namespace jiffy::python
