#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "backend/cc/cc.hpp"
#include "backend/gpu/gpu.hpp"
#include "backend/guard_pages.hpp"
#include "backend/native/native.hpp"
#include "backend/program.hpp"
#include "base/dims.hpp"
#include "base/options.hpp"
#include "export/exported.hpp"
#include "graph/verify.hpp"
#include "tensor/trace.hpp"

// The ways to run a generated program.

namespace jiffy::test {

/// For each of a few calls, the state after it and then its outputs.
using Calls = std::vector<Tensors>;

inline std::size_t call_count(const Program& program) { return program.state.empty() ? 1 : 2; }

/// The program as a user's function, which updates its state and returns its outputs.
inline auto as_function(const Program& program, Form form) {
  return [&program, form](Tensors& state, const Tensors& inputs) {
    const Tensors returned = program.run(state, inputs, form).get(program.body.returned);
    const auto outputs = returned.begin() + std::ssize(state);
    std::copy(returned.begin(), outputs, state.begin());
    return Tensors(outputs, returned.end());
  };
}

template <class Function>
Calls call_repeatedly(const Program& program, const Function& function) {
  const Tensors inputs = values_of(program.inputs);
  Tensors state = values_of(program.state);
  Calls calls(call_count(program));
  for (Tensors& results : calls) {
    const Tensors outputs = function(state, inputs);
    eval(state, outputs);
    // Copies, because a second handle would make the next call move the state.
    for (const Tensor& x : state) results.push_back(copy_of(x));
    results.insert(results.end(), outputs.begin(), outputs.end());
  }
  return calls;
}

/// Outside `jit`, numbers are run-time values and nothing is updated in place.
inline Calls run_lazily(const Program& program, Form form) {
  return call_repeatedly(program, as_function(program, form));
}

inline Calls run_under_jit(const Program& program, const Options& options) {
  return call_repeatedly(program, jit(as_function(program, Form::transformed), options));
}

/// Exports the program, and has a C program call it and print the bytes of the state and outputs.
/// `expected` only gives their shapes and dtypes.
inline Calls run_as_export(const Program& program, const Calls& expected,
                           const std::string& compiler) {
  const Tensors state = values_of(program.state);
  const Tensors inputs = values_of(program.inputs);
  std::string statements = "void *workspace = malloc(MODEL_WORKSPACE_BYTES);\n";
  std::string arguments;
  std::string shown;
  if (!state.empty()) {
    statements += "static model_state state;\nmodel_init(&state);\n";
    arguments += "&state, ";
  }
  // In files, since a C compiler takes many minutes over a few megabytes of initialisers.
  const Scratch data;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const std::vector<std::byte> bytes = inputs[at].to_bytes();
    const std::string path =
        data.write(std::to_string(at), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    statements += text(
        "void *input{0} = malloc({1} + 1);\n"
        "if (fread(input{0}, 1, {1}, fopen({2}, \"rb\")) != {1}) return 1;\n",
        at, bytes.size(), c_string(path));
    arguments += text("input{}, ", at);
  }
  const auto size_in_bytes = [](const Tensor& x) { return x.size() * bytes_of(x.dtype()); };
  for (std::size_t at = 0; at < expected[0].size(); ++at) {
    const std::string name = text(at < state.size() ? "state.piece_{}" : "output{}", at);
    shown += text("fwrite({}, 1, {}, stdout);\n", name, size_in_bytes(expected[0][at]));
    if (at < state.size()) continue;
    statements += text("void *{} = malloc({});\n", name, size_in_bytes(expected[0][at]));
    arguments += name + ", ";
  }
  for (std::size_t call = 0; call < expected.size(); ++call) {
    statements +=
        text("if (model_run({}workspace) != MODEL_RUN_OK) return 1;\n{}", arguments, shown);
  }
  const std::string output =
      run_exported(export_c(as_function(program, Form::transformed),
                            {.arguments = {"piece", "input"}}, state, inputs),
                   statements, compiler);

  std::span<const std::byte> rest = std::as_bytes(std::span(output));
  return tree::map(
      [&](const Tensor& like) {
        const auto size = static_cast<std::size_t>(size_in_bytes(like));
        if (rest.size() < size) throw std::logic_error("the exported program did not finish");
        return from_bytes(std::exchange(rest, rest.subspan(size)).first(size), like.shape(),
                          like.dtype());
      },
      expected);
}

/// What `jit` would hand to a back end, to be run in memory of the test's own.
class TracedProgram {
 public:
  explicit TracedProgram(const Program& program) : calls_(call_count(program)) {
    for (const Input& piece : program.state) {
      computation_.state.push_back(arguments_.size());
      arguments_.push_back(copy_of(piece.value));
    }
    for (const Input& input : program.inputs) arguments_.push_back(input.value);
    detail::Recording recording = record(program);
    computation_.graph = std::move(recording.graph);
    graph::verify(computation_.graph);
    arguments_.insert(arguments_.end(), recording.captured.begin(), recording.captured.end());
    eval(arguments_);
    for (const Tensor& x : arguments_) {
      computation_.strides.push_back(detail::node_of(x).value.strides);
    }
  }

  /// The results from `native` when each argument, result and temporary ends at a guard page, and
  /// when each starts at one. Throws a `logic_error` if the code touches such a page, or changes an
  /// input.
  std::pair<Calls, Calls> run_between_guards(schedule::Target target) const {
    std::vector<std::int64_t> temporaries;
    target.temporary_bytes = &temporaries;
    const auto executable = native::compile_for(target, computation_);
    return {run(*executable, temporaries, Flush::end), run(*executable, temporaries, Flush::start)};
  }

  /// Likewise from `cc`.
  std::pair<Calls, Calls> run_between_guards(cc::Machine machine) const {
    std::vector<std::int64_t> temporaries;
    machine.target.temporary_bytes = &temporaries;
    const auto executable = cc::compile_for(machine, computation_);
    return {run(*executable, temporaries, Flush::end), run(*executable, temporaries, Flush::start)};
  }

  /// The results from a GPU that the scheduler sees as this target.
  Calls run_on(gpu::Device& device, const schedule::Target& target) const {
    runtime::Journal journal;
    const auto executable =
        gpu::compile_for(device, target, computation_, with_defaults({}), journal);
    const graph::Graph& graph = computation_.graph;
    Tensors inputs = arguments_;
    Calls calls(calls_);
    for (Tensors& results : calls) {
      for (const graph::NodeId id : graph.outputs) {
        const Shape shape(graph.shape(id));
        const std::size_t at = results.size();
        if (at < computation_.state.size()) {
          results.push_back(inputs[at] = detail::row_major_copy(inputs[at]));
        } else {
          results.push_back(detail::make_blank(shape, graph.dtype(id)));
        }
      }
      std::vector<runtime::Argument> arguments;
      for (const Tensor& x : inputs) arguments.push_back(detail::node_of(x).value.as_input());
      for (const Tensor& x : results) arguments.push_back(detail::node_of(x).value.as_output());
      executable->run(arguments);
    }
    return calls;
  }

 private:
  /// The bytes from an array's lowest element to its highest, and where the first lies in them.
  struct Footprint {
    std::span<const std::byte> bytes;
    std::int64_t first = 0;

    explicit Footprint(const Tensor& x) {
      if (x.size() == 0) return;
      detail::Value& value = detail::node_of(x).value;
      const auto reach = reach_of(x.shape(), value.strides, x.dtype());
      first = reach.before;
      bytes = {value.address() - first, static_cast<std::size_t>(reach.bytes)};
    }
  };

  detail::Recording record(const Program& program) const {
    detail::Trace tracing(detail::Trace::Kind::jit);
    Tensors state;
    Tensors inputs;
    for (const Tensor& x : arguments_) {
      (state.size() < program.state.size() ? state : inputs)
          .push_back(tracing.input(x.shape(), x.dtype()));
    }
    return tracing.finish(program.run(state, inputs, Form::transformed).get(program.body.returned));
  }

  Calls run(const runtime::Executable& executable, std::span<const std::int64_t> temporaries,
            Flush flush) const {
    const graph::Graph& graph = computation_.graph;
    const std::size_t pieces = computation_.state.size();
    std::deque<GuardedBuffer> buffers;
    std::vector<runtime::Argument> addresses;
    for (const Tensor& x : arguments_) {
      const Footprint footprint(x);
      std::byte* copy = buffers.emplace_back(std::ssize(footprint.bytes), flush).data();
      std::copy_n(footprint.bytes.data(), footprint.bytes.size(), copy);
      addresses.push_back({copy + footprint.first});
    }
    std::vector<std::span<std::byte>> outputs;
    for (const graph::NodeId id : graph.outputs) {
      const std::int64_t bytes = element_count(graph.shape(id)) * bytes_of(graph.dtype(id));
      const std::size_t at = outputs.size();
      outputs.push_back((at < pieces ? buffers[at] : buffers.emplace_back(bytes, flush)).bytes());
      addresses.push_back({outputs.back().data()});
    }
    for (const std::int64_t bytes : temporaries) {
      addresses.push_back({buffers.emplace_back(bytes, flush).data()});
    }

    Calls calls(calls_);
    for (Tensors& results : calls) {
      if (const auto address = faulting_address([&] { executable.run(addresses); })) {
        fail_outside(*address, buffers, buffers.size() - temporaries.size());
      }
      for (const graph::NodeId id : graph.outputs) {
        results.push_back(
            from_bytes(outputs[results.size()], Shape(graph.shape(id)), graph.dtype(id)));
      }
    }
    for (std::size_t at = pieces; at < arguments_.size(); ++at) {
      const std::span<const std::byte> before = Footprint(arguments_[at]).bytes;
      if (!before.empty() && std::memcmp(before.data(), buffers[at].data(), before.size()) != 0) {
        throw std::logic_error(text("generated code changed argument {}", at));
      }
    }
    return calls;
  }

  [[noreturn]] void fail_outside(const std::byte* address, const std::deque<GuardedBuffer>& buffers,
                                 std::size_t first_temporary) const {
    const auto offset = [&](const GuardedBuffer& buffer) {
      return reinterpret_cast<std::intptr_t>(address) -
             reinterpret_cast<std::intptr_t>(buffer.data());
    };
    const auto nearest = std::ranges::min_element(buffers, {}, [&](const GuardedBuffer& buffer) {
      return std::max(-offset(buffer), offset(buffer) - std::ssize(buffer.bytes()));
    });
    const auto at = static_cast<std::size_t>(nearest - buffers.begin());
    const char* kind = at < arguments_.size() ? "an argument"
                       : at < first_temporary ? "a result"
                                              : "a temporary";
    throw std::logic_error(text("generated code touched byte {} of {} of {} bytes",
                                offset(*nearest), kind, nearest->bytes().size()));
  }

  std::size_t calls_;
  /// The state, the inputs, and then what the program captured.
  Tensors arguments_;
  graph::Computation computation_;
};

}  // namespace jiffy::test
