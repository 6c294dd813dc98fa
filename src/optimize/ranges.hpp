#pragma once

#include <cstdint>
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
};

/// Works out the ranges of a graph's nodes while it grows, as far as they are asked for.
class Ranges {
 public:
  /// The list of the parameters' ranges may stop early.
  explicit Ranges(const graph::Graph& graph, std::vector<Range> parameters = {})
      : graph_(graph), parameters_(std::move(parameters)) {}

  Range of(graph::NodeId id);

 private:
  Range find(graph::NodeId id) const;
  Range of_map(graph::NodeId id) const;

  const graph::Graph& graph_;
  std::vector<Range> parameters_;
  std::vector<Range> known_;
};

}  // namespace jiffy::optimize
