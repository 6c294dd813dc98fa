// One call of a jitted function. Programs always update state where it lies, so the call first
// gives each piece of state storage that nothing else can see. That copies only the first time, or
// when the caller has kept another handle. A plain number in the state is the exception: it may
// take a dtype during the call, so its next value is returned like a result, and then assigned.

#include "jiffy/transform/jit.hpp"

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/options.hpp"
#include "base/per_thread.hpp"
#include "compile/compile.hpp"
#include "jiffy/tensor/handle.hpp"
#include "runtime/blocks.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/groups.hpp"
#include "transform/jit/cache.hpp"
#include "transform/jit/constants.hpp"
#include "transform/jit/lowered.hpp"

namespace jiffy::detail {

/// Each thread has one, whose vectors keep their capacity from call to call. A jitted function that
/// is called while another is traced is inlined, so calls nest only through an `InterruptCheck`.
struct JitCall::Frame {
  struct Leaf {
    const Tensor* tensor;
    /// The same handle, if it is state.
    Tensor* state;
    Node* node;
    /// The same handle, if the program decides whether it is state.
    Tensor* possible_state = nullptr;
    bool is_reference = false;

    bool is_updated_in_place() const { return state != nullptr && !node->weak; }
  };

  JitCache* cache = nullptr;
  JitCache::Lease program;
  SmallVector<Leaf, 1> leaves;
  JitKey key;
  /// The state, while it is being prepared.
  SmallVector<Node*, 1> claimed;
  std::vector<Tensor*> plain_numbers;
  /// Of arguments that are also state.
  std::vector<Tensor> copies;
  /// Only grows, so that a call need not check for room at each one.
  std::vector<runtime::Argument> arguments;
  std::vector<Tensor> results;
  std::size_t next_result = 0;
  /// Whether a const reference names state.
  bool has_overlap = false;

  void evaluate_arguments() const {
    std::vector<Tensor> tensors;
    tensors.reserve(leaves.size());
    for (const Leaf& leaf : leaves) tensors.push_back(*leaf.tensor);
    evaluate(tensors);
  }

  static bool is_exclusive(const Node& node) {
    return node.references.load(std::memory_order_acquire) == 1 && node.value.owner.is_unique() &&
           is_row_major(node.shape, node.value.strides);
  }

  /// Gives each leaf the node that the program will use.
  void prepare_arguments() {
    bool is_ready = true;
    for (const Leaf& leaf : leaves) is_ready = is_ready && node_of(*leaf.tensor).is_ready();
    if (!is_ready) [[unlikely]]
      evaluate_arguments();
    for (Leaf& leaf : leaves) {
      if (leaf.state != nullptr) {
        // The same handle may have come earlier, and have been given a copy.
        leaf.node = &node_of(*leaf.state);
        leaf.node->weak ? plain_numbers.push_back(leaf.state) : claim(leaf);
      } else if (leaf.possible_state != nullptr &&
                 !is_row_major(node_of(*leaf.tensor).shape, node_of(*leaf.tensor).value.strides)) {
        // As state would lie, so that the key is the same before and after the first call.
        *leaf.possible_state = row_major_copy(*leaf.tensor);
      }
    }
    if (plain_numbers.size() > 1) check_distinct("jit", plain_numbers);
    for (Leaf& leaf : leaves) {
      if (leaf.state != nullptr) continue;
      // It may be the same handle as some state, which has since been copied.
      leaf.node = &node_of(*leaf.tensor);
      if (leaf.node->claimed) [[unlikely]]
        keep_apart(leaf);
    }
    release_claims();
  }

  void claim(Leaf& leaf) {
    if (leaf.node->claimed) fail_as_repeated("jit", *leaf.state);
    if (!is_exclusive(*leaf.node)) [[unlikely]]
      leaf.node = &node_of(*leaf.state = row_major_copy(*leaf.state));
    claimed.push_back(leaf.node);
    leaf.node->claimed = true;
  }

  void keep_apart(Leaf& leaf) {
    has_overlap = has_overlap || leaf.is_reference;
    leaf.node = &node_of(copies.emplace_back(row_major_copy(*leaf.tensor)));
  }

  /// Which state each const reference names. Only a trace can tell whether that matters.
  void add_overlaps_to_key() {
    for (std::size_t at = 0; at < leaves.size(); ++at) {
      if (!leaves[at].is_reference) continue;
      const Leaf* named = std::ranges::find(leaves, leaves[at].tensor, &Leaf::state);
      key.push_back(static_cast<std::uint64_t>(named - leaves.begin()));
    }
  }

  /// Whatever has captured the state is about to be out of date. That may be the function itself.
  void note_state_changes() const {
    for (const Leaf& leaf : leaves) {
      if (leaf.state != nullptr && TensorAccess::is_watched(*leaf.state)) note_change(*leaf.state);
    }
  }

  void release_claims() {
    for (Node* node : claimed) node->claimed = false;
    claimed.clear();
    plain_numbers.clear();
  }

  [[gnu::always_inline]] void add_to_key(const Node& node) {
    const std::size_t rank = node.shape.size();
    std::uint64_t* next = key.extend(1 + 2 * rank);
    *next++ = static_cast<std::uint64_t>(node.dtype) << 16 | (node.weak ? 1U << 8 : 0) | rank;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      *next++ = static_cast<std::uint64_t>(node.shape[axis]);
      *next++ = static_cast<std::uint64_t>(node.value.strides[axis]);
    }
  }

  /// Traces the function, and fills in all of `compiled` but its executable and its constants.
  graph::Computation trace(const Tracer& function, std::span<const Tensor> variables,
                           JitProgram& compiled, std::vector<Tensor>& captured) const {
    Trace trace(Trace::Kind::jit);
    std::vector<Tensor> inputs;
    inputs.reserve(leaves.size() + variables.size());
    for (const Leaf& leaf : leaves) {
      inputs.push_back(trace.input(leaf.node->shape, leaf.node->dtype, leaf.node->weak));
    }
    inputs.insert(inputs.end(), variables.begin(), variables.end());
    Traced traced = function(inputs);

    std::vector<Tensor> outputs;
    std::vector<std::size_t> state;
    for (std::size_t at = 0, next = 0; at < leaves.size(); ++at) {
      if (leaves[at].state == nullptr && leaves[at].possible_state == nullptr) continue;
      const Tensor after = conform("jit: the state", traced.state[next++], inputs[at]);
      const bool changes = &node_of(after) != &node_of(inputs[at]);
      if (leaves[at].state == nullptr) {
        if (!changes) continue;
        compiled.confirmed.push_back(at);
      }
      if (!leaves[at].node->weak) {
        state.push_back(at);
        outputs.push_back(after);
      } else if (changes) {
        compiled.assigned.emplace_back(at, traced.results.size());
        traced.results.push_back(after);
      }
    }
    for (const Tensor& result : traced.results) {
      outputs.push_back(result);
      compiled.results.emplace_back(result.shape(), type_of(result));
    }
    Recording recording = trace.finish(outputs);
    compiled.skeleton = std::move(traced.skeleton);
    compiled.expiry = std::move(traced.expiry);
    captured = std::move(recording.captured);
    return {std::move(recording.graph), {}, std::move(state)};
  }

  /// Fills in all of `compiled`, and returns what it was compiled from.
  graph::Computation compile(const Tracer& function, std::span<const Tensor> variables,
                             const Options& options, runtime::Journal& journal,
                             JitProgram& compiled) const {
    // What the function reads or captures is computed under its options too.
    const ScopedOptions scope(options);
    if (is_logged(LogLevel::debug))
      write_log(LogLevel::debug, "Tracing a function of" + signature());
    graph::Computation computation;
    std::vector<Tensor> captured;
    Recording derivation;
    {
      // What depends on the variables alone is hoisted into this, as from a loop's body.
      std::optional<Trace> outer;
      const TracedFor traced_for(options.backend);
      if (!variables.empty()) outer.emplace(Trace::Kind::jit);
      std::vector<Tensor> stand_ins;
      for (const Tensor& x : variables)
        stand_ins.push_back(outer->input(x.shape(), x.dtype(), node_of(x).weak));
      computation = trace(function, stand_ins, compiled, captured);
      std::vector<Tensor> derived;
      std::ranges::copy_if(captured, std::back_inserter(derived), is_traced);
      if (outer) derivation = outer->finish(derived);
    }
    // The compiler would otherwise fault in fresh pages, while a long trace's nodes lie idle.
    constexpr std::size_t kLongTrace = 10'000;
    if (computation.graph.size() > kLongTrace) runtime::Blocks::of_this_thread().clear();
    compiled.constants =
        Constants(computation.graph, std::move(captured), std::move(derivation), variables);
    for (const Leaf& leaf : leaves) computation.strides.push_back(leaf.node->value.strides);
    for (const Tensor& constant : compiled.constants.values())
      computation.strides.push_back(node_of(constant).value.strides);
    journal.end_phase("trace", computation.graph.total_size());
    compiled.executable = compile::compile(computation, options, journal);
    return computation;
  }

  std::string signature() const {
    std::string words;
    for (const Leaf& leaf : leaves) words += text(" {}{}", leaf.node->dtype, leaf.node->shape);
    return words.empty() ? " no tensors" : words;
  }
};

bool in_transform() { return Trace::innermost_id() != 0 || NodeTape::is_open(); }

void check_not_in_transform(const char* operation) {
  if (in_transform()) fail("{}: this cannot be called inside jit, grad, vmap or a loop", operation);
}

void replace_state(const std::vector<Tensor*>& state, std::vector<Tensor> values) {
  for (std::size_t at = 0; at < state.size(); ++at) {
    values[at] = conform("jit: the state", values[at], *state[at]);
  }
  assign_state("jit", state, values);
}

JitCall::JitCall(JitCache& cache) : frame_(&per_thread<Frame>()) {
  if (frame_->cache != nullptr) frame_ = (nested_ = std::make_unique<Frame>()).get();
  frame_->cache = &cache;
}

JitCall::~JitCall() {
  frame_->release_claims();
  frame_->program.reset();
  frame_->cache = nullptr;
  frame_->leaves.clear();
  frame_->key.clear();
  frame_->copies.clear();
  frame_->results.clear();
  frame_->next_result = 0;
  frame_->has_overlap = false;
}

void JitCall::add_input(const Tensor& tensor) {
  frame_->leaves.push_back({&tensor, nullptr, nullptr});
}

void JitCall::add_reference(const Tensor& tensor) {
  frame_->leaves.push_back({&tensor, nullptr, nullptr, nullptr, true});
}

void JitCall::add_state(Tensor& tensor) { frame_->leaves.push_back({&tensor, &tensor, nullptr}); }

void JitCall::add_possible_state(Tensor& tensor) {
  frame_->leaves.push_back({&tensor, nullptr, nullptr, &tensor});
}

void JitCall::add_word(std::uint64_t word) { frame_->key.push_back(word); }

bool JitCall::find(const std::function<bool(const void*)>& accepts) {
  Frame& frame = *frame_;
  frame.prepare_arguments();
  for (const Frame::Leaf& leaf : frame.leaves) frame.add_to_key(*leaf.node);
  frame.key.push_back(scope_hash());
  if (frame.has_overlap) frame.add_overlaps_to_key();
  frame.note_state_changes();
  return frame.cache->find(frame.key, accepts, frame.program);
}

void JitCall::compile(const Tracer& trace, std::span<const Tensor> variables) {
  Frame& frame = *frame_;
  const Options options = with_defaults(frame.cache->options());
  auto compiled = std::make_unique<JitProgram>();
  compiled->key = frame.key;
  runtime::Journal journal;
  frame.compile(trace, variables, options, journal, *compiled);
  frame.cache->add(std::move(compiled), options.cache.value_or(true), frame.program);
  // The function may also have captured its own state, which is about to be overwritten.
  frame.prepare_arguments();
  frame.note_state_changes();
}

void JitCall::claim_possible_state() {
  Frame& frame = *frame_;
  for (const std::size_t at : frame.program->confirmed)
    frame.leaves[at].state = frame.leaves[at].possible_state;
  frame.prepare_arguments();
}

std::vector<Tensor> JitCall::constants_for(std::span<const Tensor> variables) const {
  const ScopedOptions scope(with_defaults(frame_->cache->options()));
  return frame_->program->constants.values_for(variables);
}

Program JitCall::lower(const Tracer& trace, std::vector<std::string> argument_paths,
                       const std::vector<std::string>& result_paths) {
  Frame& frame = *frame_;
  frame.prepare_arguments();
  auto lowered = std::make_shared<Lowered>();
  lowered->options = with_defaults(frame.cache->options());
  JitProgram compiled;
  lowered->computation = frame.compile(trace, {}, lowered->options, lowered->journal, compiled);
  lowered->executable = std::move(compiled.executable);
  for (const Frame::Leaf& leaf : frame.leaves) lowered->parameters.push_back(handle_to(*leaf.node));
  for (const Tensor& x : compiled.constants.values()) lowered->parameters.push_back(x);
  for (const auto& [leaf, result] : compiled.assigned) lowered->assigned.push_back(leaf);
  lowered->argument_paths = std::move(argument_paths);
  lowered->result_paths = result_paths;
  return Program(std::move(lowered));
}

void JitCall::run(std::span<const Tensor> constants) {
  Frame& frame = *frame_;
  const JitProgram& program = *frame.program;
  if (constants.empty()) constants = program.constants.values();
  const std::size_t most = 2 * frame.leaves.size() + constants.size() + program.results.size();
  if (frame.arguments.size() < most) frame.arguments.resize(most);
  runtime::Argument* next = frame.arguments.data();
  for (const Frame::Leaf& leaf : frame.leaves) *next++ = leaf.node->value.as_input();
  for (const Tensor& constant : constants) *next++ = node_of(constant).value.as_input();
  for (const Frame::Leaf& leaf : frame.leaves) {
    if (leaf.is_updated_in_place()) *next++ = leaf.node->value.as_output();
  }
  for (const auto& [shape, type] : program.results) {
    *next++ = node_of(frame.results.emplace_back(make_blank(shape, type.dtype, type.weak)))
                  .value.as_output();
  }
  program.executable->run({frame.arguments.data(), next});
  for (const auto& [leaf, result] : program.assigned) {
    *frame.leaves[leaf].state = std::move(frame.results[result]);
  }
}

const void* JitCall::skeleton() const { return frame_->program->skeleton.get(); }

void JitCall::take_result(Tensor& leaf) {
  leaf = std::move(frame_->results[frame_->next_result++]);
}

}  // namespace jiffy::detail
