#include "jiffy/transform/data_parallel.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "jiffy/compile/backends.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/jit.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy {
namespace {

using testing::HasSubstr;
using testing::Not;

BACKEND_SUITE(DataParallel);

Tensor mean_squared_error(const Tensor& w, const Tensor& x, const Tensor& y) {
  return mean(square(tanh(matmul(x, w)) - y));
}

/// Wide enough for the streams to take threads, if `width` is 128.
struct Regression {
  Regression(std::int64_t rows, std::int64_t width) {
    Rng rng(rows);
    w = rng.normal({width, width}, 0, 0.1);
    x = rng.normal({rows, width});
    y = rng.normal({rows, width});
    eval(w, x, y);
  }

  Tensor w;
  Tensor x;
  Tensor y;
};

double distance(const Tensor& a, const Tensor& b) { return max(abs(a - b)).item<double>(); }

TEST_P(DataParallel, WeighsUnevenSharesByTheirRows) {
  // The shares are [1, 2, 3], [4, 5] and [6, 7], whose greatest values are 3, 5 and 7.
  const auto greatest = [](const Tensor& x) { return max(x); };
  const Tensor x = arange(1.0, 8.0);
  EXPECT_NEAR(data_parallel(greatest, {.streams = 3, .in_axes = {0}})(x).item<double>(),
              (3 * 3 + 2 * 5 + 2 * 7) / 7.0, 1e-6);
  EXPECT_NEAR(data_parallel(greatest, {.streams = 100, .in_axes = {0}})(x).item<double>(), 4, 1e-6);
  EXPECT_EQ(data_parallel(greatest, {.streams = 1, .in_axes = {0}})(x).item<double>(), 7);
}

TEST_P(DataParallel, GivesTheWholeBatchsLossAndGradient) {
  for (const auto& [rows, width] : {std::pair(24, 3), {23, 3}, {96, 128}, {97, 128}}) {
    const auto [w, x, y] = Regression(rows, width);
    const auto [loss, gradient] = value_and_grad(mean_squared_error)(w, x, y);
    for (const std::int64_t streams : {2, 7}) {
      SCOPED_TRACE(testing::Message() << rows << " by " << width << " in " << streams);
      const auto step = jit(data_parallel(value_and_grad(mean_squared_error), {streams}));
      const auto [merged_loss, merged_gradient] = step(w, x, y);
      EXPECT_LT(distance(merged_loss, loss), 1e-5);
      EXPECT_LT(distance(merged_gradient, gradient), 1e-6);
    }
  }
}

TEST_P(DataParallel, CanBeDifferentiatedFromOutside) {
  for (const std::int64_t width : {3, 128}) {
    const auto [w, x, y] = Regression(151, width);
    const Tensor expected = grad(mean_squared_error)(w, x, y);
    EXPECT_LT(distance(grad(data_parallel(mean_squared_error, {4}))(w, x, y), expected), 1e-6);
  }
}

TEST_P(DataParallel, AveragesStateThatChangesAndLeavesTheRestExact) {
  const auto observe = [](std::vector<Tensor>& state, const Tensor& x) {
    state[1] = mean(x);
    state[2] += 1;
    state[3] = astype(x(0, 0), int32);
  };
  std::vector<Tensor> state{full({}, 0.1), zeros({}), zeros({}, int32), zeros({}, int32)};
  jit(data_parallel(observe, {.streams = 3, .in_axes = {std::nullopt, -1}}))(
      state, asarray<float>({5, 6, 7, 8, 9, 10, 11}, {1, 7}));
  EXPECT_EQ(state[0].item<float>(), 0.1F);
  EXPECT_NEAR(state[1].item<float>(), 8, 1e-6);
  EXPECT_EQ(state[2].item<int>(), 1);
  EXPECT_EQ(state[3].item<int>(), 5);
}

TEST_P(DataParallel, UnevenSharesLeaveACounterExact) {
  const auto step = jit(data_parallel(
      [](std::vector<Tensor>& state, const Tensor& x) {
        state[0] += 1;
        state[1] -= 1;
        state[2] = full({}, x.shape(0), float32);
      },
      {7}));
  std::vector<Tensor> state{zeros({}), full({}, test::kInf), zeros({})};
  for (int call = 0; call < 100; ++call) step(state, zeros({60}));
  EXPECT_EQ(state[0].item<float>(), 100);
  EXPECT_EQ(state[1].item<float>(), test::kInf);
  // Four shares have 9 rows, and three have 8.
  EXPECT_NEAR(state[2].item<float>(), (4 * 9 * 9 + 3 * 8 * 8) / 60.0, 1e-6);
}

TEST(Streams, TheNumberOfThreadsChangesNoBit) {
  const auto [w, x, y] = Regression(203, 128);
  const auto streams = data_parallel(grad(mean_squared_error), {5});
  const std::vector<std::byte> alone = jit(streams, {.threads = 1})(w, x, y).to_bytes();
  const auto threaded = jit(streams);
  for (int call = 0; call < 50; ++call) ASSERT_EQ(threaded(w, x, y).to_bytes(), alone);
  const BackendState state = describe_backend();
  EXPECT_EQ(state.threads_started, std::min(state.streams, 5) - 1);
}

TEST(Streams, OnlyThoseWithEnoughWorkAreALoopForThreads) {
  const auto listing = [](std::int64_t width) {
    const auto [w, x, y] = Regression(240, width);
    return jit(data_parallel(grad(mean_squared_error), {4}))
        .lower(w, x, y)
        .listing(Listing::kernels);
  };
  EXPECT_THAT(listing(128), HasSubstr("4 times in parallel"));
  EXPECT_THAT(listing(4), Not(HasSubstr("parallel")));
}

TEST(Streams, TheEarliestFailureIsThrownAndStateIsKept) {
  const auto step = jit(data_parallel(
      [](Tensor& w, const Tensor& rows) { w = w + mean(matmul(w(rows), w), 0); }, {4}));
  Tensor w = ones({256, 256}) * 1;
  std::vector<std::int64_t> rows(64);
  rows[20] = 300;
  rows[60] = 400;
  for (int call = 0; call < 20; ++call) EXPECT_ERROR(step(w, asarray(rows)), "index 300");
  EXPECT_EQ(max(w).item<float>(), 1);
}

TEST(Streams, AForkedChildStartsItsOwnThreads) {
  const auto [w, x, y] = Regression(200, 128);
  const auto step = jit(data_parallel(grad(mean_squared_error), {4}));
  const std::vector<std::byte> expected = step(w, x, y).to_bytes();
  const pid_t child = fork();
  if (child == 0) {
    const bool had_none = describe_backend().threads_started == 0;
    _exit(had_none && step(w, x, y).to_bytes() == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Streams, MisuseNamesTheCause) {
  const Tensor x = ones({5, 2});
  const auto both = [](const Tensor& a, const Tensor& b) { return mean(a) + mean(b); };
  EXPECT_ERROR(data_parallel(both, {0})(x, x), "streams must be 1 or more");
  EXPECT_ERROR(data_parallel(both, {2, {0}})(x, x), "in_axes has 1 entries");
  EXPECT_ERROR(data_parallel(both, {2, {0, 1}})(x, x), "the batch's extent, 5");
  EXPECT_ERROR(data_parallel(both, {2})(x, 1.0), "has no axis 0");
  EXPECT_ERROR(data_parallel([](const Tensor& a) { return a; }, {2})(x), "no tensor holds a batch");
  EXPECT_ERROR(data_parallel([](const Tensor& a) { return a; }, {2, {0}})(x), "return means");
  EXPECT_ERROR(data_parallel([](const Tensor& a) { return argmax(a); }, {2, {0}})(x), "astype");
  const auto rows = [](const Tensor& a) {
    return std::vector(static_cast<std::size_t>(a.shape(0)), mean(a));
  };
  EXPECT_ERROR(data_parallel(rows, {2, {0}})(x), "3 tensors for one share and 2 for another");
  Tensor state = x;
  EXPECT_ERROR(data_parallel([](Tensor& a) { a += 1; }, {2, {0}})(state), "is state");
}

}  // namespace
}  // namespace jiffy
