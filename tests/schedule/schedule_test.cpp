// The shape of the programs that the scheduler makes. tests/backend checks what they compute.

#include "schedule/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "optimize/optimize.hpp"
#include "schedule/print.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

using kernel::Kernel;
using kernel::Kind;
using schedule::Program;
using Tensors = std::vector<Tensor>;

Program program_of(const TensorFunction& function, const std::vector<Shape>& shapes,
                   std::size_t state = 0, schedule::Target target = {}) {
  target.has_runner = true;
  graph::Computation computation = computation_of(function, shapes, state);
  computation.graph = optimize::optimize(computation.graph);
  return schedule::schedule(std::move(computation), target);
}

std::ptrdiff_t count_of(const Kernel& kernel, Kind kind) {
  return std::ranges::count(kernel.body, kind, &kernel::Instruction::kind);
}

std::ptrdiff_t count_of(const Kernel& kernel, graph::Fn fn) {
  return std::ranges::count(kernel.body, fn, &kernel::Instruction::fn);
}

TEST(Fusion, ALayerWithItsBiasAndActivationIsOneLaunch) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{tanh(matmul(x[0], x[1]) + x[2])}; },
                 {{48, 32}, {32, 64}, {64}});
  EXPECT_EQ(program.steps.size(), 1U) << to_text(program);
  EXPECT_EQ(program.arena_bytes, 0);
}

TEST(Fusion, SoftmaxIsOneLaunchWithOneExp) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{nn::softmax(x[0])}; }, {{300, 300}});
  ASSERT_EQ(program.steps.size(), 1U) << to_text(program);
  EXPECT_EQ(count_of(program.kernels[0], graph::Fn::exp), 1);
}

TEST(Fusion, SiblingsOfOneShapeShareAKernel) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{x[0] + 1, x[1] * 2}; }, {{100}, {100}});
  EXPECT_EQ(program.steps.size(), 1U) << to_text(program);
}

TEST(Fusion, AWeightsGradientIsNeverStoredOnTheWayToItsUpdate) {
  const auto step = [](const Tensors& in) {
    const auto loss = [&](const Tensor& weight) { return sum(square(matmul(in[3], weight))); };
    Tensor weight = in[0];
    optim::Adam adam(weight);
    adam.means = {in[1]};
    adam.squares = {in[2]};
    adam.update(weight, grad(loss)(weight));
    return Tensors{weight, adam.means[0], adam.squares[0]};
  };
  const Program program = program_of(step, {{64, 32}, {64, 32}, {64, 32}, {16, 64}}, 3);
  const Kernel& last = program.kernels[std::get<schedule::Launch>(program.steps.back()).kernel];
  EXPECT_EQ(count_of(last, Kind::dot), 1) << to_text(program);
  EXPECT_EQ(count_of(last, Kind::store), 3);
  // The two operands, and one pointer each for the weight and its moments.
  EXPECT_EQ(last.accesses.size(), 5U);
}

TEST(Layout, ANarrowNetworkPutsItsBatchInTheLanes) {
  const auto network = [](const Tensors& x) {
    return Tensors{sum(matmul(relu(matmul(relu(matmul(x[0], x[1])), x[2])), x[3]))};
  };
  const Program program = program_of(network, {{240, 3}, {3, 12}, {12, 5}, {5, 2}});
  for (const Kernel& kernel : program.kernels) {
    EXPECT_EQ(kernel.axes[kernel.lane_axis].extent % 240, 0) << to_text(program);
  }
}

/// The first layer's kernel, in a network of two square ones.
Kernel hidden_layer(std::int64_t batch, std::int64_t width, const schedule::Target& target = {}) {
  const auto network = [](const Tensors& x) {
    return Tensors{sum(matmul(relu(matmul(x[0], x[1])), x[1]))};
  };
  const Program program = program_of(network, {{batch, width}, {width, width}}, 0, target);
  return *std::ranges::find_if(
      program.kernels, [](const Kernel& kernel) { return count_of(kernel, graph::Fn::relu) > 0; });
}

TEST(Layout, SoDoesAWidthThatWouldLeaveManyLanesIdle) {
  for (const auto& [width, in_lanes] : {std::pair(33, 240), {41, 240}, {39, 39}, {64, 64}}) {
    const Kernel kernel = hidden_layer(240, width);
    EXPECT_EQ(kernel.axes[kernel.lane_axis].extent, in_lanes) << "of width " << width;
  }
}

TEST(Layout, LeavesACacheLineBetweenBatchesOfAPowerOfTwo) {
  for (const auto& [batch, stride] : {std::pair(1000, 1000), {1024, 1040}, {512, 528}}) {
    for (const std::int64_t cache : {32 << 10, 48 << 10}) {
      const Kernel kernel = hidden_layer(batch, 8, {.level1_bytes = cache});
      EXPECT_EQ(std::ranges::max(kernel.accesses.back().strides), stride);
    }
  }
}

TEST(Layout, OneSamplePutsItsFeaturesInTheLanes) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; }, {{1, 16}, {16, 64}});
  ASSERT_EQ(program.kernels.size(), 1U);
  EXPECT_EQ(program.kernels[0].axes[program.kernels[0].lane_axis].extent, 64);
}

TEST(Tiling, ALargeProductUsesTwelveAccumulatorsAndPacksOnlyABlockAtATime) {
  const Program program = program_of([](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; },
                                     {{960, 960}, {960, 960}});
  for (const Kernel& kernel : program.kernels) {
    int accumulators = 1;
    for (const kernel::Axis& axis : kernel.axes) accumulators *= axis.tile;
    if (count_of(kernel, Kind::dot) > 0) {
      EXPECT_EQ(accumulators, 12) << to_text(program);
    }
  }
  EXPECT_GT(program.arena_bytes, 0);
  EXPECT_LE(program.arena_bytes, schedule::Target{}.level2_bytes);
}

TEST(Tiling, OnlyKernelsThatCanFillWideVectorsTakeThem) {
  const schedule::Target wide{.wide_vector_bytes = 64, .vector_registers = 32};
  const auto width_of = [&](const TensorFunction& function, const std::vector<Shape>& shapes) {
    return program_of(function, shapes, 0, wide).kernels.back().vector_bytes;
  };
  const auto product = [](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; };
  const auto squashed = [](const Tensors& x) { return Tensors{tanh(x[0])}; };
  EXPECT_EQ(width_of(product, {{200, 200}, {200, 200}}), 64);
  EXPECT_EQ(width_of(product, {{8, 8}, {8, 8}}), 32);
  EXPECT_EQ(width_of(squashed, {{1000}}), 64);
  EXPECT_EQ(width_of(squashed, {{8}}), 32);
}

TEST(Tiling, OnlyAWalkDownTheColumnsOfALargeWideArrayPrefetches) {
  const auto lead_bytes = [](const Shape& shape, std::int64_t axis) {
    const auto total = [&](const Tensors& x) { return Tensors{sum(tanh(x[0]), axis)}; };
    return program_of(total, {shape}).kernels.at(0).accesses.at(0).lead_bytes;
  };
  EXPECT_EQ(lead_bytes({1000, 1000}, 0), 4 * 4000);
  EXPECT_EQ(lead_bytes({1000, 1000}, 1), 0);
  EXPECT_EQ(lead_bytes({50, 1000}, 0), 0);
  EXPECT_EQ(lead_bytes({100'000, 32}, 0), 0);
}

TEST(Tiling, OnlyPanelsThatGoByALineAtATimeArePrefetched) {
  const auto prefetched = [](std::int64_t size, std::int64_t vector_bytes) {
    const Program program = program_of([](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; },
                                       {{size, size}, {size, size}}, 0,
                                       {.wide_vector_bytes = vector_bytes, .vector_registers = 32});
    return std::ranges::count_if(program.kernels.back().accesses,
                                 [](const kernel::Access& one) { return one.lead_bytes != 0; });
  };
  EXPECT_EQ(prefetched(512, 64), 1);
  EXPECT_EQ(prefetched(512, 32), 0);
  EXPECT_EQ(prefetched(48, 64), 0);
}

TEST(Tiling, AStepNeedsLittleMemoryWhateverItsBatch) {
  const auto gradients = [](const Tensors& x) {
    const auto loss = [&](const Tensors& w) {
      return mean(square(matmul(tanh(matmul(tanh(matmul(x[0], w[0])), w[1])), w[0])));
    };
    return grad(loss)(Tensors{x[1], x[2]});
  };
  for (const std::int64_t batch : {10'000, 100'003}) {
    const Program program = program_of(gradients, {{batch, 64}, {64, 64}, {64, 64}});
    // One activation over the smaller batch would take 2.56 MB.
    EXPECT_LT(program.arena_bytes + program.private_bytes, 1'500'000) << batch;
  }
}

TEST(Tiling, ALoopTransposesItsWeightsBeforeItStarts) {
  const auto recurrence = [](const Tensors& x) {
    const auto step = [&](const Tensor& /*turn*/, const Tensor& h) {
      return tanh(matmul(h, transpose(x[1])));
    };
    return Tensors{fori_loop(0, 100, step, x[0])};
  };
  const Program program = program_of(recurrence, {{4, 64}, {64, 64}});
  std::int64_t copied_before = 0;
  for (const schedule::Step& step : program.steps) {
    if (std::holds_alternative<schedule::Loop>(step)) break;
    copied_before += std::get<schedule::Launch>(step).copied_bytes;
  }
  EXPECT_GE(copied_before, 64 * 64 * 4) << to_text(program);
}

/// How many parts a product of square matrices is shared in.
std::int64_t parts_of_product(std::int64_t side, const schedule::Target& target) {
  const Program program = program_of([](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; },
                                     {{side, side}, {side, side}}, 0, target);
  std::int64_t parts = 1;
  for (const schedule::Step& step : program.steps) {
    const auto* loop = std::get_if<schedule::Loop>(&step);
    if (loop != nullptr && loop->parallel) parts = std::max(parts, loop->count);
  }
  return parts;
}

TEST(Sharing, OnlyLargeKernelsGoToOtherThreads) {
  EXPECT_EQ(parts_of_product(64, {.threads = 4}), 1);
  EXPECT_EQ(parts_of_product(256, {.threads = 4}), 4);
}

TEST(Sharing, OnlyLargeKernelsCountTheCpus) {
  const auto never = [] {
    ADD_FAILURE() << "the CPUs were counted";
    return 1;
  };
  EXPECT_EQ(parts_of_product(64, {.threads = 4, .count_cpus = never}), 1);
  EXPECT_EQ(parts_of_product(256, {.threads = 4, .count_cpus = [] { return 1; }}), 1);
  EXPECT_EQ(parts_of_product(256, {.threads = 4, .count_cpus = [] { return 64; }}), 4);
}

TEST(Sharing, EachThreadKeepsItsOwnRowsOfTheWeights) {
  const auto step = [](const Tensors& x) {
    const Tensor hidden = tanh(matmul(x[1], transpose(x[0])));
    return Tensors{x[0] - matmul(transpose(hidden), x[1])};
  };
  const Program program = program_of(step, {{96, 640}, {128, 640}}, 1, {.threads = 2});
  std::vector<std::int64_t> cuts;
  for (const schedule::Step& each : program.steps) {
    const auto* locate = std::get_if<schedule::Locate>(&each);
    if (locate != nullptr && locate->base.slot == Program::kFirstArgumentSlot)
      cuts.push_back(locate->stride);
  }
  EXPECT_EQ(cuts, std::vector<std::int64_t>(2, 48 * 640 * 4)) << to_text(program);
}

TEST(Program, JoinedPartsAreComputedInTheirPlaces) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{concat({exp(x[0]), tanh(x[1])}, 1)}; },
                 {{10, 16}, {10, 24}});
  EXPECT_EQ(program.steps.size(), 2U) << to_text(program);
  EXPECT_EQ(program.arena_bytes, 0);
}

TEST(Layout, AConvolutionWithFewChannelsPutsItsBatchInTheLanes) {
  const auto network = [](const Tensors& x) {
    return Tensors{sum(conv2d(max_pool2d(conv2d(x[0], x[1]), 2), x[2]))};
  };
  const Program program = program_of(network, {{56, 1, 12, 12}, {3, 1, 3, 3}, {5, 3, 3, 3}});
  for (const Kernel& kernel : program.kernels) {
    if (count_of(kernel, Kind::dot) == 0) continue;
    EXPECT_EQ(kernel.axes[kernel.lane_axis].extent % 56, 0) << to_text(program);
  }
}

TEST(Tiling, ALargeConvolutionLeavesOutMostOfItsPadding) {
  const Program program =
      program_of([](const Tensors& x) { return Tensors{conv3d(x[0], x[1], {}, {.padding = 1})}; },
                 {{1, 64, 6, 6, 6}, {64, 64, 3, 3, 3}}, 0, {.level2_bytes = 1 << 20});
  std::int64_t products = 0;
  for (const schedule::Step& step : program.steps) {
    const kernel::Kernel& each = program.kernels[std::get<schedule::Launch>(step).kernel];
    if (each.reduced_axes() != 0) products += each.extent_of(all_axes(each.axes.size()));
  }
  // Along each axis, 16 of the 18 pairs of a window and a tap meet the input.
  EXPECT_EQ(products, 64 * 64 * 16 * 16 * 16);
}

TEST(Program, UnrolledStepsShareTheirKernelsAndMemory) {
  const auto unrolled = [](int steps) {
    return program_of(
        [&](const Tensors& x) {
          Tensor h = x[0];
          for (int step = 0; step < steps; ++step) h = tanh(matmul(h, x[1]));
          return Tensors{h};
        },
        {{8, 16}, {16, 16}});
  };
  const Program few = unrolled(10);
  const Program many = unrolled(1000);
  EXPECT_EQ(many.steps.size(), 1000U);
  EXPECT_EQ(many.kernels.size(), few.kernels.size());
  EXPECT_EQ(many.arena_bytes, few.arena_bytes);
}

TEST(Program, AssigningToPartOfTheStateCopiesNothingElse) {
  const auto assign = [](const Tensors& x) {
    Tensor table = x[0];
    table.at(7) = x[1];
    return Tensors{table};
  };
  const Program program = program_of(assign, {{1000, 8}, {8}}, 1);
  ASSERT_EQ(program.steps.size(), 1U) << to_text(program);
  EXPECT_EQ(program.kernels[0].axes.back().extent, 8);
}

TEST(Program, TheGradientOfALoopsRowTouchesOnlyThatRow) {
  const auto total = [](const Tensor& table) {
    const auto step = [&](const Tensor& carry, const Tensor& row) {
      return std::pair(carry + sum(square(table(row))), std::tuple<>{});
    };
    return scan(step, zeros({}), arange(1000)).first;
  };
  const Program program =
      program_of([&](const Tensors& x) { return Tensors{grad(total)(x[0])}; }, {{1000, 8}});
  std::size_t loop_end = 0;
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    if (const auto* loop = std::get_if<schedule::Loop>(&program.steps[at])) {
      loop_end = std::max(loop_end, at + loop->length);
    }
    const auto* launch = std::get_if<schedule::Launch>(&program.steps[at]);
    if (launch == nullptr || at > loop_end || loop_end == 0) continue;
    for (const kernel::Axis& axis : program.kernels[launch->kernel].axes) {
      EXPECT_LE(axis.extent, 8) << to_text(program);
    }
  }
  EXPECT_GT(loop_end, 0U);
}

TEST(Packing, IsSkippedForAnOperandThatIsReadOnce) {
  const auto copied_bytes = [](std::int64_t width) {
    const auto narrow_layer = [](const std::vector<Tensor>& x) {
      return std::vector{max(matmul(x[0], x[1]), 0)};
    };
    const Program program = program_of(narrow_layer, {{64, 2}, {2, width}});
    std::int64_t bytes = 0;
    for (const schedule::Step& step : program.steps)
      bytes += std::get<schedule::Launch>(step).copied_bytes;
    return bytes;
  };
  EXPECT_EQ(copied_bytes(3), 0);
  EXPECT_EQ(copied_bytes(20), 64 * 2 * 4);
}

}  // namespace
}  // namespace jiffy::test
