#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// A subtree that is not trained: its gradient is zero, and optimisers leave it alone.
template <class T>
struct Frozen {
  T value;

  T& operator*() { return value; }
  const T& operator*() const { return value; }
  T* operator->() { return &value; }
  const T* operator->() const { return &value; }
};

/// A number that `jit` compiles in, so that each new value traces again.
template <class T>
struct Static {
  T value{};

  Static() = default;
  Static(T initial) : value(initial) {}
  operator T() const { return value; }
};

namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool is_array = false;
template <class T, std::size_t N>
inline constexpr bool is_array<std::array<T, N>> = true;

/// One name from the list that `JIFFY_FIELDS` was given. Found only when a path is wanted.
struct FieldName {
  std::string_view list;
  std::size_t position;
};

/// A field that is not a tensor, or a container's size: whatever else a trace depends on.
struct Setting {
  /// A bool is an unsigned integer. An address is a function's, or stands for a type.
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, floating, text, address };

  const void* bytes;
  std::size_t size;
  Kind kind;
};

template <class T>
constexpr Setting::Kind kind_of_setting() {
  if constexpr (std::is_enum_v<T>) return kind_of_setting<std::underlying_type_t<T>>();
  if (std::is_pointer_v<T>) return Setting::Kind::address;
  if (!std::is_integral_v<T>) return Setting::Kind::floating;
  return std::is_signed_v<T> ? Setting::Kind::signed_integer : Setting::Kind::unsigned_integer;
}

template <class T>
Setting setting_of(const T& value) {
  return {static_cast<const void*>(&value), sizeof value, kind_of_setting<T>()};
}

/// What `walk` tells a visitor. Each visitor overrides the calls that it needs, and adds `leaf`.
struct Visitor {
  void fixed(const Setting& /*setting*/) {}
  /// Brackets a child, whose name is a FieldName, a position or a string.
  template <class Name>
  void enter(const Name& /*name*/) {}
  void leave() {}
};

template <class Tree, class V>
void walk(Tree& tree, V& visitor, bool frozen = false);

template <class Name, class Tree, class V>
void walk_child(const Name& name, Tree& child, V& visitor, bool frozen) {
  visitor.enter(name);
  walk(child, visitor, frozen);
  visitor.leave();
}

template <class V>
void walk_size(std::size_t size, V& visitor) {
  visitor.fixed(setting_of(size));
}

template <class V>
void walk_text(std::string_view text, V& visitor) {
  walk_size(text.size(), visitor);
  visitor.fixed(Setting{text.data(), text.size(), Setting::Kind::text});
}

/// Visits a tree's leaves and settings, in order.
template <class Tree, class V>
void walk(Tree& tree, V& visitor, bool frozen) {
  using T = std::remove_const_t<Tree>;
  [[maybe_unused]] std::size_t position = 0;
  if constexpr (std::same_as<T, Tensor>) {
    visitor.leaf(tree, frozen);
  } else if constexpr (requires { tree.jiffy_fields(); }) {
    static_assert(names_every_member<T>(),
                  "a member of this struct is missing from its JIFFY_FIELDS, so it would not be "
                  "trained, saved or seen by jit; list it there, or in JIFFY_LEFT_OUT");
    const auto visit = [&](auto&... fields) {
      (walk_child(FieldName{T::jiffy_field_names(), position++}, fields, visitor, frozen), ...);
    };
    std::apply(visit, tree.jiffy_fields());
  } else if constexpr (requires { T::jiffy_walk(tree, visitor, frozen); }) {
    // For a type whose children are not a fixed list of fields.
    T::jiffy_walk(tree, visitor, frozen);
  } else if constexpr (is_instance<T, Frozen>) {
    walk(tree.value, visitor, true);
  } else if constexpr (is_instance<T, Static>) {
    walk(tree.value, visitor, frozen);
  } else if constexpr (is_instance<T, std::tuple> || is_instance<T, std::pair>) {
    std::apply([&](auto&... items) { (walk_child(position++, items, visitor, frozen), ...); },
               tree);
  } else if constexpr (std::same_as<T, std::vector<bool>>) {
    walk_size(tree.size(), visitor);
    for (const bool flag : tree) walk(flag, visitor);
  } else if constexpr (is_instance<T, std::vector> || is_array<T> || is_instance<T, IntegerList>) {
    walk_size(tree.size(), visitor);
    for (auto& item : tree) walk_child(position++, item, visitor, frozen);
  } else if constexpr (is_instance<T, std::optional>) {
    walk_size(tree.has_value() ? 1 : 0, visitor);
    if (tree) walk(*tree, visitor, frozen);
  } else if constexpr (is_instance<T, std::map>) {
    static_assert(std::same_as<typename T::key_type, std::string>, "a map's keys must be strings");
    walk_size(tree.size(), visitor);
    for (auto& [key, item] : tree) {
      walk_text(key, visitor);
      walk_child(key, item, visitor, frozen);
    }
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    walk_text(tree, visitor);
  } else if constexpr (Element<T> || std::is_enum_v<T> ||
                       std::is_function_v<std::remove_pointer_t<T>>) {
    visitor.fixed(setting_of(tree));
  } else {
    static_assert(std::is_empty_v<T>,
                  "not a tree: use a Tensor, a number, an enum, a string, a struct with "
                  "JIFFY_FIELDS, or a vector, array, tuple, pair, optional or map of trees");
  }
}

struct IdleVisitor : Visitor {
  void leaf(const Tensor& /*tensor*/, bool /*frozen*/) {}
};

/// A struct that is a tree, as a layer is and a lambda is not.
template <class T>
concept IsModel = requires(T& model) {
  model.jiffy_fields();
} || requires(T& model, IdleVisitor& visitor) { T::jiffy_walk(model, visitor, false); };

/// Calls `function(leaf, frozen)` for each tensor in a tree.
template <class Tree, class Function>
void each_leaf(Tree& tree, Function function) {
  struct : Visitor {
    Function* call;
    void leaf(std::conditional_t<std::is_const_v<Tree>, const Tensor, Tensor>& tensor,
              bool frozen) {
      (*call)(tensor, frozen);
    }
  } visitor{{}, &function};
  walk(tree, visitor);
}

/// Keeps the dotted path of the child being visited.
class PathVisitor : public Visitor {
 public:
  void enter(const FieldName& name);
  void enter(std::size_t position);
  void enter(const std::string& key);
  void leave();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::vector<std::size_t> lengths_;
};

/// A tree's settings and the sizes of its containers, as bytes to compare.
template <class Tree>
std::string structure_of(const Tree& tree) {
  struct : Visitor {
    std::string bytes;
    void leaf(const Tensor& /*tensor*/, bool /*frozen*/) { bytes += 'T'; }
    void fixed(const Setting& setting) {
      bytes.append(static_cast<const char*>(setting.bytes), setting.size);
    }
  } visitor;
  walk(tree, visitor);
  return std::move(visitor.bytes);
}

/// Assigns `value` to `leaf`, unless it already is that very tensor.
void set_leaf(Tensor& leaf, const Tensor& value);

/// Puts `values` in the place of a tree's tensors, in order.
template <class Tree>
void set_leaves(Tree& tree, std::span<const Tensor> values) {
  std::size_t next = 0;
  each_leaf(tree, [&](Tensor& leaf, bool /*frozen*/) { set_leaf(leaf, values[next++]); });
}

/// A copy of a tree, with `values` in the place of its tensors.
template <class Tree>
Tree with_leaves(const Tree& tree, std::span<const Tensor> values) {
  Tree copy = tree;
  set_leaves(copy, values);
  return copy;
}

/// Moves a tree's tensors out, in order, and leaves them without values.
template <class Tree>
std::vector<Tensor> take_leaves(Tree& tree) {
  std::vector<Tensor> leaves;
  each_leaf(tree, [&](Tensor& leaf, bool /*frozen*/) { leaves.push_back(std::move(leaf)); });
  return leaves;
}

void evaluate(std::span<const Tensor> tensors);

/// Throws unless two results of `structure_of` agree. `what` names the trees.
void check_same_structure(const char* what, const std::string& first, const std::string& other);

}  // namespace detail

/// Functions over trees: a `Tensor`; a struct with `JIFFY_FIELDS`; or a `vector`, `array`, `tuple`,
/// `pair`, `optional` or string-keyed `map` of trees.
namespace tree {

/// The tensors of a tree, in order.
template <class Tree>
std::vector<Tensor> leaves(const Tree& tree) {
  std::vector<Tensor> result;
  detail::each_leaf(tree, [&](const Tensor& leaf, bool /*frozen*/) { result.push_back(leaf); });
  return result;
}

/// Calls `function(path, tensor)` for each tensor. Paths are dotted, as PyTorch's are:
/// "layers.0.weight". The function may assign to the tensors of a tree that is not const.
template <class Tree, class Function>
void for_each(Tree& tree, Function function) {
  struct : detail::PathVisitor {
    Function* call;
    void leaf(std::conditional_t<std::is_const_v<Tree>, const Tensor, Tensor>& tensor,
              bool /*frozen*/) {
      (*call)(path(), tensor);
    }
  } visitor{{}, &function};
  detail::walk(tree, visitor);
}

/// Calls `function(tensor)` for each floating-point or complex tensor that is not under a `Frozen`.
template <class Tree, class Function>
void for_each_trainable(Tree& tree, Function function) {
  detail::each_leaf(tree, [&](auto& leaf, bool frozen) {
    if (!frozen && is_inexact(leaf.dtype())) function(leaf);
  });
}

/// A tree like `first`, holding `function` of the trees' corresponding tensors.
template <class Function, class Tree, std::same_as<Tree>... Rest>
Tree map(Function function, const Tree& first, const Rest&... rest) {
  (detail::check_same_structure("tree::map: the trees", detail::structure_of(first),
                                detail::structure_of(rest)),
   ...);
  Tree result = first;
  [&](const auto&... others) {
    std::size_t next = 0;
    detail::each_leaf(result, [&](Tensor& leaf, bool /*frozen*/) {
      leaf = function(std::as_const(leaf), others[next]...);
      ++next;
    });
  }(leaves(rest)...);
  return result;
}

}  // namespace tree

/// Runs the pending work behind every tensor in these trees, as one program.
template <class... Trees>
void eval(const Trees&... trees) {
  detail::evaluate(tree::leaves(std::tie(trees...)));
}

}  // namespace jiffy
