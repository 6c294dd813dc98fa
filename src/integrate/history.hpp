#pragma once

#include <cstdint>

#include "integrate/problem.hpp"

namespace jiffy::integrate {

/// The state as a function of time over a step, or over each of some along a first axis.
struct Interpolant {
  Tensor start;
  Tensor h;
  /// As `interpolate` takes them.
  Tensors terms;

  /// `t` has the shape of `start`. A step of size 0 gives its end.
  Tensor at(const Tensor& t) const;
};

/// The interpolants of the steps that pass a time in `t_eval`, and of the last step. Each step
/// writes the next row, which the one after it overwrites unless it is kept. The states are
/// computed from them after the loop, all at once.
struct History {
  History(const Problem& problem, std::int64_t term_count);

  void write(const Interpolant& step, const Tensor& end_key, const Tensor& is_kept);
  /// The interpolants that these times' keys fall in.
  Interpolant covering(const Tensor& keys) const;
  /// The one that was written last, if it was not kept.
  Interpolant latest() const { return in_rows(row); }

  Tensor row;
  /// The keys of the steps' ends, which are infinite in the rows that are blank.
  Tensor end_keys;
  /// Each step's start and size.
  Tensor spans;
  Tensor terms;
  JIFFY_FIELDS(row, end_keys, spans, terms);

 private:
  Interpolant in_rows(const Tensor& rows) const;
};

}  // namespace jiffy::integrate
