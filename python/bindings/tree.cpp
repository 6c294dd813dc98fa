// Putting a tree together, and comparing and describing structures.

#include "tree.hpp"

#include <algorithm>
#include <string>

#include "define.hpp"
#include "parts.hpp"
#include "settings.hpp"

namespace jiffy::python {
namespace {

using Kind = Structure::Kind;

class Unflattener {
 public:
  Unflattener(const Structure& structure, std::size_t first, std::span<nb::object> leaves,
              std::span<nb::object> objects)
      : structure_(structure), node_(&structure.nodes[first]), leaves_(leaves), objects_(objects) {}

  nb::object next() {
    const Structure::Node& node = *node_++;
    switch (node.kind) {
      case Kind::leaf: return std::move(leaves_[used_++]);
      case Kind::fixed: return node.value;
      case Kind::hidden: return nb::handle(package.static_argument)(node.value);
      case Kind::list: return make_list(node);
      case Kind::tuple: return make_tuple(node);
      case Kind::dict: return make_dict(node);
      case Kind::method: return checked(PyMethod_New(node.value.ptr(), next().ptr()));
      case Kind::shared: return objects_[place_of(node) - read<std::uint64_t>(node.value)];
      case Kind::dataclass:
      case Kind::record: break;
    }
    return make_object(node);
  }

 private:
  std::size_t place_of(const Structure::Node& node) const {
    return static_cast<std::size_t>(&node - structure_.nodes.data());
  }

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
    std::vector<std::pair<nb::handle, nb::object>> items(node.children);
    for (std::uint32_t at = 0; at < node.children; ++at) {
      const Structure::Node& child = *node_;
      items[child.rank] = {child.key, next()};
    }
    for (const auto& [key, value] : items) dict[key] = value;
    return dict;
  }

  nb::object make_object(const Structure::Node& node) {
    nb::object object = construct(PyBaseObject_Type, node.value, nb::tuple());
    if (structure_.has_shared) objects_[place_of(node)] = object;
    for (std::uint32_t at = 0; at < node.children; ++at) {
      const nb::handle key = node_->key;
      if (PyObject_GenericSetAttr(object.ptr(), key.ptr(), next().ptr()) != 0)
        throw nb::python_error();
    }
    return object;
  }

  const Structure& structure_;
  const Structure::Node* node_;
  std::span<nb::object> leaves_;
  std::span<nb::object> objects_;
  std::size_t used_ = 0;
};

/// Whether it is a static value that could hold something.
bool is_object(const Structure::Node& node) {
  PyObject* value = node.value.ptr();
  return node.kind == Kind::fixed && value != Py_None && PyNumber_Check(value) == 0 &&
         !PyUnicode_Check(value);
}

bool is_same_node(const Structure::Node& a, const Structure::Node& b) {
  return a.kind == b.kind && a.children == b.children && is_same_setting(a.value, b.value);
}

/// Where each leaf lies, and each static object.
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
    if (is_object(node)) objects.emplace_back(place, node.value);
    for (std::uint32_t at = 0; at < node.children; ++at) visit(of_child(place, node, at));
  }

  Place of_child(Place place, const Structure::Node& parent, std::uint32_t position) const {
    const nb::handle key = next->key;
    if (parent.kind == Kind::method) return place;
    if (parent.kind == Kind::record) {
      place.is_in_record = true;
      if (PySequence_Contains(nb::getattr(parent.value, "_frozen_fields").ptr(), key.ptr()) == 1)
        place.is_frozen = true;
      // As in C++, wrapping a part does not rename it.
      auto* type = reinterpret_cast<PyTypeObject*>(parent.value.ptr());
      if (PyType_IsSubtype(type, package.wrapper) != 0) return place;
    }
    if (!place.path.empty()) place.path += '.';
    place.path += key.is_valid() ? read<std::string>(nb::str(key)) : std::to_string(position);
    return place;
  }

  const Structure::Node* next;
  std::vector<Place> leaves;
  std::vector<std::pair<Place, nb::handle>> objects;
};

nb::object places_of(const Held<Structure>& structure) {
  const Places places(*structure);
  nb::list list;
  for (const auto& [path, is_frozen, is_in_record] : places.leaves)
    list.append(pack(path, is_frozen, is_in_record));
  return list;
}

/// The path and the value of each static object that is not frozen.
nb::object objects_in(const Held<Structure>& structure) {
  nb::list list;
  if (std::ranges::none_of(structure->nodes, is_object)) return list;
  const Places places(*structure);
  for (const auto& [place, value] : places.objects) {
    if (!place.is_frozen) list.append(pack(place.path, nb::borrow(value)));
  }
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
  Flattened flat =
      flatten(tree, Shared::within_a_record, is_leaf.is_none() ? nb::handle() : is_leaf);
  nb::list leaves;
  for (const Flattened::Leaf& leaf : flat.leaves) leaves.append(nb::handle(leaf.value));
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

bool Structure::pairs_with(const Structure& other) const {
  return std::ranges::equal(nodes, other.nodes, [](const Node& a, const Node& b) {
    return is_same_node(a, b) && is_same_setting(a.key, b.key);
  });
}

bool Structure::iterates_like(const Structure& other) const {
  return std::ranges::equal(nodes, other.nodes, [](const Node& a, const Node& b) {
    return a.rank == b.rank && is_same_node(a, b) && is_same_setting(a.key, b.key);
  });
}

nb::object Structure::unflatten(std::span<nb::object> leaves) const {
  std::vector<nb::object> objects(has_shared ? nodes.size() : 0);
  return unflatten_at(0, leaves, objects);
}

nb::object Structure::unflatten_at(std::size_t node, std::span<nb::object> leaves,
                                   std::span<nb::object> objects) const {
  return Unflattener(*this, node, leaves, objects).next();
}

int Structure::traverse(visitproc visit, void* arg) const {
  for (const Node& node : nodes) {
    Py_VISIT(node.value.ptr());
    Py_VISIT(node.key.ptr());
  }
  return 0;
}

std::vector<std::string> paths_in(const Structure& structure) {
  Places places(structure);
  std::vector<std::string> paths;
  paths.reserve(places.leaves.size());
  for (Places::Place& place : places.leaves) paths.push_back(std::move(place.path));
  return paths;
}

void bind_tree(nb::module_& m) {
  define(m, "flatten_tree", flatten_tree);
  define(m, "unflatten", unflatten_tree);
  define(m, "places", places_of);
  define(m, "leaves_under", leaves_under);
  define(
      m, "is_same_structure",
      +[](const Held<Structure>& a, const Held<Structure>& b) { return a->pairs_with(*b); });
  define(m, "objects_in", objects_in);
  define(
      m, "twins", +[](const Held<Structure>& structure) {
        const auto& twins = structure->twins;
        return twins ? std::vector<std::uint64_t>{twins->first, twins->second}
                     : std::vector<std::uint64_t>();
      });
}

}  // namespace jiffy::python
