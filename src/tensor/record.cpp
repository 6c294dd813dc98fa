#include "tensor/record.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "base/hash.hpp"
#include "graph/ordering.hpp"
#include "graph/scalar.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/tree.hpp"
#include "tensor/backlog.hpp"
#include "tensor/complex.hpp"
#include "tensor/linearize.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;
using graph::View;

/// A chain of pending nodes runs unasked between this depth and twice it.
constexpr std::uint32_t kPendingDepth = 512;

constinit thread_local std::uint64_t last_cut = 0;

/// A chain also keeps its ready inputs alive, so each of those counts as more nodes the larger it
/// is.
std::uint32_t weight_of(const Node& ready) {
  constexpr std::int64_t kBytesPerNode = std::int64_t{256} << 10;
  return static_cast<std::uint32_t>(
      std::min<std::int64_t>(ready.value.owner.size() / kBytesPerNode, kPendingDepth / 8));
}

inline void update_depth(Node& node) {
  std::uint32_t depth = 0;
  std::uint32_t weight = 0;
  for (const Node* input : node.inputs) {
    if (input->is_ready()) {
      weight = std::max(weight, weight_of(*input));
    } else {
      depth = std::max(depth, input->depth.load(std::memory_order_relaxed) + 1);
    }
  }
  node.depth.store(depth + weight, std::memory_order_relaxed);
}

/// A cut also shortens the chains that branch off the one that it runs, and their depths still
/// count that part. Going by those would cut again at once, and somewhere else each time.
void refresh_depths(const Tensor& tensor) {
  const auto lock = lock_edges();
  const Linearizer linearizer(std::array{&node_of(tensor)}, [](const Node& node) {
    return !node.is_ready() && !node.computed_before;
  });
  for (Node* node : linearizer.nodes()) update_depth(*node);
}

std::uint64_t likeness_of(const Node& node) {
  const auto lock = lock_edges();
  std::uint64_t likeness = mix_all(mix(mix(0, node.primitive.op), node.primitive.fn), node.shape);
  for (const Node* input : node.inputs) {
    likeness = mix(mix(likeness, input->primitive.op), input->primitive.fn);
  }
  return likeness;
}

/// Cuts a long chain at a node like the one where the last was cut. A loop's pieces are then the
/// same program each time, which a fixed depth would not give.
void cut_chain(Node& node) {
  const std::uint64_t likeness = likeness_of(node);
  if (likeness != last_cut && node.depth < 2 * kPendingDepth) return;
  const Tensor tensor = handle_to(node);
  refresh_depths(tensor);
  if (node.depth < (likeness == last_cut ? 1 : 2) * kPendingDepth) return;
  last_cut = likeness;
  eval(tensor);
}

inline void bound_pending_work(Node& node) {
  if (node.depth >= kPendingDepth && !node.is_ready() && !node.is_taped()) cut_chain(node);
}

/// Whether work on constants is better done wherever it is used than done once and loaded.
bool is_free_to_repeat(const graph::Primitive& primitive, const Shape& shape) {
  constexpr int kMaxCost = 3;
  if (primitive.op != Op::map)
    return primitive.op == Op::iota || primitive.op == Op::view || primitive.op == Op::reshape;
  // A copy that is not a label may be a stand-in for `grad` to watch. That must stay one node,
  // inside a loop and outside.
  if (primitive.fn == Fn::copy) return !primitive.attributes.empty();
  return shape.empty() || graph::traits(primitive.fn).cost <= kMaxCost;
}

void place_in_trace(Node& node) {
  const auto is_constant = [](const Node* input) { return input->constant || input->is_literal(); };
  node.constant = std::ranges::all_of(node.inputs, is_constant) &&
                  is_free_to_repeat(node.primitive, node.shape);
  // A result stays with its source, which is no value that a trace could capture.
  if (node.constant || node.primitive.op == Op::result) return;
  node.trace = is_made_for_each_call(node.primitive)
                   ? Trace::innermost_id()
                   : std::max(node.trace, Trace::innermost_to_keep(node.primitive));
}

bool only_moves_bits(Fn fn) {
  return fn == Fn::copy || fn == Fn::stop_gradient || fn == Fn::convert || fn == Fn::bitcast ||
         fn == Fn::select;
}

void check_has_slices(const Tensor& array, const Tensor& indices, const graph::Lookup& lookup) {
  if (array.shape()[lookup.axis] > 0 || indices.size() == 0) return;
  fail(Error::Kind::index, "every index is out of range for axis {} of shape {}, which is empty",
       lookup.axis, array.shape());
}

/// Its own inverse: it turns unsigned integers into signed ones in the same order, or back.
Tensor with_top_bit_flipped(const Tensor& x, DType dtype) {
  const Bits top = Bits{1} << (8 * size_of(dtype) - 1);
  const Tensor bit = make_literal(load_bits(&top, dtype), x.shape(), dtype);
  return map(Fn::bit_xor, {convert(x, dtype), bit}, dtype);
}

/// Values in the order of `x`, in one of the dtypes that a back end sorts.
Tensor sortable(const Tensor& x) {
  refuse_complex("sort", x.dtype());
  if (is_floating(x.dtype())) return widened(x);
  if (size_of(x.dtype()) < 4) return convert(x, int32);
  if (is_signed_integer(x.dtype())) return x;
  return with_top_bit_flipped(x, x.dtype() == uint32 ? int32 : int64);
}

template <class... Tensors>
std::array<Node*, sizeof...(Tensors)> nodes(const Tensors&... tensors) {
  return {&node_of(tensors)...};
}

Tensor replace_part(Fn fn, const Tensor& base, const View& part, const Tensor& value) {
  if (value.size() == 0) return base;
  return record({.op = Op::update, .fn = fn, .attributes = part.encode()}, nodes(base, value),
                base.shape(), base.dtype());
}

/// Gives a new node its inputs, and its place in this thread's traces and tape.
[[gnu::always_inline]] inline Tensor linked(Node* node, Op op, Operands inputs, bool weak) {
  Tensor tensor = TensorAccess::adopt(node);
  ThreadState& thread = this_thread;
  const bool tracing = thread.trace != nullptr;
  const bool taping = thread.tape != nullptr;
  // Neither a tape nor a node with its results is cut up, so work is cut where it enters them.
  const bool indivisible = taping || has_body(op) || op == Op::result;
  if (tracing) Trace::count_operation();
  graph::Primitive& primitive = node->primitive;
  primitive.stage = std::max(primitive.stage, StageScope::current());
  if (!inputs.empty() && inputs[0]->dtype == float64 && !has_body(op)) {
    primitive.is_auxiliary = primitive.is_auxiliary || weak || AuxiliaryScope::applies() ||
                             std::ranges::any_of(inputs, &Node::weak);
  }
  node->weak = weak;
  std::uint64_t trace = 0;
  std::uint64_t sequence = 0;
  for (Node* input : inputs) {
    Trace::check_not_leaked(*input);
    if (!tracing && indivisible && op != Op::result) bound_pending_work(*input);
    trace = std::max(trace, input->trace);
    sequence = std::max(sequence, input->sequence);
  }
  node->trace = trace;
  node->sequence = thread.last_sequence = std::max(thread.last_sequence, sequence) + 1;
  Node** edge = node->inputs.extend(inputs.size());
  for (Node* input : inputs) {
    *edge++ = input;
    count_up(input->references);
    count_up(input->consumers);
  }
  if (tracing) place_in_trace(*node);
  // Only work outside traces is ever cut.
  if (node->trace == 0) update_depth(*node);
  if (taping) NodeTape::append(*node);
  if (tracing) {
    Trace::add(tensor);
  } else if (op != Op::map && primitive.has_effects()) {
    eval(tensor);
  } else {
    if (may_shrink(op)) add_to_backlog(*node);
    if (!indivisible) bound_pending_work(*node);
  }
  return tensor;
}

}  // namespace

Tensor record(graph::Primitive primitive, Operands inputs, const Shape& shape, DType dtype,
              bool weak) {
  const Op op = primitive.op;
  const bool sums = op == Op::reduce || op == Op::contract;
  if (element_count(shape) == 0 || (sums && element_count(inputs[0]->shape) == 0)) {
    for (const Node* input : inputs) Trace::check_not_leaked(*input);
    return make_literal(sums ? graph::identity_of(primitive.fn, dtype) : 0, shape, dtype);
  }
  return linked(new Node(shape, dtype, std::move(primitive)), op, inputs, weak);
}

Tensor record(graph::Primitive primitive, std::span<const Tensor> inputs, const Shape& shape,
              DType dtype, bool weak) {
  SmallVector<Node*, 3> operands;
  for (const Tensor& input : inputs) operands.push_back(&node_of(input));
  return record(std::move(primitive), Operands(operands), shape, dtype, weak);
}

Tensor map(Fn fn, std::initializer_list<TensorRef> operands, DType dtype, bool weak) {
  const Tensor& last = std::rbegin(operands)->tensor;
  const Node& last_node = node_of(last);
  const DType operand = last_node.dtype;
  if (is_complex(operand) && !only_moves_bits(fn))
    return map_complex(fn, operands.begin()->tensor, last, weak);
  if (is_half(operand) && !only_moves_bits(fn)) {
    const Tensor first = widened(operands.begin()->tensor);
    const DType wide = arithmetic_type(dtype);
    return convert(
        operands.size() == 1 ? map(fn, {first}, wide) : map(fn, {first, widened(last)}, wide),
        dtype);
  }
  std::array<Node*, 3> inputs{};
  std::ranges::transform(operands, inputs.begin(), [](TensorRef x) { return &node_of(x.tensor); });
  const Operands given(inputs.data(), operands.size());
  if (element_count(last_node.shape) == 0) return record({}, given, last_node.shape, dtype);
  // Most nodes are made here, so this one's primitive is written where it lies.
  auto* node = new Node(last_node.shape, dtype);
  node->primitive.op = Op::map;
  node->primitive.fn = fn;
  return linked(node, Op::map, given, weak);
}

Tensor alias(const Tensor& x, Fn fn) { return map(fn, {x}, x.dtype(), node_of(x).weak); }

Tensor weak_if(bool weak, const Tensor& x) {
  return weak && !node_of(x).weak ? map(Fn::copy, {x}, x.dtype(), true) : x;
}

Tensor converted_literal(const Node& node, DType dtype, const Shape& shape) {
  // Zero has the same bits in every dtype.
  if (node.dtype == dtype || node.value.literal == 0)
    return make_literal(node.value.literal, shape, dtype);
  const FloatMode mode(node.dtype != float32 && dtype != float32);
  return make_literal(graph::convert_bits(node.value.literal, node.dtype, dtype), shape, dtype);
}

Tensor convert(const Tensor& x, DType dtype) {
  const Node& node = node_of(x);
  if (node.dtype == dtype && !node.weak) return x;
  if (is_complex(node.dtype) || is_complex(dtype)) return convert_complex(x, dtype);
  if (node.is_literal()) return converted_literal(node, dtype, node.shape);
  // float32 holds every half, and every narrow integer, so going through it rounds only once.
  const bool is_exact_in_float32 = size_of(node.dtype) <= 2;
  if ((is_half(node.dtype) || is_half(dtype)) && is_exact_in_float32 && dtype != float32) {
    return convert(convert(x, float32), dtype);
  }
  return map(Fn::convert, {x}, dtype);
}

Tensor typed(const Tensor& x) { return convert(x, x.dtype()); }

Tensor widened(const Tensor& x) { return is_half(x.dtype()) ? convert(x, float32) : x; }

Tensor iota(std::int64_t extent, DType dtype) {
  return record({.op = Op::iota}, Operands(), {extent}, dtype);
}

Tensor view(const Tensor& x, const View& view, const Shape& shape) {
  const Node& node = node_of(x);
  if (shape == node.shape && view == View::identity(shape)) return x;
  if (node.is_plain() && element_count(shape) > 0) {
    return make_ready(node.value.viewed(view, node.dtype), shape, node.dtype);
  }
  return record({.op = Op::view, .attributes = view.encode()}, nodes(x), shape, node.dtype);
}

Tensor broadcast(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : view(x, View::broadcast(x.shape(), shape), shape);
}

Tensor permute(const Tensor& x, Dims order) {
  View permutation = View::origin(order.size());
  Shape shape;
  for (const std::int64_t axis : order) {
    shape.push_back(x.shape(axis));
    permutation.add_axis(shape.back(), static_cast<std::size_t>(axis));
  }
  return view(x, permutation, shape);
}

Tensor move_axes(const Tensor& x, std::size_t from, std::size_t to, std::size_t count) {
  Axes order;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) order.push_back(axis);
  std::int64_t* first = order.begin();
  if (to < from) {
    std::rotate(first + to, first + from, first + from + count);
  } else {
    std::rotate(first + from, first + from + count, first + to + count);
  }
  return permute(x, order);
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  const Node& node = node_of(x);
  // Adding or dropping axes of extent 1 is a view, which the compiler can fuse through.
  View same_axes = View::origin(node.shape.size());
  std::size_t axis = 0;
  for (const std::int64_t extent : shape) {
    while (extent != 1 && axis < node.shape.size() && node.shape[axis] == 1) ++axis;
    if (extent != 1 && (axis == node.shape.size() || node.shape[axis] != extent)) break;
    same_axes.add_axis(extent, axis);
    if (extent != 1) ++axis;
  }
  if (same_axes.walks.size() == shape.size()) return view(x, same_axes, shape);

  if (node.is_plain()) {
    if (auto strides = reshaped_strides(node.shape, node.value.strides, shape)) {
      Value value = node.value;
      value.strides = std::move(*strides);
      return make_ready(std::move(value), shape, node.dtype);
    }
  }
  return record({.op = Op::reshape}, nodes(x), shape, node.dtype);
}

Tensor update(const Tensor& base, const View& part, const Tensor& value) {
  return replace_part(Fn::copy, base, part, value);
}

Tensor fill(const Tensor& base, const View& part, const Tensor& value) {
  return replace_part(Fn::add, base, part, value);
}

Tensor gather(const Tensor& source, const Tensor& indices, const graph::Lookup& lookup) {
  check_has_slices(source, indices, lookup);
  const Shape shape = lookup.slices_shape(source.shape(), indices.shape());
  check_shape("index", shape);
  return record({.op = Op::gather, .attributes = lookup.encode()}, nodes(source, indices), shape,
                source.dtype());
}

Tensor scatter(Fn combine, const Tensor& base, const Tensor& indices, const Tensor& slices,
               const graph::Lookup& lookup) {
  check_has_slices(base, indices, lookup);
  if (combine == Fn::maximum || combine == Fn::minimum)
    refuse_complex(graph::traits(combine).name, base.dtype());
  if (slices.size() == 0) return base;
  if (is_half(base.dtype()) && combine != Fn::copy) {
    return convert(scatter(combine, widened(base), indices, widened(slices), lookup), base.dtype());
  }
  return record({.op = Op::scatter, .fn = combine, .attributes = lookup.encode()},
                nodes(base, indices, slices), base.shape(), base.dtype());
}

Tensor after_check(const Tensor& x, const Tensor& indices, const graph::Check& check) {
  if (indices.size() == 0) return x;
  const Tensor passed =
      record({.op = Op::check, .attributes = check.encode()}, nodes(indices), {}, bool_);
  return map(Fn::select, {broadcast(passed, x.shape()), x, make_literal(0, x.shape(), x.dtype())},
             x.dtype(), node_of(x).weak);
}

Tensor argsort(const Tensor& x, bool descending, std::optional<std::int64_t> count) {
  Shape shape = x.shape();
  shape.back() = count.value_or(shape.back());
  const Tensor keys = sortable(x);
  return record({.op = Op::argsort, .attributes = graph::Ordering{descending}.encode()},
                nodes(keys), shape, int64);
}

Tensor sorted(const Tensor& x, bool descending) {
  const Tensor keys = sortable(x);
  const graph::Ordering ordering{.descending = descending, .gives_values = true};
  const Tensor values = record({.op = Op::argsort, .attributes = ordering.encode()}, nodes(keys),
                               x.shape(), keys.dtype());
  return x.dtype() == uint32 || x.dtype() == uint64 ? with_top_bit_flipped(values, x.dtype())
                                                    : convert(values, x.dtype());
}

Tensor reduce(Fn combine, const Tensor& x, AxisSet axes) {
  if (axes == 0) return x;
  if (is_complex(x.dtype())) {
    if (combine != Fn::add) fail_as_complex(graph::traits(combine).name, x.dtype());
    return from_parts(
        {reduce(combine, real_part(x), axes), reduce(combine, imaginary_part(x), axes)});
  }
  if (is_half(x.dtype())) return convert(reduce(combine, widened(x), axes), x.dtype());
  return record({.op = Op::reduce, .fn = combine, .attributes = {static_cast<std::int64_t>(axes)}},
                nodes(x), without_axes(x.shape(), axes), x.dtype());
}

Tensor contract(const Tensor& a, const Tensor& b, Dims labels, std::size_t rank) {
  if (is_complex(a.dtype()) || is_complex(b.dtype())) return contract_complex(a, b, labels, rank);
  if (is_half(a.dtype())) return convert(contract(widened(a), widened(b), labels, rank), a.dtype());
  Shape shape = graph::Contraction(labels, a.shape(), b.shape()).extents;
  check_shape("matmul", shape);
  shape.resize(rank);
  return record({.op = Op::contract, .fn = Fn::add, .attributes = graph::Attributes(labels)},
                nodes(a, b), shape, a.dtype());
}

void observe(const graph::Observation& observation, std::span<const Tensor> values) {
  record({.op = Op::observe, .attributes = observation.encode()}, values, {}, bool_);
}

bool is_made_for_each_call(const graph::Primitive& primitive) {
  return primitive.has_rules() && NodeTape::may_reverse();
}

Tensor result(const Tensor& source, std::size_t position, const Shape& shape, DType dtype,
              bool weak) {
  return record({.op = Op::result, .attributes = {static_cast<std::int64_t>(position)}},
                nodes(source), shape, dtype, weak);
}

}  // namespace jiffy::detail
