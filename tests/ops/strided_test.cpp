#include <memory>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(Strided, ABorrowedArrayIsReadInItsOrderKeptAliveAndNeverWritten) {
  auto numbers = std::make_shared<std::vector<float>>(std::vector<float>{0, 1, 2, 3, 4, 5});
  const std::weak_ptr<std::vector<float>> watched = numbers;
  const float* last = &numbers->back();
  Tensor x = borrow_strided({last, float32, {2, 2}, {-1, -3}, std::move(numbers)});
  EXPECT_HOLDS(from_strided(lend_strided(x)), {5, 2, 4, 1});
  EXPECT_EQ(lend_strided(x).data, last);
  {
    const auto kept = watched.lock();
    ASSERT_NE(kept, nullptr);
    x.at(0, 0) = 9;
    EXPECT_HOLDS(x, {9, 2, 4, 1});
    EXPECT_EQ(kept->back(), 5);
  }
  EXPECT_TRUE(watched.expired());
}

TEST(Strided, EachAxisNeedsAStride) {
  const float number = 0;
  EXPECT_ERROR(from_strided({&number, float32, {1, 1}, {1}}), "a stride for each axis");
}

}  // namespace
}  // namespace jiffy::test
