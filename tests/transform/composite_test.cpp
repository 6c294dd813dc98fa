#include "tensor/composite.hpp"

#include <cmath>
#include <span>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Tensors = std::vector<Tensor>;

/// A rounded root, whose expansion has no derivative; and the whole part of the root.
Tensors expand_root(std::span<const Tensor> arguments, Dims /*settings*/) {
  const Tensor root = round(sqrt(arguments[0]));
  return {root, astype(root, int32)};
}

void compute_roots(std::span<const graph::HostArray> arguments,
                   std::span<const graph::HostArray> results) {
  for (std::int64_t at = 0; at < element_count(arguments[0].shape); ++at) {
    const float root = std::round(std::sqrt(reinterpret_cast<float*>(arguments[0].first)[at]));
    reinterpret_cast<float*>(results[0].first)[at] = root;
    reinterpret_cast<std::int32_t*>(results[1].first)[at] = static_cast<std::int32_t>(root);
  }
}

constexpr detail::Composite kRoot{
    .name = "root",
    .expand = expand_root,
    .push_forward = [](const detail::Application& use, std::span<const Tensor> tangents)
        -> Tensors { return {tangents[0] / (2 * use.results[0])}; },
    .routine = [](std::span<const Tensor> arguments,
                  Dims /*settings*/) { return arguments[0].size() > 2 ? compute_roots : nullptr; }};

Tensor root_of(const Tensor& x) { return apply_composite(kRoot, {&x, 1})[0]; }

BACKEND_SUITE(Composite);

TEST_P(Composite, TakesDerivativesOfAnyOrderByItsRule) {
  const Tensor four = full({}, 4.0);
  EXPECT_HOLDS(root_of(four), {2});
  EXPECT_HOLDS(grad(root_of)(four), {0.25});
  EXPECT_HOLDS(jit(grad(grad(root_of)))(four), {-1.0 / 32});
  EXPECT_HOLDS(jacobian(root_of)(asarray<float>({4, 16})), {0.25, 0, 0, 0.125});
  EXPECT_HOLDS(jvp(root_of, four, four).second, {1});
}

TEST(CompositeInALongTrace, MayEndABatchOfNodes) {
  // Each root is three nodes, so one of these has a composite at any given place.
  for (int before = 0; before < 3; ++before) {
    const auto roots = [&](Tensor x) {
      for (int turn = 0; turn < before; ++turn) x = abs(x);
      for (int turn = 0; turn < 2000; ++turn) x = root_of(x);
      return x;
    };
    EXPECT_HOLDS(jit(roots, {.backend = "reference"})(full({}, 81.0)), {1});
  }
}

TEST_P(Composite, GivesTheSameByItsRoutineInBatchesAndLoops) {
  const Tensor squares = asarray<float>({1, 16, 256, 81});
  EXPECT_HOLDS(vmap(grad(root_of))(squares), {0.5, 0.125, 1.0 / 32, 1.0 / 18}, 1e-6);
  EXPECT_HOLDS(apply_composite(kRoot, {&squares, 1})[1], {1, 4, 16, 9});
  const auto twice = [](const Tensor& x) {
    return fori_loop(0, 2, [](const Tensor& /*i*/, const Tensor& y) { return root_of(y); }, x);
  };
  EXPECT_HOLDS(jit(twice)(squares), {1, 2, 4, 3});
  EXPECT_HOLDS(grad([&](const Tensor& x) { return sum(twice(x)); })(squares),
               {0.25, 1.0 / 32, 1.0 / 256, 1.0 / 108}, 1e-6);
}

}  // namespace
}  // namespace jiffy::test
