#include "transform/batching/groups.hpp"

#include <algorithm>

#include "base/options.hpp"
#include "compile/compile.hpp"
#include "graph/work.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

/// Enough vectors to hide the latency of each other's arithmetic.
constexpr std::int64_t kGroupLanes = 16;

bool is_mostly_light_loops(const graph::Graph& graph) {
  double in_loops = 0;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) != graph::Op::scan) continue;
    const std::int64_t length = graph::Scan::decode(graph.attributes(id)).length;
    if (!is_light(graph.body(id))) return false;
    if (length > 1) in_loops += static_cast<double>(length) * work_of(graph.body(id));
  }
  return in_loops > 0 && 2 * in_loops >= work_of(graph) && is_self_contained(graph);
}

/// Each lane's output, from the stack of the groups' own. The last group overlaps the one before.
Tensor without_groups(const Tensor& stack, std::int64_t size) {
  Shape shape(Dims(stack.shape()).subspan(1));
  const std::int64_t lanes = std::exchange(shape[0], stack.shape(0) * stack.shape(1));
  Tensor all = detail::reshape(stack, shape);
  if (shape[0] == size) return all;
  const std::int64_t rest = size % lanes;
  return join("vmap",
              {range_along(all, 0, 0, size - rest), range_along(all, 0, shape[0] - rest, rest)}, 0);
}

}  // namespace

bool TracedFor::is_gpu() {
  return compile::names_accelerator(current == nullptr ? with_defaults({}).backend : *current);
}

std::vector<Lanes> replay_in_groups(const graph::Graph& graph, std::span<const Lanes> inputs,
                                    std::int64_t size) {
  const auto has_room = [&](graph::NodeId output) { return graph.rank(output) + 2 <= kMaxRank; };
  if (size < graph::kLeastThreads || NodeTape::is_open() || !is_mostly_light_loops(graph) ||
      !std::ranges::all_of(graph.outputs, has_room))
    return replay_batched(graph, inputs, size);

  const bool is_for_gpu = TracedFor::is_gpu();
  if (is_for_gpu && !fits_a_thread(graph)) return replay_batched(graph, inputs, size);
  const std::int64_t lanes = is_for_gpu ? 1 : kGroupLanes;
  const Tensor starts = minimum(iota(ceil_div(size, lanes), int64) * lanes, size - lanes);
  const auto step = [&](std::span<const Tensor> start) {
    std::vector<Lanes> own(inputs.begin(), inputs.end());
    for (auto& [x, is_batched] : own) {
      if (is_batched) x = gather(x, start[0], {.width = lanes, .wraps = false});
    }
    std::vector<Tensor> outputs;
    for (const Lanes& output : replay_batched(graph, own, lanes))
      outputs.push_back(output.batched(lanes));
    return outputs;
  };
  const graph::Scan loop{.length = starts.size(),
                         .parallel = is_for_gpu || work_of(graph) * static_cast<double>(size) >=
                                                       graph::kLeastThreadedWork};
  std::vector<Lanes> outputs;
  for (const Tensor& stack : record_loop("vmap", loop, step, {}, {&starts, 1}))
    outputs.push_back({without_groups(stack, size), true});
  return outputs;
}

}  // namespace jiffy::detail
