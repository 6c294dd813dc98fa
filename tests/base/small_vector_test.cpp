#include "jiffy/base/small_vector.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace jiffy::test {
namespace {

using Small = detail::SmallVector<int, 2>;

std::vector<int> items_of(const Small& small) { return {small.begin(), small.end()}; }

TEST(SmallVector, KeepsItsItemsAsItOutgrowsItsInlineStorage) {
  Small small{7};
  for (int count = 0; count < 20; ++count) small.push_back(small.back());
  small.resize(23, 1);
  std::vector<int> expected(21, 7);
  expected.resize(23, 1);
  EXPECT_EQ(items_of(small), expected);
}

TEST(SmallVector, CopiesAndMovesBetweenInlineAndAllocatedStorage) {
  const std::vector<std::vector<int>> lists = {{}, {1, 2}, {1, 2, 3, 4, 5}};
  for (const std::vector<int>& before : lists) {
    for (const std::vector<int>& after : lists) {
      Small source(after);
      Small copied(before);
      Small moved(before);
      copied = source;
      moved = std::move(source);
      source = Small{9, 9};
      EXPECT_EQ(items_of(copied), after);
      EXPECT_EQ(items_of(moved), after);
      EXPECT_EQ(copied == Small(before), before == after);
    }
  }
}

}  // namespace
}  // namespace jiffy::test
