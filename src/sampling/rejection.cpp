// Each round makes a candidate for every element. The unluckiest of many elements needs a dozen
// rounds, so once few are left, those are gathered and go on by themselves.

#include "sampling/rejection.hpp"

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "ops/random/draws.hpp"
#include "tensor/record.hpp"

namespace jiffy::sampling {
namespace {

/// With fewer elements, gathering saves less than it takes to compile.
constexpr std::int64_t kLeastToGather = 4096;
constexpr std::int64_t kGatheredShare = 8;

struct Round {
  Tensor counter;
  Tensor value;
  Tensor is_waiting;
  JIFFY_FIELDS(counter, value, is_waiting);
};

/// Until no more than so many elements are waiting.
Round run_rounds(const Tensor& keys, const std::vector<Tensor>& parameters, Proposal propose,
                 const Round& first, std::int64_t left) {
  const auto uniform = [&](const Tensor& counter) {
    return detail::open_unit_interval(
        detail::map(graph::Fn::threefry, {keys, detail::broadcast(counter, keys.shape())}, uint64));
  };
  const auto again = [&](const Round& round) {
    const Candidate next = propose(parameters, uniform(round.counter), uniform(round.counter + 1));
    return Round{round.counter + 2, where(round.is_waiting, next.value, round.value),
                 round.is_waiting & ~next.is_accepted};
  };
  return while_loop([&](const Round& round) { return count_nonzero(round.is_waiting) > left; },
                    again, first);
}

}  // namespace

Tensor first_accepted(const Tensor& keys, const std::vector<Tensor>& parameters,
                      const Candidate& settled, Proposal propose) {
  const std::int64_t few = keys.size() < kLeastToGather ? 0 : keys.size() / kGatheredShare;
  const Round most = run_rounds(keys, parameters, propose,
                                {zeros({}, uint64), settled.value, ~settled.is_accepted}, few);
  if (few == 0) return most.value;

  // A place that no element takes holds element 0 again, which then gets the same value twice.
  const Tensor is_waiting = flatten(most.is_waiting);
  Tensor places = zeros({few + 1}, int64);
  places.at(where(is_waiting, cumulative_sum(is_waiting), 0)) = arange(keys.size());
  places = places(slice(1, {}));
  const auto gathered = [&](const Tensor& x) { return take(flatten(x), places); };
  const Round rest = run_rounds(gathered(keys), tree::map(gathered, parameters), propose,
                                {most.counter, gathered(most.value), gathered(is_waiting)}, 0);
  Tensor values = flatten(most.value);
  values.at(places) = rest.value;
  return jiffy::reshape(values, keys.shape());
}

}  // namespace jiffy::sampling
