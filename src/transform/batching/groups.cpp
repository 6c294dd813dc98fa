#include "transform/batching/groups.hpp"

#include <algorithm>

#include "base/options.hpp"
#include "compile/compile.hpp"
#include "graph/work.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/replay.hpp"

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

/// Axis 0 becomes two: which group, and which lane of it. The last lane fills the last group.
Tensor in_groups(const Tensor& x, std::int64_t lanes) {
  const std::int64_t size = x.shape(0);
  Shape missing = x.shape();
  missing[0] = round_up(size, lanes) - size;
  const Tensor whole =
      missing[0] == 0 ? x
                      : join("vmap", {x, broadcast(range_along(x, 0, size - 1, 1), missing)}, 0);
  Shape shape{whole.shape(0) / lanes, lanes};
  shape.append(Dims(missing).subspan(1));
  return detail::reshape(whole, shape);
}

Tensor without_groups(const Tensor& x, std::int64_t size) {
  Shape shape(Dims(x.shape()).subspan(1));
  shape[0] *= x.shape(0);
  return range_along(detail::reshape(x, shape), 0, 0, size);
}

}  // namespace

bool TracedFor::is_gpu() {
  return compile::names_accelerator(current == nullptr ? with_defaults({}).backend : *current);
}

std::vector<Lanes> replay_in_groups(const graph::Graph& graph, std::span<const Lanes> inputs,
                                    std::int64_t size) {
  const auto has_room = [](const Lanes& input) {
    return input.tensor.shape().size() + 2 < kMaxRank;
  };
  if (size < graph::kLeastThreads || NodeTape::is_open() || !is_mostly_light_loops(graph) ||
      !std::ranges::all_of(inputs, has_room))
    return replay_batched(graph, inputs, size);

  const bool is_for_gpu = TracedFor::is_gpu();
  if (is_for_gpu && !fits_a_thread(graph)) return replay_batched(graph, inputs, size);
  const std::int64_t lanes = is_for_gpu ? 1 : kGroupLanes;
  std::vector<Tensor> xs;
  for (const auto& [x, is_batched] : inputs) {
    if (is_batched) xs.push_back(in_groups(x, lanes));
  }
  const auto step = [&](std::span<const Tensor> slices) {
    std::vector<Lanes> own(inputs.begin(), inputs.end());
    for (std::size_t next = 0; Lanes & input : own) {
      if (input.is_batched) input.tensor = slices[next++];
    }
    std::vector<Tensor> outputs;
    for (const Lanes& output : replay_batched(graph, own, lanes))
      outputs.push_back(output.batched(lanes));
    return outputs;
  };
  const graph::Scan loop{.length = ceil_div(size, lanes),
                         .parallel = is_for_gpu || work_of(graph) * static_cast<double>(size) >=
                                                       graph::kLeastThreadedWork};
  std::vector<Lanes> outputs;
  for (const Tensor& stack : record_loop("vmap", loop, step, {}, xs))
    outputs.push_back({without_groups(stack, size), true});
  return outputs;
}

}  // namespace jiffy::detail
