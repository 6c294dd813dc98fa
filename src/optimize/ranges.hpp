#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Bounds on all the elements of an integer or a bool. Nothing is known of a uint64 whose `least`
/// is negative.
struct Range {
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;

  /// Whether each is from 0 to below the limit.
  bool is_below(std::int64_t limit) const { return least >= 0 && most < limit; }
  /// That of a counter which starts in this range, and then takes up to so many steps.
  Range after_steps(std::int64_t step, std::int64_t count) const;
};

/// The constant that a loop's body adds to an integer carry, if that is all that it does to it.
std::optional<std::int64_t> counter_step(const graph::Graph& body, std::size_t carry);

/// Works out the ranges of a graph's nodes while it grows, as far as they are asked for.
class Ranges {
 public:
  /// The list of the parameters' ranges may stop early.
  explicit Ranges(const graph::Graph& graph, std::vector<Range> parameters = {})
      : graph_(graph), parameters_(std::move(parameters)) {}

  Range of(graph::NodeId id);
  /// Whether computing the node takes a check, or an index that is not proved to be in range.
  bool can_fail(graph::NodeId id);

 private:
  Range find(graph::NodeId id) const;
  Range of_map(graph::NodeId id) const;

  const graph::Graph& graph_;
  std::vector<Range> parameters_;
  std::vector<Range> known_;
  std::vector<bool> can_fail_;
};

}  // namespace jiffy::optimize
