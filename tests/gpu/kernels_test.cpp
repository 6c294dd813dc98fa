// Shapes that are large enough for each way of spreading a kernel.

#include <cmath>

#include "gpu/each_gpu.hpp"

namespace jiffy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

GPU_SUITE(GpuKernels);

TEST_P(GpuKernels, TileRaggedProductsAndConvolutions) {
  const auto products = [](const Tensors& x) {
    return Tensors{nn::relu(matmul(x[0], x[1]) + x[2]), matmul(transpose(x[1]), x[1]),
                   conv2d(x[3], x[4])};
  };
  EXPECT_THAT(expect_as_reference(
                  products, {quarters({2, 70, 33}), quarters({33, 131}, 1), quarters({131}, 2),
                             quarters({2, 3, 9, 8}, 3), quarters({17, 3, 3, 3}, 4)}),
              HasSubstr("a tile of"));
}

TEST_P(GpuKernels, ShareLongSumsAlongEitherAxis) {
  const auto sums = [](const Tensors& x) {
    return Tensors{sum(x[0]), sum(x[0], 0), x[0] - max(x[0], 0), max(x[0], 1),
                   sum(x[1] - min(x[1], 1, true), 1)};
  };
  EXPECT_THAT(expect_as_reference(sums, {quarters({100'003, 3}), quarters({5, 1000}, 1)}),
              HasSubstr("256 threads to a point"));
}

TEST_P(GpuKernels, LetNoThreadBeyondTheLastRowStore) {
  const auto centre = [](const Tensors& x) {
    return Tensors{astype(x[0] - sum(x[0] * x[1], 1, true), float64)};
  };
  expect_as_reference(centre, {quarters({17, 65}), quarters({17, 65}, 1)});
  expect_as_reference(centre, {quarters({3, 300}), quarters({3, 300}, 1)});
}

TEST_P(GpuKernels, SumAMillionFloatsAccurately) {
  const Tensor tenths = asarray(std::vector<float>(2'000'000, 0.1F), {2, 1'000'000});
  const double exact = 1e6 * 0.1F;
  EXPECT_HOLDS(sum(tenths, 1), {exact, exact}, 1e-5);
  const Tensor wide = broadcast_to(tenths(slice(0, 1)), {16, 1'000'000});
  EXPECT_HOLDS(matmul(wide, transpose(wide))(3, 5), {exact * 0.1F}, 1e-5);
}

TEST_P(GpuKernels, TellAConstantNegativeZeroFromZero) {
  const auto signs = jit([](const Tensor& x) {
    return 1 / stack({maximum(-0.0, x), where(x < 0, -0.0, x), where(x > -0.0, 0, x)});
  });
  EXPECT_HOLDS(signs(asarray<float>({0, -0.0F})),
               {HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL});
}

TEST_P(GpuKernels, SortLongRowsStably) {
  const auto orders = [](const Tensors& x) { return Tensors{argsort(x[0]), argsort(x[1])}; };
  expect_as_reference(orders, {quarters({3, 1500}), quarters({2, 700}, 1)});
}

TEST_P(GpuKernels, ScatterRepeatedIndicesInTheirOrder) {
  // Thirds are not exact, so only the CPU's order of terms gives its bits.
  const auto moves = [](const Tensors& x) {
    const Tensor rows = astype(x[1] * 4, int64);
    const Tensor flat = flatten(x[0]);
    return Tensors{take(x[0], rows), take(transpose(x[0]), rows, 1),
                   put_along_axis(flat, rows, x[2] / 3, 0, Combine::add),
                   put_along_axis(flat, rows, x[2], 0), grad([&](const Tensor& table) {
                     return sum(take(table, rows) * expand_dims(x[2], 1));
                   })(x[0])};
  };
  expect_as_reference(moves, {quarters({9, 5}), quarters({600}, 1), quarters({600}, 2)});
}

TEST_P(GpuKernels, ReportTheFirstBadIndexAndLeaveTheState) {
  const auto step = jit([](Tensor& state, const Tensor& indices) {
    state = put_along_axis(state + 1, indices, ones(indices.shape()), 0, Combine::add);
  });
  std::vector<std::int64_t> indices(1000, 1);
  Tensor state = asarray<float>({1, 2, 3});
  step(state, asarray(indices));
  indices[300] = -4;
  indices[520] = 3;
  EXPECT_ERROR(step(state, asarray(indices)), "index -4 is out of range for an axis of extent 3");
  EXPECT_HOLDS(state, {2, 1003, 4});
}

TEST_P(GpuKernels, RunNestedAndGuardedLoops) {
  const auto loops = [](const Tensors& x) {
    const auto step = [](const Tensor& total, const Tensor& row) {
      const Tensor halved = while_loop([](const Tensor& y) { return max(abs(y)) > 0.01; },
                                       [](const Tensor& y) { return y / 2; }, row);
      const Tensor next =
          cond(row(0) > 0, [&] { return total + halved; }, [&] { return total - row; });
      return std::pair(next, next * 2);
    };
    const auto [last, all] = scan(step, x[0](0), x[0], {.reverse = true});
    const Tensor counted = fori_loop(
        0, 3000, [](const Tensor& i, const Tensor& n) { return n + i; }, zeros({}, int64));
    return Tensors{last, all, counted};
  };
  expect_as_reference(loops, {quarters({7, 3})});
}

TEST_P(GpuKernels, ShowValuesOnlyFromTurnsThatRun) {
  static std::string lines;
  lines.clear();
  detail::redirect_debug_print([](const std::string& line) { lines += line; });
  jit([](const Tensor& x) {
    const auto body = [&](const Tensor& n) {
      debug_print("{}", flip(take(x, n)));
      return n + 1;
    };
    return while_loop([](const Tensor& n) { return n < 3; }, body, zeros({}, int64));
  })(asarray<int>({1, 2, 3, 4, 5, 6}, {3, 2}));
  detail::redirect_debug_print(nullptr);
  EXPECT_EQ(lines, "[2 1]\n[4 3]\n[6 5]\n");
}

TEST_P(GpuKernels, RunStreamsAndReportABadIndexInOne) {
  const auto shares = [](const Tensors& x) {
    const auto share = [](const Tensor& w, const Tensor& rows, const Tensor& picks) {
      const Tensor hidden = take(matmul(rows, w), picks, 1);
      return matmul(transpose(sign(hidden)), hidden);
    };
    return Tensors{
        data_parallel(share, {.streams = 16, .in_axes = {std::nullopt, 0, 0}})(x[0], x[1], x[2])};
  };
  Tensors arguments{quarters({64, 32}), quarters({1024, 64}, 1),
                    astype(quarters({1024}, 2) * 4, int64)};
  EXPECT_THAT(expect_as_reference(shares, arguments), HasSubstr("16 times in parallel"));
  EXPECT_GT(jit(shares).lower(arguments).profile({.samples = 1}).seconds(), 0);
  arguments[2].at(700) = 99;
  EXPECT_ERROR(jit(shares)(arguments), "index 99 is out of range");
}

TEST_P(GpuKernels, AreProfiledOneByOne) {
  const auto step = jit([](Tensor& w, const Tensor& x) {
    w = scan([](const Tensor& h, const Tensor& m) { return std::pair(matmul(h, m), h(0)); }, w, x)
            .first;
  });
  // A lighter loop would be one launch.
  Tensor w = quarters({64, 64});
  const Profile profile = step.lower(w, quarters({5, 64, 64})).profile({.samples = 2});
  EXPECT_THAT(
      profile.instructions,
      testing::Contains(AllOf(testing::Field(&Profile::Instruction::kind, "contraction"),
                              testing::Field(&Profile::Instruction::calls, 5),
                              testing::Field(&Profile::Instruction::seconds, testing::Gt(0)))));
  EXPECT_EQ(w.to_bytes(), quarters({64, 64}).to_bytes());
}

}  // namespace
}  // namespace jiffy::test
