#include "compile/cache.hpp"

#include <iterator>

#include "base/hash.hpp"
#include "base/per_thread.hpp"
#include "compile/compile.hpp"

namespace jiffy::compile {

const runtime::Executable& ProgramCache::get(graph::Computation computation,
                                             const Options& options) {
  std::uint64_t hash = mix(computation.graph.hash(), hash_of(options));
  for (const Strides& strides : computation.strides) hash = mix_all(hash, strides);
  hash = mix_all(hash, computation.state);

  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) {
    const auto entry = found->second;
    if (entry->options == options && entry->computation == computation) {
      entries_.splice(entries_.begin(), entries_, entry);
      return *entry->executable;
    }
    erase(entry);
  }

  runtime::Journal journal;
  auto executable = compile(computation, options, journal);
  ++compile_count_;
  nodes_ += computation.graph.size();
  entries_.push_front({hash, options, std::move(computation), std::move(executable)});
  by_hash_[hash] = entries_.begin();
  while (size() > kMaxPrograms || (size() > 1 && nodes_ > kMaxNodes)) {
    erase(std::prev(entries_.end()));
  }
  return *entries_.front().executable;
}

void ProgramCache::erase(std::list<Entry>::iterator entry) {
  nodes_ -= entry->computation.graph.size();
  by_hash_.erase(entry->hash);
  entries_.erase(entry);
}

ProgramCache& ProgramCache::of_this_thread() { return per_thread<ProgramCache>(); }

}  // namespace jiffy::compile
