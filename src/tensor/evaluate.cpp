// Runs pending nodes: they become one graph, whose program comes from a cache. Threads may evaluate
// the same nodes at once, and the first to finish gives them their values.

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

#include "base/fail.hpp"
#include "base/options.hpp"
#include "compile/cache.hpp"
#include "compile/compile.hpp"
#include "jiffy/tensor/tree.hpp"
#include "runtime/interrupt.hpp"
#include "tensor/retention.hpp"

namespace jiffy::detail {
namespace {

using graph::Op;

Value alias_value(const Node& node) {
  const Node& source = *node.inputs[0];
  const graph::Attributes& attributes = node.primitive.attributes;
  if (node.primitive.op == Op::map) return source.value;
  if (node.primitive.op == Op::result)
    return source.results[static_cast<std::size_t>(attributes[0])];
  return source.value.viewed(graph::View::decode(attributes, source.shape.size()), node.dtype);
}

/// One program's worth of work.
class Job {
 public:
  /// Gives nothing if another thread is overwriting an input, and is about to finish those nodes.
  static std::optional<Job> plan(std::span<const Tensor> wanted, const Options& options) {
    const auto lock = lock_edges();
    Linearizer linearizer(wanted, [](const Node& node) { return !node.is_ready(); });
    Retention retention(linearizer, wanted);
    Job job(linearizer.build({}, false, options));
    const auto is_claimed = [](const Tensor& input) { return node_of(input).claimed; };
    if (std::ranges::any_of(job.inputs_, is_claimed)) return std::nullopt;

    for (Node* node : linearizer.nodes()) {
      node->computed_before = true;
      node->depth.store(0, std::memory_order_relaxed);
      if (retention.is_kept(*node)) job.kept_.push_back({handle_to(*node)});
    }
    // Outputs that take over an input's storage are the computation's state, and so come first.
    for (Kept& kept : job.kept_) {
      const Node& node = node_of(kept.tensor);
      Node* donor = retention.take_donor(node);
      if (donor == nullptr) continue;
      job.computation_.state.push_back(job.graph().attribute(linearizer.id_of(*donor)));
      job.add_outputs(kept, linearizer.id_of(node));
    }
    for (Kept& kept : job.kept_) {
      const Node& node = node_of(kept.tensor);
      if (kept.count == 0 && !is_alias(node)) job.add_outputs(kept, linearizer.id_of(node));
    }
    for (const std::size_t at : job.computation_.state)
      job.donors_.push_back(&node_of(job.inputs_[at]));
    job.set_claims(true);
    return job;
  }

  void finish(const Options& options) && {
    std::vector<Value> outputs;
    try {
      outputs = run(options);
    } catch (...) {
      const auto lock = lock_edges();
      set_claims(false);
      throw;
    }
    publish(outputs);
  }

 private:
  /// A node that is to become ready, and which of the graph's outputs are its.
  struct Kept {
    Tensor tensor;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  explicit Job(Recording recording)
      : computation_{std::move(recording.graph)}, inputs_(std::move(recording.captured)) {}

  graph::Graph& graph() { return computation_.graph; }

  void set_claims(bool claimed) {
    for (Node* donor : donors_) donor->claimed = claimed;
  }

  void add_outputs(Kept& kept, graph::NodeId id) {
    std::vector<graph::NodeId>& outputs = graph().outputs;
    kept.first = outputs.size();
    if (has_body(graph().op(id))) {
      for (const graph::NodeId result : graph().add_results(id)) outputs.push_back(result);
    } else if (graph().op(id) != Op::observe) {
      outputs.push_back(id);
    }
    kept.count = outputs.size() - kept.first;
  }

  std::vector<Value> run(const Options& options) {
    std::vector<Value> outputs;
    if (graph().outputs.empty() && !graph().has_effects()) return outputs;
    std::vector<runtime::Argument> arguments;
    arguments.reserve(inputs_.size() + graph().outputs.size());
    computation_.strides.reserve(inputs_.size());
    for (const Tensor& input : inputs_) {
      Value& value = node_of(input).value;
      arguments.push_back(value.as_input());
      computation_.strides.push_back(value.strides);
    }
    outputs.reserve(graph().outputs.size());
    for (const graph::NodeId id : graph().outputs) {
      const std::size_t at = outputs.size();
      outputs.push_back(at < donors_.size()
                            ? donors_[at]->value
                            : Value::allocate(graph().shape(id), graph().dtype(id)));
      arguments.push_back(outputs.back().as_output());
    }
    if (options.cache.value_or(true)) {
      compile::ProgramCache::of_this_thread().get(std::move(computation_), options).run(arguments);
    } else {
      runtime::Journal journal;
      compile::compile(computation_, options, journal)->run(arguments);
    }
    return outputs;
  }

  void publish(std::span<Value> outputs) {
    const auto lock = lock_edges();
    set_claims(false);
    for (const Kept& kept : kept_) {
      const std::span<Value> values = outputs.subspan(kept.first, kept.count);
      Node& node = node_of(kept.tensor);
      if (node.is_ready()) continue;
      if (has_body(node.primitive.op) || node.primitive.op == Op::observe) {
        node.results.assign(values.begin(), values.end());
        node.make_ready({});
      } else {
        node.make_ready(is_alias(node) ? alias_value(node) : std::move(values[0]));
      }
    }
  }

  graph::Computation computation_;
  std::vector<Tensor> inputs_;
  /// In dependency order.
  std::vector<Kept> kept_;
  std::vector<Node*> donors_;
};

}  // namespace

void evaluate(std::span<const Tensor> tensors) {
  std::vector<Tensor> wanted;
  for (const Tensor& tensor : tensors) {
    const Node& node = node_of(tensor);
    if (node.is_ready()) continue;
    Trace::check_not_leaked(node);
    if (node.trace != 0) {
      fail(Error::Kind::type,
           "cannot read a traced {}{}: it has no value until the compiled function runs; return "
           "it, branch on it with cond or where, or pass what the function must know now as an "
           "argument that is not a tensor",
           node.dtype, node.shape);
    }
    wanted.push_back(tensor);
  }
  if (wanted.empty()) return;
  const Options options = with_defaults({});
  // The thread that is waited for may itself be waiting for what this one's check lets go of.
  runtime::LoopPoll poll;
  for (std::int64_t tries = 0;; ++tries, std::this_thread::yield()) {
    poll.before_step(tries);
    if (std::optional<Job> job = Job::plan(wanted, options)) {
      std::move(*job).finish(options);
      return;
    }
  }
}

}  // namespace jiffy::detail
