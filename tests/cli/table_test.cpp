#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "cli/command.hpp"

namespace jiffy::test {
namespace {

class Tables : public Command {
 public:
  nlohmann::json train_table(const std::string& flags = "") const {
    return train("t.csv --layers 16 --rate 0.03 " + flags);
  }

  void expect_refused(const std::string& contents, const std::string& cause) const {
    scratch.write("t.csv", contents);
    expect_failure("train t.csv", 1, "t.csv: " + cause);
  }
};

TEST_F(Tables, TextIsClassifiedAndAFifthIsHeldOut) {
  write_table("kind,x", 100, [](int row) {
    return fmt::format("{},{}", row < 50 ? "low" : "high", row + row / 50 * 50);
  });
  const nlohmann::json report = train_table("--target kind --epochs 20");
  EXPECT_EQ(report.at("task"), "classification");
  EXPECT_EQ(report.at("rows"), 100);
  EXPECT_EQ(report.at("train_rows"), 80);
  EXPECT_EQ(report.at("test_rows"), 20);
  EXPECT_EQ(report.at("steps"), 20 * 3);
  EXPECT_EQ(report.at("test_accuracy"), 1);
}

TEST_F(Tables, AFewWholeNumbersAreClassesWhateverTheirValues) {
  write_table("x,y", 60, [](int row) { return fmt::format("{},{}", row % 3, row % 3 * 500 - 1); });
  const nlohmann::json report = train_table();
  EXPECT_EQ(report.at("classes"), 3);
  EXPECT_EQ(report.at("test_accuracy"), 1);
}

TEST_F(Tables, FractionsAndManyWholeNumbersAreRegressed) {
  write_table("x,y", 60, [](int row) { return fmt::format("{},{}.5", row, row % 2); });
  EXPECT_EQ(train_table("--epochs 1").at("task"), "regression");
  write_table("x,y", 60, [](int row) { return fmt::format("{},{}", row, row % 21); });
  EXPECT_EQ(train_table("--epochs 1").at("task"), "regression");
}

TEST_F(Tables, TheErrorIsInTheTargetsUnits) {
  // With nothing to go by, the best guess is the middle, which is 1,000 from every row.
  write_table("x,y", 500, [](int row) { return row % 2 == 0 ? "7,4000.5" : "7,6000.5"; });
  EXPECT_NEAR(train_table("--epochs 10").at("test_rmse").get<double>(), 1000, 30);
}

TEST_F(Tables, InputsFarFromZeroAndConstantOnesAreLearntFrom) {
  write_table("time,constant,y", 100,
              [](int row) { return fmt::format("{},0.1,{}", 1'700'000'000'000 + row, 3 * row); });
  EXPECT_LT(train_table().at("test_rmse"), 5);
}

TEST_F(Tables, TestRowsTakeNoPartInStandardising) {
  // One row of five is held out. Changing that one, and only that one, leaves training as it was.
  const auto loss_with_outlier = [&](int outlier) {
    write_table("x,y", 5,
                [&](int row) { return fmt::format("{0},{0}.5", row == outlier ? 50 : row); });
    return train_table("--epochs 1").at("train_loss").get<double>();
  };
  const double plain = loss_with_outlier(-1);
  int unchanged = 0;
  for (int row = 0; row < 5; ++row) unchanged += loss_with_outlier(row) == plain ? 1 : 0;
  EXPECT_EQ(unchanged, 1);
}

TEST_F(Tables, AWrongTargetListsTheColumns) {
  scratch.write("t.csv", "x,y\n1,2\n3,4\n");
  expect_failure("train t.csv --target z", 2, "no column is named 'z'; there are 'x', 'y'");
}

TEST_F(Tables, WhatCannotBeLearntFromIsLocated) {
  expect_failure("train absent.csv", 1, "absent.csv: cannot open: No such file");
  expect_refused("x,y\n1,a\n,b\n", "line 3, column 1 ('x'): the value is missing");
  expect_refused("x,y\n1,a\n\n2,NA\n", "line 4, column 2 ('y'): the value is missing");
  expect_refused("x,y\n1,a\ninf,b\n", "line 3, column 1 ('x'): inf is too large");
  expect_refused("x,y\n\"dark\nred\",1\nblue,2\n", "line 2, column 1 ('x'): 'dark red' is not a");
  expect_refused("x,y\n1,a\n2,a\n", "column 2 ('y'): the target is the same in every row");
  expect_refused("x,y\n", "training and testing need at least 2 rows");
  expect_refused("x y\n1 2\n3 4\n", "there is one column");
}

TEST_F(Tables, TextThatIsNotClassesIsNotLearntAsClasses) {
  expect_refused("x,y\n1,12%\n2,15%\n", "line 2, column 2 ('y'): '12%' is not a plain number");
  expect_refused("x\ty\n1\t1,5\n2\t2,5\n", "line 2, column 2 ('y'): '1,5' is not a plain number");
  expect_refused("x,y\n1,€3\n2,€4\n", "line 2, column 2 ('y'): '€3' is not a plain number");
  expect_refused("x,y\n1,Yes\n2,no\n3,yes\n", "line 4, column 2 ('y'): 'yes' differs from 'Yes'");
  write_table("x,id", 30, [](int row) { return fmt::format("{0},user{0}", row); });
  expect_failure("train t.csv", 1, "30 different texts in 30 rows");
}

TEST_F(Tables, AClassWithOneRowDrawsAWarning) {
  scratch.write("t.csv", "x,y\n1,cat\n2,dog\n3,cat.\n4,dog\n5,cat\n");
  const Outcome outcome = run("train t.csv --layers 2 --epochs 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors,
              ::testing::HasSubstr(
                  "warning: t.csv: line 4, column 2 ('y'): no other row has the class 'cat.'"));
}

TEST_F(Tables, RangesAreClasses) {
  write_table("x,y", 10, [](int row) { return row % 2 == 0 ? "1,<=50" : "2,>50"; });
  EXPECT_EQ(train_table("--epochs 1").at("classes"), 2);
}

}  // namespace
}  // namespace jiffy::test
