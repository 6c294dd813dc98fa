// This folder is an executable of its own because it replaces the allocator's entry points.

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>

#include "jiffy/jiffy.hpp"

namespace {

constinit std::atomic<std::size_t> allocations = 0;

}  // namespace

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming, readability-inconsistent-*)
#ifdef __has_feature
#define JIFFY_HAS_FEATURE __has_feature
#else
#define JIFFY_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || JIFFY_HAS_FEATURE(address_sanitizer)
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                  std::size_t),
                                                         void (*)(const volatile void*));
const bool kCounts =
    __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void*, std::size_t) { ++allocations; }, [](const volatile void*) {}) != 0;
#elif defined(__GLIBC__)
// Every form of `operator new` calls one of these.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
void* calloc(std::size_t count, std::size_t size) noexcept {
  ++allocations;
  return __libc_calloc(count, size);
}
void* realloc(void* block, std::size_t size) noexcept {
  ++allocations;
  return __libc_realloc(block, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
}
constexpr bool kCounts = true;
#else
constexpr bool kCounts = false;
#endif
// NOLINTEND(*-reserved-identifier, readability-identifier-naming, readability-inconsistent-*)

namespace jiffy::test {
namespace {

/// Over 20 calls, after 3 to warm up.
std::size_t allocations_once_warm(const std::function<void(int)>& call) {
  for (int count = 0; count < 3; ++count) call(count);
  const std::size_t before = allocations;
  for (int count = 3; count < 23; ++count) call(count);
  return allocations - before;
}

TEST(AllocationCounter, SeesMallocAndEachOperatorNew) {
  if (!kCounts) GTEST_SKIP() << "this C library's allocator cannot be watched";
  struct alignas(128) Aligned {};
  void* volatile escaped = nullptr;
  EXPECT_EQ(allocations_once_warm([&](int) {
              escaped = std::malloc(8);
              std::free(escaped);
            }),
            20);
  const auto let_escape = [&](const auto& owner) { escaped = owner.get(); };
  EXPECT_EQ(allocations_once_warm([&](int) { let_escape(std::make_unique<int>()); }), 20);
  EXPECT_EQ(allocations_once_warm([&](int) { let_escape(std::make_unique<Aligned>()); }), 20);
}

class WarmJitCall : public testing::Test {
  void SetUp() override {
    if (!kCounts) GTEST_SKIP() << "this C library's allocator cannot be watched";
    if (selected_backend() == "reference") GTEST_SKIP() << "the interpreter allocates";
  }
};

struct Net {
  nn::Linear hidden, out;
  JIFFY_FIELDS(hidden, out);
};

Tensor train_step(Net& net, optim::Adam& adam, const Tensor& x, const Tensor& labels) {
  auto [loss, gradient] = value_and_grad([&](const Net& model) {
    return nn::cross_entropy(model.out(relu(model.hidden(x))), labels);
  })(net);
  adam.update(net, gradient);
  return loss;
}

TEST_F(WarmJitCall, OfAWhileLoopsGradientAllocatesNothingHoweverLongItRuns) {
  const auto slope = jit(grad([](const Tensor& x, const Tensor& steps) {
    return fori_loop(0, steps, [&](const Tensor& /*i*/, const Tensor& y) { return sin(y) + x; }, x);
  }));
  const Tensor x = ones({});
  const Tensor counts = arange(23) * 500;
  eval(x, counts);
  EXPECT_EQ(allocations_once_warm([&](int count) { slope(x, counts(count)); }), 0);
}

TEST_F(WarmJitCall, OfATrainingStepOnSlicedBatchesAllocatesNothing) {
  // The larger layer's operands get packed.
  for (const int width : {2, 300}) {
    Rng rng(0);
    Net net{{width, width, rng}, {width, 3, rng}};
    optim::Adam adam(net);
    const Tensor x = rng.normal({128, width});
    const Tensor labels = rng.integers({128}, 0, 3);
    eval(x, labels);
    const auto step = jit(train_step, {.threads = 1});
    Tensor loss;
    const auto call = [&](int count) {
      const Slice batch = count % 2 == 0 ? slice(0, 64) : slice(64, 128);
      adam.rate = 0.01 / (count + 1);
      loss = step(net, adam, x(batch), labels(batch));
    };
    EXPECT_EQ(allocations_once_warm(call), 0) << width;
    EXPECT_EQ(adam.step.item<int>(), 23);
  }
}

TEST_F(WarmJitCall, WithNumbersAndAnRngAllocatesNothing) {
  const auto noise =
      jit([](Rng& rng, const Tensor& scale,
             const Tensor& offset) { return std::pair(rng.uniform({5}) * scale, offset + 1); },
          {.threads = 1});
  Rng rng(0);
  int last = 0;
  const auto call = [&](int count) { last = noise(rng, 0.5 * count, count).second.item<int>(); };
  EXPECT_EQ(allocations_once_warm(call), 0);
  EXPECT_EQ(last, 23);
}

TEST_F(WarmJitCall, OfAScanAndItsGradientAllocatesNothing) {
  const auto loss = [](const Tensor& w, const Tensor& xs) {
    const auto step = [&](const Tensor& h, const Tensor& x) {
      return std::pair(tanh(matmul(w, h) + x), h);
    };
    return sum(scan(step, zeros({4}), xs).second);
  };
  const auto descend =
      jit([&](Tensor& w, const Tensor& xs) { w -= 0.01 * grad(loss)(w, xs); }, {.threads = 1});
  Tensor w = zeros({4, 4});
  const Tensor xs = Rng(0).uniform({10, 4});
  EXPECT_EQ(allocations_once_warm([&](int) { descend(w, xs); }), 0);
  EXPECT_GT(max(abs(w)).item<float>(), 0);
}

TEST_F(WarmJitCall, ByTheTrainingLoopAllocatesNothing) {
  const auto loss = [](const Net& net, Rng& rng, const Tensor& x, const Tensor& labels) {
    return nn::cross_entropy(net.out(net.hidden(x + rng.uniform(x.shape()))), labels);
  };
  for (const bool shuffle : {false, true}) {
    Rng rng(0);
    Net net{{2, 4, rng}, {4, 3, rng}};
    optim::Adam adam(net);
    const Tensor x = rng.normal({22, 2});
    const Tensor labels = rng.integers({22}, 0, 3);
    // At the end of each epoch, whose last batch is short.
    std::array<std::size_t, 6> counts{};
    train::fit(net, adam, loss, std::tie(x, labels),
               {.epochs = std::ssize(counts),
                .batch = 8,
                .shuffle = shuffle,
                .schedule = optim::linear_schedule(0.02, 0.01, 18),
                .streams = shuffle ? 2 : 1,
                .compile = {.threads = 1},
                .on_batch = [&](train::Progress& at) { counts.at(at.epoch - 1) = allocations; }});
    EXPECT_EQ(counts.back() - counts[1], 0) << shuffle;
    EXPECT_EQ(adam.step.item<int>(), 18);
  }
}

}  // namespace
}  // namespace jiffy::test
