#pragma once

#include "tensor/node.hpp"

// Pending work keeps its inputs alive. `record` bounds the length of one chain, but a loop may
// leave any number of short ones behind, such as a list of losses that each hold a batch.
//
// So each thread lists its pending nodes that are smaller than their inputs, without keeping them
// alive. Whenever tensors have taken some tens of megabytes more, it runs those that were already
// there the last time. Newer work is left alone, so what is being recorded still fuses.

namespace jiffy::detail {

/// Whether running such a node could free much of what it holds.
inline bool may_shrink(graph::Op op) {
  return op == graph::Op::reduce || op == graph::Op::contract || op == graph::Op::gather ||
         op == graph::Op::scan || op == graph::Op::composite;
}

/// Takes note of such a node, which is new and in no trace. This may run older work.
void add_to_backlog(Node& node);

/// For a node that is `listed`, and is about to be freed.
void drop_from_backlog(Node& node) noexcept;

}  // namespace jiffy::detail
