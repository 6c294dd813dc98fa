#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/base/small_vector.hpp"
#include "package.hpp"

// Python's trees: lists, tuples, dicts, dataclasses, records (modules, optimisers and `Rng`s) and
// records' bound methods. Tensors and arrays are leaves, and so are numbers outside a record. The
// rest is static.

namespace jiffy::python {

/// A tree without its leaves.
struct Structure {
  enum class Kind : std::uint8_t {
    leaf,
    fixed,
    /// A static argument. It comes back in a wrapper, and so is never taken apart.
    hidden,
    list,
    tuple,
    dict,
    dataclass,
    record,
    /// Its value is the function, and its child the record.
    method,
    /// A record that has been met before. Its value says how many nodes back.
    shared,
  };

  struct Node {
    Kind kind;
    std::uint32_t children;
    /// A static value, or a container's class unless that is the built-in one.
    nb::object value;
    /// Its name in its parent, if it has one.
    nb::object key;
    /// For a dict's item, its position in the order that the dict was filled.
    std::uint32_t rank = 0;
  };

  /// Each comes before its children. A dict's are sorted, so that two dicts pair up by key.
  std::vector<Node> nodes;
  /// Two leaves of one module that were assigned from one tensor, and would train apart.
  std::optional<std::pair<std::size_t, std::size_t>> twins;
  bool has_shared = false;

  /// Whether the leaves of the two correspond.
  bool pairs_with(const Structure& other) const;
  /// Whether, besides, the two give trees that iterate alike.
  bool iterates_like(const Structure& other) const;

  /// Takes the leaves' references.
  nb::object unflatten(std::span<nb::object> leaves) const;
  /// The subtree at a node. `objects` has one for each node, and gets the new records.
  nb::object unflatten_at(std::size_t node, std::span<nb::object> leaves,
                          std::span<nb::object> objects) const;
  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;
};

/// Where a record that is met twice is one record, with one set of leaves.
enum class Shared : std::uint8_t { within_a_record, everywhere };

struct Flattened {
  struct Leaf {
    PyObject* value;
    bool is_in_record;
  };

  Structure structure;
  /// What each node was made from.
  std::vector<nb::object> objects;
  detail::SmallVector<Leaf, 32> leaves;

  /// Keeps its memory.
  void clear();
};

/// A negative position counts from the last argument.
struct StaticArguments {
  std::vector<std::int64_t> positions;
  std::vector<std::string> names;
};

/// The dotted path of each leaf.
std::vector<std::string> paths_in(const Structure& structure);

/// `is_leaf`, if given, can make anything a leaf.
Flattened flatten(nb::handle tree, Shared shared, nb::handle is_leaf = {});

/// Fills an empty `flat` with the tree `(args, kwargs)`, where a null `kwargs` is empty. Records
/// are shared everywhere.
void flatten_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics,
                  Flattened& flat);

/// The names of a dataclass's, a list's or a dict's attributes that are not among its fields.
struct StrayAttributes {
  StrayAttributes(nb::handle container, std::size_t fields);

  /// A dataclass's plain settings, which are static children.
  nb::object kept = nb::tuple();
  nb::object lost = nb::tuple();
};

}  // namespace jiffy::python
