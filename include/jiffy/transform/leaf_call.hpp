#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/tensor/loop.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/signature.hpp"
#include "jiffy/transform/state.hpp"

namespace jiffy::detail {

template <class T>
struct TreeFor {
  using type = std::conditional_t<Element<T>, Tensor, T>;
};

/// The type of a carry, xs or a branch's result. A plain number stands for a tensor there, since a
/// static one could never change, and what `std::tie` refers to is copied.
template <class T>
using AsTree = typename TreeFor<std::remove_cvref_t<T>>::type;

template <class First, class Second>
struct TreeFor<std::pair<First, Second>> {
  using type = std::pair<AsTree<First>, AsTree<Second>>;
};
template <class... Items>
struct TreeFor<std::tuple<Items...>> {
  using type = std::tuple<AsTree<Items>...>;
};

/// Keeps the tree that a traced function returned, without its tensors, to fill in later.
template <class Result>
class ResultTree {
 public:
  std::vector<Tensor> take(Result result) {
    return take_leaves(skeleton_.emplace(std::move(result)));
  }
  std::string structure() const { return structure_of(skeleton_.value()); }
  Result filled(std::span<const Tensor> leaves) const {
    return with_leaves(skeleton_.value(), leaves);
  }

 private:
  std::optional<Result> skeleton_;
};

/// The base of a transformed function. If what it wraps is a layer, then as a tree it is that
/// layer.
template <class Function>
class Wrapper {
 public:
  explicit Wrapper(Function function) : function_(std::move(function)) {}

  template <class Self, class V>
    requires IsModel<Function>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    using Held = std::conditional_t<std::is_const_v<Self>, const Function, Function>;
    walk(static_cast<Held&>(self.wrapped()), visitor, frozen);
  }

 protected:
  Function& wrapped() const { return function_; }

 private:
  mutable Function function_;
};

template <class Signature>
struct LeafCall;

/// Calls a function through a transform that knows only leaves.
template <class Returned, class... Parameters>
struct LeafCall<Returned(Parameters...)> {
  static constexpr bool kIsVoid = std::is_void_v<Returned>;
  using Result = std::conditional_t<kIsVoid, std::tuple<>, std::remove_cvref_t<Returned>>;

  /// `transform(body, inputs)` gets the leaves of all the arguments. Like `body`, it returns those
  /// of the state after the call, and then the result's.
  template <class Function, class Transform>
  static auto run(const char* operation, Function& function, const Transform& transform,
                  Argument<Parameters>... arguments) {
    ResultTree<Result> result;
    const LeafFunction body = [&](std::span<const Tensor> inputs) {
      ArgumentCopies<Parameters...> copies(operation, arguments...);
      copies.set_tensors(inputs);
      const std::vector<Tensor> returned = result.take(copies.call(function));
      std::vector<Tensor> outputs = copies.next_state();
      outputs.insert(outputs.end(), returned.begin(), returned.end());
      return outputs;
    };

    const std::vector<Tensor> outputs = transform(body, tree::leaves(std::tie(arguments...)));
    const std::vector<Tensor*> state = state_leaves(arguments...);
    assign_state(operation, state, outputs);
    if constexpr (!kIsVoid) return result.filled(std::span(outputs).subspan(state.size()));
  }
};

}  // namespace jiffy::detail
