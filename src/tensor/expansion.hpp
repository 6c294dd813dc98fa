#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "tensor/draft.hpp"
#include "tensor/record.hpp"

// Small graphs that are traced once, and then recorded as one `composite` node each time.

namespace jiffy::detail {

struct Expansion {
  /// All that the recording captured becomes a table.
  explicit Expansion(Recording recording);

  std::shared_ptr<const graph::Graph> body;
  /// The tables that it uses, which are the body's last parameters. They are not tensors, which a
  /// trace would take for captured state.
  std::vector<std::shared_ptr<Node>> tables;
  /// For whoever traced it.
  std::vector<std::size_t> notes;
};

/// All that an expansion depends on. It starts with the address of whatever makes it.
class ExpansionKey {
 public:
  explicit ExpansionKey(const void* maker) { add(reinterpret_cast<std::intptr_t>(maker)); }

  void add(std::int64_t word) { words_.push_back(word); }
  void add(Dims list) {
    add(std::ssize(list));
    words_.append(list);
  }
  /// Its type and shape.
  void add(const Node& node) {
    std::int64_t* next = words_.extend(1 + node.shape.size());
    *next++ =
        std::ssize(node.shape) << 16 | static_cast<int>(node.dtype) << 8 | (node.weak ? 1 : 0);
    for (const std::int64_t extent : node.shape) *next++ = extent;
  }

  Dims words() const { return words_; }

 private:
  SmallVector<std::int64_t, 256> words_;
};

/// This thread's expansion for the key. `trace` is called only if there is none, and then outside
/// all traces and derivatives.
std::shared_ptr<const Expansion> expansion_for(const ExpansionKey& key,
                                               const std::function<Expansion()>& trace);

/// The node that stands for it. The attributes count the arguments, which the tables will follow.
Tensor record_expansion(const Expansion& expansion, const graph::Composite& attributes,
                        Operands arguments);
Tensor result_of_expansion(const Tensor& node, const graph::Graph& body, std::size_t position);

}  // namespace jiffy::detail
