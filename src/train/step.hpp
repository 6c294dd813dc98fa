#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "jiffy/transform/jit.hpp"
#include "train/job.hpp"
#include "train/state.hpp"

namespace jiffy::train {

/// One rank's examples for one step.
struct Batch {
  std::vector<Tensor> examples;
  /// Which rows of those. With none, it is all of them.
  std::optional<Tensor> rows;
  /// Their places in the whole batch, which has `size`. A rank that has none is given one row all
  /// the same, which counts for nothing.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t size = 0;
  JIFFY_FIELDS(examples, rows, begin, end, size);
};

/// What a batch says: its mean loss, the trainable weights' gradients, and the new values of those
/// of the model's leaves that the loss assigned to.
struct Findings {
  /// In that order.
  std::vector<Tensor> values;
  std::vector<std::size_t> assigned;
  JIFFY_FIELDS(values, assigned);
};

/// The training step. It is one program, or with several ranks two, around their exchange.
class Step {
 public:
  /// It refers to its arguments.
  Step(const detail::Learner& learner, const Layout& layout, const FitOptions& options);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() = default;

  /// Returns the whole batch's mean loss.
  double operator()(State& state, const Batch& batch);

  /// The program that finds the gradients, to look at.
  Program lower(const State& state, const Batch& batch) const;

 private:
  /// One rank's findings, to be merged with the others'.
  struct Parcel {
    /// The floating-point values, weighted by the rank's share and laid end to end.
    Tensor weighted;
    /// The others, which are rank 0's to decide.
    std::vector<Tensor> exact;
    std::vector<std::size_t> assigned;
    JIFFY_FIELDS(weighted, exact, assigned);
  };

  template <class Signature>
  using Compiled = decltype(jit(std::function<Signature>()));

  Findings find(State& state, const Batch& batch) const;
  Tensor apply(State& state, const Findings& findings) const;
  static Parcel pack(const Findings& findings, const Batch& batch);
  Findings unpack(const Parcel& parcel, const State& state) const;

  const detail::Learner& learner_;
  const Layout& layout_;
  const FitOptions& options_;
  Job& job_ = Job::get();
  Compiled<Tensor(State&, const Batch&)> whole_;
  Compiled<Parcel(State&, const Batch&)> first_half_;
  Compiled<Tensor(State&, const Parcel&)> second_half_;
};

}  // namespace jiffy::train
