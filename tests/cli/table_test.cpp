#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <string>

#include "cli/command.hpp"
#include "jiffy/data/dataset.hpp"
#include "jiffy/data/model_file.hpp"

namespace jiffy::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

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
    return fmt::format("{},{}", row < 25 ? "low" : "high", row < 25 ? -row : row + 50);
  });
  const nlohmann::json report = train_table("--target kind --epochs 20");
  EXPECT_EQ(report.at("task"), "classification");
  EXPECT_EQ(report.at("rows"), 100);
  EXPECT_EQ(report.at("train_rows"), 68);
  EXPECT_EQ(report.at("validation_rows"), 12);
  EXPECT_EQ(report.at("test_rows"), 20);
  EXPECT_EQ(report.at("steps"), 20 * 3);
  EXPECT_EQ(report.at("test_accuracy"), 1);
  EXPECT_EQ(report.at("baseline_accuracy"), 0.75);
  EXPECT_EQ(report.at("class_names").dump(), R"(["high","low"])");
  EXPECT_EQ(report.at("confusion_matrix").dump(), "[[15,0],[0,5]]");
}

TEST_F(Tables, TheErrorIsInTheTargetsUnits) {
  // With nothing to go by, the best guess is the middle, which is 1,000 from every row.
  write_table("x,y", 500, [](int row) {
    return fmt::format("{},{}", row / 2 % 2, row % 2 == 0 ? 4000 : 6000);
  });
  const nlohmann::json report = train_table("--epochs 10 --task regression");
  EXPECT_NEAR(report.at("test_rmse").get<double>(), 1000, 30);
  EXPECT_NEAR(report.at("baseline_rmse").get<double>(), 1000, 30);
}

TEST_F(Tables, AMixedTableIsLearntFromAndEachColumnIsAccountedFor) {
  // The target is 100 more for each step of size, and 300 more in the south.
  write_table("id,name,size,side,day,same,secret,y", 205, [](int row) {
    const int size = row * 7 % 10;
    return fmt::format(
        "{0},user{0},{1},{2},2024-03-{3:02},1,{4},{5}", row + 1, size,
        std::array{"north", "south", ""}[row % 3], 1 + (row % 28), row % 2 == 0 ? "1" : "one",
        row < 200 ? fmt::format("{}.5", (100 * size) + (row % 3 == 1 ? 300 : 0)) : "NA");
  });
  const Outcome outcome = run("train t.csv --drop secret --epochs 30 --layers 16 --rate 0.03");
  for (const char* line :
       {"id +dropped +an identifier", "name +dropped +an identifier", "size +number +standardised",
        "side +category +north, south; [0-9]+ missing", "day +date +its trend, day of the week\n",
        "same +dropped +the same in every row", "secret +dropped +by --drop", "y +target",
        "5 with no target left out", "will not be saved",
        "test RMSE [12]?[0-9]\\.[0-9]+, against 3"}) {
    EXPECT_THAT(outcome.output, ContainsRegex(line)) << outcome.errors;
  }
}

TEST_F(Tables, TheBestEpochIsKeptAndNotTheLast) {
  // Noise, which can only be learnt by heart.
  write_table("a,b,y", 60, [](int row) {
    return fmt::format("{},{},{}.5", row * row % 61, row * 17 % 59, row * row * row % 67);
  });
  const nlohmann::json report = train("t.csv --epochs 150 --rate 0.02 --out m");
  EXPECT_LT(report.at("best_epoch"), 120);
  const auto scores = load(scratch.path("m")).at("training.history.scores").to_vector<double>();
  EXPECT_EQ(report.at("validation_loss"), std::ranges::min(scores));
  // The saved weights give that loss on the validation rows.
  Rng rng(0);
  const data::Dataset dataset = data::read_dataset(scratch.path("t.csv"), rng);
  EXPECT_NEAR(data::load_model(scratch.path("m")).evaluate(dataset.validation).loss,
              std::ranges::min(scores), 1e-5);
}

TEST_F(Tables, AFewRowsTrainWithoutValidation) {
  scratch.write("t.csv", "x,y\n1,2.5\n,4\n2,3\n");
  EXPECT_EQ(train_table("--epochs 1").at("validation_rows"), 0);
}

TEST_F(Tables, AWrongColumnListsTheColumns) {
  scratch.write("t.csv", "x,\"y, z\"\n1,2\n3,4\n");
  expect_failure("train t.csv --target z", 2, "no column is named 'z'; there are 'x', 'y, z'");
  expect_failure("train t.csv --categorical w", 2, "no column is named 'w'");
  expect_failure("train t.csv --drop 'y, z'", 2, "is written \\,");
  expect_failure("train t.csv --drop 'y\\, z'", 1, "there is one column");
}

TEST_F(Tables, FlagsSettleWhatIsAmbiguousAndTheModelRemembers) {
  write_table("x;day;y", 12, [](int row) {
    return fmt::format("1,{:03};{:02}/02/2024;{}", 100 + row, 1 + row, row % 2);
  });
  expect_failure("train t.csv --date-order dmy", 1, "--decimal");
  expect_failure("train t.csv --decimal ,", 1, "--date-order");
  const nlohmann::json report = train_table("--epochs 1 --decimal , --date-order dmy --out m");
  EXPECT_THAT(report.at("columns")[0].at("detail"), HasSubstr("from 1.1"));
  scratch.write("plain.csv", "x,day\n1.100,2024-02-03\n");
  scratch.write("local.csv", "x;day\n1,100;03/02/2024\n");
  const Outcome plain = run("predict m plain.csv");
  EXPECT_EQ(plain.status, 0) << plain.errors;
  EXPECT_EQ(run("predict m local.csv").output, plain.output);
}

TEST_F(Tables, NumbersCanBeMadeCategories) {
  write_table("zip,y", 30, [](int row) { return fmt::format("{},{}.5", 10001 + (row % 3), row); });
  EXPECT_EQ(train_table("--epochs 1 --categorical ZIP").at("features"), 3);
}

TEST_F(Tables, WhatCannotBeLearntFromIsLocated) {
  expect_failure("train absent.csv", 1, "absent.csv: cannot open: No such file");
  expect_refused("x,y\n1,a\ninf,b\n", "line 3, column 1 ('x'): inf is too large");
  expect_refused("x,y\n1,a\n2,a\n", "column 2 ('y'): the target is the same in every row");
  expect_refused("x,y\n", "column 2 ('y'): training and testing need at least 2 rows");
  expect_refused("x,y\n1,a\n1,b\n1,a\n", "no column is left to learn from");
  write_table("x,id", 30, [](int row) { return fmt::format("{0},user{0}", row); });
  expect_failure("train t.csv", 1, "30 different values in 30 rows");
}

TEST_F(Tables, AClassWithOneRowDrawsAWarning) {
  scratch.write("t.csv", "x,y\n1,cat\n2,\n3,cta\n4,dog\n5,cat\n6,dog\n");
  const Outcome outcome = run("train t.csv --layers 2 --epochs 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(
      outcome.errors,
      HasSubstr("warning: t.csv: line 4, column 2 ('y'): no other row has the class 'cta'"));
}

TEST_F(Tables, UnnamedRowNumbersAreDroppedInAnyOrder) {
  write_table(",x,y", 101, [](int row) {
    const int index = row * 37 % 101;
    return fmt::format("{},{},{}", index, row % 7, index < 50 ? "a" : "b");
  });
  EXPECT_EQ(train_table("--epochs 1").at("columns")[0].at("use"), "dropped");
}

TEST_F(Tables, RoundingNoiseIsNotAFeature) {
  for (const char* odd_one : {"0.3", ""}) {
    write_table("x,rate,y", 40, [&](int row) {
      const char* const rate = row % 2 == 0 ? "0.3" : "0.30000000000000004";
      return fmt::format("{},{},{}.5", row % 9, row % 5 == 0 ? odd_one : rate, row % 9);
    });
    train_table("--epochs 2 --out m");
    scratch.write("near.csv", "x,rate\n1,0.300001\n");
    scratch.write("same.csv", "x,rate\n1,0.3\n");
    EXPECT_EQ(run("predict m near.csv").output, run("predict m same.csv").output);
  }
}

TEST_F(Tables, AStrayNumberIsLocatedInTrainingAndInPredicting) {
  const auto write_with = [&](int stray) {
    write_table("x,y", 100, [&](int row) {
      return fmt::format("{},{}.5", row == 7 ? stray : row % 10, row % 10);
    });
  };
  write_with(7);
  EXPECT_EQ(run("train t.csv --layers 8 --rate 0.03 --out m").errors, "");
  write_with(9999);
  EXPECT_THAT(run("train t.csv --epochs 1").errors,
              HasSubstr("line 9, column 1 ('x'): 9999 lies very far from the other values"));
  EXPECT_THAT(run("predict m t.csv").errors,
              HasSubstr("in 1 of 100 rows, 'x' is over 20 deviations from its mean in training"));
}

TEST_F(Tables, ALaterTableMustAgreeInItsRowOfUnitsAndItsOrderOfDates) {
  write_table("mass,day,y\n[kg],,", 20,
              [](int row) { return fmt::format("{},1/{}/2020,{}.5", row % 7, row + 1, row); });
  train_table("--epochs 1 --out m");
  scratch.write("new.csv", "mass,day\ng,\n5000,1/2/2020\n6000,1/3/2020\n");
  EXPECT_THAT(run("predict m new.csv").errors, HasSubstr("is in g, but was in kg in training"));
  scratch.write("new.csv", "mass,day\n5 kg,03.11.2020\n");
  expect_failure("predict m new.csv", 1, "--date-order");
}

TEST_F(Tables, AModelThatLearntNothingDrawsAWarning) {
  write_table("x,y", 100, [](int row) { return fmt::format("{0},{0}.5", row % 10); });
  const Outcome outcome = run("train t.csv --layers 8 --epochs 1 --batch 100 --rate 10");
  EXPECT_THAT(outcome.errors, HasSubstr("no better than the baseline"));
}

TEST_F(Tables, NoFileIsReplacedUnawares) {
  write_table("x,y", 100, [](int row) { return fmt::format("{0},{0}.5", row % 10); });
  expect_failure("train t.csv --out m.svg --plot ./m.svg", 2, "would replace the model");
  train_table("--epochs 1 --out m");
  scratch.write("app.h", "int mine;\n");
  expect_failure("export m app.c", 1, "app.h: Jiffy did not write this header");
  EXPECT_EQ(scratch.read("app.h"), "int mine;\n");
  scratch.write("main.c", "/* Mine. */ // Generated by Jiffy\n");
  expect_failure("export m main.c", 1, "main.c: Jiffy did not write this source");
  EXPECT_EQ(scratch.read("main.c"), "/* Mine. */ // Generated by Jiffy\n");
  for (int round = 0; round < 2; ++round) EXPECT_EQ(run("export m own.c").status, 0);

  expect_failure("train t.csv --json --rate 1e6 --checkpoint-every 0 --out m", 1,
                 "the earlier model is now m.1");
  EXPECT_THAT(run("export m own.c").errors, HasSubstr("a run that has not finished"));
}

TEST_F(Tables, NamesBeyondAsciiStayApartAndReadableInC) {
  write_table("рост,вес,y", 20,
              [](int row) { return fmt::format("{},{},{}.5", row % 3, row % 4, row); });
  train_table("--epochs 1 --out m");
  EXPECT_EQ(run("export m m.c").status, 0);
  EXPECT_THAT(scratch.read("m.h"), HasSubstr("M_INPUT_U0432U0435U0441, /* 'вес': a number */"));
}

}  // namespace
}  // namespace jiffy::test
