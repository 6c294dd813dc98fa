#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jiffy/tensor/reads.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/signature.hpp"

// Calling a transformed function on copies of its arguments, and writing back what it did to those
// that it takes as state.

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

/// A function may reach its state by a second name: a capture, or a const reference. Once it has
/// changed its copy of the state, that name would give it the old value. This finds such a read.
// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final.
class StaleReadCheck final : ReadObserver {
 public:
  /// Each second name, and the place among the state's tensors of the one that it names.
  using Names = std::unordered_map<const Tensor*, std::size_t>;
  using CurrentState = std::function<std::vector<Tensor*>()>;

  /// `references` are the tensors of the const references: the caller's, and the function's.
  static Names names_of(std::span<Tensor* const> state,
                        std::span<const std::pair<const Tensor*, const Tensor*>> references);

  StaleReadCheck(Names names, CurrentState current);
  void throw_if_found(const char* operation) const;

 private:
  void on_read(const Tensor& handle) override;

  Names names_;
  CurrentState current_;
  std::vector<Tensor> initial_;
  bool is_found_ = false;
};

template <class... Parameters>
class ArgumentCopies {
 public:
  explicit ArgumentCopies(const char* operation, Argument<Parameters>... arguments)
      : operation_(operation), arguments_(arguments...), copies_(arguments...) {}

  void set_tensors(std::span<const Tensor> inputs) { set_leaves(copies_, inputs); }

  /// Gives `std::tuple<>` for `void`.
  template <class Function>
  auto call(Function& function) {
    if constexpr ((is_state<Parameters> || ...)) {
      // NOLINTNEXTLINE(misc-const-correctness): reads change it.
      StaleReadCheck check(second_names(), [this] { return copied_state(); });
      auto result = call_unchecked(function);
      check.throw_if_found(operation_);
      return result;
    } else {
      return call_unchecked(function);
    }
  }

  /// The state's tensors after the call.
  std::vector<Tensor> next_state() {
    const std::string what = std::string(operation_) + ": the state before and after the call";
    each_argument([&]<class Parameter>(const auto& before, const auto& after) {
      if constexpr (is_state<Parameter>)
        check_same_structure(what.c_str(), structure_of(before), structure_of(after));
    });
    std::vector<Tensor> state;
    for (const Tensor* leaf : copied_state()) state.push_back(*leaf);
    return state;
  }

 private:
  template <class Function>
  auto call_unchecked(Function& function) {
    const auto invoke = [&](auto&... copies) {
      return function(static_cast<Argument<Parameters>>(copies)...);
    };
    if constexpr (std::is_void_v<decltype(std::apply(invoke, copies_))>) {
      std::apply(invoke, copies_);
      return std::tuple<>();
    } else {
      return std::apply(invoke, copies_);
    }
  }

  template <class Visit>
  void each_argument([[maybe_unused]] const Visit& visit) {
    [&]<std::size_t... At>(std::index_sequence<At...>) {
      (visit.template operator()<Parameters>(std::get<At>(arguments_), std::get<At>(copies_)), ...);
    }(std::index_sequence_for<Parameters...>());
  }

  std::vector<Tensor*> copied_state() {
    return std::apply(
        [](auto&... copies) { return state_leaves(static_cast<Argument<Parameters>>(copies)...); },
        copies_);
  }

  StaleReadCheck::Names second_names() {
    std::vector<std::pair<const Tensor*, const Tensor*>> references;
    each_argument([&]<class Parameter>(const auto& given, const auto& copy) {
      if constexpr (is_const_reference<Parameter>) {
        std::size_t next = references.size();
        each_leaf(given, [&](const Tensor& x, bool) { references.emplace_back(&x, nullptr); });
        each_leaf(copy, [&](const Tensor& x, bool) { references[next++].second = &x; });
      }
    });
    const auto state = [](auto&... given) { return state_leaves(given...); };
    return StaleReadCheck::names_of(std::apply(state, arguments_), references);
  }

  const char* operation_;
  std::tuple<Argument<Parameters>...> arguments_;
  std::tuple<std::remove_cvref_t<Parameters>...> copies_;
};

}  // namespace jiffy::detail
