#include "tree.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

using Kind = Structure::Kind;

nb::object class_unless(nb::handle object, PyTypeObject* plain) {
  return Py_TYPE(object.ptr()) == plain ? nb::object() : nb::borrow(object.type());
}

class Flattener {
 public:
  explicit Flattener(nb::handle is_leaf = {}) : is_leaf_(is_leaf) {
    flat_.structure.nodes.reserve(16);
    flat_.leaves.reserve(16);
  }

  Flattened take() { return std::move(flat_); }

  void add_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics) {
    flat_.structure.nodes.push_back({Kind::tuple, 2, {}, {}});
    const std::size_t positional = add_node(Kind::tuple);
    const Py_ssize_t count = PyTuple_GET_SIZE(args.ptr());
    for (Py_ssize_t at = 0; at < count; ++at) {
      const auto is_here = [&](Integer position) {
        return position == at || position == at - count;
      };
      add_argument(positional, PyTuple_GET_ITEM(args.ptr(), at), {},
                   std::ranges::any_of(statics.positions, is_here));
    }
    const std::size_t named = add_node(Kind::dict);
    if (!kwargs.is_valid()) return;
    for (const nb::handle name : keys_of(kwargs)) {
      const bool is_static = std::ranges::count(statics.names, read<std::string>(name)) > 0;
      add_argument(named, kwargs[name], name, is_static);
    }
  }

  void add(nb::handle x, nb::handle key = {}) {
    PyObject* raw = x.ptr();
    if ((is_leaf_.is_valid() && read<bool>(is_leaf_(x))) || is_handle(x)) {
      add_leaf(x, key);
    } else if (PyFloat_Check(raw) || PyLong_Check(raw)) {
      add_number(x, key);
    } else if (x.is_none() || PyUnicode_Check(raw) || PySlice_Check(raw)) {
      add_node(Kind::fixed, key, nb::borrow(x));
    } else if (is_instance(x, package.record)) {
      add_record(x, key);
    } else if (PyTuple_Check(raw)) {
      add_items(x, add_node(Kind::tuple, key, class_unless(x, &PyTuple_Type)));
    } else if (PyList_Check(raw)) {
      add_items(x, add_node(Kind::list, key, class_unless(x, &PyList_Type)));
    } else if (PyDict_Check(raw)) {
      add_dict(x, key);
    } else if (is_instance(x, package.numpy_scalar)) {
      add_number(x, key);
    } else if (is_instance(x, package.numpy_array) || nb::hasattr(x.type(), "__dlpack__")) {
      add_leaf(x, key);
    } else if (nb::hasattr(x.type(), "__dataclass_fields__")) {
      add_dataclass(x, key);
    } else {
      add_static(x, key);
    }
  }

 private:
  static constexpr int kMaxDepth = 256;

  std::size_t add_node(Kind kind, nb::handle key = {}, nb::object value = {}) {
    flat_.structure.nodes.push_back({kind, 0, std::move(value), nb::borrow(key)});
    return flat_.structure.nodes.size() - 1;
  }

  void add_argument(std::size_t parent, nb::handle x, nb::handle key, bool is_static) {
    if (is_static) {
      add_setting(parent, Kind::hidden, x, key);
    } else {
      add_child(parent, x, key);
    }
  }

  /// A child that the user has declared static.
  void add_setting(std::size_t parent, Kind kind, nb::handle x, nb::handle key) {
    if (PyObject_Hash(x.ptr()) == -1) {
      PyErr_Clear();
      throw Error("a static argument or field must be hashable, and this " + type_name_of(x) +
                      " is not; use a tuple for a list, and leave tensors out",
                  Error::Kind::type);
    }
    ++flat_.structure.nodes[parent].children;
    add_node(kind, key, nb::borrow(x));
  }

  void add_leaf(nb::handle x, nb::handle key) {
    add_node(Kind::leaf, key);
    flat_.leaves.push_back({nb::borrow(x), records_ > 0});
  }

  void add_number(nb::handle x, nb::handle key) {
    if (records_ == 0) {
      add_leaf(x, key);
    } else {
      add_node(Kind::fixed, key, nb::borrow(x));
    }
  }

  /// A static value must be hashable, which shows that it stays as it is. An object that is
  /// hashed by its address shows nothing, and may well hide tensors.
  void add_static(nb::handle x, nb::handle key) {
    const hashfunc hash = Py_TYPE(x.ptr())->tp_hash;
    const bool is_opaque = hash == PyBaseObject_Type.tp_hash && PyCallable_Check(x.ptr()) == 0;
    if (hash == PyObject_HashNotImplemented || PyComplex_Check(x.ptr()) ||
        (is_opaque && records_ == 0)) {
      throw Error("a tree cannot hold a " + type_name_of(x) +
                      "; use tensors, numbers, lists, tuples, dicts, dataclasses, modules, or "
                      "hashable settings such as strings",
                  Error::Kind::type);
    }
    add_node(Kind::fixed, key, nb::borrow(x));
  }

  void add_child(std::size_t parent, nb::handle x, nb::handle key = {}) {
    if (++depth_ > kMaxDepth) {
      throw Error("a tree is over " + std::to_string(kMaxDepth) +
                  " levels deep; does it contain itself, as a module that holds its parent does?");
    }
    ++flat_.structure.nodes[parent].children;
    add(x, key);
    --depth_;
  }

  void add_items(nb::handle x, std::size_t parent) {
    for (Py_ssize_t at = 0; at < PySequence_Fast_GET_SIZE(x.ptr()); ++at)
      add_child(parent, nb::borrow(PySequence_Fast_GET_ITEM(x.ptr(), at)));
  }

  /// Sorted, so that the order in which a dict was filled does not matter.
  static nb::list keys_of(nb::handle dict) {
    auto keys = nb::borrow<nb::list>(checked(PySequence_List(dict.ptr())));
    if (!PyODict_Check(dict.ptr())) keys.sort();
    return keys;
  }

  void add_dict(nb::handle x, nb::handle key) {
    const std::size_t parent = add_node(Kind::dict, key, class_unless(x, &PyDict_Type));
    for (const nb::handle name : keys_of(x))
      add_child(parent, checked(PyObject_GetItem(x.ptr(), name.ptr())), name);
  }

  void add_record(nb::handle x, nb::handle key) {
    const std::size_t parent = add_node(Kind::record, key, nb::borrow(x.type()));
    const nb::object fields = checked(PyObject_GenericGetDict(x.ptr(), nullptr));
    ++records_;
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(fields.ptr(), &at, &name, &value) != 0;)
      add_child(parent, nb::borrow(value), nb::borrow(name));
    --records_;
  }

  void add_dataclass(nb::handle x, nb::handle key) {
    const std::size_t parent = add_node(Kind::dataclass, key, nb::borrow(x.type()));
    for (const nb::handle field : items_of(package.fields_of(x.type()))) {
      const nb::object name = field[0];
      const nb::object value = nb::getattr(x, name);
      if (read<bool>(field[1])) {
        add_setting(parent, Kind::fixed, value, name);
      } else {
        add_child(parent, value, name);
      }
    }
  }

  nb::handle is_leaf_;
  Flattened flat_;
  int depth_ = 0;
  /// How many records are open.
  int records_ = 0;
};

class Unflattener {
 public:
  Unflattener(const Structure& structure, std::span<nb::object> leaves)
      : node_(structure.nodes.data()), leaves_(leaves) {}

  nb::object next() {
    const Structure::Node& node = *node_++;
    switch (node.kind) {
      case Kind::leaf: return std::move(leaves_[used_++]);
      case Kind::fixed: return node.value;
      case Kind::hidden: return nb::handle(package.static_argument)(node.value);
      case Kind::list: return make_list(node);
      case Kind::tuple: return make_tuple(node);
      case Kind::dict: return make_dict(node);
      case Kind::dataclass:
      case Kind::record: break;
    }
    return make_object(node);
  }

 private:
  /// As `base.__new__` makes it, since a class's own constructor may take anything.
  static nb::object construct(PyTypeObject& base, nb::handle type, const nb::tuple& arguments) {
    return checked(
        base.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()), arguments.ptr(), nullptr));
  }

  nb::object make_list(const Structure::Node& node) {
    auto list = node.value.is_valid()
                    ? nb::borrow<nb::list>(construct(PyList_Type, node.value, nb::tuple()))
                    : nb::list();
    for (std::uint32_t at = 0; at < node.children; ++at) list.append(next());
    return list;
  }

  nb::object make_tuple(const Structure::Node& node) {
    nb::object tuple = checked(PyTuple_New(node.children));
    for (std::uint32_t at = 0; at < node.children; ++at)
      PyTuple_SET_ITEM(tuple.ptr(), at, next().release().ptr());
    if (!node.value.is_valid()) return tuple;
    return construct(PyTuple_Type, node.value, nb::make_tuple(tuple));
  }

  nb::object make_dict(const Structure::Node& node) {
    nb::object dict = node.value.is_valid() ? node.value() : nb::dict();
    for (std::uint32_t at = 0; at < node.children; ++at) {
      const nb::handle key = node_->key;
      dict[key] = next();
    }
    return dict;
  }

  nb::object make_object(const Structure::Node& node) {
    nb::object object = construct(PyBaseObject_Type, node.value, nb::tuple());
    for (std::uint32_t at = 0; at < node.children; ++at) {
      const nb::handle key = node_->key;
      if (PyObject_GenericSetAttr(object.ptr(), key.ptr(), next().ptr()) != 0)
        throw nb::python_error();
    }
    return object;
  }

  const Structure::Node* node_;
  std::span<nb::object> leaves_;
  std::size_t used_ = 0;
};

/// Stricter than `==`: 1, 1.0 and True trace differently, as do the two zeros, and NaN is itself.
bool is_same_setting(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.is_valid() || !b.is_valid() || !a.type().is(b.type())) return false;
  if (!PyFloat_Check(a.ptr())) return a.equal(b);
  return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(a.ptr())) ==
         std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(b.ptr()));
}

bool is_same_node(const Structure::Node& a, const Structure::Node& b) {
  return a.kind == b.kind && a.children == b.children && is_same_setting(a.value, b.value);
}

/// Where each leaf lies.
struct Places {
  struct Place {
    std::string path;
    bool is_frozen = false;
    bool is_in_record = false;
  };

  explicit Places(const Structure& structure) : next(structure.nodes.data()) { visit({}); }

  void visit(const Place& place) {
    const Structure::Node& node = *next++;
    if (node.kind == Kind::leaf) leaves.push_back(place);
    for (std::uint32_t at = 0; at < node.children; ++at) visit(of_child(place, node, at));
  }

  Place of_child(Place place, const Structure::Node& parent, std::uint32_t position) const {
    const nb::handle key = next->key;
    if (parent.kind == Kind::record) {
      place.is_in_record = true;
      if (PySequence_Contains(nb::getattr(parent.value, "_frozen_fields").ptr(), key.ptr()) == 1)
        place.is_frozen = true;
      // As in C++, freezing a part does not rename it.
      if (PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(parent.value.ptr()), package.frozen) !=
          0)
        return place;
    }
    if (!place.path.empty()) place.path += '.';
    place.path += key.is_valid() ? read<std::string>(nb::str(key)) : std::to_string(position);
    return place;
  }

  const Structure::Node* next;
  std::vector<Place> leaves;
};

nb::object places_of(const Held<Structure>& structure) {
  const Places places(*structure);
  nb::list list;
  for (const auto& [path, is_frozen, is_in_record] : places.leaves)
    list.append(pack(path, is_frozen, is_in_record));
  return list;
}

/// For each leaf of `prefix`, how many leaves `whole` has there. Nothing, if it is no prefix.
std::optional<std::vector<Integer>> leaves_under(const Held<Structure>& prefix,
                                                 const Held<Structure>& whole) {
  std::vector<Integer> counts;
  const Structure::Node* next = whole->nodes.data();
  for (const Structure::Node& node : prefix->nodes) {
    if (!is_same_setting(node.key, next->key)) return std::nullopt;
    if (node.kind != Kind::leaf) {
      if (!is_same_node(node, *next++)) return std::nullopt;
      continue;
    }
    Integer& count = counts.emplace_back(0);
    for (std::size_t open = 1; open > 0; --open, ++next) {
      open += next->children;
      if (next->kind == Kind::leaf) ++count;
    }
  }
  return counts;
}

nb::object flatten_tree(nb::handle tree, nb::handle is_leaf) {
  Flattener flattener(is_leaf.is_none() ? nb::handle() : is_leaf);
  flattener.add(tree);
  Flattened flat = flattener.take();
  nb::list leaves;
  for (const Flattened::Leaf& leaf : flat.leaves) leaves.append(leaf.value);
  return pack<nb::object>(leaves, hold(std::move(flat.structure)));
}

nb::object unflatten_tree(const Held<Structure>& structure, nb::handle given) {
  std::vector<nb::object> leaves;
  for (const nb::handle leaf : items_of(given)) leaves.push_back(nb::borrow(leaf));
  const auto count = std::ranges::count(structure->nodes, Kind::leaf, &Structure::Node::kind);
  if (std::ssize(leaves) != count) {
    throw BadArgument("the structure has " + std::to_string(count) + " leaves, not " +
                      std::to_string(leaves.size()));
  }
  return structure->unflatten(leaves);
}

}  // namespace

bool Structure::operator==(const Structure& other) const {
  return std::ranges::equal(nodes, other.nodes, [](const Node& a, const Node& b) {
    return is_same_node(a, b) && is_same_setting(a.key, b.key);
  });
}

nb::object Structure::unflatten(std::span<nb::object> leaves) const {
  return Unflattener(*this, leaves).next();
}

int Structure::traverse(visitproc visit, void* arg) const {
  for (const Node& node : nodes) {
    Py_VISIT(node.value.ptr());
    Py_VISIT(node.key.ptr());
  }
  return 0;
}

Flattened flatten_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics) {
  Flattener flattener;
  flattener.add_call(args, kwargs, statics);
  return flattener.take();
}

void bind_tree(nb::module_& m) {
  define(m, "flatten_tree", flatten_tree);
  define(m, "unflatten", unflatten_tree);
  define(m, "places", places_of);
  define(m, "leaves_under", leaves_under);
  define(
      m, "is_same_structure",
      +[](const Held<Structure>& a, const Held<Structure>& b) { return *a == *b; });
}

}  // namespace jiffy::python
