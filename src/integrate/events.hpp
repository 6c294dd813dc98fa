#pragma once

#include "integrate/stepper.hpp"

namespace jiffy::integrate {

/// What the loop knows of the events, each in turn. No derivative goes through it.
struct Watch {
  Watch(const Problem& problem, const Tensor& t, const Tensor& y);

  /// Moves on to the end of a step, if that `is_taken`. Returns whether any event lies in it.
  Tensor advance(const Problem& problem, const Tensor& t, const Tensor& y, const Tensor& is_taken);

  /// The functions' values at the last point, or for one that then crossed 0, at the point before.
  Tensors values;
  Tensors has_crossed;
  JIFFY_FIELDS(values, has_crossed);
};

/// Where the solve stopped.
struct Stop {
  Tensor t;
  Tensor y;
  /// For each event, whether it did so.
  Tensors is_event = {};
};

/// The first event in the solve's last step, or else that step's `end`.
Stop first_event(const Problem& problem, const Watch& watch, const Interpolant& step, Stop end);

}  // namespace jiffy::integrate
