#include <array>
#include <cstdint>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

TEST(Tensor, KnowsItsShapeAndDtype) {
  const Tensor x = asarray<std::int16_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(type_text(x), "int16[2, 3]");
  EXPECT_EQ(x.ndim(), 2);
  EXPECT_EQ(x.size(), 6);
  EXPECT_EQ(x.shape(-1), 3);
  EXPECT_ERROR(x.shape(2), "axis 2", "2 axes");
}

TEST(Tensor, ConvertsWhatIsRead) {
  const Tensor x = asarray({-1.75, 0.0, 2.5});
  EXPECT_EQ(x.to_vector<int>(), (std::vector{-1, 0, 2}));
  EXPECT_EQ(x.to_vector<bool>(), (std::vector{true, false, true}));
  EXPECT_EQ(x(slice(2, 3)).item<float>(), 2.5F);
  EXPECT_EQ(Tensor(UINT64_MAX).item<std::uint64_t>(), UINT64_MAX);
  EXPECT_ERROR(x.item<float>(), "item", "[3]", "to_vector");
}

TEST(Tensor, GivesItsBytesInRowMajorOrder) {
  const Tensor x = transpose(asarray<std::uint8_t>({1, 2, 3, 4}, {2, 2}));
  EXPECT_EQ(x.to_bytes(), (std::vector{std::byte{1}, std::byte{3}, std::byte{2}, std::byte{4}}));
  EXPECT_TRUE(zeros({0, 3}).to_bytes().empty());
}

TEST(Tensor, WithoutAValueIsAnErrorToUse) {
  Tensor x;
  EXPECT_FALSE(x.has_value());
  EXPECT_ERROR(x + 1, "no value");
  EXPECT_ERROR(x.shape(), "no value");
  x = 1;
  EXPECT_HOLDS(x, {1});
}

TEST(Tensor, CopiesDataComingInUnlessItIsBorrowed) {
  std::array<float, 2> values = {1, 2};
  EXPECT_EQ(static_cast<const void*>(storage_of(borrow(values, {2}))), values.data());
  const Tensor copy = asarray(values);
  values[0] = 9;
  EXPECT_HOLDS(copy, {1, 2});
}

TEST(Tensor, ViewsCopyNoData) {
  const Tensor x = reshape(arange(24, float32), {2, 3, 4});
  const std::byte* first = storage_of(x);
  EXPECT_EQ(storage_of(transpose(x)), first);
  EXPECT_EQ(storage_of(reshape(x, {4, 6})), first);
  EXPECT_EQ(storage_of(reshape(x(ellipsis, slice({}, {}, 2)), {12})), first);
  EXPECT_EQ(storage_of(broadcast_to(x, {1000, 2, 3, 4})), first);
  EXPECT_EQ(storage_of(squeeze(expand_dims(x, 1), 1)), first);
  EXPECT_EQ(storage_of(x(1, 2)), first + 20 * sizeof(float));
  EXPECT_EQ(storage_of(flip(x, -1)), first + 3 * sizeof(float));
}

TEST(Tensor, ViewOfPendingWorkSharesItsResult) {
  const Tensor x = arange(6, float32) * 2;
  const Tensor tail = x(slice(2, {}));
  const std::byte* start = storage_of(tail);
  EXPECT_EQ(start, storage_of(x) + 2 * sizeof(float));
}

TEST(Tensor, ViewOutlivesItsSource) {
  const Tensor row = asarray<float>({1, 2, 3, 4}, {2, 2})(1);
  const Tensor reuses_freed_memory = asarray<float>({9, 9, 9, 9}, {2, 2});
  EXPECT_HOLDS(row, {3, 4});
}

TEST(Tensor, AssignmentChangesThatHandleAlone) {
  Tensor x = asarray<float>({1, 2});
  const Tensor copy = x;
  const Tensor view = x(0);
  x += 1;
  x.at(0) = 7;
  EXPECT_HOLDS(x, {7, 3});
  EXPECT_HOLDS(copy, {1, 2});
  EXPECT_HOLDS(view, {1});
}

}  // namespace
}  // namespace jiffy::test
