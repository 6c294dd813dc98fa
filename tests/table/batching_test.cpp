#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "table/agreement.hpp"
#include "table/each_row.hpp"
#include "table/samples.hpp"

namespace jiffy::test {
namespace {

constexpr std::uint64_t kBatchSize = 3;

bool is_batchable(const Row& row) {
  return row.arguments.front().domain != Argument::Domain::absent && !row.is(kDataDependent);
}

/// Batching treats every dtype alike, so one is enough.
DType dtype_to_batch(const Row& row) {
  for (const DType dtype : {float32, int32, uint32}) {
    if (row.accepts(dtype)) return dtype;
  }
  return bool_;
}

/// Each tensor of the lists, stacked with its counterparts.
Tensors stacked(const std::vector<Tensors>& lists) {
  Tensors stacks;
  for (std::size_t at = 0; at < lists.front().size(); ++at) {
    Tensors counterparts;
    counterparts.reserve(lists.size());
    for (const Tensors& list : lists) counterparts.push_back(list[at]);
    stacks.push_back(stack(counterparts));
  }
  eval(stacks);
  return stacks;
}

/// Maps `count` neighbouring arguments, and shares the rest.
void check_batching(const Row& row, std::ptrdiff_t first, std::ptrdiff_t count) {
  const DType dtype = dtype_to_batch(row);
  const auto call = [&](const Tensors& mapped, Tensors arguments) {
    std::ranges::copy(mapped, arguments.begin() + first);
    return row(arguments, dtype);
  };
  const Tensors shared = draw_arguments(row, dtype);
  std::vector<Tensors> inputs;
  std::vector<Tensors> outputs;
  for (std::uint64_t seed = 1; seed <= kBatchSize; ++seed) {
    const Tensors drawn = draw_arguments(row, dtype, seed);
    inputs.emplace_back(drawn.begin() + first, drawn.begin() + first + count);
    outputs.push_back(call(inputs.back(), shared));
  }
  const Tensors batch = stacked(inputs);
  const Tensors expected = stacked(outputs);
  const auto mapped = vmap(call, {.in_axes = {0, std::nullopt}});
  for (const std::string& backend : sampled_backends(100)) {
    const ScopedBackend scope(backend);
    SCOPED_TRACE(text("mapping {} arguments from number {}, on {}", count, first, backend));
    EXPECT_TRUE(agree(row, {}, mapped(batch, shared), expected)) << "lazily";
    EXPECT_TRUE(agree(row, {}, jit(mapped)(batch, shared), expected)) << "under jit";
  }
}

ROW_SUITE(Batching, is_batchable);

TEST_P(Batching, AgreesWithALoop) {
  const std::ptrdiff_t count = std::ssize(draw_arguments(row(), dtype_to_batch(row())));
  check_batching(row(), 0, count);
  if (count == 1) return;
  for (std::ptrdiff_t only = 0; only < count; ++only) check_batching(row(), only, 1);
}

}  // namespace
}  // namespace jiffy::test
