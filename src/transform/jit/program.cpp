#include "jiffy/transform/program.hpp"

#include "base/fail.hpp"
#include "runtime/stopwatch.hpp"
#include "tensor/node.hpp"
#include "transform/jit/lowered.hpp"

namespace jiffy {

const CompileReport& Program::report() const { return lowered_->journal.report; }

const std::string& Program::listing(Listing which) const {
  return lowered_->journal.listing(which);
}

Profile Program::profile(const ProfileOptions& options) const {
  constexpr std::int64_t kMaxSamples = 1'000'000;
  if (options.samples < 1 || options.samples > kMaxSamples) {
    fail("profile: samples must be from 1 to {}, not {}", kMaxSamples, options.samples);
  }
  const graph::Computation& computation = lowered_->computation;
  const graph::Graph& graph = computation.graph;
  const std::vector<Tensor>& parameters = lowered_->parameters;
  std::vector<runtime::Argument> arguments;
  arguments.reserve(parameters.size() + graph.outputs.size());
  for (const Tensor& parameter : parameters) {
    arguments.push_back(detail::node_of(parameter).value.as_input());
  }
  std::vector<detail::Value> outputs;
  outputs.reserve(graph.outputs.size());
  for (const graph::NodeId id : graph.outputs) {
    outputs.push_back(detail::Value::allocate(graph.shape(id), graph.dtype(id)));
    arguments.push_back(outputs.back().as_output());
  }
  const auto restore_state = [&] {
    for (std::size_t at = 0; const std::size_t parameter : computation.state) {
      outputs[at] = detail::node_of(detail::row_major_copy(parameters[parameter])).value;
      arguments[parameter] = outputs[at].as_input();
      arguments[parameters.size() + at] = outputs[at].as_output();
      ++at;
    }
  };
  restore_state();
  lowered_->executable->run(arguments);
  runtime::Stopwatch stopwatch(lowered_->journal.outline, options.samples);
  for (std::int64_t sample = 0; sample < options.samples; ++sample) {
    restore_state();
    lowered_->executable->run(arguments, &stopwatch);
    stopwatch.end_sample();
  }
  return std::move(stopwatch).finish();
}

}  // namespace jiffy
