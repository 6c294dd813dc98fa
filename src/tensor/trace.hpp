#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "jiffy/tensor/handle.hpp"
#include "tensor/draft.hpp"
#include "tensor/node.hpp"

// This thread's open transforms: a stack of traces, and the tape.

namespace jiffy::detail {

/// The most operations that a trace, or a tape, may record. Each takes up to half a kilobyte.
inline constexpr std::size_t kMaxOperations = std::size_t{1} << 22;
/// A trace sets its nodes aside once it has so many, which fit in the second-level cache.
inline constexpr std::size_t kBatchOfNodes = 1024;

class NodeTape;
class Trace;

/// All in one place, because each thread-local variable costs a call in a shared library.
struct ThreadState {
  Trace* trace = nullptr;
  NodeTape* tape = nullptr;
  graph::Stage least_stage = graph::Stage::none;
  std::uint64_t last_sequence = 0;
};
inline constinit thread_local ThreadState this_thread;

/// While it lives, a function can be called on stand-ins, to turn what it does into a graph.
class Trace {
 public:
  /// Work that does not depend on the inputs leaves the graph, but for what a kind keeps.
  enum class Kind : std::uint8_t {
    jit,
    body,
    /// It may never run, so it keeps what could fail or go on for ever.
    guarded_body,
    /// It runs at most once, so it keeps everything.
    sealed_body,
  };

  /// With `lanes`, its graph is to be run on a batch of that size, and is no loop's body.
  explicit Trace(Kind kind, std::optional<std::int64_t> lanes = {});
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// A stand-in for the next input.
  Tensor input(const Shape& shape, DType dtype, bool weak = false);

  /// Work that leaves the graph is captured. That is what hoists a loop's invariants, and computes
  /// a jitted function's constants once.
  Recording finish(std::span<const Tensor> outputs);

  /// On any thread. If none is, a handle need not look at its thread's state.
  static bool is_any_open() { return open_count.load(std::memory_order_relaxed) != 0; }
  /// Ids grow with time, over all threads. 0 stands for no trace.
  static std::uint64_t innermost_id() {
    if (!is_any_open()) return 0;
    return this_thread.trace == nullptr ? 0 : this_thread.trace->id_;
  }
  /// The same, as a handle keeps it.
  static std::int64_t innermost_scope() { return static_cast<std::int64_t>(innermost_id()); }
  static bool is_open(std::uint64_t id);
  /// The innermost trace that keeps such a node whatever its inputs, or 0. One must be open.
  static std::uint64_t innermost_to_keep(const graph::Primitive& primitive);

  /// How many lanes a node will have, if it is part of any trace that has some.
  static std::optional<double> lanes_of(const Node& node);
  /// Whether a loop will repeat what is being recorded.
  static bool is_in_loop() {
    return this_thread.trace != nullptr && this_thread.trace->is_in_loop_;
  }

  /// Tells the innermost trace of a new node. One with effects becomes part of it, whether or not
  /// an output needs it.
  static void add(const Tensor& tensor);

  /// Counts one more operation in the open traces, and throws if that is too many.
  static void count_operation();

  /// Whether the node depends on a trace that has ended.
  static bool is_leaked(const Node& node) { return node.trace != 0 && !is_open(node.trace); }
  static void check_not_leaked(const Node& node) {
    if (is_leaked(node)) fail_as_leaked(node);
  }

  /// The traced function has changed a tensor from outside it. A destructor cannot throw, so it
  /// leaves a note for `finish`.
  [[noreturn]] static void fail_captured_change();
  static void note_captured_change() noexcept { this_thread.trace->changed_captured_ = true; }

 private:
  [[noreturn]] static void fail_as_leaked(const Node& node);

  static constinit inline std::atomic<std::int64_t> open_count = 0;

  Nesting nesting_;
  Trace* outer_ = this_thread.trace;
  Trace* outermost_;
  std::size_t operations_ = 0;
  std::uint64_t id_;
  /// The innermost traces, up to this one, that are sealed, and that are sealed or guarded.
  std::uint64_t sealed_id_ = 0;
  std::uint64_t guarded_id_ = 0;
  std::optional<std::int64_t> lanes_;
  bool is_in_loop_;
  /// Outside `jit`, numbers are passed at run time, so that a new one compiles nothing.
  bool compiles_literals_in_;
  bool changed_captured_ = false;
  Draft draft_;
  /// Its nodes that are not in the draft yet.
  std::vector<Tensor> recent_;
  std::vector<Tensor> effects_;
};

/// Throws unless `x` can be read now. For an operation whose result's shape depends on its values.
void require_known(const char* operation, const Tensor& x);

/// The nodes that this thread has recorded since the outermost open derivative began, in order.
/// They keep their inputs, also once they are ready.
class NodeTape {
 public:
  static bool is_open() { return this_thread.tape != nullptr; }
  /// Whether a derivative that is open may go in reverse, for which a loop must keep its history.
  static bool may_reverse() { return is_open() && this_thread.tape->reverse_depth_ > 0; }
  /// How many derivatives are open.
  static std::size_t depth() { return is_open() ? this_thread.tape->depth_ : 0; }
  /// Returns the position of the next node.
  static std::size_t open(bool may_reverse);
  static void close(bool may_reverse) noexcept;

  /// Whether a derivative has begun after this position.
  static bool has_opened_since(std::size_t position) {
    return this_thread.tape->last_opening_ > position;
  }

  static void append(Node& node);
  static std::size_t size() { return this_thread.tape->nodes_.size(); }
  static Node& at(std::size_t position) { return *this_thread.tape->nodes_[position]; }
  /// `Node::kNotTaped` if it is not on this thread's tape.
  static std::size_t position_of(const Node& node) {
    const std::size_t position = node.tape_position.load(std::memory_order_relaxed);
    return position < size() && &at(position) == &node ? position : Node::kNotTaped;
  }

 private:
  /// Each holds a reference.
  SmallVector<Node*, 96> nodes_;
  std::size_t depth_ = 0;
  std::size_t reverse_depth_ = 0;
  std::size_t last_opening_ = 0;
};

/// What is recorded while it lives is of this stage, or a later one: forward work that is done
/// again for a gradient is part of the backward pass.
class StageScope {
 public:
  explicit StageScope(graph::Stage stage) { this_thread.least_stage = std::max(outer_, stage); }
  StageScope(const StageScope&) = delete;
  StageScope& operator=(const StageScope&) = delete;
  ~StageScope() { this_thread.least_stage = outer_; }

  static graph::Stage current() {
    const graph::Stage least = this_thread.least_stage;
    return NodeTape::is_open() ? std::max(least, graph::Stage::forward) : least;
  }

 private:
  graph::Stage outer_ = this_thread.least_stage;
};

/// While it lives, what is recorded is on no tape that is open, and of no stage.
class OutsideDerivatives {
 public:
  OutsideDerivatives() = default;
  OutsideDerivatives(const OutsideDerivatives&) = delete;
  OutsideDerivatives& operator=(const OutsideDerivatives&) = delete;
  ~OutsideDerivatives() {
    this_thread.tape = tape_;
    this_thread.least_stage = stage_;
  }

 private:
  NodeTape* tape_ = std::exchange(this_thread.tape, nullptr);
  graph::Stage stage_ = std::exchange(this_thread.least_stage, graph::Stage::none);
};

}  // namespace jiffy::detail
