#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

/// Makes a struct a tree. List every member, tensors and settings alike.
#define JIFFY_FIELDS(...)                                              \
  auto jiffy_fields() { return std::tie(__VA_ARGS__); }                \
  auto jiffy_fields() const { return std::tie(__VA_ARGS__); }          \
  static std::string_view jiffy_field_names() { return #__VA_ARGS__; } \
  void jiffy_lists_fields() const {}                                   \
  static_assert(true)

/// Marks the members that are no part of the tree. They are not trained or saved, and a jitted
/// function must not depend on them.
#define JIFFY_LEFT_OUT(...)                                     \
  auto jiffy_left_out() const { return std::tie(__VA_ARGS__); } \
  static_assert(true)

// An aggregate's members are counted by how many initialisers it takes.

namespace jiffy::detail {

template <std::size_t>
struct AnyMember {
  template <class Member>
  operator Member() const;
};

template <class T>
struct AnyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, T> && !std::same_as<Base, T>)
  operator Base() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"
template <class T, class... Bases, std::size_t... Members>
constexpr bool takes(std::index_sequence<Members...> /*members*/) {
  return requires { T{Bases{}..., AnyMember<Members>{}...}; };
}
#pragma GCC diagnostic pop

/// The members after those may have no default, so one more initialiser is not the only test.
template <class T, std::size_t Count, class... Bases>
constexpr bool has_more_members_than() {
  return []<std::size_t... More>(std::index_sequence<More...>) {
    return (takes<T, Bases...>(std::make_index_sequence<Count + 1 + More>()) || ...);
  }(std::make_index_sequence<8>());
}

/// A C array takes one for each element.
template <class... Members>
constexpr std::size_t initialiser_count(const std::tuple<Members&...>* /*members*/) {
  return (std::size_t{0} + ... + (sizeof(Members) / sizeof(std::remove_all_extents_t<Members>)));
}

template <class T>
constexpr std::size_t named_member_count() {
  std::size_t count = 0;
  // A struct that inherits its list has named none of its own.
  if constexpr (std::same_as<decltype(&T::jiffy_lists_fields), void (T::*)() const>)
    count += std::tuple_size_v<decltype(std::declval<T&>().jiffy_fields())>;
  if constexpr (requires(T tree) { tree.jiffy_left_out(); }) {
    count +=
        initialiser_count(static_cast<decltype(std::declval<T&>().jiffy_left_out())*>(nullptr));
  }
  return count;
}

/// False for an aggregate with a member that neither macro names.
template <class T>
constexpr bool names_every_member() {
  if constexpr (std::is_aggregate_v<T>) {
    constexpr std::size_t kNamed = named_member_count<T>();
    using Base = AnyBaseOf<T>;
    constexpr bool kHasBase =
        takes<T, Base>(std::index_sequence<>()) || has_more_members_than<T, 0, Base>();
    constexpr bool kHasTwoBases =
        takes<T, Base, Base>(std::index_sequence<>()) || has_more_members_than<T, 0, Base, Base>();
    return !has_more_members_than<T, kNamed + kHasBase + kHasTwoBases>();
  }
  return true;
}

}  // namespace jiffy::detail
