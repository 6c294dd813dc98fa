#include "jiffy/data/metrics.hpp"

#include <gtest/gtest.h>

#include <cstdint>

#include "jiffy/ops/creation.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

TEST(Metrics, ClassesAreCountedWithTheTruthAlongTheRows) {
  const Tensor truth = asarray({2, 0, 2, 2, 0, 1});
  const Tensor predicted = asarray({0, 0, 2, 2, 0, 2});
  EXPECT_DOUBLE_EQ(accuracy_score(truth, predicted), 4.0 / 6);
  EXPECT_HOLDS(confusion_matrix(truth, predicted, 3), {2, 0, 0, 0, 0, 1, 1, 0, 2});
}

TEST(Metrics, TheSquaredErrorDoesNotOverflowItsDType) {
  EXPECT_DOUBLE_EQ(
      root_mean_squared_error(asarray<std::uint8_t>({0, 0}), asarray<std::uint8_t>({30, 210})),
      150);
}

TEST(Metrics, BaselinesLearnFromTheTrainingRowsAlone) {
  EXPECT_EQ(baseline_accuracy(asarray({5, 9, 5}), asarray({9, 9, 9, 5})), 0.25);
  EXPECT_DOUBLE_EQ(baseline_rmse(asarray({1.0, 3.0}), asarray({3.0, 9.0})), 5);
}

TEST(Metrics, WhatWouldGiveAPlausibleWrongNumberIsRefused) {
  EXPECT_ERROR(root_mean_squared_error(zeros({3}), zeros({3, 1})), "[3]", "[3, 1]");
  EXPECT_ERROR(accuracy_score(zeros({3}, int64), zeros({3})), "must be integers", "argmax");
  EXPECT_ERROR(accuracy_score(zeros({0}, int64), zeros({0}, int64)), "not shape [0]");
  EXPECT_ERROR(confusion_matrix(asarray({0, -1}), asarray({0, 1}), 2), "-1 is not one of 2");
}

}  // namespace
}  // namespace jiffy::data
