#include "compile/cache.hpp"

#include <iterator>
#include <tuple>

#include "base/hash.hpp"
#include "base/per_thread.hpp"
#include "compile/compile.hpp"
#include "graph/work.hpp"

namespace jiffy::compile {

LazyProgram::LazyProgram(const graph::Transcript& transcript, const Options& options) {
  const graph::Computation computation = transcript.computation(options.optimize.value_or(true));
  const graph::Graph& graph = computation.graph;
  for (const graph::NodeId id : graph.outputs)
    outputs.emplace_back(graph.shape(id), graph.dtype(id));
  // A result that cannot fit in memory might take very long to compile.
  for (const graph::NodeId id : std::span(graph.outputs).subspan(computation.state.size()))
    std::ignore = runtime::Buffer(graph.bytes(id));
  is_brief = graph::is_brief(graph);
  runtime::Journal journal;
  executable = compile(computation, options, journal);
}

const LazyProgram* ProgramCache::find(const graph::Transcript& transcript, const Options& options) {
  const auto matches = [&](const Entry& entry) {
    return entry.transcript == transcript && entry.options == options;
  };
  // A loop asks for the same program again, and comparing is quicker than hashing.
  if (!entries_.empty() && matches(entries_.front())) return &entries_.front().program;
  const auto found = by_hash_.find(mix(transcript.hash(), hash_of(options)));
  if (found == by_hash_.end() || !matches(*found->second)) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return &entries_.front().program;
}

const LazyProgram& ProgramCache::get(const graph::Transcript& transcript, const Options& options) {
  if (const LazyProgram* known = find(transcript, options)) return *known;
  const std::uint64_t hash = mix(transcript.hash(), hash_of(options));
  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) erase(found->second);

  LazyProgram program(transcript, options);
  ++compile_count_;
  nodes_ += transcript.size();
  entries_.push_front({hash, options, transcript, std::move(program)});
  by_hash_[hash] = entries_.begin();
  while (size() > kMaxPrograms || (size() > 1 && nodes_ > kMaxNodes)) {
    erase(std::prev(entries_.end()));
  }
  return entries_.front().program;
}

void ProgramCache::erase(std::list<Entry>::iterator entry) {
  nodes_ -= entry->transcript.size();
  by_hash_.erase(entry->hash);
  entries_.erase(entry);
}

ProgramCache& ProgramCache::of_this_thread() { return per_thread<ProgramCache>(); }

}  // namespace jiffy::compile
