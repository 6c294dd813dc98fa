#include "jiffy/transform/program.hpp"

#include "base/fail.hpp"
#include "runtime/stopwatch.hpp"
#include "tensor/node.hpp"
#include "transform/lowered.hpp"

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
  std::vector<std::byte*> addresses;
  addresses.reserve(lowered_->parameters.size() + graph.outputs.size());
  for (const Tensor& parameter : lowered_->parameters) {
    addresses.push_back(detail::node_of(parameter).value.address());
  }
  std::vector<detail::Value> outputs;
  outputs.reserve(graph.outputs.size());
  for (const graph::NodeId id : graph.outputs) {
    outputs.push_back(detail::Value::allocate(graph.shape(id), graph.dtype(id)));
    addresses.push_back(outputs.back().data);
  }
  const auto restore_state = [&] {
    for (std::size_t at = 0; at < computation.state.size(); ++at) {
      detail::Node& node = detail::node_of(lowered_->parameters[computation.state[at]]);
      copy_to_row_major(outputs[at].data, node.value.address(), node.shape, node.value.strides,
                        node.dtype);
      addresses[computation.state[at]] = outputs[at].data;
    }
  };
  restore_state();
  lowered_->executable->run(addresses);
  runtime::Stopwatch stopwatch(lowered_->journal.outline, options.samples);
  for (std::int64_t sample = 0; sample < options.samples; ++sample) {
    restore_state();
    lowered_->executable->run_timed(addresses, stopwatch);
    stopwatch.end_sample();
  }
  return std::move(stopwatch).finish();
}

}  // namespace jiffy
