// Models whose batch is cut into tiles, against `reference`. A small cache makes small models do.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/jiffy.hpp"
#include "optimize/optimize.hpp"
#include "schedule/batch/tiles.hpp"
#include "support/backends.hpp"
#include "support/computation.hpp"
#include "support/targets.hpp"

namespace jiffy::test {
namespace {

struct TiledModel {
  std::string name;
  /// -1 is the batch.
  std::vector<Shape> shapes;
  TensorFunction function;
};

TensorFunction with_gradients(Tensor (*loss)(const std::vector<Tensor>&)) {
  return [loss](const std::vector<Tensor>& x) {
    auto [value, gradients] = value_and_grad(loss)(x);
    gradients.push_back(value);
    return gradients;
  };
}

Tensor two_layers(const Tensor& x, const Tensor& first, const Tensor& second) {
  return tanh(matmul(tanh(matmul(x, first)), transpose(second)));
}

std::vector<TiledModel> tiled_models() {
  using X = const std::vector<Tensor>&;
  return {{"dense", {{-1, 3}, {3, 40}, {33, 40}}, with_gradients([](X x) {
             return mean(square(two_layers(x[0], x[1], x[2])));
           })},
          {"batch last", {{2, -1}, {9, 2}, {7, 9}}, with_gradients([](X x) {
             return sum(tanh(matmul(x[2], tanh(matmul(x[1], x[0])))));
           })},
          {"batch merged with time", {{-1, 4, 2}, {2, 24}, {16, 24}}, with_gradients([](X x) {
             const Tensor rows = two_layers(reshape(x[0], {-1, 2}), x[1], x[2]);
             return sum(square(mean(reshape(rows, {-1, 4, 16}), 1)));
           })},
          {"batch norm", {{-1, 2}, {2, 30}, {3, 30}, {3, 30}}, with_gradients([](X x) {
             const Tensor hidden = two_layers(x[0], x[1], x[2]);
             return sum(two_layers(hidden - mean(hidden, 0), x[3], x[2]));
           })},
          {"convolution", {{-1, 1, 8, 8}, {3, 1, 3, 3}, {2, 3, 2, 2}}, with_gradients([](X x) {
             const Tensor pooled = max_pool2d(tanh(conv2d(x[0], x[1], {}, {.padding = 1})), 2);
             return sum(square(flatten(conv2d(pooled, x[2]), 1)));
           })},
          {"attention", {{5, -1, 2}, {2, 8}}, with_gradients([](X x) {
             const Tensor h = moveaxis(tanh(matmul(x[0], x[1])), 0, 1);
             return sum(square(nn::scaled_dot_product_attention(h, h, h, {.is_causal = true})));
           })},
          {"rows, extremes and positions", {{-1, 2}, {2, 48}, {40, 48}}, [](X x) {
             const Tensor y = two_layers(flip(x[0], 0), x[1], x[2]);
             const Tensor best = max(y, 1);
             return std::vector{best, min(y, 0), sum(best * arange(best.size())), best - best(0)};
           }}};
}

std::vector<Tensor> run_for(const schedule::Target& target, const graph::Computation& computation,
                            const std::vector<Tensor>& inputs) {
  const graph::Graph& graph = computation.graph;
  std::vector<std::vector<std::byte>> buffers;
  buffers.reserve(inputs.size() + graph.outputs.size());
  std::vector<runtime::Argument> addresses;
  addresses.reserve(buffers.capacity());
  for (const Tensor& x : inputs) addresses.push_back({buffers.emplace_back(x.to_bytes()).data()});
  for (const graph::NodeId id : graph.outputs) {
    addresses.push_back({buffers.emplace_back(8 * element_count(graph.shape(id))).data()});
  }
  native::compile_for(target, computation)->run(addresses);
  std::vector<Tensor> results;
  results.reserve(graph.outputs.size());
  for (const graph::NodeId id : graph.outputs) {
    results.push_back(
        from_bytes(buffers[inputs.size() + results.size()], Shape(graph.shape(id)), float64));
  }
  return results;
}

bool is_tiled(const schedule::Target& target, const graph::Computation& computation) {
  std::vector<schedule::Location> parameters;
  parameters.reserve(computation.strides.size());
  for (const Strides& strides : computation.strides) parameters.push_back({{}, strides});
  const graph::Graph tiled =
      schedule::tile_batches(optimize::optimize(computation.graph), parameters, target, {});
  return tiled.total_size() > tiled.size();
}

class BatchTiles : public OnEachIsa {};
ISA_SUITE(BatchTiles);

TEST_P(BatchTiles, ChangeOnlyRoundingAndThreadsChangeNothing) {
  const ScopedBackend oracle("reference");
  schedule::Target small = target();
  small.level2_bytes = 8 << 10;
  small.overhead_scale = 0.01;
  Rng rng(0);
  for (auto& [name, shapes, function] : tiled_models()) {
    for (const std::int64_t batch : {64, 67, 150}) {
      SCOPED_TRACE(text("{}, with a batch of {}", name, batch));
      std::vector<Shape> sized = shapes;
      std::ranges::replace(sized[0], -1, batch);
      std::vector<Tensor> inputs;
      inputs.reserve(sized.size());
      for (const Shape& shape : sized) inputs.push_back(rng.normal(shape, 0.0, 0.5, float64));
      eval(inputs);
      const graph::Computation computation = computation_of(function, sized, 0, float64);
      EXPECT_TRUE(is_tiled(small, computation));

      const std::vector<Tensor> expected = function(inputs);
      small.threads = 1;
      const std::vector<Tensor> alone = run_for(small, computation, inputs);
      small.threads = 3;
      const std::vector<Tensor> shared = run_for(small, computation, inputs);
      for (std::size_t at = 0; at < expected.size(); ++at) {
        EXPECT_LE(max(abs(alone[at] - expected[at])).item<double>(),
                  1e-11 * max(abs(expected[at])).item<double>())
            << "result " << at;
        EXPECT_EQ(shared[at].to_bytes(), alone[at].to_bytes()) << "result " << at;
      }
    }
  }
}

}  // namespace
}  // namespace jiffy::test
