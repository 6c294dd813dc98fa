#include "jiffy/transform/fixed_program.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/options.hpp"
#include "compile/compile.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/jit.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/groups.hpp"
#include "transform/jit/constants.hpp"

namespace jiffy {

using detail::node_of;
using primitives::ArrayType;

struct FixedProgram::Compiled {
  /// Fills in `results` and `order`.
  detail::Recording trace(const Function& function, std::span<const Donation> donations) {
    detail::Trace trace(detail::Trace::Kind::jit);
    std::vector<Tensor> inputs;
    inputs.reserve(arguments.size());
    for (const auto& [shape, dtype] : arguments) {
      check_shape("FixedProgram", shape);
      inputs.push_back(trace.input(shape, dtype));
    }
    const std::vector<Tensor> returned = function(inputs);
    for (const Tensor& x : returned) results.push_back({x.shape(), x.dtype()});
    std::vector<bool> is_donated(arguments.size());
    std::vector<bool> is_listed(results.size());
    for (const auto [argument, result] : donations) {
      if (argument >= arguments.size() || result >= results.size() || is_donated[argument] ||
          is_listed[result] || arguments[argument] != results[result]) {
        fail("FixedProgram: result {} cannot take the memory of argument {}", result, argument);
      }
      is_donated[argument] = is_listed[result] = true;
      donated.push_back(argument);
      order.push_back(result);
    }
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (!is_listed[at]) order.push_back(at);
    }
    std::vector<Tensor> outputs;
    outputs.reserve(order.size());
    for (const std::size_t at : order) outputs.push_back(detail::typed(returned[at]));
    return trace.finish(outputs);
  }

  std::vector<ArrayType> arguments;
  std::vector<ArrayType> results;
  /// The result that each of the program's outputs is. The first take the `donated` arguments.
  std::vector<std::size_t> order;
  std::vector<std::size_t> donated;
  detail::Constants constants;
  std::unique_ptr<runtime::Executable> executable;
};

FixedProgram::FixedProgram(const Function& function, std::vector<ArrayType> arguments,
                           std::span<const Donation> donations, const Options& options) {
  detail::check_not_in_transform("FixedProgram");
  const Options settled = with_defaults(options);
  const ScopedOptions scope(settled);
  runtime::Journal journal;
  auto compiled = std::make_shared<Compiled>();
  compiled->arguments = std::move(arguments);
  detail::Recording recording = [&] {
    const detail::TracedFor traced_for(settled.backend);
    return compiled->trace(function, donations);
  }();
  graph::Computation computation{std::move(recording.graph), {}, compiled->donated};
  compiled->constants = detail::Constants(computation.graph, std::move(recording.captured),
                                          detail::Recording{graph::Graph(), {}}, {});
  for (const ArrayType& type : compiled->arguments)
    computation.strides.push_back(row_major(type.shape));
  for (const Tensor& constant : compiled->constants.values())
    computation.strides.push_back(node_of(constant).value.strides);
  journal.end_phase("trace", computation.graph.total_size());
  compiled->executable = compile::compile(computation, settled, journal);
  compiled_ = std::move(compiled);
}

std::vector<Tensor> FixedProgram::operator()(std::vector<Tensor> arguments) const {
  detail::check_not_in_transform("FixedProgram");
  const Compiled& program = *compiled_;
  if (arguments.size() != program.arguments.size()) {
    fail("FixedProgram: it takes {} arguments, not {}", program.arguments.size(), arguments.size());
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const detail::Node& node = node_of(arguments[at]);
    const auto& [shape, dtype] = program.arguments[at];
    if (node.shape != shape || node.dtype != dtype) {
      fail(Error::Kind::type, "FixedProgram: argument {} must be {}{}, not {}{}", at, dtype, shape,
           node.dtype, node.shape);
    }
    if (!node.is_ready()) eval(arguments[at]);
    if (node.weak || !is_row_major(shape, node.value.strides))
      arguments[at] = detail::row_major_copy(detail::typed(arguments[at]));
  }
  for (const std::size_t at : program.donated) {
    const detail::Node& node = node_of(arguments[at]);
    if (node.references.load(std::memory_order_acquire) > 1 || !node.value.owner.is_unique())
      arguments[at] = detail::row_major_copy(arguments[at]);
  }

  const std::vector<Tensor>& constants = program.constants.values();
  SmallVector<runtime::Argument, 32> places;
  places.reserve(arguments.size() + constants.size() + program.order.size());
  for (const Tensor& x : arguments) places.push_back(node_of(x).value.as_input());
  for (const Tensor& x : constants) places.push_back(node_of(x).value.as_input());
  std::vector<Tensor> results(program.order.size());
  for (std::size_t next = 0; const std::size_t at : program.order) {
    results[at] = next < program.donated.size()
                      ? arguments[program.donated[next++]]
                      : detail::make_blank(program.results[at].shape, program.results[at].dtype);
    places.push_back(node_of(results[at]).value.as_output());
  }
  program.executable->run(places);
  return results;
}

}  // namespace jiffy
