#pragma once

#include <cstdint>
#include <span>

#include "tensor/linearize.hpp"

namespace jiffy::detail {

/// Decides what is left once some pending nodes have run.
///
/// A node is *kept*, and so becomes ready, if it was asked for or if later work would otherwise
/// compute it again. A node that is not kept is free to be fused away. It *lingers* if someone can
/// still reach it, and would then be computed again from its inputs.
class Retention {
 public:
  Retention(const Linearizer& linearizer, std::span<Node* const> wanted);

  bool is_kept(const Node& node) const { return fate(node).kept; }
  /// Whether a kept node's value is just a way of looking at its input's.
  bool is_alias(const Node& node) const;

  /// A ready node whose storage this kept node may take over, because nothing will read it again.
  /// Each is offered once. Null if there is none.
  Node* take_donor(const Node& node);

 private:
  struct Fate {
    /// Its uses by the nodes that are about to run.
    std::uint32_t consumers = 0;
    bool kept = false;
    /// Its value may be needed, through a consumer, after they have run.
    bool needed = false;
  };

  Fate& fate(const Node& node) { return fates_[Linearizer::index_of(node)]; }
  const Fate& fate(const Node& node) const { return fates_[Linearizer::index_of(node)]; }
  void decide(const Node& node);

  const Linearizer& linearizer_;
  SmallVector<Fate, 128> fates_;
};

}  // namespace jiffy::detail
