#include "runtime/buffer.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "jiffy/base/error.hpp"

namespace jiffy::runtime {
namespace {

TEST(Buffer, StartsOnACacheLineAndHoldsItsBytes) {
  for (std::int64_t bytes = 0; bytes < 3000; bytes += 37) {
    const Buffer first(bytes);
    const Buffer second(bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first.data()) % 64, 0U);
    std::memset(first.data(), 1, static_cast<std::size_t>(bytes));
    std::memset(second.data(), 2, static_cast<std::size_t>(bytes));
    EXPECT_EQ(std::count(first.data(), first.data() + bytes, std::byte{1}), bytes);
  }
}

TEST(Buffer, IsUniqueOnlyWithoutCopies) {
  const Buffer buffer(8);
  EXPECT_TRUE(buffer.is_unique());
  Buffer copy = buffer;
  EXPECT_FALSE(buffer.is_unique());
  copy = {};
  EXPECT_TRUE(buffer.is_unique());
}

TEST(Buffer, TakesTheMemoryThatWasLastFreed) {
  const std::byte* freed = Buffer(5000).data();
  EXPECT_EQ(Buffer(5000).data(), freed);
}

TEST(Buffer, MoreThanThereIsIsAnError) {
  EXPECT_THAT([] { return Buffer(std::int64_t{1} << 58); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("out of memory")));
}

}  // namespace
}  // namespace jiffy::runtime
