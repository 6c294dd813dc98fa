#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace jiffy::schedule {

/// Memory that is needed from one step to another, inclusive. Steps count from 1.
struct Lifetime {
  std::int64_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Finds when each buffer is needed, from its uses in step order. One that is used both inside a
/// loop and outside it is needed for the whole loop.
class Lifetimes {
 public:
  explicit Lifetimes(std::size_t buffer_count) : buffers_(buffer_count), homes_(buffer_count) {}

  /// `body_length` is that of a loop's body, and 0 for any other step.
  void next_step(std::size_t body_length);
  void use(std::size_t buffer, std::int64_t bytes);

  const std::vector<Lifetime>& buffers() const { return buffers_; }

 private:
  struct Span {
    std::size_t first;
    std::size_t last;
    /// The loop around it.
    std::size_t outer;
  };

  std::vector<Lifetime> buffers_;
  /// For each buffer, the innermost loop that holds all its uses so far.
  std::vector<std::size_t> homes_;
  /// The first stands for the whole program.
  std::vector<Span> loops_ = {{0, ~std::size_t{0}, 0}};
  std::size_t current_ = 0;
  std::size_t step_ = 0;
};

struct ArenaPlan {
  /// For each buffer. They are multiples of a cache line.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// Gives buffers whose lifetimes overlap separate memory, and reuses the rest.
ArenaPlan plan_arena(std::span<const Lifetime> buffers);

}  // namespace jiffy::schedule
