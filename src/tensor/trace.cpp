#include "tensor/trace.hpp"

#include <utility>

#include "base/fail.hpp"

namespace jiffy::detail {

namespace {

std::uint64_t next_trace_id() {
  static std::atomic<std::uint64_t> last;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

[[noreturn]] void fail_as_too_long() {
  fail(
      "a traced or differentiated function has recorded over {} operations, which is the limit; a "
      "C++ loop in it is unrolled, so write that loop with scan or fori_loop, or move it outside",
      kMaxOperations);
}

/// Each level takes a few kilobytes of the stack, and more if it passes through Python.
constexpr int kMaxNesting = 500;
constinit thread_local int nesting = 0;

}  // namespace

Nesting::Nesting() {
  if (nesting == kMaxNesting) {
    fail(
        "transforms, loops and branches are nested over {} deep, which is the limit; both branches "
        "of a cond are traced, so a recursion through it never ends: write that with while_loop",
        kMaxNesting);
  }
  ++nesting;
}

Nesting::~Nesting() { --nesting; }

Trace::Trace(Kind kind, std::optional<std::int64_t> lanes)
    : outermost_(outer_ == nullptr ? this : outer_->outermost_),
      id_(next_trace_id()),
      lanes_(lanes),
      is_in_loop_(is_in_loop() || (!lanes && (kind == Kind::body || kind == Kind::guarded_body))),
      compiles_literals_in_(kind == Kind::jit ||
                            (outer_ != nullptr && outer_->compiles_literals_in_)),
      draft_(id_, compiles_literals_in_) {
  if (outer_ != nullptr) {
    sealed_id_ = outer_->sealed_id_;
    guarded_id_ = outer_->guarded_id_;
  }
  if (kind == Kind::sealed_body) sealed_id_ = id_;
  if (kind == Kind::sealed_body || kind == Kind::guarded_body) guarded_id_ = id_;
  this_thread.trace = this;
  count_up(open_count);
}

Trace::~Trace() {
  count_down(open_count);
  this_thread.trace = outer_;
}

Tensor Trace::input(const Shape& shape, DType dtype, bool weak) {
  auto* node = new Node(shape, dtype);
  node->primitive.op = graph::Op::parameter;
  node->weak = weak;
  node->trace = id_;
  return draft_.add_input(TensorAccess::adopt(node));
}

Recording Trace::finish(std::span<const Tensor> outputs) {
  if (changed_captured_) fail_captured_change();
  for (const Tensor& output : outputs) check_not_leaked(node_of(output));
  return std::move(draft_).finish(effects_, outputs);
}

bool Trace::is_open(std::uint64_t id) {
  const Trace* trace = this_thread.trace;
  while (trace != nullptr && trace->id_ != id) trace = trace->outer_;
  return trace != nullptr;
}

std::uint64_t Trace::innermost_to_keep(const graph::Primitive& primitive) {
  // A node with a body is no value that a graph could capture, so its results stay beside it.
  if (primitive.op == graph::Op::result) return 0;
  const Trace& trace = *this_thread.trace;
  return trace.guarded_id_ != trace.sealed_id_ && primitive.is_risky() ? trace.guarded_id_
                                                                       : trace.sealed_id_;
}

std::optional<double> Trace::lanes_of(const Node& node) {
  std::optional<double> lanes;
  for (const Trace* trace = this_thread.trace; trace != nullptr; trace = trace->outer_) {
    if (trace->lanes_ && trace->id_ <= node.trace)
      lanes = lanes.value_or(1) * static_cast<double>(*trace->lanes_);
  }
  return lanes;
}

void Trace::add(const Tensor& tensor) {
  Trace& trace = *this_thread.trace;
  Node& node = node_of(tensor);
  if (node.primitive.has_effects()) {
    node.trace = trace.id_;
    trace.effects_.push_back(tensor);
  }
  if (node.trace != trace.id_) return;
  trace.recent_.push_back(tensor);
  // Setting a node aside drops its body, from which its results have yet to be recorded.
  if (trace.recent_.size() >= kBatchOfNodes && !NodeTape::is_open() && !has_body(node.primitive.op))
    trace.draft_.set_aside(std::exchange(trace.recent_, {}));
}

void Trace::count_operation() {
  if (++this_thread.trace->outermost_->operations_ > kMaxOperations) fail_as_too_long();
}

void Trace::fail_as_leaked(const Node& node) {
  fail(
      "a traced {}{} is used outside the jit, vmap, loop or branch that traced it; return it from "
      "there instead",
      node.dtype, node.shape);
}

void Trace::fail_captured_change() {
  fail(
      "a traced function changed a tensor that it captured (a model, an optimiser or an Rng, "
      "perhaps), which would happen only once; pass it as an argument instead: to jit by "
      "non-const reference (vmap and checkpoint too), or to a loop in the carry");
}

void require_known(const char* operation, const Tensor& x) {
  const Node& node = node_of(x);
  Trace::check_not_leaked(node);
  if (node.trace == 0) return;
  fail(Error::Kind::type,
       "{}: the result's shape depends on the data, and this {}{} is traced, so it has none yet; "
       "call it outside jit, vmap and loops, or keep the shape fixed with where",
       operation, node.dtype, node.shape);
}

std::size_t NodeTape::open(bool may_reverse) {
  if (this_thread.tape == nullptr) this_thread.tape = new NodeTape;
  ++this_thread.tape->depth_;
  if (may_reverse) ++this_thread.tape->reverse_depth_;
  return this_thread.tape->last_opening_ = size();
}

void NodeTape::close(bool may_reverse) noexcept {
  if (may_reverse) --this_thread.tape->reverse_depth_;
  if (--this_thread.tape->depth_ > 0) return;
  {
    const auto lock = lock_edges();
    for (Node* node : this_thread.tape->nodes_) {
      node->tape_position.store(Node::kNotTaped, std::memory_order_relaxed);
      if (node->is_ready()) node->drop_inputs();
    }
  }
  const std::unique_ptr<NodeTape> closed(std::exchange(this_thread.tape, nullptr));
  for (Node* node : closed->nodes_) release(node);
}

void NodeTape::append(Node& node) {
  const std::size_t position = size();
  if (position >= kMaxOperations) fail_as_too_long();
  this_thread.tape->nodes_.push_back(&node);
  count_up(node.references);
  node.tape_position.store(static_cast<std::uint32_t>(position), std::memory_order_relaxed);
}

}  // namespace jiffy::detail
