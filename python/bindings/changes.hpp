#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "convert.hpp"
#include "tree.hpp"
#include "watchlist.hpp"

namespace jiffy::python {

/// What a function did to copies of its arguments, for doing the same to the caller's. It may have
/// assigned to a tensor's elements, or put a new part in the place of another.
class Changes {
 public:
  /// Of arguments that are still as they were.
  explicit Changes(const Structure& arguments);

  /// Adds what has happened to `copies`, whose leaves began as `inputs`, and returns their leaves
  /// now. Throws if their structure has changed.
  Tensors add(const std::string& operation, const Flattened& copies, const Tensors& inputs);

  /// Those that have new values.
  const std::vector<std::size_t>& leaves() const { return leaves_; }

  /// The nodes of the containers that can change, and that are still in their places.
  const std::vector<std::size_t>& kept() const { return kept_; }

  /// Throws if a change would be lost, or would have been seen by a second name: among the
  /// arguments, or among what the function captured.
  void check(const char* operation, const Flattened& arguments,
             const Watchlist::Found& captured = {}) const;

  /// The leaves whose handles `write` would assign to. Any other that changes keeps its value for
  /// whoever else holds it.
  detail::SmallVector<std::size_t, 32> overwritten(const Flattened& arguments) const;

  /// `values` has the new value of each leaf that changes, at its place among all the leaves.
  void write(Flattened& arguments, std::span<const Tensor> values) const;

 private:
  struct Replacement {
    std::size_t node;
    std::size_t parent;
    std::size_t position;
    std::size_t first_leaf;
    std::size_t end_leaf;
  };
  struct Cursor {
    std::size_t node = 0;
    std::size_t leaf = 0;
  };

  void list_changes(const Structure& structure, Cursor& cursor, bool is_inside_replacement);
  void replace(const Replacement& replacement, Flattened& arguments,
               std::span<const Tensor> values) const;

  /// By node, and by leaf.
  std::vector<bool> is_replaced_;
  std::vector<bool> is_changed_;

  std::vector<std::size_t> kept_;
  std::vector<std::size_t> leaves_;
  /// The changed leaves that are not part of a replacement.
  std::vector<std::size_t> assigned_;
  std::vector<Replacement> replacements_;
};

/// The arguments' tree, with a new handle to each of `inputs`, for as long as a function runs on
/// it.
class Copies {
 public:
  Copies(const Flattened& arguments, const Tensors& inputs);
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies();

  const Flattened& flat() const { return flat_; }
  nb::handle tree() const { return flat_.objects.front(); }

  /// Whether a function that this thread is running has been given a copy in this tensor's place.
  static bool any_stands_for(const Tensor& x);

 private:
  const Flattened& arguments_;
  Flattened flat_;
  const Copies* outer_;
};

}  // namespace jiffy::python
