#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Subnormals);

Tensor down_and_up(const Tensor& x) { return x * 1e-10 * 1e10; }

TEST_P(Subnormals, OfFloat64SurviveArithmetic) {
  const Tensor x = asarray({1e-300});
  EXPECT_HOLDS(down_and_up(x), {1e-300}, 1e-13);
  EXPECT_HOLDS(down_and_up(x(0)), {1e-300}, 1e-13);
  EXPECT_HOLDS(jit(down_and_up)(x), {1e-300}, 1e-13);
  EXPECT_HOLDS(jit(down_and_up)(1e-300), {1e-300}, 1e-13);
  EXPECT_HOLDS(jit([] { return down_and_up(full({}, 1e-300, float64)); })(), {1e-300}, 1e-13);
  EXPECT_HOLDS(grad([](const Tensor& v) { return sum(down_and_up(v) * 1e-310); })(x), {1e-310},
               1e-3);
}

TEST_P(Subnormals, OfFloat64SurviveBetweenFloat32Values) {
  const auto through = [](const Tensor& x) {
    return astype(down_and_up(astype(x * 2, float64) * 1e-300) * 1e300, float32);
  };
  const auto looped = [&](const Tensor& x) {
    return fori_loop(0, 2, [&](const Tensor& /*i*/, const Tensor& y) { return through(y); }, x);
  };
  const Tensor x = asarray<float>({1, 3});
  EXPECT_HOLDS(through(x), {2, 6});
  EXPECT_HOLDS(jit(vmap(looped))(x), {4, 12});
}

TEST_P(Subnormals, OfFloat64AreNotZero) {
  const Tensor x = asarray({2e-320, 0.0, -1e-320, 1e-320});
  EXPECT_HOLDS(x > 0, {1, 0, 0, 1});
  EXPECT_HOLDS(astype(x, bool_), {1, 0, 1, 1});
  EXPECT_HOLDS(astype(full({}, 1e-320, float64), bool_), {1});
  EXPECT_HOLDS(argsort(x), {2, 1, 3, 0});
  EXPECT_HOLDS(max(x), {2e-320});
  EXPECT_HOLDS(vector_norm(asarray({0x3p-1074, 0x4p-1074})), {0x5p-1074});
}

TEST_P(Subnormals, OfFloat64SurviveOnOtherThreads) {
  const auto share = [](const Tensor& x) { return mean(down_and_up(exp(x))); };
  const Tensor x = full({1 << 18}, -700, float64);
  EXPECT_HOLDS(jit(data_parallel(share, {2, {0}}))(x), {std::exp(-700.0)}, 1e-9);
}

// The same program may then keep float32's, which its math functions must not take for zeros.
TEST_P(Subnormals, OfFloat32AreRightOrZeroBesideFloat64) {
  const auto both = jit([](const Tensor& x, const Tensor& wide) {
    return std::tuple(exp(x), log(exp(x)), erfc(-x), wide * 2);
  });
  const auto [power, back, tail, unused] =
      both(asarray<float>({-90, -std::numeric_limits<float>::infinity()}), asarray({1.0}));
  const bool is_flushed = power(0).item<double>() == 0;
  EXPECT_HOLDS(power, {is_flushed ? 0 : std::exp(-90.0), 0}, 1e-5);
  EXPECT_HOLDS(back, {is_flushed ? -kInf : -90, -kInf}, 1e-6);
  EXPECT_HOLDS(tail, {0, 0});
}

TEST_P(Subnormals, OfFloat32AreFlushedBesideAuxiliaryFloat64) {
  // A GPU has a switch for each width.
  if (is_gpu(selected_backend())) return;
  using Work = std::function<Tensor(const Tensor& x, const Tensor& number)>;
  const auto table_loss = [](const Tensor& x) {
    const auto step = [&](const Tensor& i, const Tensor& total) { return total + x(i % 2); };
    return fori_loop(0, 2000, step, sum(x(zeros({2000}, int64))));
  };
  const std::vector<Work> works = {
      [](const Tensor& x, const Tensor& number) { return x * (1 - number / 3); },
      [](const Tensor& x, const Tensor& number) {
        return grad([&](const Tensor& n) { return sum(x * exp(n * n)); })(number);
      },
      [](const Tensor& x, const Tensor& number) { return x * (astype(number, bool_) * 1.0); },
      [&](const Tensor& x, const Tensor& /*number*/) { return grad(table_loss)(x); },
      [](const Tensor& x, const Tensor& /*number*/) {
        return vmap(grad([](const Tensor& row) { return vector_norm(row); }))(stack({x, x}));
      },
      [](const Tensor& x, const Tensor& number) {
        Tensor w = x;
        optim::AdamW adam(w);
        adam.rate = optim::cosine_schedule(1, 0, 9)(astype(number, int64));
        adam.update(w, optim::clip_by_global_norm(x, 1));
        return w;
      },
      [](const Tensor& x, const Tensor& /*number*/) {
        Tensor w = x;
        return optim::LBFGS(w).update(w, [](const Tensor& v) { return sum(v * v); });
      },
      [](const Tensor& x, const Tensor& /*number*/) {
        Rng rng(0);
        rng = tree::map([&](const Tensor& part) { return part + astype(x(0), uint64); }, rng);
        return nn::Dropout(0.5)(x, rng) + rng.truncated_normal({2}) + rng.categorical(x);
      },
      [](const Tensor& x, const Tensor& /*number*/) {
        return cumulative_sum(sort(x)) + mean(x > 0) + std(argsort(x)) + linspace(0, 1, 2);
      },
  };
  for (std::size_t at = 0; at < works.size(); ++at) {
    const auto beside = jit([&](const Tensor& x, const Tensor& number) {
      return std::pair(x * 1e-20 * 1e-20, works[at](x, number));
    });
    EXPECT_HOLDS(beside(asarray<float>({1, 2}), 0.5).first, {0, 0}) << at;
  }
}

}  // namespace
}  // namespace jiffy::test
