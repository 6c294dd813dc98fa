// Loops that run as generated code. RC_PARAMS sets the random programs' seed and count.

#include <rapidcheck.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/loop_programs.hpp"
#include "backend/property.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// Every element in turn. NaN stands as a number that cannot otherwise occur.
std::vector<double> all_elements(const Arrays& arrays) {
  std::vector<double> all;
  for (const Tensor& x : arrays) {
    for (const double value : x.to_vector<double>()) all.push_back(std::isnan(value) ? 0.5 : value);
  }
  return all;
}

struct LoopOutcome {
  /// The state's elements after the call.
  std::vector<double> elements;
  bool has_failed = false;
};

LoopOutcome run_loop_program(std::uint64_t seed, bool strays, bool as_state,
                             const Options& options) {
  Arrays arrays = random_arrays(seed);
  eval(arrays);
  const auto changed = [&](const Arrays& given) { return Mutator(given, ~seed, strays).run(); };
  try {
    if (as_state) {
      jit([&](Arrays& state) { state = changed(state); }, options)(arrays);
    } else {
      arrays = jit(changed, options)(arrays);
    }
    return {all_elements(arrays)};
  } catch (const Error& error) {
    if (std::string(error.what()).find("out of range") == std::string::npos) throw;
    return {all_elements(arrays), true};
  }
}

TEST(RandomPrograms, OfLoopsMeanWhatTheyDoToTheReference) {
  const auto property = [] {
    const std::uint64_t seed = *seeds().as("seed");
    const bool strays = *rc::gen::element(false, false, true).as("whether indices stray");
    const bool as_state = *rc::gen::element(false, true).as("whether the arrays are state");
    const LoopOutcome expected = run_loop_program(seed, strays, as_state, {.backend = "reference"});
    RC_TAG(expected.has_failed ? "an index is out of range" : "it ends");
    for (const std::string& backend : sampled_backends(30)) {
      if (backend == "reference") continue;
      const LoopOutcome found = run_loop_program(seed, strays, as_state, options_for(backend));
      // The optimiser may drop a lookup that nothing needs.
      if (expected.has_failed && !found.has_failed) continue;
      RC_ASSERT(found.has_failed == expected.has_failed);
      if (found.elements != expected.elements) RC_FAIL(backend + " gives other elements");
    }
  };
  expect_always("a program of loops means what it does to the reference", property,
                chosen_backends().empty() ? 2 : 10);
}

TEST(RandomPrograms, OfLoopsMeanTheSameInEachLaneOfABatch) {
  const auto property = [] {
    const std::uint64_t seed = *seeds().as("seed");
    const std::int64_t lanes = *rc::gen::element(5, 32, 35).as("lanes");
    Arrays batch;
    for (const Tensor& x : random_arrays(seed, true)) {
      Arrays own;
      while (std::ssize(own) < lanes)
        own.push_back(roll(x, {std::ssize(own)}) + std::ssize(own) % 5);
      batch.push_back(stack(own));
    }
    eval(batch);
    const auto changed = [&](const Arrays& given) { return Mutator(given, ~seed, false).run(); };
    const auto lane_by_lane = [&](const Arrays& all) {
      return scan([&](const Tensor& none,
                      const Arrays& own) { return std::pair(none, changed(own)); },
                  0, all)
          .second;
    };
    const std::vector<double> expected =
        all_elements(jit(lane_by_lane, {.backend = "reference"})(batch));
    for (const std::string& backend : sampled_backends(30)) {
      if (backend != "reference" &&
          all_elements(jit(vmap(changed), options_for(backend))(batch)) != expected)
        RC_FAIL(backend + " gives other elements");
    }
  };
  expect_always("a program of loops means the same in each lane", property,
                chosen_backends().empty() ? 4 : 20);
}

BACKEND_SUITE(Loops);

TEST_P(Loops, AGradientKeepsOnlyThePartsOfALargeCarryThatItReads) {
  constexpr std::int64_t kSteps = 2000;
  // Each element is the one before it times the rate, so the last is the rate to that power.
  const auto last = [](const Tensor& rate) {
    const auto step = [&](const Tensor& i, Tensor x) {
      x.at(i + 1) = rate * x(i);
      return x;
    };
    return fori_loop(0, kSteps, step, ones({kSteps + 1}, float64))(-1);
  };
  const auto slope = jit(grad(last));
  const Tensor rate = full({}, 1.001, float64);
  EXPECT_HOLDS(slope(rate), {kSteps * std::pow(1.001, kSteps - 1)}, 1e-10);
  EXPECT_LT(slope.lower(rate).report().planned_bytes, 100 * kSteps);
}

TEST_P(Loops, WritesThatAreChosenAfterwardsLeaveTheRestAlone) {
  const auto tried = jit([](const Tensor& x, const Tensor& i, const Tensor& j, const Tensor& take) {
    Tensor y = x;
    y.at(i) = x(j);
    y.at(j) += 1000;
    y.at(i, j) = -1;
    return std::pair(where(take, y, x), where(take, x, y));
  });
  const Tensor x = reshape(arange(3 * 64), {3, 64});
  for (const auto& [i, j] : {std::pair(0, 2), std::pair(1, 1), std::pair(-1, 0)}) {
    const std::vector<std::int64_t> old = x.to_vector<std::int64_t>();
    std::vector<std::int64_t> changed = old;
    const auto place = [](int row, int column) {
      return static_cast<std::size_t>((row + 3) % 3) * 64 + static_cast<std::size_t>(column);
    };
    for (int column = 0; column < 64; ++column) {
      changed[place(i, column)] = old[place(j, column)];
      changed[place(j, column)] += 1000;
    }
    changed[place(i, j)] = -1;
    for (const bool take : {false, true}) {
      const auto [first, second] = tried(x, i, j, take);
      EXPECT_EQ(first.to_vector<std::int64_t>(), take ? changed : old);
      EXPECT_EQ(second.to_vector<std::int64_t>(), take ? old : changed);
    }
  }
  EXPECT_ERROR(tried(x, 3, 0, false).first.to_vector<std::int64_t>(), "index 3 is out of range");
}

TEST_P(Loops, ACarryIsUpdatedInPlaceThroughSeveralIndexTensors) {
  const auto counted = jit([](const Tensor& rows, const Tensor& columns) {
    const auto turn = [&](const Tensor& i, const Tensor& before) {
      const auto step = [&](const Tensor& j, Tensor counts) {
        counts.at(rows + i, columns + j) += counts(0, 0);
        return counts;
      };
      return fori_loop(0, 2, step, before);
    };
    return fori_loop(0, 3, turn, ones({200, 100}));
  });
  const Tensor rows = asarray<int>({5, 6});
  const Tensor columns = asarray<int>({1, 1});
  EXPECT_HOLDS(counted(rows, columns)(slice(4, 10), slice(1, 4)),
               {1, 1, 1, 2, 2, 1, 3, 3, 1, 3, 3, 1, 2, 2, 1, 1, 1, 1});
  EXPECT_LT(counted.lower(rows, columns).report().planned_bytes, 200 * 100 * 4);
}

TEST_P(Loops, AnIndexThatCannotFailReadsALoneComputedElement) {
  const auto read = jit([](const Tensor& x, const Tensor& at) {
    const Tensor twice = 2 * x;
    return twice(at % 1) + broadcast_to(twice, {3})(at % 3) + twice;
  });
  EXPECT_HOLDS(read(asarray<float>({7}), asarray<int>({5})), {42});
  EXPECT_HOLDS(read(asarray<float>({7}), asarray<int>({5, -1})), {42, 42});
}

TEST_P(Loops, IndicesThatNoTurnChangesAreCheckedOnlyIfATurnRuns) {
  const auto summed = jit([](const Tensor& x, const Tensor& at, const Tensor& turns) {
    const auto step = [&](const Tensor& /*i*/, Tensor total) {
      total.at(at) += x(at);
      return total;
    };
    return fori_loop(0, turns, step, zeros({2}));
  });
  const Tensor x = asarray<float>({1, 10});
  Tensor at = arange(40) % 4 - 2;
  EXPECT_HOLDS(summed(x, at, 3), {60, 600});
  at.at(7) = 2;
  EXPECT_HOLDS(summed(x, at, 0), {0, 0});
  EXPECT_ERROR(summed(x, at, 1).to_vector<float>(), "index 2 is out of range");
}

TEST_P(Loops, AFixedIndexOfAWriteIsCheckedInItsGradientToo) {
  const auto slope = jit(grad([](const Tensor& x, const Tensor& at) {
    const auto step = [&](const Tensor& /*i*/, Tensor y) {
      y.at(at) = 0;
      return y;
    };
    return sum(fori_loop(0, 3, step, x));
  }));
  Tensor at = arange(40) % 2;
  EXPECT_HOLDS(slope(ones({3}), at), {0, 0, 1});
  at.at(7) = 1000;
  EXPECT_ERROR(slope(ones({3}), at).to_vector<float>(), "index 1000 is out of range");
}

TEST_P(Loops, LanesThatReadElementsOfAViewDoNotCopyIt) {
  const auto read = jit([](const Tensor& table, const Tensor& rows) {
    const Tensor flipped = flip(table);
    return vmap([&](const Tensor& row) { return flipped(row, row); })(rows);
  });
  const Tensor table = reshape(arange(90'000), {300, 300});
  EXPECT_HOLDS(read(table, arange(2)), {89'999, 89'698});
  EXPECT_LT(read.lower(table, arange(2)).report().planned_bytes, 90'000);
}

TEST_P(Loops, ALightLoopRunsAloneAndInABranch) {
  const auto doubled = [](const Tensor& x) {
    return fori_loop(0, 5, [](const Tensor& /*i*/, const Tensor& y) { return 2 * y; }, x);
  };
  const auto chosen = jit(
      [&](const Tensor& x) { return cond(x > 0, [&] { return doubled(x); }, [&] { return -x; }); });
  EXPECT_HOLDS(jit(doubled)(ones({})), {32});
  EXPECT_HOLDS(chosen(ones({})), {32});
  EXPECT_HOLDS(chosen(-ones({})), {1});
}

TEST_P(Loops, ABadIndexInOneLaneOfManyIsReported) {
  const Tensor table = asarray<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  const auto walks = jit(vmap([&](const Tensor& column) {
    const auto step = [&](const Tensor& row, const Tensor& total) {
      return total + table(row, column);
    };
    return fori_loop(0, 2, step, zeros({}));
  }));
  Tensor columns = arange(50) % 3;
  EXPECT_HOLDS(walks(columns)(slice(46, {})), {7, 9, 5, 7});
  columns.at(41) = 3;
  EXPECT_ERROR(walks(columns).to_vector<float>(), "index 3 is out of range");
}

TEST_P(Loops, AnIndexErrorNamesTheIndexAsItWasGiven) {
  const auto walk = jit([](const Tensor& x, const Tensor& step) {
    return fori_loop(
        0, 9, [&](const Tensor& i, const Tensor& total) { return total + x(i * step); }, zeros({}));
  });
  const Tensor x = asarray<float>({1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_HOLDS(walk(x, asarray<std::int64_t>({-1}, {})), {45});
  EXPECT_ERROR(walk(x, asarray<std::int64_t>({-2}, {})),
               "index -10 is out of range for an axis of extent 9");
  EXPECT_ERROR(walk(x, asarray<std::int64_t>({3}, {})),
               "index 9 is out of range for an axis of extent 9");
}

TEST_P(Loops, ABadIndexWithinARowLeavesOtherStateUnchanged) {
  const auto replace = jit([](Tensor& kept, const Tensor& table, const Tensor& columns) {
    kept = table;
    kept.at(1, columns) = 9;
  });
  Tensor kept = asarray<float>({1, 2, 3, 4}, {2, 2});
  const Tensor table = asarray<float>({5, 6, 7, 8}, {2, 2});
  EXPECT_ERROR(replace(kept, table, asarray<std::int64_t>({0, 2})), "index 2 is out of range");
  EXPECT_HOLDS(flatten(kept), {1, 2, 3, 4});
  replace(kept, table, asarray<std::int64_t>({0, 0}));
  EXPECT_HOLDS(flatten(kept), {5, 6, 9, 8});
}

TEST_P(Loops, AChecksTurnComesInAnInnerLoopAndSparesTheRegisters) {
  const auto nested = jit([](const Tensor& x) {
    const auto outer = [](const Tensor& /*i*/, const Tensor& y) {
      return fori_loop(
          0, 50'000, [](const Tensor& /*j*/, const Tensor& z) { return flip(z) + 1; }, y);
    };
    return fori_loop(0, 2, outer, x);
  });
  const Tensor x = asarray<double>({1, 2, 3});
  int checks = 0;
  const auto busy = jit([](const Tensor& y) { return exp(y); }, {.backend = "reference"});
  const InterruptCheck check([&] { checks += busy(x).size() > 0 ? 1 : 0; },
                             std::chrono::milliseconds(0));
  EXPECT_HOLDS(nested(x), {100'001, 100'002, 100'003});
  if (!is_gpu(GetParam())) {
    EXPECT_GT(checks, 1);
  }
}

TEST_P(Loops, ASumOfNegativeZerosIsPositive) {
  for (const std::int64_t length : {2, 4, 8, 16}) {
    const auto last_sum = jit([](const Tensor& xs) {
      const auto step = [](const Tensor& /*total*/, const Tensor& x) {
        return std::pair(sum(x), matmul(x, -x));
      };
      const auto [total, products] = scan(step, ones({}), xs);
      return 1 / stack({total, products(0)});
    });
    EXPECT_TRUE(all(last_sum(full({2, length}, -0.0, float32)) > 0).item<bool>()) << length;
  }
}

}  // namespace
}  // namespace jiffy::test
