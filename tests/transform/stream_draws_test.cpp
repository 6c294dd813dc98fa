#include <cstdint>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(StreamDraws);

/// The mean over the streams of this holds each one's draw, at the rows that are its share.
Tensor spread_over_share(const Tensor& draw, const Tensor& share) { return draw * max(share, 0); }

/// A row for each of `rows`, which marks its place. Padding makes it worth threads.
Tensor marked_rows(std::int64_t rows, std::int64_t width) { return eye(rows, width); }

std::set<double> distinct_draws(const Tensor& merged, std::int64_t rows) {
  const std::vector<double> values = merged(slice(0, rows)).to_vector<double>();
  return {values.begin(), values.end()};
}

TEST_P(StreamDraws, DifferBetweenStreamsAndBetweenCalls) {
  const auto draw = [](Rng& rng, const Tensor& x) { return spread_over_share(rng.uniform({}), x); };
  for (const auto& [rows, width] : {std::pair(4, 4), {7, 7}, {4, 1 << 19}, {7, 1 << 18}}) {
    const auto streams = data_parallel(draw, {.streams = 4});
    Rng rng(0);
    Rng twin(0);
    const Tensor x = marked_rows(rows, width);
    std::set<double> seen;
    for (int call = 1; call <= 2; ++call) {
      const std::set<double> draws = distinct_draws(streams(rng, x), rows);
      EXPECT_EQ(distinct_draws(jit(streams)(twin, x), rows), draws);
      seen.insert(draws.begin(), draws.end());
      EXPECT_EQ(seen.size(), 4 * call) << rows << " by " << width;
    }
  }
}

TEST_P(StreamDraws, AverageAsIndependentOnesDo) {
  const auto noise = [](Rng& rng, const Tensor& /*x*/) { return rng.normal({4000}); };
  Rng rng(1);
  EXPECT_HOLDS(var(data_parallel(noise, {.streams = 16})(rng, zeros({16}))), {1.0 / 16}, 0.1);

  const auto nested = data_parallel(data_parallel(noise, {.streams = 4}), {.streams = 4});
  EXPECT_HOLDS(var(nested(rng, zeros({16}))), {1.0 / 16}, 0.1);
}

TEST_P(StreamDraws, DifferForAnRngInATreeThatALoopCarries) {
  using Model = std::pair<Tensor, Rng>;
  const auto draw = [](const Model& model, const Tensor& x) {
    const auto step = [](Rng rng, std::tuple<> /*none*/) {
      Tensor value = rng.uniform({});
      return std::pair(rng, value);
    };
    return spread_over_share(sum(scan(step, model.second, std::tuple<>(), {.length = 2}).second),
                             x);
  };
  const Tensor merged = data_parallel(draw, {4})(Model(ones({}), Rng(0)), marked_rows(4, 4));
  EXPECT_EQ(distinct_draws(merged, 4).size(), 4);
}

TEST_P(StreamDraws, LeaveOtherIntegersAndAFunctionsOwnSeedAlone) {
  const auto draw = [](std::pair<Tensor, Rng>& state, const Tensor& x) {
    state.first += 1;
    state.second.uniform({});
    return spread_over_share(Rng(5).uniform({}) * astype(state.first, float32), x);
  };
  std::pair state(full({}, 3, uint64), Rng(0));
  EXPECT_HOLDS(data_parallel(draw, {4})(state, marked_rows(4, 4)),
               std::vector(4, Rng(5).uniform({}).item<double>()));
  EXPECT_HOLDS(state.first, {4});
}

}  // namespace
}  // namespace jiffy::test
