#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "handle.hpp"

namespace jiffy::python {

/// While it lives, it notes the code that this thread runs, and the tensors that it reads from
/// outside the innermost trace. It can give the code stand-ins for some of those.
class Reading {
 public:
  Reading(std::span<const nb::object> variables, std::span<const Tensor> stand_ins);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { stop(); }

  /// Ends it early.
  void stop();

  /// What this thread gets when it reads a `jiffy.Tensor`.
  static const Tensor& of(nb::handle handle) {
    return open_count == 0 ? tensor_in(handle) : of_noted(handle);
  }

  /// Tells it that a dataclass has been taken apart, so that all its fields matter.
  static void note_tree_class(nb::handle type);

  const nb::set& tree_classes() const { return tree_classes_; }
  /// Each piece of code that has run, in a pair with its globals.
  const nb::list& frames() const { return frames_; }
  std::size_t variable_count() const { return stand_ins_.size(); }
  /// The variables, and then the others that have been read.
  const std::vector<nb::object>& handles() const { return handles_; }
  /// What each held when it was first read. Another thread may have assigned to it since.
  const std::vector<Tensor>& values() const { return values_; }

 private:
  static const Tensor& of_noted(nb::handle handle);
  static int on_event(PyObject* data, PyFrameObject* frame, int event, PyObject* argument);

  /// Over all threads, under the GIL.
  static inline std::size_t open_count = 0;

  /// Anything from outside the trace is older than this.
  Tensor marker_;
  std::span<const Tensor> stand_ins_;
  std::vector<nb::object> handles_;
  std::vector<Tensor> values_;
  nb::set tree_classes_;
  std::unordered_map<PyObject*, std::size_t> places_;
  nb::list frames_;
  std::set<std::pair<const void*, const void*>> known_frames_;
  /// A profiler that was running, which goes on getting its events.
  Py_tracefunc profiler_;
  nb::object profiler_data_;
};

}  // namespace jiffy::python
