#include "jiffy/transform/state.hpp"

#include <algorithm>
#include <cstddef>

#include "base/fail.hpp"

namespace jiffy::detail {

void fail_as_repeated(const char* operation, const Tensor& state) {
  fail("{}: one {}{} is passed as state twice; each non-const reference needs its own object",
       operation, state.dtype(), state.shape());
}

void check_distinct(const char* operation, std::span<Tensor*> state) {
  std::ranges::sort(state);
  const auto repeated = std::ranges::adjacent_find(state);
  if (repeated != state.end()) fail_as_repeated(operation, **repeated);
}

void assign_state(const char* operation, std::span<Tensor* const> state,
                  std::span<const Tensor> values) {
  std::vector<Tensor*> sorted(state.begin(), state.end());
  check_distinct(operation, sorted);
  for (std::size_t at = 0; at < state.size(); ++at) set_leaf(*state[at], values[at]);
}

}  // namespace jiffy::detail
