#include "jiffy/transform/state.hpp"

#include <algorithm>
#include <cstddef>

#include "base/fail.hpp"
#include "jiffy/tensor/handle.hpp"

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

StaleReadCheck::Names StaleReadCheck::names_of(
    std::span<Tensor* const> state,
    std::span<const std::pair<const Tensor*, const Tensor*>> references) {
  Names names;
  for (std::size_t at = 0; at < state.size(); ++at) names.emplace(state[at], at);
  for (const auto& [given, copy] : references) {
    if (const auto named = names.find(given); named != names.end())
      names.emplace(copy, named->second);
  }
  return names;
}

StaleReadCheck::StaleReadCheck(Names names, CurrentState current)
    : ReadObserver(names.size() > current().size()),
      names_(std::move(names)),
      current_(std::move(current)) {
  for (const Tensor* leaf : current_()) initial_.push_back(*leaf);
}

void StaleReadCheck::on_read(const Tensor& handle) {
  const auto named = names_.find(&handle);
  if (named == names_.end() || named->second >= initial_.size()) return;
  const std::vector<Tensor*> state = current_();
  is_found_ = is_found_ || state.size() != initial_.size() ||
              !is_same_tensor(*state[named->second], initial_[named->second]);
}

void StaleReadCheck::throw_if_found(const char* operation) const {
  if (!is_found_) return;
  fail(
      "{}: the function changes a tensor in its state, and then reads the same one through a "
      "capture or a const reference; read it through the state, or pass a copy for its old value",
      operation);
}

}  // namespace jiffy::detail
