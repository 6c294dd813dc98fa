#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string>

#include "jiffy/tensor/tree.hpp"

namespace jiffy {

struct LabelOptions {
  /// Copies the value to the host each time that it is computed, for `kept` to read.
  bool keep = false;
};

/// `x`, with a name for listings, profiles, `print_tree` and NaN checks to show. A label that is
/// not kept changes nothing in the compiled program.
Tensor label(const Tensor& x, const std::string& name, const LabelOptions& options = {});

/// A copy of a tree, with each tensor labelled by its path after `name`: "net.hidden.weight".
template <class Tree>
  requires(!std::convertible_to<Tree, Tensor>)
Tree label(Tree source, const std::string& name, const LabelOptions& options = {}) {
  tree::for_each(source, [&](const std::string& path, Tensor& leaf) {
    leaf = label(leaf, name.empty() || path.empty() ? name + path : name + "." + path, options);
  });
  return source;
}

/// `x`, but computing it or a derivative of it throws an `Error` with this message, unless the bool
/// `condition` holds everywhere. If the result is not used, nothing is checked.
Tensor check(const Tensor& x, const Tensor& condition, const std::string& message);

/// The value that was last kept under this label, by a call made on this thread.
Tensor kept(const std::string& name);
/// Frees all the values that this thread has kept.
void clear_kept();

/// Writes a line to `std::cout`, with a tensor in the place of each `{}`. Inside `jit` or a loop,
/// it does so each time that the compiled code gets there, in the order of the calls. Under `vmap`
/// it prints once, with the lanes along the first axis. `{{` and `}}` stand for braces.
void debug_print(const std::string& format, std::span<const Tensor> values);

template <std::convertible_to<Tensor>... Values>
void debug_print(const std::string& format, const Values&... values) {
  debug_print(format, std::array<Tensor, sizeof...(Values)>{Tensor(values)...});
}

namespace detail {

/// Gives each line of `debug_print`, on any thread, to this function in the place of `std::cout`.
/// Null gives them back.
void redirect_debug_print(void (*write)(const std::string& line));

}  // namespace detail
}  // namespace jiffy
