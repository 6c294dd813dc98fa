// Options, back ends, compile reports, the profiler and the aids to debugging. Structs go to Python
// as tuples, in the order of the fields of the class that receives them.

#include <sstream>
#include <thread>

#include "define.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/transform/print_tree.hpp"
#include "jiffy/transform/program.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

/// A scope that is on its thread's stack, from which no other thread can take it.
template <class Scope, class... Arguments>
Held<Scope> open_scope(const Arguments&... arguments) {
  return Held<Scope>(new Scope(arguments...), [thread = std::this_thread::get_id()](Scope* scope) {
    if (thread == std::this_thread::get_id()) delete scope;
  });
}

template <class Item, class Function>
nb::object list_of(const std::vector<Item>& items, const Function& function) {
  nb::list list;
  for (const Item& item : items) list.append(function(item));
  return list;
}

Integer counted(std::size_t count) { return static_cast<Integer>(count); }

nb::object pack_report(const CompileReport& report) {
  const nb::object phases = list_of(report.phases, [](const CompileReport::Phase& phase) {
    return pack(phase.name, phase.seconds, counted(phase.nodes));
  });
  const nb::object rewrites = list_of(report.rewrites, [](const CompileReport::Rewrite& rewrite) {
    return pack(rewrite.name, counted(rewrite.count));
  });
  return pack(report.backend, counted(report.nodes), phases, rewrites, report.planned_bytes,
              counted(report.repeats), report.seconds(), to_string(report));
}

nb::object pack_instruction(const Profile::Instruction& it) {
  const nb::object operations = list_of(
      it.operations, [](const auto& operation) { return pack(operation.name, operation.count); });
  return pack(it.kind, to_string(it.direction), operations, it.shapes, it.reads, it.writes,
              it.stored_labels, it.inlined_labels, it.flops, it.bytes, it.calls, it.seconds);
}

nb::object pack_profile(const Held<Profile>& profile) {
  return pack(profile->backend, profile->samples, list_of(profile->instructions, pack_instruction),
              counted(profile->buffer_count), profile->buffer_bytes, profile->seconds(),
              to_string(*profile));
}

nb::object pack_memory(const MemoryStats& stats) {
  return pack(stats.bytes_in_use, stats.peak_bytes, stats.copied_bytes);
}

/// So that a notebook, or `contextlib.redirect_stdout`, gets the line.
void print_line(const std::string& line) {
  const WithGil gil;
  try {
    nb::module_::import_("builtins")
        .attr("print")(write(line), nb::arg("end") = "", nb::arg("flush") = true);
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("jiffy.debug_print");
  }
}

void bind_backends(nb::module_& m) {
  define(m, "options", open_scope<ScopedOptions, Options>);
  define(
      m, "selected_options", +[](const Options& given) {
        Options options = selected_options(given);
        options.backend = selected_backend(given);
        options.isa = selected_isa(given);
        return options;
      });
  define(
      m, "backends", +[](bool trial) {
        return list_of(backends({trial}), [](const BackendInfo& info) {
          return pack(info.name, info.usable, info.reason);
        });
      });
  define(
      m, "describe_backend", +[](const std::string& backend) {
        const BackendState state = describe_backend(backend);
        return pack(state.name, state.device, state.streams, state.threads_started,
                    state.cached_programs, pack_memory(state.memory));
      });
  define(
      m, "memory_stats",
      +[](const std::string& backend) { return pack_memory(memory_stats(backend)); });
  define(m, "reset_peak_memory", reset_peak_memory);
  define(m, "synchronize", synchronize);
  define(m, "usable_isas", usable_isas);
  define(m, "cpu_features", cpu_features);
}

void bind_programs(nb::module_& m) {
  define(m, "record_compiles", open_scope<CompileRecorder>);
  define(
      m, "recorded_reports", +[](const Held<CompileRecorder>& recorder) {
        return list_of(recorder->reports(), pack_report);
      });
  define(m, "report", +[](const Held<Program>& program) { return pack_report(program->report()); });
  define(
      m, "listing", +[](const Held<Program>& program, nb::handle stage) -> std::string {
        return program->listing(static_cast<Listing>(
            choose("the stage", stage, {"traced", "optimized", "graphviz", "kernels", "code"})));
      });
  define(
      m, "profile", +[](const Held<Program>& program, Integer samples) {
        const Running running;
        return hold(program->profile({samples}));
      });
  define(m, "profile_fields", pack_profile);
  define(
      m, "chrome_trace", +[](const Held<Profile>& profile) { return to_chrome_trace(*profile); });
}

void bind_debugging(nb::module_& m) {
  detail::redirect_debug_print(print_line);
  define(
      m, "debug_print", +[](const std::string& format, const Tensors& values) {
        debug_print(format, std::span<const Tensor>(values));
      });
  define(
      m, "label",
      +[](const Tensor& x, const std::string& name, bool keep) { return label(x, name, {keep}); });
  define(m, "check", check);
  define(m, "kept", kept);
  define(m, "clear_kept", clear_kept);
  define(
      m, "print_tree", +[](const Tensor& x, int depth, bool gradients, const Options& options) {
        std::ostringstream out;
        print_tree(out, x, {depth, gradients, options});
        return out.str();
      });
}

}  // namespace

void bind_inspection(nb::module_& m) {
  bind_backends(m);
  bind_programs(m);
  bind_debugging(m);
}

}  // namespace jiffy::python
