#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree.hpp"

namespace jiffy::python {

/// What a trace read from around its function, as steps that a warm call repeats. Each step fetches
/// a value, usually from an earlier step's, and checks it. `jiffy._watching` writes them.
class Watchlist {
 public:
  /// What one check found. It holds each step's value.
  class Found {
   public:
    Found() = default;
    Found(const Found&) = delete;
    Found& operator=(const Found&) = delete;
    ~Found() { clear(); }

    void clear();

    /// The handles of the tensors that the trace read, or of those that have taken their places.
    detail::SmallVector<PyObject*, 32> tensors;
    /// The containers that lead to those, and to the other values.
    detail::SmallVector<PyObject*, 64> values;
  };

  /// From a tuple of `(fetch, source, key, check, expected)`. A source is a step, or is alone in
  /// a tuple.
  explicit Watchlist(nb::object steps);

  /// Whether all is as it was, but for the values of tensors.
  bool holds(const Structure& arguments, Found& found) const;

  int traverse(visitproc visit, void* arg) const;

 private:
  // In the order of Python's enums.
  enum class Fetch : std::uint8_t { source, setting, item, cell, attribute, call, code };
  enum class Check : std::uint8_t { nothing, identical, same, type, tensor, alias, array };

  struct Step {
    Fetch fetch;
    Check check;
    nb::handle key;
    nb::handle expected;
    /// An earlier step, unless the source is known.
    std::size_t source = 0;
    PyObject* known_source = nullptr;
    /// `expected`, where that is a position; or an array's size in bytes.
    std::size_t place = 0;
  };

  static PyObject* fetch(const Step& step, const Structure& arguments, const Found& found);
  static bool passes(const Step& step, nb::handle value, Found& found);

  nb::object description_;
  std::vector<Step> steps_;
  std::size_t tensor_count_ = 0;
};

}  // namespace jiffy::python
