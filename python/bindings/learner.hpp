#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <variant>
#include <vector>

#include "captures.hpp"
#include "jiffy/train/learner.hpp"
#include "tree.hpp"

namespace jiffy::python {

/// Python's model, optimiser, loss and examples, as the training loop takes them. The loop runs
/// without the GIL, and whatever it calls here takes that.
class PythonLearner {
 public:
  /// From a `jiffy.train._learner.Learner`, which must outlive it.
  explicit PythonLearner(nb::handle source);
  PythonLearner(const PythonLearner&) = delete;
  PythonLearner& operator=(const PythonLearner&) = delete;
  ~PythonLearner() = default;

  const detail::Learner& get() const { return learner_; }

  /// A callback is about to run. It may change the trees, or what the loss captures.
  void expect_changes() { is_stale_ = true; }

 private:
  /// The model or the optimiser.
  struct Part {
    struct Leaf {
      std::string path;
      bool is_frozen = false;
      nb::handle handle = {};
    };
    struct Field {
      std::string path;
      std::variant<Integer, double, std::string> value;
    };

    std::vector<Leaf> leaves;
    std::vector<Field> fields;
  };

  static Part read_part(nb::handle surveyed);
  void walk(const Part& part, const detail::TreeWalker& walker);
  void refresh();
  void adopt_handles(const Flattened& trees);
  bool has_same_captures() const;
  /// Calls a method of the source inside a trace, and notes what it reads from around it.
  template <class... Arguments>
  Tensors trace(const char* method, const Arguments&... arguments);

  nb::handle source_;
  nb::object trees_;
  Flattened flat_;
  std::array<Part, 2> parts_;
  bool is_stale_ = true;
  std::list<Captures> captures_;
  /// It has no value. Each trace reads it, so assigning to it makes their programs out of date.
  Tensor witness_;
  detail::Learner learner_;
};

}  // namespace jiffy::python
