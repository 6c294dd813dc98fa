#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "package.hpp"

// Python's trees: lists, tuples, dicts, dataclasses and records (modules, optimisers and `Rng`s).
// Tensors and arrays are leaves, and so are numbers outside a record. The rest is static.

namespace jiffy::python {

/// A tree without its leaves.
struct Structure {
  /// A static argument is `hidden`: it comes back in a wrapper, and so is never taken apart.
  enum class Kind : std::uint8_t { leaf, fixed, hidden, list, tuple, dict, dataclass, record };

  struct Node {
    Kind kind;
    std::uint32_t children;
    /// A static value, or a container's class unless that is the built-in one.
    nb::object value;
    /// Its name in its parent, if it has one.
    nb::object key;
  };

  /// Each comes before its children.
  std::vector<Node> nodes;

  bool operator==(const Structure& other) const;
  /// Takes the leaves' references.
  nb::object unflatten(std::span<nb::object> leaves) const;
  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;
};

struct Flattened {
  struct Leaf {
    nb::object value;
    bool is_in_record;
  };

  Structure structure;
  std::vector<Leaf> leaves;
};

/// A negative position counts from the last argument.
struct StaticArguments {
  std::vector<std::int64_t> positions;
  std::vector<std::string> names;
};

/// The tree `(args, kwargs)`, where a null `kwargs` is empty.
Flattened flatten_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics);

}  // namespace jiffy::python
