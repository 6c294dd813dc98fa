#include "graph/repetition.hpp"

#include <span>
#include <vector>

#include "base/hash.hpp"

namespace jiffy::graph {
namespace {

/// The least distance at which the words repeat, from Knuth, Morris and Pratt's table of borders.
std::size_t period_of(std::span<const std::uint64_t> words) {
  std::vector<std::size_t> borders(words.size());
  for (std::size_t at = 1, border = 0; at < words.size(); ++at) {
    while (border > 0 && words[at] != words[border]) border = borders[border - 1];
    if (words[at] == words[border]) ++border;
    borders[at] = border;
  }
  return words.size() - borders.back();
}

}  // namespace

std::uint64_t kind_of(const Graph& graph, NodeId id) {
  return mix_all(mix(mix(mix(0, graph.op(id)), graph.fn(id)), graph.dtype(id)), graph.shape(id));
}

Repetition repetition_in(std::span<const std::uint64_t> words) {
  std::size_t first = words.size() / 4;
  std::size_t end = words.size() - first;
  if (first == 0) return {};
  const std::size_t period = period_of(words.subspan(first, end - first));
  if (2 * period > end - first) return {};
  while (first > 0 && words[first - 1] == words[first - 1 + period]) --first;
  while (end < words.size() && words[end] == words[end - period]) ++end;
  return {period, (end - first) / period};
}

Repetition find_repetition(const Graph& graph) {
  Repetition longest;
  const auto consider = [&](const Repetition& found) {
    if (found.length * found.count > longest.length * longest.count) longest = found;
  };
  std::vector<std::uint64_t> words;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    if (op == Op::scan) consider(find_repetition(graph.body(id)));
    // These are shared between steps, or not, by chance.
    if (op == Op::parameter || op == Op::constant || op == Op::iota || op == Op::view) continue;
    words.push_back(kind_of(graph, id));
  }
  consider(repetition_in(words));
  return longest;
}

}  // namespace jiffy::graph
