#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/bits.hpp"
#include "graph/primitive.hpp"
#include "jiffy/tensor/tensor.hpp"
#include "runtime/executable.hpp"

// What a `Tensor` points to. A node starts either ready, with a value, or pending, with a primitive
// and its inputs. Evaluation gives a pending node its value and drops its inputs, unless a tape
// still needs them.

namespace jiffy::detail {

/// Where a ready tensor's elements lie.
struct Value {
  /// Empty for borrowed data and for literals.
  runtime::Buffer owner = {};
  /// The first element. Null for a literal, which has the same `literal` at every position.
  std::byte* data = nullptr;
  Strides strides = {};
  Bits literal = 0;
  /// A complex128 literal runs on into this.
  Bits rest = 0;

  /// Uninitialised and row-major.
  static Value allocate(Dims shape, DType dtype) {
    Value value;
    value.take_storage(shape, dtype);
    return value;
  }
  /// The same, for one that is still empty.
  void take_storage(Dims shape, DType dtype);

  bool is_literal() const { return data == nullptr; }
  std::byte* literal_bytes() { return reinterpret_cast<std::byte*>(&literal); }
  runtime::Argument as_input() { return {is_literal() ? literal_bytes() : data, &owner}; }
  runtime::Argument as_output() const { return {data, &owner, true}; }
  /// For the host to read.
  std::byte* address() { return as_input().on_host(); }
  Value viewed(const graph::View& view, DType dtype) const;
};

struct BacklogEntry;

struct Node {
  Node(const Shape& node_shape, DType node_dtype) : dtype(node_dtype), shape(node_shape) {}
  Node(const Shape& node_shape, DType node_dtype, graph::Primitive&& operation)
      : dtype(node_dtype), shape(node_shape), primitive(std::move(operation)) {}

  static void* operator new(std::size_t bytes);
  static void operator delete(void* node);

  bool is_ready() const { return ready.load(std::memory_order_acquire); }
  bool is_taped() const { return tape_position.load(std::memory_order_relaxed) != kNotTaped; }
  /// Ready, and no derivative needs to know where it came from.
  bool is_plain() const { return is_ready() && !is_taped(); }
  bool is_literal() const { return is_plain() && value.is_literal(); }
  /// Of a `result` node whose source is ready.
  const Value& value_in_source() const {
    return (*inputs[0]->results)[static_cast<std::size_t>(primitive.attributes[0])];
  }
  /// Both need `lock_edges`.
  void make_ready(Value&& computed);
  void drop_inputs();

  static constexpr std::uint32_t kNotTaped = ~std::uint32_t{0};

  /// Handles and consumers.
  std::atomic<std::uint32_t> references = 1;
  /// How many times other nodes have it as an input.
  std::atomic<std::uint32_t> consumers = 0;
  std::atomic<std::uint32_t> tape_position = kNotTaped;
  std::atomic<bool> ready = false;
  DType dtype;
  /// A plain number, or computed from nothing else. Always a scalar of the widest dtype of its
  /// kind.
  bool weak = false;
  /// A plain integer is known to be smaller in size than 2 to this power.
  std::uint8_t integer_bits = 64;
  /// Cheap, and recorded in a trace from literals alone, so it is compiled in rather than captured.
  bool constant = false;
  /// Has been computed within a program, which did not keep it.
  bool computed_before = false;
  /// Its storage is about to be overwritten, as `jit` state or by an evaluation.
  bool claimed = false;
  /// Some draft has written it down. Used under `lock_edges`.
  bool drafted = false;
  /// Set for good once it is in a thread's backlog, which may take a reference to it at any time.
  BacklogEntry* listed = nullptr;
  Shape shape;

  Value value;
  /// Of a ready node that had a body.
  std::unique_ptr<std::vector<Value>> results;

  graph::Primitive primitive;
  SmallVector<Node*, 3> inputs;
  /// The innermost trace whose inputs it depends on, or 0.
  std::uint64_t trace = 0;
  /// Greater than its inputs', and increasing in the order that a thread records.
  std::uint64_t sequence = 0;
  /// At least the longest chain of nodes, never yet computed, that ends here.
  std::atomic<std::uint32_t> depth = 0;

  /// Scratch for the holder of `lock_edges`: valid where `epoch` is that of the current walk.
  std::uint32_t mark = 0;
  std::uint64_t epoch = 0;
};

/// Held to follow or drop the inputs of nodes that other threads may share. It is never held while
/// compiling or running.
std::unique_lock<std::mutex> lock_edges();
/// Held to follow or change a `BacklogEntry`. It may be taken under `lock_edges`, but not the
/// reverse.
std::unique_lock<std::mutex> lock_backlogs();

struct TensorAccess {
  static Node* node(const Tensor& tensor) { return tensor.node(); }
  static std::atomic<std::int64_t>& scope(const Tensor& tensor) { return tensor.scope_; }
  static bool is_watched(const Tensor& tensor) {
    return tensor.scope_.load(std::memory_order_relaxed) < 0;
  }
  /// Takes over one reference.
  static Tensor adopt(Node* node) noexcept {
    Tensor tensor;
    tensor.node_ = node;
    return tensor;
  }

  using IndexKind = Index::Kind;
  static IndexKind kind(const Index& index) { return index.kind_; }
  static const Slice& slice(const Index& index) { return index.slice_; }
  static const Tensor& tensor(const Index& index) { return index.tensor_; }
};

/// The trace that was open when a handle was made.
std::int64_t scope_of(const Tensor& handle) noexcept;

[[noreturn]] void fail_without_value();

/// Throws if the tensor has no value.
inline Node& node_of(const Tensor& tensor) {
  Node* node = TensorAccess::node(tensor);
  if (node == nullptr) fail_without_value();
  return *node;
}

inline Node& node_of(Node* node) { return *node; }

/// Another handle to a node.
inline Tensor handle_to(Node& node) {
  count_up(node.references);
  return TensorAccess::adopt(&node);
}

/// Whether that was the last one.
inline bool drop_reference(Node& node) {
  return (node.references.load(std::memory_order_acquire) == 1 && node.listed == nullptr) ||
         count_down(node.references, 1, std::memory_order_acq_rel) == 1;
}
/// With the inputs that only it refers to.
void destroy(Node* node) noexcept;

inline void release(Node* node) noexcept {
  if (drop_reference(*node)) destroy(node);
}

Tensor make_ready(Value value, const Shape& shape, DType dtype, bool weak = false);
/// Row-major and uninitialised, for a program to write.
Tensor make_blank(const Shape& shape, DType dtype, bool weak = false);
/// A ready tensor's elements, in storage that nothing else can see.
Tensor row_major_copy(const Tensor& tensor);
/// A complex one is real, and `value` is its real part.
Tensor make_literal(Bits value, const Shape& shape, DType dtype, bool weak = false);

}  // namespace jiffy::detail
