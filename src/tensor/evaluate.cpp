// Runs pending nodes: they are one program, which comes from a cache. Threads may evaluate
// the same nodes at once, and the first to finish gives them their values.

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/options.hpp"
#include "compile/cache.hpp"
#include "jiffy/tensor/tree.hpp"
#include "runtime/interrupt.hpp"
#include "tensor/retention.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

using graph::Op;

Value alias_value(const Node& node) {
  const Node& source = *node.inputs[0];
  const graph::Attributes& attributes = node.primitive.attributes;
  if (node.primitive.op == Op::map) return source.value;
  if (node.primitive.op == Op::result) return node.value_in_source();
  return source.value.viewed(graph::View::decode(attributes, source.shape.size()), node.dtype);
}

/// One program's worth of work.
class Job {
 public:
  /// False if another thread is overwriting an input, and is about to finish those nodes.
  bool plan(std::span<const Tensor> wanted) {
    const auto lock = lock_edges();
    const Linearizer linearizer(wanted, [](const Node& node) { return !node.is_ready(); });
    if (std::ranges::any_of(linearizer.boundary(), &Node::claimed)) return false;
    Retention retention(linearizer, wanted);
    transcript_ = linearizer.transcript();

    kept_.reserve(2 * wanted.size());
    for (Node* node : linearizer.nodes()) {
      node->computed_before = true;
      node->depth.store(0, std::memory_order_relaxed);
      has_effects_ = has_effects_ || node->primitive.has_effects();
      if (retention.is_kept(*node)) kept_.push_back({handle_to(*node)});
    }
    // Outputs that take over an input's storage are the computation's state, and so come first.
    for (Kept& kept : kept_) {
      const Node& node = node_of(kept.tensor);
      Node* donor = retention.take_donor(node);
      if (donor == nullptr) continue;
      donors_.push_back(donor);
      transcript_.add_state(Linearizer::index_of(node), Linearizer::index_of(*donor));
      count_outputs(kept, 1);
    }
    for (Kept& kept : kept_) {
      const Node& node = node_of(kept.tensor);
      if (kept.count > 0 || is_alias(node) || node.primitive.op == Op::observe) continue;
      transcript_.add_output(Linearizer::index_of(node));
      count_outputs(kept, has_body(node.primitive.op) ? node.primitive.result_count() : 1);
    }
    inputs_.reserve(linearizer.boundary().size());
    for (Node* input : linearizer.boundary()) inputs_.push_back(handle_to(*input));
    set_claims(true);
    return true;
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
  /// A node that is to become ready, and which of the program's outputs are its.
  struct Kept {
    Tensor tensor;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  void set_claims(bool claimed) {
    for (Node* donor : donors_) donor->claimed = claimed;
  }

  void count_outputs(Kept& kept, std::size_t count) {
    kept.first = std::exchange(output_count_, output_count_ + count);
    kept.count = count;
  }

  std::vector<Value> run(const Options& options) {
    if (output_count_ == 0 && !has_effects_) return {};
    if (!options.cache.value_or(true)) return run(compile::LazyProgram(transcript_, options));
    return run(compile::ProgramCache::of_this_thread().get(std::move(transcript_), options));
  }

  std::vector<Value> run(const compile::LazyProgram& program) {
    SmallVector<runtime::Argument, 64> arguments;
    for (const Tensor& input : inputs_) arguments.push_back(node_of(input).value.as_input());
    std::vector<Value> outputs;
    outputs.reserve(output_count_);
    for (const auto& [shape, dtype] : program.outputs) {
      const std::size_t at = outputs.size();
      outputs.push_back(at < donors_.size() ? donors_[at]->value : Value::allocate(shape, dtype));
      arguments.push_back(outputs.back().as_output());
    }
    program.executable->run(arguments);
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
        node.results = std::make_unique<std::vector<Value>>(values.begin(), values.end());
        node.make_ready({});
      } else {
        node.make_ready(is_alias(node) ? alias_value(node) : std::move(values[0]));
      }
    }
  }

  graph::Transcript transcript_;
  std::size_t output_count_ = 0;
  bool has_effects_ = false;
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
    wanted.reserve(tensors.size());
    wanted.push_back(tensor);
  }
  if (wanted.empty()) return;
  const Options options = with_defaults({});
  // The thread that is waited for may itself be waiting for what this one's check lets go of.
  runtime::LoopPoll poll;
  for (std::int64_t tries = 0;; ++tries, std::this_thread::yield()) {
    poll.before_step(tries);
    if (Job job; job.plan(wanted)) {
      std::move(job).finish(options);
      return;
    }
  }
}

}  // namespace jiffy::detail
