#include "jiffy/data/dataset.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "data/columns.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

using test::cells;
using test::numbers;
using test::texts;

Dataset dataset_of(const std::vector<io::Column>& columns, const DatasetOptions& options = {}) {
  Rng rng(0);
  return make_dataset(io::Table{.columns = columns}, rng, options);
}

io::Column halves(const std::string& name, int rows) {
  return numbers(name, cells(rows, [](int row) { return row + 0.5; }));
}

Task task_of(const std::function<double(int)>& target, const DatasetOptions& options = {}) {
  return dataset_of({halves("x", 60), numbers("y", cells(60, target))}, options).target.task();
}

TEST(Dataset, RowsWithATargetAreEachInOnePartAndKeepTheirInputs) {
  const auto y = cells(110, [](int row) { return row % 11 == 0 ? test::kNan : -(row + 0.5); });
  const Dataset dataset = dataset_of({halves("x", 110), numbers("y", y)});
  EXPECT_EQ(dataset.rows_without_target, 10);
  EXPECT_EQ(dataset.test.y.size(), 20);
  EXPECT_EQ(dataset.validation.y.size(), 12);
  std::vector<double> seen;
  for (const Examples& part : {dataset.train, dataset.validation, dataset.test}) {
    const auto inputs = part.x.to_vector<double>();
    EXPECT_HOLDS(-part.y, inputs);
    seen.insert(seen.end(), inputs.begin(), inputs.end());
  }
  std::ranges::sort(seen);
  EXPECT_EQ(std::ranges::unique(seen).begin() - seen.begin(), 100);
}

TEST(Dataset, HeldOutRowsTeachTheEncodingNothing) {
  std::vector<double> x = cells(50, [](int row) { return row + 0.5; });
  std::vector<double> y = x;
  std::vector<std::string> c =
      cells<std::string>(50, [](int row) { return row % 2 == 0 ? "a" : "b"; });
  const Dataset plain = dataset_of({numbers("x", x), texts("c", c), numbers("y", y)});
  for (const Examples& part : {plain.validation, plain.test}) {
    for (const std::size_t row : part.y.to_vector<std::size_t>()) {
      x[row] = row % 2 == 0 ? 1e6 : test::kNan;
      c[row] = row % 2 == 0 ? "Aardvark" : "";
      y[row] = -1e6;
    }
  }
  const Dataset spoilt = dataset_of({numbers("x", x), texts("c", c), numbers("y", y)});
  EXPECT_THAT(spoilt.encoder.inputs[1].categories, ::testing::ElementsAre("a", "b"));
  EXPECT_HOLDS(spoilt.encoder.mean, plain.encoder.mean.to_vector<double>());
  EXPECT_HOLDS(spoilt.encoder.scale, plain.encoder.scale.to_vector<double>());
  EXPECT_EQ(spoilt.target.mean, plain.target.mean);
  EXPECT_EQ(spoilt.target.deviation, plain.target.deviation);
  EXPECT_NE(checksum(spoilt), checksum(plain));
}

TEST(Dataset, AFewWholeNumbersAreClassesUnlessTheTaskSaysOtherwise) {
  const auto few = [](int row) { return (row % 3 * 500) - 1; };
  const auto fractions = [](int row) { return (row % 2) + 0.5; };
  EXPECT_EQ(task_of(few), Task::classification);
  EXPECT_EQ(task_of(few, {.task = Task::regression}), Task::regression);
  EXPECT_EQ(task_of(fractions), Task::regression);
  EXPECT_EQ(task_of(fractions, {.task = Task::classification}), Task::classification);
  EXPECT_EQ(task_of([](int row) { return row % 21; }), Task::regression);
}

TEST(Dataset, ClassesGoByNameOrByNumber) {
  const Dataset named = dataset_of({halves("x", 4), texts("y", {"b", "C", "a", "b"})});
  EXPECT_THAT(named.target.classes, ::testing::ElementsAre("a", "b", "C"));
  const Dataset numbered = dataset_of({halves("x", 6), numbers("y", {10, -0.0, 9, 0, 9, 10})});
  EXPECT_THAT(numbered.target.classes, ::testing::ElementsAre("0", "9", "10"));
}

TEST(Dataset, ArraysMayHaveManyClassesAndATestSetOfTheirOwn) {
  Rng rng(0);
  const Dataset dataset = make_dataset({.x = arange(300), .y = arange(300) % 30}, rng, {}, 2);
  EXPECT_EQ(dataset.target.classes.size(), 30U);
  EXPECT_HOLDS(dataset.test.x, {298, 299});
}

TEST(Dataset, WhatCannotBeLearntFromIsRefused) {
  Rng rng(0);
  EXPECT_ERROR(dataset_of({halves("x", 2), texts("y", {"a", "b"})}, {.task = Task::regression}),
               "regression needs numbers", "'a'");
  EXPECT_ERROR(dataset_of({halves("x", 2), test::dates("y", {1, 2})}),
               "dates cannot be the target");
  EXPECT_ERROR(dataset_of({halves("x", 2), texts("y", {"a", ""})}), "2 rows with a target, not 1");
  EXPECT_ERROR(make_dataset({.x = zeros({4, 2}), .y = eye(4)}, rng), "[4, 4]", "argmax");
  EXPECT_ERROR(make_dataset({.x = zeros({3, 2}), .y = arange(4)}, rng), "[3, 2]", "must agree");
  EXPECT_ERROR(make_dataset({.x = arange(4) / 0, .y = arange(4)}, rng),
               "x: some values are infinite");
  EXPECT_ERROR(make_dataset({.x = arange(4), .y = arange(4)}, rng, {}, 4), "4 test rows of 4");
}

}  // namespace
}  // namespace jiffy::data
