#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "jiffy/tensor/tree.hpp"

// Writing back what a transformed function did to the arguments that it takes as state.

namespace jiffy::detail {

/// The tensors of those arguments that are not const, in order.
template <class... Arguments>
std::vector<Tensor*> state_leaves(Arguments&... arguments) {
  std::vector<Tensor*> state;
  [[maybe_unused]] const auto collect = [&]<class Tree>(Tree& tree) {
    if constexpr (!std::is_const_v<Tree>) {
      each_leaf(tree, [&](Tensor& leaf, bool /*frozen*/) { state.push_back(&leaf); });
    }
  };
  (collect(arguments), ...);
  return state;
}

[[noreturn]] void fail_as_repeated(const char* operation, const Tensor& state);

/// Throws if a handle is there twice, since one of its new values would be lost. It sorts them.
void check_distinct(const char* operation, std::span<Tensor*> state);

/// Gives distinct handles the first few of `values`.
void assign_state(const char* operation, std::span<Tensor* const> state,
                  std::span<const Tensor> values);

}  // namespace jiffy::detail
