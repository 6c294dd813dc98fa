#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "transform/batching/batch.hpp"

namespace jiffy::detail {

/// Names the back end that will compile what is traced while it lives, in place of the default one.
class TracedFor {
 public:
  explicit TracedFor(std::string backend) : backend_(std::move(backend)) {}
  TracedFor(const TracedFor&) = delete;
  TracedFor& operator=(const TracedFor&) = delete;
  ~TracedFor() { current = outer_; }

  static bool is_gpu();

 private:
  static constinit thread_local inline const std::string* current = nullptr;

  std::string backend_;
  const std::string* outer_ = std::exchange(current, &backend_);
};

/// As `replay_batched`. But if the graph's work is in light loops, it takes the lanes in *groups*,
/// and each group runs the whole graph before the next starts. A group's carries then stay in
/// registers or in the nearest cache, and its loops end as soon as its own lanes do. On a GPU a
/// group is one lane, which a thread runs.
///
/// It takes all the lanes at once while a derivative is open, which would have to run each group
/// again.
std::vector<Lanes> replay_in_groups(const graph::Graph& graph, std::span<const Lanes> inputs,
                                    std::int64_t size);

}  // namespace jiffy::detail
