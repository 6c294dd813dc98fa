#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/memory.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {
namespace {

/// More elements than any address space has room for.
constexpr std::int64_t kVast = std::int64_t{1} << 50;

#define EXPECT_NO_MEMORY(expression) EXPECT_ERROR(expression, "out of memory", "bytes")

class Exhaustion : public OnEachBackend {
 protected:
  void TearDown() override {
    const auto total = jit([](const Tensor& x) { return sum(x * x); });
    EXPECT_HOLDS(total(arange(4) + 1) + 1, {31});
  }
};
INSTANTIATE_TEST_SUITE_P(, Exhaustion, testing::ValuesIn(usable_backends()),
                         [](const auto& instance) { return instance.param; });

TEST_P(Exhaustion, ByEvaluationSaysHowMuchWasWantedAndLeavesTheOperandsUsable) {
  const Tensor column = reshape(arange(2, float32), {2, 1});
  const Tensor vast = column + ones({kVast});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_ERROR(eval(vast), "out of memory", "cannot allocate 90071992547", "broadcast");
  }
  EXPECT_HOLDS(column, {0, 1});
}

TEST_P(Exhaustion, ByAnyKindOfWorkIsAnError) {
  const Tensor x = broadcast_to(asarray<float>({1}), {kVast});
  const Tensor side = broadcast_to(asarray<float>({1}), {1 << 25});
  EXPECT_NO_MEMORY(eval(arange(kVast)));
  EXPECT_NO_MEMORY(eval(Rng(0).normal({kVast})));
  EXPECT_NO_MEMORY(eval(concat({x, x})));
  EXPECT_NO_MEMORY(eval(pad(ones({1}), kVast)));
  EXPECT_NO_MEMORY(eval(outer(side, side)));
  EXPECT_NO_MEMORY(eval(matmul(ones({64, 512}), ones({512, kVast >> 10}))));
  EXPECT_NO_MEMORY(eval(x(zeros({kVast}, int64))));
  EXPECT_NO_MEMORY(eval(put_along_axis(x, asarray({0}), 2)));
  EXPECT_NO_MEMORY(eval(cumulative_sum(x)));
  EXPECT_NO_MEMORY(eval(sort(x)));
  EXPECT_NO_MEMORY(eval(top_k(x, 2)));
  EXPECT_NO_MEMORY(unique_values(x));
  EXPECT_NO_MEMORY(repeat(ones({2}), asarray<std::int64_t>({1, kVast})));
  EXPECT_NO_MEMORY(eval(jacobian([](const Tensor& v) { return v * v; })(side)));
  const auto count = [](const Tensor& n, std::tuple<> /*none*/) { return std::pair(n + 1, n); };
  EXPECT_NO_MEMORY(eval(scan(count, 0, std::tuple<>(), {.length = kVast})));
}

TEST_P(Exhaustion, ByAJittedCallLeavesItsStateUnchanged) {
  const auto vast_result = jit([](Tensor& state, std::int64_t size) {
    state += 1;
    return state + zeros({size});
  });
  const auto vast_temporary = jit([](Tensor& state, std::int64_t size) {
    state += 1;
    return argsort(state + arange(size))(1);
  });
  Tensor state = asarray<float>({5});
  EXPECT_NO_MEMORY(vast_result(state, kVast));
  EXPECT_NO_MEMORY(vast_temporary(state, kVast));
  EXPECT_HOLDS(vast_result(state, 2), {6, 6});
  EXPECT_HOLDS(vast_temporary(state, 2), {1});
  EXPECT_HOLDS(state, {7});

  Tensor vast_state = ones({kVast});
  EXPECT_NO_MEMORY(jit([](Tensor& x) { x += 1; })(vast_state));
  EXPECT_HOLDS(vast_state(-1), {1});
}

TEST_P(Exhaustion, ByTemporariesWhoseTotalWouldOverflowIsAnError) {
  const auto many_sorts = jit([](const Tensor& x) {
    std::vector<Tensor> orders(20);
    Tensor keys = x + arange(std::int64_t{1} << 56);
    for (Tensor& order : orders) keys = order = argsort(keys);
    Tensor total = argsort(keys);
    for (const Tensor& order : orders) total += order;
    return total(0);
  });
  EXPECT_NO_MEMORY(many_sorts(1));
}

TEST_P(Exhaustion, ByReadingABroadcastIsAnError) {
  if (kSanitized) GTEST_SKIP() << "the sanitizer's operator new aborts instead";
  const Tensor flags = ones({kVast}, bool_);
  EXPECT_NO_MEMORY(flags.to_vector<bool>());
  EXPECT_NO_MEMORY(flags.to_vector<double>());
  EXPECT_NO_MEMORY(flags.to_bytes());
  EXPECT_NO_MEMORY(nonzero(flags));
  EXPECT_NO_MEMORY(ones({kVast})(flags));
  EXPECT_NO_MEMORY(save(Scratch().path("vast.safetensors"), flags));
  EXPECT_HOLDS(flags(5), {1});
}

TEST_P(Exhaustion, ByAWiderCopyOfWhatFitsIsAnError) {
  // Freed blocks that the library keeps for later would otherwise count as room.
  EXPECT_NO_MEMORY(eval(arange(kVast)));
  const Tensor flags = ones({16 * kMiB}, bool_);
  const MemoryLimit limit(100 * kMiB);
  if (!limit.holds()) GTEST_SKIP() << "this process's memory cannot be limited";
  EXPECT_EQ(flags.to_bytes().size(), flags.size());
  EXPECT_ERROR(flags.to_vector<double>(), "out of memory", "134217728 bytes");
  EXPECT_NO_MEMORY(nonzero(flags));
  EXPECT_NO_MEMORY(eval(argsort(flags)));
}

TEST(ExhaustionOfReference, ByTheOffsetsOfASumIsAnError) {
  const auto largest = jit([](const Tensor& x) { return max(x); }, {.backend = "reference"});
  const MemoryLimit limit(100 * kMiB);
  if (!limit.holds()) GTEST_SKIP() << "this process's memory cannot be limited";
  EXPECT_NO_MEMORY(largest(ones({64 * kMiB}, uint8)));
  EXPECT_HOLDS(largest(ones({3}, uint8)), {1});
}

TEST(ExhaustionByAFile, IsAnError) {
  using namespace std::string_literals;
  constexpr std::int64_t kBytes = std::int64_t{1} << 30;
  const Scratch scratch;
  const auto with_a_hole = [&](const std::string& name, const std::string& header) {
    std::string path = scratch.write(name, header);
    std::filesystem::resize_file(path, header.size() + kBytes);
    return path;
  };
  const std::string entry =
      R"({"x":{"dtype":"U8","shape":[1073741824],"data_offsets":[0,1073741824]}})";
  const std::string tensors =
      with_a_hole("x.safetensors", static_cast<char>(entry.size()) + std::string(7, '\0') + entry);
  const std::string images = with_a_hole("x.idx", "\0\0\x08\x01\x40\0\0\0"s);
  const MemoryLimit limit(100 * kMiB);
  if (!limit.holds()) GTEST_SKIP() << "this process's memory cannot be limited";
  EXPECT_ERROR(load(tensors), "out of memory");
  EXPECT_ERROR(io::read_idx(images), "x.idx", "out of memory");
}

}  // namespace
}  // namespace jiffy::test
