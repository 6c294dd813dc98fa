// What goes between brackets, and the functions that gather and scatter.

#include "jiffy/ops/indexing.hpp"

#include "define.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

/// As for a list, an integer that is too large stands for the largest.
std::optional<Integer> read_bound(nb::handle bound) {
  if (bound.is_none()) return std::nullopt;
  if (PyIndex_Check(bound.ptr()) == 0) fail_as_not("an integer or None in a slice", bound);
  const Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

Index read_index(nb::handle item) {
  if (PyLong_Check(item.ptr()) && !PyBool_Check(item.ptr())) return *read_bound(item);
  if (PySlice_Check(item.ptr())) {
    const auto* range = reinterpret_cast<const PySliceObject*>(item.ptr());
    return Slice{read_bound(range->start), read_bound(range->stop),
                 read_bound(range->step).value_or(1)};
  }
  if (item.is_none()) return newaxis;
  if (item.ptr() == Py_Ellipsis) return ellipsis;
  if (is_instance(item, package.dynamic_slice))
    return dynamic_slice(to_tensor(item.attr("start")), read<Integer>(item.attr("length")));
  if (is_instance(item, package.numpy_scalar) && PyIndex_Check(item.ptr()) != 0 &&
      to_tensor(item).dtype() != bool_) {
    return *read_bound(item);
  }
  const Tensor positions = to_tensor(item);
  if (!is_inexact(positions.dtype())) return positions;
  // An empty list has no dtype of its own.
  if (positions.size() == 0 && (PyList_Check(item.ptr()) || PyTuple_Check(item.ptr())))
    return astype(positions, int64);
  throw Error("an index must be of integers or bools, not " + to_string(positions.dtype()) +
                  "; convert it with astype or int",
              Error::Kind::index);
}

std::vector<Index> read_key(nb::handle key) {
  if (!PyTuple_Check(key.ptr()) || is_instance(key, package.dynamic_slice))
    return {read_index(key)};
  std::vector<Index> indices;
  for (const nb::handle item : items_of(key)) indices.push_back(read_index(item));
  return indices;
}

Tensor updated(Tensor x, nb::handle key, const Tensor& value, nb::handle how) {
  const std::vector<Index> list = read_key(key);
  const std::span<const Index> indices = list;
  switch (choose("the update", how, {"=", "+=", "-=", "*=", "/=", "max", "min"})) {
    case 0: x.at(indices) = value; break;
    case 1: x.at(indices) += value; break;
    case 2: x.at(indices) -= value; break;
    case 3: x.at(indices) *= value; break;
    case 4: x.at(indices) /= value; break;
    case 5: x.at(indices).max(value); break;
    default: x.at(indices).min(value);
  }
  return x;
}

}  // namespace

void bind_indexing(nb::module_& m) {
  define(
      m, "index", +[](const Tensor& x, nb::handle key) {
        const std::vector<Index> indices = read_key(key);
        return x(std::span<const Index>(indices));
      });
  define(m, "at", updated);
  define(m, "take", take);
  define(m, "take_along_axis", take_along_axis);
  define(
      m, "put_along_axis",
      +[](const Tensor& x, const Tensor& indices, const Tensor& values, Integer axis,
          nb::handle combine) {
        const std::size_t chosen = choose("combine", combine, {"set", "add", "max", "min"});
        return put_along_axis(x, indices, values, axis, static_cast<Combine>(chosen));
      });
  define(m, "one_hot", one_hot);
}

}  // namespace jiffy::python
