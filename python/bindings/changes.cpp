#include "changes.hpp"

#include <algorithm>
#include <utility>

#include "define.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/transform/jit.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

/// Whether only its container refers to it, besides the `Flattened`.
bool has_one_holder(nb::handle object) { return Py_REFCNT(object.ptr()) <= 2; }

/// Assigning to such a tensor cannot be told from replacing it, and reuses its storage.
bool is_lone_tensor(nb::handle object) { return is_handle(object) && has_one_holder(object); }

bool is_among(std::span<PyObject* const> objects, nb::handle object) {
  return std::ranges::count(objects, object.ptr()) > 0;
}

/// Whether the function has used a leaf's value by way of what it captures.
bool is_read(const Watchlist::Found& captured, nb::handle leaf) {
  return is_handle(leaf) ? is_among(captured.tensors, leaf) : is_among(captured.values, leaf);
}

void check_passed_once(const char* operation, const Flattened& arguments, nb::handle changed) {
  if (has_one_holder(changed)) return;
  std::size_t names = 0;
  for (std::size_t at = 0; at < arguments.objects.size(); ++at) {
    if (arguments.objects[at].is(changed) &&
        arguments.structure.nodes[at].kind != Structure::Kind::shared)
      ++names;
  }
  if (names == 1) return;
  throw Error(operation + (": one " + type_name_of(changed)) +
              " is passed as state twice, and the function changes it; pass it once, or pass a "
              "copy");
}

[[noreturn]] void fail_as_captured(const char* operation, nb::handle changed) {
  throw Error(operation + (": the function changes a " + type_name_of(changed)) +
              " among its arguments, and also captures it; read it through the argument, or "
              "capture a copy");
}

[[noreturn]] void fail_as_restructured(const std::string& operation, const std::string& how) {
  throw Error(operation + ": the state before and after the call differ" + how +
                  "; an argument must keep its structure, so hold whatever varies in a tensor, "
                  "or return it",
              Error::Kind::type);
}

std::string text_of(const Structure& structure) {
  return nb::repr(nb::handle(package.structure)(write(hold(structure)))).c_str();
}

void check_structure(const std::string& operation, const Flattened& before,
                     const Flattened& after) {
  if (!before.structure.iterates_like(after.structure)) {
    const std::string first = text_of(before.structure);
    const std::string second = text_of(after.structure);
    fail_as_restructured(operation, first == second ? " in which layers or settings are one object"
                                                    : ": " + first + " and " + second);
  }
  using Kind = Structure::Kind;
  for (std::size_t at = 0; at < after.objects.size(); ++at) {
    const auto& [kind, children, type, key, rank] = after.structure.nodes[at];
    if (!type.is_valid() || (kind != Kind::dataclass && kind != Kind::list && kind != Kind::dict))
      continue;
    if (!before.objects[at].is(after.objects[at])) continue;
    for (const nb::handle name :
         StrayAttributes(after.objects[at], kind == Kind::dataclass ? children : 0).lost) {
      fail_as_restructured(operation, " in the attribute '" + read<std::string>(name) + "' of a " +
                                          type_name_of(after.objects[at]));
    }
  }
}

void assign_elements(nb::handle target, const Tensor& value) {
  if (is_instance(target, package.numpy_array)) {
    target[nb::ellipsis()] = wrap(value);
  } else {
    assign(target, value);
  }
}

/// A number stays one, where its new value is known.
nb::object successor_of(nb::handle old, const Tensor& value) {
  nb::object tensor = wrap(value);
  const bool was_number = PyLong_CheckExact(old.ptr()) || PyFloat_CheckExact(old.ptr()) ||
                          PyComplex_CheckExact(old.ptr());
  if (!was_number || !detail::is_plain_number(value) || detail::in_transform()) return tensor;
  return tensor.attr("item")();
}

}  // namespace

Changes::Changes(const Structure& arguments)
    : is_replaced_(arguments.nodes.size()),
      is_changed_(static_cast<std::size_t>(
          std::ranges::count(arguments.nodes, Structure::Kind::leaf, &Structure::Node::kind))) {}

Tensors Changes::add(const std::string& operation, const Flattened& copies, const Tensors& inputs) {
  const Flattened after = flatten(copies.objects.front(), Shared::everywhere);
  check_structure(operation, copies, after);
  Tensors values;
  values.reserve(inputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!detail::is_same_tensor(values.emplace_back(to_tensor(after.leaves[at].value)), inputs[at]))
      is_changed_.at(at) = true;
  }
  for (std::size_t at = 0; at < after.objects.size(); ++at) {
    if (!after.objects[at].is(copies.objects[at])) is_replaced_.at(at) = true;
  }
  kept_.clear();
  leaves_.clear();
  assigned_.clear();
  replacements_.clear();
  Cursor cursor;
  list_changes(after.structure, cursor, false);
  return values;
}

void Changes::list_changes(const Structure& structure, Cursor& cursor, bool is_inside_replacement) {
  const std::size_t own = cursor.node++;
  using Kind = Structure::Kind;
  const Kind kind = structure.nodes[own].kind;
  const bool is_mutable =
      kind == Kind::list || kind == Kind::dict || kind == Kind::dataclass || kind == Kind::record;
  if (is_mutable && !is_inside_replacement) kept_.push_back(own);
  if (kind == Kind::leaf) {
    const std::size_t leaf = cursor.leaf++;
    if (is_changed_[leaf]) leaves_.push_back(leaf);
    if (is_changed_[leaf] && !is_inside_replacement) assigned_.push_back(leaf);
  }
  for (std::size_t position = 0; position < structure.nodes[own].children; ++position) {
    const Cursor first = cursor;
    const std::size_t known = leaves_.size();
    const bool is_replaced = !is_inside_replacement && is_replaced_[first.node];
    list_changes(structure, cursor, is_inside_replacement || is_replaced);
    if (is_replaced && leaves_.size() > known)
      replacements_.push_back({first.node, own, position, first.leaf, cursor.leaf});
  }
}

void Changes::check(const char* operation, const Flattened& arguments,
                    const Watchlist::Found& captured) const {
  for (const std::size_t at : assigned_) {
    const nb::handle target = arguments.leaves[at].value;
    if (!is_instance(target, package.numpy_array)) detail::check_assignable(state_in(target));
    check_passed_once(operation, arguments, target);
    if (!has_one_holder(target) && is_read(captured, target)) fail_as_captured(operation, target);
  }
  nb::handle last_parent;
  for (const Replacement& replacement : replacements_) {
    const nb::handle parent = arguments.objects[replacement.parent];
    if (!std::exchange(last_parent, parent).is(parent))
      check_passed_once(operation, arguments, parent);
    for (std::size_t at = replacement.first_leaf; at < replacement.end_leaf; ++at) {
      const nb::handle old = arguments.leaves[at].value;
      if (is_handle(old)) detail::check_assignable(tensor_in(old));
      if (!has_one_holder(old) && is_read(captured, old) && is_among(captured.values, parent))
        fail_as_captured(operation, parent);
    }
  }
}

detail::SmallVector<std::size_t, 32> Changes::overwritten(const Flattened& arguments) const {
  detail::SmallVector<std::size_t, 32> leaves(assigned_);
  for (const Replacement& replacement : replacements_) {
    if (is_lone_tensor(arguments.objects[replacement.node]))
      leaves.push_back(replacement.first_leaf);
  }
  return leaves;
}

void Changes::write(Flattened& arguments, std::span<const Tensor> values) const {
  for (const std::size_t at : assigned_) assign_elements(arguments.leaves[at].value, values[at]);
  for (const Replacement& replacement : replacements_) {
    const nb::handle old = arguments.objects[replacement.node];
    if (is_lone_tensor(old)) {
      assign(old, values[replacement.first_leaf]);
    } else {
      replace(replacement, arguments, values);
    }
  }
}

void Changes::replace(const Replacement& replacement, Flattened& arguments,
                      std::span<const Tensor> values) const {
  std::vector<nb::object> leaves;
  for (std::size_t at = replacement.first_leaf; at < replacement.end_leaf; ++at) {
    const nb::handle old = arguments.leaves[at].value;
    leaves.push_back(is_changed_[at] ? successor_of(old, values[at]) : nb::borrow(old));
  }
  const Structure& structure = arguments.structure;
  const nb::object part = structure.unflatten_at(replacement.node, leaves, arguments.objects);
  const nb::handle parent = arguments.objects[replacement.parent];
  const nb::handle key = structure.nodes[replacement.node].key;
  const Structure::Kind kind = structure.nodes[replacement.parent].kind;
  if (kind == Structure::Kind::list) {
    parent[nb::int_(replacement.position)] = part;
  } else if (kind == Structure::Kind::dict) {
    parent[key] = part;
  } else if (PyObject_GenericSetAttr(parent.ptr(), key.ptr(), part.ptr()) != 0) {
    throw nb::python_error();
  }
}

namespace {

constinit thread_local const Copies* innermost_copies = nullptr;

Flattened copy_of(const Structure& structure, const Tensors& inputs) {
  std::vector<nb::object> leaves;
  leaves.reserve(inputs.size());
  for (const Tensor& input : inputs) leaves.push_back(wrap(input));
  if (structure.twins)
    inherit(leaves.at(structure.twins->second), leaves.at(structure.twins->first));
  return flatten(structure.unflatten(leaves), Shared::everywhere);
}

/// One call's arguments, and what has been done to copies of them.
struct ChangedArguments {
  ChangedArguments(nb::handle tree, Shared how)
      : shared(how), arguments(flatten(tree, how)), changes(arguments.structure) {
    for (const Flattened::Leaf& leaf : arguments.leaves)
      initial.push_back(is_handle(leaf.value) ? tensor_in(leaf.value) : Tensor());
  }

  /// A function that is not traced can also change the caller's own, by way of a closure.
  void check_untouched(const char* operation) const {
    const Flattened now = flatten(arguments.objects.front(), shared);
    check_structure(operation, arguments, now);
    for (const std::size_t at : changes.leaves()) {
      const nb::handle leaf = arguments.leaves[at].value;
      if (!leaf.is(now.leaves[at].value) ||
          (is_handle(leaf) && !detail::is_same_tensor(tensor_in(leaf), initial[at])))
        fail_as_captured(operation, leaf);
    }
  }

  Shared shared;
  mutable Flattened arguments;
  mutable Changes changes;
  Tensors initial;
};

nb::object take_arguments(nb::handle tree, bool shares_everywhere) {
  const auto call = std::make_shared<const ChangedArguments>(
      tree, shares_everywhere ? Shared::everywhere : Shared::within_a_record);
  nb::list leaves;
  for (const Flattened::Leaf& leaf : call->arguments.leaves) leaves.append(nb::handle(leaf.value));
  return pack<nb::object>(leaves, hold(call->arguments.structure), call);
}

}  // namespace

Copies::Copies(const Flattened& arguments, const Tensors& inputs)
    : arguments_(arguments),
      flat_(copy_of(arguments.structure, inputs)),
      outer_(std::exchange(innermost_copies, this)) {
  for (std::size_t at = 0; at < inputs.size(); ++at)
    array_role_in(flat_.leaves[at].value).is_array = is_array(arguments.leaves[at].value);
}

Copies::~Copies() {
  innermost_copies = outer_;
  for (const Flattened::Leaf& leaf : flat_.leaves) array_role_in(leaf.value) = {};
}

bool Copies::any_stands_for(const Tensor& x) {
  const auto is_x = [&](const Flattened::Leaf& leaf) {
    return is_handle(leaf.value) && detail::is_same_tensor(tensor_in(leaf.value), x);
  };
  for (const Copies* copies = innermost_copies; copies != nullptr; copies = copies->outer_) {
    if (std::ranges::any_of(copies->arguments_.leaves, is_x)) return true;
  }
  return false;
}

void bind_changes(nb::module_& m) {
  define(m, "take_arguments", take_arguments);
  define(m, "is_copied", +[](nb::handle x) { return Copies::any_stands_for(state_in(x)); });
  // Returns what `function` makes of the copies, their leaves afterwards, and each container that
  // has been kept, in a pair with the caller's.
  define(
      m, "call_on_copies",
      +[](const std::string& operation, const Held<ChangedArguments>& call, const Tensors& inputs,
          nb::handle function) {
        const Copies copies(call->arguments, inputs);
        const nb::object result = function(copies.tree());
        const Tensors after = call->changes.add(operation, copies.flat(), inputs);
        nb::list kept;
        for (const std::size_t at : call->changes.kept())
          kept.append(nb::make_tuple(copies.flat().objects[at], call->arguments.objects[at]));
        return pack<nb::object, Tensors, nb::object>(result, after, kept);
      });
  define(
      m, "changed_leaves", +[](const Held<ChangedArguments>& call) {
        return std::vector<Integer>(call->changes.leaves().begin(), call->changes.leaves().end());
      });
  define(
      m, "write_back",
      +[](const std::string& operation, const Held<ChangedArguments>& call, const Tensors& given) {
        Tensors values(call->arguments.leaves.size());
        for (std::size_t next = 0; const std::size_t at : call->changes.leaves())
          values[at] = given.at(next++);
        call->check_untouched(operation.c_str());
        call->changes.check(operation.c_str(), call->arguments);
        call->changes.write(call->arguments, values);
      });
}

}  // namespace jiffy::python
