#include "tensor/expansion.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/hash.hpp"
#include "base/per_thread.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/reads.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

class ExpansionCache {
 public:
  std::shared_ptr<const Expansion> find(Dims key) {
    // A loop asks for the same again, and comparing is quicker than hashing.
    if (last_ != nullptr && std::ranges::equal(last_->key, key)) return last_->expansion;
    const auto found = entries_.find(mix_all(0, key));
    if (found == entries_.end() || !std::ranges::equal(found->second.key, key)) return nullptr;
    return (last_ = &found->second)->expansion;
  }

  std::shared_ptr<const Expansion> add(Dims key, Expansion expansion) {
    nodes_ += expansion.body->size();
    if (entries_.size() >= kMaxExpansions || nodes_ > kMaxNodes) *this = {};
    last_ = &entries_[mix_all(0, key)];
    *last_ = {{key.begin(), key.end()}, std::make_shared<const Expansion>(std::move(expansion))};
    return last_->expansion;
  }

 private:
  /// It forgets them all once it has more.
  static constexpr std::size_t kMaxExpansions = 512;
  static constexpr std::size_t kMaxNodes = std::size_t{1} << 20;

  struct Entry {
    std::vector<std::int64_t> key;
    std::shared_ptr<const Expansion> expansion;
  };

  std::unordered_map<std::uint64_t, Entry> entries_;
  Entry* last_ = nullptr;
  std::size_t nodes_ = 0;
};

}  // namespace

Expansion::Expansion(Recording recording)
    : body(std::make_shared<const graph::Graph>(std::move(recording.graph))) {
  tables.reserve(recording.captured.size());
  for (const Tensor& table : recording.captured) {
    count_up(node_of(table).references);
    tables.emplace_back(&node_of(table), release);
  }
}

std::shared_ptr<const Expansion> expansion_for(const ExpansionKey& key,
                                               const std::function<Expansion()>& trace) {
  if (auto known = per_thread<ExpansionCache>().find(key.words())) return known;
  const Unobserved unobserved;
  const OutsideTraces outside_traces;
  const OutsideDerivatives outside_derivatives;
  const AuxiliaryScope auxiliary(false);
  return per_thread<ExpansionCache>().add(key.words(), trace());
}

Tensor record_expansion(const Expansion& expansion, const graph::Composite& attributes,
                        Operands arguments) {
  SmallVector<Node*, 32> inputs(arguments);
  for (const auto& table : expansion.tables) inputs.push_back(table.get());
  return record_with_body(
      {.op = graph::Op::composite, .attributes = attributes.encode(), .body = expansion.body},
      Operands(inputs));
}

Tensor result_of_expansion(const Tensor& node, const graph::Graph& body, std::size_t position) {
  const graph::NodeId id = body.outputs[position];
  return result(node, position, Shape(body.shape(id)), body.dtype(id));
}

}  // namespace jiffy::detail
