#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

constexpr std::int64_t kBatchRows = 256;
constexpr std::int64_t kBatchWidth = 784;
constexpr std::size_t kBatchSize = kBatchRows * kBatchWidth;
/// 600 batches take 460 MiB.
constexpr int kBatchCount = 600;
constexpr std::int64_t kMostHeldBytes = std::int64_t{80} << 20;

Tensor batch_of(int value) {
  return asarray(std::vector(kBatchSize, static_cast<float>(value)), {kBatchRows, kBatchWidth});
}

/// `result` of a batch that is all one number must be that number.
void expect_flat_memory(const std::function<Tensor(const Tensor&)>& result) {
  const std::int64_t before = memory_stats().bytes_in_use;
  reset_peak_memory();
  std::vector<Tensor> results;
  results.reserve(kBatchCount);
  for (int at = 0; at < kBatchCount; ++at) results.push_back(result(batch_of(at)));
  for (int at = 0; const Tensor& each : results) ASSERT_TRUE(holds(each, {1.0 * at++}, 1e-4));
  EXPECT_LT(memory_stats().peak_bytes - before, kMostHeldBytes);
}

Tensor mean_output(const Tensor& w, const Tensor& batch) { return mean(relu(matmul(batch, w))); }

TEST(Backlog, UnreadResultsDoNotKeepEveryBatch) {
  const Tensor w = full({kBatchWidth, 4}, 1.0 / kBatchWidth);
  expect_flat_memory([&](const Tensor& batch) { return mean_output(w, batch); });
  expect_flat_memory(
      [&](const Tensor& batch) { return value_and_grad(mean_output)(w, batch).first; });
  expect_flat_memory([](const Tensor& batch) { return flatten(batch)(asarray({5})); });
  expect_flat_memory([](const Tensor& batch) {
    const auto step = [](const Tensor& /*last*/, const Tensor& row) {
      return std::pair(row(0), std::tuple<>());
    };
    return scan(step, zeros({}), batch).first;
  });
}

TEST(Backlog, UnreadResultsDoNotKeepEveryBorrowedBatch) {
  std::vector<std::weak_ptr<const void>> owners;
  std::vector<Tensor> results;
  for (int at = 0; at < kBatchCount; ++at) {
    const auto data = std::make_shared<std::vector<float>>(kBatchSize, 1);
    owners.emplace_back(data);
    results.push_back(sum(borrow_strided({.data = data->data(),
                                          .dtype = float32,
                                          .shape = {kBatchSize},
                                          .strides = {1},
                                          .owner = data})));
  }
  std::int64_t held = 0;
  for (const auto& owner : owners) held += owner.expired() ? 0 : kBatchRows * kBatchWidth * 4;
  EXPECT_LT(held, kMostHeldBytes);
  EXPECT_HOLDS(results[0], {kBatchSize});
}

TEST(Backlog, AFailureWaitsUntilItsTensorIsRead) {
  const Tensor beyond = batch_of(1)(asarray({kBatchRows}));
  expect_flat_memory([](const Tensor& batch) { return max(batch); });
  EXPECT_ERROR(eval(beyond), "index 256");
}

TEST(Backlog, WorkStaysPendingWhileMemoryDoesNotGrow) {
  const Tensor batch = batch_of(1);
  std::vector<Tensor> results;
  results.reserve(kBatchCount);
  for (int at = 0; at < kBatchCount; ++at) results.push_back(sum(batch * at));
  EXPECT_TRUE(is_pending(results[0]));
}

TEST(Backlog, ResultsMayOutliveTheirThread) {
  std::vector<Tensor> results;
  std::thread([&] {
    for (int at = 0; at < 3; ++at) results.push_back(max(batch_of(at)));
  }).join();
  results.erase(results.begin());
  EXPECT_HOLDS(stack(results), {1, 2});
}

}  // namespace
}  // namespace jiffy::test
