// Taking a tree apart.

#include <algorithm>
#include <bit>
#include <string>

#include "convert.hpp"
#include "reading.hpp"
#include "tree.hpp"

namespace jiffy::python {
namespace {

nb::object class_unless(nb::handle object, PyTypeObject* plain) {
  return Py_TYPE(object.ptr()) == plain ? nb::object() : nb::borrow(object.type());
}

class Flattener {
  using Kind = Structure::Kind;

 public:
  Flattener(Flattened& flat, Shared shared, nb::handle is_leaf = {})
      : flat_(flat), nodes_(flat.structure.nodes), shared_(shared), is_leaf_(is_leaf) {
    nodes_.reserve(16);
    flat_.objects.reserve(16);
  }

  void add_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics) {
    nodes_[add_node(Kind::tuple, {})].children = 2;
    const std::size_t positional = add_node(Kind::tuple, {});
    const Py_ssize_t count = PyTuple_GET_SIZE(args.ptr());
    for (Py_ssize_t at = 0; at < count; ++at) {
      const auto is_here = [&](Integer position) {
        return position == at || position == at - count;
      };
      add_argument(positional, PyTuple_GET_ITEM(args.ptr(), at), {},
                   std::ranges::any_of(statics.positions, is_here));
    }
    const std::size_t named = add_node(Kind::dict, {});
    if (!kwargs.is_valid()) return;
    each_item(kwargs, [&](nb::handle name, nb::handle value) {
      const bool is_static = std::ranges::count(statics.names, read<std::string>(name)) > 0;
      add_argument(named, value, name, is_static);
    });
  }

  /// The caller holds one reference to `x`, besides its container's.
  void add(nb::handle x, nb::handle key = {}) {
    PyObject* raw = x.ptr();
    if ((is_leaf_.is_valid() && read<bool>(is_leaf_(x))) || is_handle(x)) {
      add_leaf(x, key);
    } else if (PyFloat_Check(raw) || PyLong_Check(raw) || PyComplex_CheckExact(raw)) {
      add_number(x, key);
    } else if (x.is_none() || PyUnicode_Check(raw) || PySlice_Check(raw)) {
      add_node(Kind::fixed, x, key, nb::borrow(x));
    } else if (is_instance(x, package.record)) {
      add_record(x, key);
    } else if (PyTuple_Check(raw)) {
      add_items(x, add_container(Kind::tuple, x, key, &PyTuple_Type));
    } else if (PyList_Check(raw)) {
      add_items(x, add_container(Kind::list, x, key, &PyList_Type));
    } else if (PyDict_Check(raw)) {
      add_dict(x, key);
    } else if (PyMethod_Check(raw) && is_instance(PyMethod_GET_SELF(raw), package.record)) {
      add_child(add_node(Kind::method, x, key, nb::borrow(PyMethod_GET_FUNCTION(raw))),
                nb::borrow(PyMethod_GET_SELF(raw)));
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

  struct Met {
    PyObject* record;
    std::size_t node;
    bool is_frozen;
  };
  struct Descendant {
    std::uint64_t lineage;
    std::size_t leaf;
  };

  std::size_t add_node(Kind kind, nb::handle object, nb::handle key = {}, nb::object value = {}) {
    Structure::Node& node = nodes_.emplace_back();
    node.kind = kind;
    node.value = std::move(value);
    node.key = nb::borrow(key);
    flat_.objects.push_back(nb::borrow(object));
    return nodes_.size() - 1;
  }

  std::size_t add_container(Kind kind, nb::handle x, nb::handle key, PyTypeObject* plain) {
    if (Py_TYPE(x.ptr()) != plain) check_nothing_is_shadowed(x, StrayAttributes(x, 0));
    return add_node(kind, x, key, class_unless(x, plain));
  }

  /// A copy lacks a stray attribute, and would find the class's in its place.
  static void check_nothing_is_shadowed(nb::handle x, const StrayAttributes& strays) {
    for (const nb::handle name : strays.lost) {
      if (!nb::hasattr(x.type(), name)) continue;
      throw Error("a " + type_name_of(x) + " has its own '" + read<std::string>(name) +
                      "', which is no field, so a tree would lose it; make it a dataclass's field",
                  Error::Kind::type);
    }
  }

  void add_argument(std::size_t parent, nb::handle x, nb::handle key, bool is_static) {
    if (is_static) {
      add_setting(parent, Kind::hidden, x, key);
    } else {
      add_child(parent, nb::borrow(x), key);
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
    ++nodes_[parent].children;
    add_node(kind, x, key, nb::borrow(x));
  }

  void add_leaf(nb::handle x, nb::handle key) {
    add_node(Kind::leaf, x, key);
    if (records_ > 0 && frozen_ == 0 && is_handle(x) && is_inexact(tensor_in(x).dtype())) {
      // One that a list holds twice has no lineage, but more references than its holder's and ours.
      const std::uint64_t lineage = lineage_in(x);
      if (lineage != 0 || Py_REFCNT(x.ptr()) > 3) {
        descendants_.push_back({lineage != 0 ? lineage : ~std::bit_cast<std::uintptr_t>(x.ptr()),
                                flat_.leaves.size()});
      }
    }
    flat_.leaves.push_back({x.ptr(), records_ > 0});
  }

  void add_number(nb::handle x, nb::handle key) {
    if (records_ == 0) {
      add_leaf(x, key);
    } else {
      add_node(Kind::fixed, x, key, nb::borrow(x));
    }
  }

  /// An object that is hashed by its address may well hide tensors.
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
    add_node(Kind::fixed, x, key, nb::borrow(x));
  }

  void add_child(std::size_t parent, const nb::object& x, nb::handle key = {}) {
    if (++depth_ > kMaxDepth) {
      throw Error("a tree is over " + std::to_string(kMaxDepth) +
                  " levels deep; does it contain itself?");
    }
    ++nodes_[parent].children;
    add(x, key);
    --depth_;
  }

  void add_items(nb::handle x, std::size_t parent) {
    for (Py_ssize_t at = 0; at < PySequence_Fast_GET_SIZE(x.ptr()); ++at)
      add_child(parent, nb::borrow(PySequence_Fast_GET_ITEM(x.ptr(), at)));
  }

  /// Calls `add_item(key, value)` in the order of the keys, which must add one subtree.
  template <class AddItem>
  void each_item(nb::handle dict, const AddItem& add_item) {
    const nb::object keys = checked(PySequence_List(dict.ptr()));
    PyObject** key = PySequence_Fast_ITEMS(keys.ptr());
    detail::SmallVector<std::uint32_t, 32> ranks;
    for (std::uint32_t rank = 0; rank < nb::len(keys); ++rank) ranks.push_back(rank);
    if (!PyODict_Check(dict.ptr())) sort_by_key(ranks, key);
    for (const std::uint32_t rank : ranks) {
      const std::size_t node = nodes_.size();
      add_item(key[rank], checked(PyObject_GetItem(dict.ptr(), key[rank])));
      nodes_[node].rank = rank;
    }
  }

  /// A heap stays within bounds whatever the comparisons say.
  static void sort_by_key(std::span<std::uint32_t> ranks, PyObject* const* keys) {
    const auto is_less = [&](std::uint32_t a, std::uint32_t b) {
      return nb::handle(keys[a]) < nb::handle(keys[b]);
    };
    std::ranges::make_heap(ranks, is_less);
    std::ranges::sort_heap(ranks, is_less);
  }

  void add_dict(nb::handle x, nb::handle key) {
    const std::size_t parent = add_container(Kind::dict, x, key, &PyDict_Type);
    each_item(x, [&](nb::handle name, const nb::object& value) { add_child(parent, value, name); });
  }

  /// Adds a `shared` node, if the record has been met. A frozen use and a trained one stay apart.
  bool add_if_met(nb::handle x, nb::handle key) {
    if (Py_REFCNT(x.ptr()) <= 2 && depth_ > 0) return false;
    for (const Met& met : met_) {
      if (met.record != x.ptr() || met.is_frozen != (frozen_ > 0)) continue;
      add_node(Kind::shared, x, key, nb::int_(nodes_.size() - met.node));
      return flat_.structure.has_shared = true;
    }
    met_.push_back({x.ptr(), nodes_.size(), frozen_ > 0});
    return false;
  }

  void add_record(nb::handle x, nb::handle key) {
    if (add_if_met(x, key)) return;
    const std::size_t parent = add_node(Kind::record, x, key, nb::borrow(x.type()));
    const nb::object fields = checked(PyObject_GenericGetDict(x.ptr(), nullptr));
    const int freezes = is_instance(x, package.frozen) ? 1 : 0;
    ++records_;
    frozen_ += freezes;
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(fields.ptr(), &at, &name, &value) != 0;)
      add_child(parent, nb::borrow(value), nb::borrow(name));
    frozen_ -= freezes;
    if (--records_ > 0) return;
    find_twins();
    if (shared_ == Shared::within_a_record) met_.clear();
  }

  void find_twins() {
    std::ranges::sort(descendants_, {}, &Descendant::lineage);
    const auto* first = std::ranges::adjacent_find(descendants_, {}, &Descendant::lineage);
    if (first != descendants_.end())
      flat_.structure.twins = std::minmax(first->leaf, first[1].leaf);
    descendants_.clear();
  }

  void add_dataclass(nb::handle x, nb::handle key) {
    const nb::tuple fields = items_of(package.fields_of(x.type()));
    const StrayAttributes strays(x, fields.size());
    check_nothing_is_shadowed(x, strays);
    Reading::note_tree_class(x.type());
    const std::size_t parent = add_node(Kind::dataclass, x, key, nb::borrow(x.type()));
    for (const nb::handle field : fields) {
      const nb::object name = field[0];
      const nb::object value = nb::getattr(x, name);
      if (read<bool>(field[1])) {
        add_setting(parent, Kind::fixed, value, name);
      } else {
        add_child(parent, value, name);
      }
    }
    for (const nb::handle name : strays.kept)
      add_setting(parent, Kind::fixed, nb::getattr(x, name), name);
  }

  Flattened& flat_;
  std::vector<Structure::Node>& nodes_;
  Shared shared_;
  nb::handle is_leaf_;
  /// The records that something else refers to as well.
  detail::SmallVector<Met, 8> met_;
  /// The outermost open record's trained leaves that could have a twin.
  detail::SmallVector<Descendant, 32> descendants_;
  int depth_ = 0;
  /// How many records are open, and how many of those are `Frozen`.
  int records_ = 0;
  int frozen_ = 0;
};

}  // namespace

Flattened flatten(nb::handle tree, Shared shared, nb::handle is_leaf) {
  Flattened flat;
  Flattener(flat, shared, is_leaf).add(tree);
  return flat;
}

void flatten_call(nb::handle args, nb::handle kwargs, const StaticArguments& statics,
                  Flattened& flat) {
  Flattener(flat, Shared::everywhere).add_call(args, kwargs, statics);
}

void Flattened::clear() {
  structure.nodes.clear();
  structure.twins.reset();
  structure.has_shared = false;
  objects.clear();
  leaves.clear();
}

StrayAttributes::StrayAttributes(nb::handle container, std::size_t fields) {
  if (Py_TYPE(container.ptr())->tp_dictoffset == 0) return;
  if (nb::len(checked(PyObject_GenericGetDict(container.ptr(), nullptr))) <= fields) return;
  const nb::object names = package.stray_attributes(container);
  kept = names[0];
  lost = names[1];
}

}  // namespace jiffy::python
