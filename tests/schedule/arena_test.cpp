#include "schedule/memory/arena.hpp"

#include <gtest/gtest.h>

#include <random>

namespace jiffy::schedule {
namespace {

TEST(Arena, BuffersThatAreAliveTogetherNeverOverlap) {
  std::mt19937 engine(3);
  for (int round = 0; round < 200; ++round) {
    std::vector<Lifetime> buffers(1 + engine() % 30);
    for (Lifetime& buffer : buffers) {
      buffer.bytes = static_cast<std::int64_t>(1 + engine() % 2000);
      buffer.first = 1 + engine() % 20;
      buffer.last = buffer.first + engine() % 5;
    }
    const ArenaPlan plan = plan_arena(buffers);
    for (std::size_t a = 0; a < buffers.size(); ++a) {
      ASSERT_LE(plan.offsets[a] + buffers[a].bytes, plan.bytes);
      for (std::size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(buffers[a].last < buffers[b].first || buffers[b].last < buffers[a].first ||
                    plan.offsets[a] + buffers[a].bytes <= plan.offsets[b] ||
                    plan.offsets[b] + buffers[b].bytes <= plan.offsets[a]);
      }
    }
  }
}

TEST(Arena, ABufferThatCrossesALoopsEdgeLivesThroughTheLoop) {
  enum : std::uint8_t { kBefore, kInside, kAfter };
  Lifetimes lifetimes(3);
  const auto step = [&](std::size_t buffer) {
    lifetimes.next_step(0);
    lifetimes.use(buffer, 8);
  };
  step(kBefore);
  lifetimes.next_step(4);  // Step 2, whose body is steps 3 to 6.
  step(kBefore);
  step(kInside);
  step(kAfter);
  lifetimes.next_step(0);
  step(kAfter);
  const auto span = [&](std::size_t buffer) {
    return std::vector{lifetimes.buffers()[buffer].first, lifetimes.buffers()[buffer].last};
  };
  using Steps = std::vector<std::size_t>;
  EXPECT_EQ(span(kBefore), (Steps{1, 6}));
  EXPECT_EQ(span(kInside), (Steps{4, 4}));
  EXPECT_EQ(span(kAfter), (Steps{3, 7}));
}

}  // namespace
}  // namespace jiffy::schedule
