#include "tensor/retention.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;

/// Below this, a new buffer costs less than the second program that taking one over can need.
constexpr std::int64_t kMinDonorBytes = std::int64_t{16} << 10;

/// Another program might sum in another order, and a tensor's value must not change between reads.
/// A sort would give the same, but is dear, and is stored anyway.
bool is_repeatable(const Node& node) {
  const Op op = node.primitive.op;
  return op != Op::reduce && op != Op::contract && op != Op::scan && op != Op::composite &&
         op != Op::argsort;
}

bool only_shows_input(const Node& node) {
  const Op op = node.primitive.op;
  const Fn fn = node.primitive.fn;
  return op == Op::view || (op == Op::map && (fn == Fn::copy || fn == Fn::stop_gradient));
}

/// Whether it can usually be computed on top of its first input.
bool works_in_place(const Node& node) {
  const Op op = node.primitive.op;
  return (op == Op::map || op == Op::update || op == Op::scatter) && !only_shows_input(node) &&
         node.inputs[0]->dtype == node.dtype;
}

}  // namespace

bool Retention::is_alias(const Node& node) const {
  return node.primitive.op == Op::result ? is_kept(*node.inputs[0]) : only_shows_input(node);
}

Retention::Retention(const Linearizer& linearizer, std::span<Node* const> wanted)
    : linearizer_(linearizer) {
  fates_.resize(linearizer.met_count());
  for (const Node* node : wanted) fate(*node).kept = true;
  for (std::size_t at = linearizer.nodes().size(); at-- > 0;) decide(*linearizer.nodes()[at]);
}

inline void Retention::decide(const Node& node) {
  Fate& own = fate(node);
  const std::uint32_t consumers = node.consumers.load(std::memory_order_relaxed);
  const bool has_handle = node.references.load(std::memory_order_acquire) > consumers;
  own.kept = own.kept || consumers > own.consumers || (has_handle && node.computed_before) ||
             ((has_handle || own.needed) && !is_repeatable(node));
  const bool lingers = !own.kept && (has_handle || own.needed);
  const bool shows_input = own.kept && only_shows_input(node);
  const bool needs_inputs = lingers || node.is_taped() || shows_input;
  for (const Node* input : node.inputs) {
    Fate& theirs = fate(*input);
    ++theirs.consumers;
    theirs.needed = theirs.needed || needs_inputs;
    // New work on a value that was thrown away once: a loop would go on recomputing it.
    if (input->computed_before && !node.computed_before) theirs.kept = true;
  }
  if (shows_input) fate(*node.inputs[0]).kept = true;
}

Node* Retention::take_donor(const Node& node) {
  if (!works_in_place(node) || element_count(node.shape) * bytes_of(node.dtype) < kMinDonorBytes) {
    return nullptr;
  }
  Node* source = node.inputs[0];
  while (linearizer_.is_interior(*source)) {
    if (is_kept(*source) || !works_in_place(*source)) return nullptr;
    source = source->inputs[0];
  }
  Fate& theirs = fate(*source);
  if (theirs.needed || source->references.load(std::memory_order_acquire) != theirs.consumers ||
      !source->value.owner.is_unique() || !is_row_major(source->shape, source->value.strides)) {
    return nullptr;
  }
  theirs.needed = true;
  return source;
}

}  // namespace jiffy::detail
