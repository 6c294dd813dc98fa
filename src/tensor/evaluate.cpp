// Runs pending nodes: they are one program, which comes from a cache. Threads may evaluate
// the same nodes at once, and the first to finish gives them their values.

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/options.hpp"
#include "base/per_thread.hpp"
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

/// One program's worth of work. Its lists keep their memory from one to the next.
class Job {
 public:
  /// False if another thread is overwriting an input, and is about to finish those nodes.
  bool plan(std::span<Node* const> wanted) {
    const auto lock = lock_edges();
    const Linearizer linearizer(wanted, [](const Node& node) { return !node.is_ready(); });
    if (std::ranges::any_of(linearizer.boundary(), &Node::claimed)) return false;
    Retention retention(linearizer, wanted);
    linearizer.transcribe(transcript_);

    for (Node* node : linearizer.nodes()) {
      node->computed_before = true;
      node->depth.store(0, std::memory_order_relaxed);
      has_effects_ = has_effects_ || node->primitive.has_effects();
      if (!retention.is_kept(*node)) continue;
      kept_.push_back({node, retention.is_alias(*node)});
      count_up(node->references);
    }
    // Outputs that take over an input's storage are the computation's state, and so come first.
    for (Kept& kept : kept_) {
      Node* donor = retention.take_donor(*kept.node);
      if (donor == nullptr) continue;
      donors_.push_back(donor);
      transcript_.add_state(Linearizer::index_of(*kept.node), Linearizer::index_of(*donor));
      count_outputs(kept, 1);
    }
    for (Kept& kept : kept_) {
      const graph::Primitive& primitive = kept.node->primitive;
      if (kept.count > 0 || kept.is_alias || primitive.op == Op::observe) continue;
      transcript_.add_output(Linearizer::index_of(*kept.node));
      count_outputs(kept, has_body(primitive.op) ? primitive.result_count() : 1);
    }
    inputs_.append(linearizer.boundary());
    for (Node* input : inputs_) count_up(input->references);
    set_claims(true);
    return true;
  }

  void finish(const std::function<void()>& before_long_work) {
    try {
      if (output_count_ > 0 || has_effects_) run(before_long_work);
    } catch (...) {
      const auto lock = lock_edges();
      set_claims(false);
      throw;
    }
    publish();
  }

  void clear() noexcept {
    for (Node* input : inputs_) release(input);
    for (const Kept& kept : kept_) release(kept.node);
    if (transcript_.size() > kMostKeptNodes) transcript_ = {};
    transcript_.clear();
    output_count_ = 0;
    has_effects_ = false;
    inputs_.clear();
    kept_.clear();
    donors_.clear();
    outputs_.clear();
  }

  bool is_in_use = false;

 private:
  static constexpr graph::NodeId kMostKeptNodes = 1 << 14;

  /// A node that is to become ready, and which of the program's outputs are its.
  struct Kept {
    Node* node;
    bool is_alias;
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

  void run(const std::function<void()>& before_long_work) {
    compile::ProgramCache& cache = compile::ProgramCache::of_this_thread();
    const Options& options = default_options();
    const bool is_cached = options.cache.value_or(true);
    const compile::LazyProgram* known = is_cached ? cache.find(transcript_, options) : nullptr;
    if (before_long_work && (known == nullptr || !known->is_brief)) before_long_work();
    if (is_cached) {
      run(known != nullptr ? *known : cache.get(transcript_, Options(options)));
    } else {
      run(compile::LazyProgram(transcript_, Options(options)));
    }
  }

  void run(const compile::LazyProgram& program) {
    SmallVector<runtime::Argument, 64> arguments;
    for (Node* input : inputs_) arguments.push_back(input->value.as_input());
    outputs_.reserve(output_count_);
    for (const auto& [shape, dtype] : program.outputs) {
      const std::size_t at = outputs_.size();
      Value& output = outputs_.emplace_back();
      if (at < donors_.size()) {
        output = donors_[at]->value;
      } else {
        output.take_storage(shape, dtype);
      }
      arguments.push_back(output.as_output());
    }
    program.executable->run(arguments);
  }

  void publish() {
    const auto lock = lock_edges();
    set_claims(false);
    for (const Kept& kept : kept_) {
      const std::span<Value> values = std::span(outputs_).subspan(kept.first, kept.count);
      Node& node = *kept.node;
      if (node.is_ready()) continue;
      if (has_body(node.primitive.op) || node.primitive.op == Op::observe) {
        node.results = std::make_unique<std::vector<Value>>(values.begin(), values.end());
        node.make_ready({});
      } else if (kept.is_alias) {
        node.make_ready(alias_value(node));
      } else {
        node.make_ready(std::move(values[0]));
      }
    }
  }

  graph::Transcript transcript_;
  std::size_t output_count_ = 0;
  bool has_effects_ = false;
  /// Each of these, and of the kept nodes, holds a reference.
  SmallVector<Node*, 1> inputs_;
  /// In dependency order.
  SmallVector<Kept, 1> kept_;
  SmallVector<Node*, 1> donors_;
  std::vector<Value> outputs_;
};

/// This thread's job, or another where a running program's callback evaluates something.
class BorrowedJob {
 public:
  BorrowedJob() {
    if (job_->is_in_use) job_ = (nested_ = std::make_unique<Job>()).get();
    job_->is_in_use = true;
  }
  BorrowedJob(const BorrowedJob&) = delete;
  BorrowedJob& operator=(const BorrowedJob&) = delete;
  ~BorrowedJob() {
    job_->clear();
    job_->is_in_use = false;
  }

  Job* operator->() const { return job_; }

 private:
  Job* job_ = &per_thread<Job>();
  std::unique_ptr<Job> nested_;
};

}  // namespace

void evaluate(std::span<const Tensor> tensors, const std::function<void()>& before_long_work) {
  SmallVector<Node*, 32> wanted;
  for (const Tensor& tensor : tensors) {
    Node& node = node_of(tensor);
    if (node.is_ready()) continue;
    wanted.push_back(&node);
    Trace::check_not_leaked(node);
    if (node.trace != 0) {
      fail(Error::Kind::type,
           "cannot read a traced {}{}: it has no value until the compiled function runs; return "
           "it, branch on it with cond or where, or pass what the function must know now as an "
           "argument that is not a tensor",
           node.dtype, node.shape);
    }
  }
  if (wanted.empty()) return;
  const BorrowedJob job;
  // The thread that is waited for may itself be waiting for what this one's check lets go of.
  runtime::LoopPoll poll;
  for (std::int64_t tries = 1; !job->plan(wanted); ++tries, std::this_thread::yield()) {
    if (before_long_work) before_long_work();
    poll.before_step(tries);
  }
  job->finish(before_long_work);
}

void evaluate(std::span<const Tensor> tensors) { evaluate(tensors, {}); }

}  // namespace jiffy::detail
