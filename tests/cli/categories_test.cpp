// No row, label or category is lost by a guess.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::test {
namespace {

using ::testing::HasSubstr;

class Categories : public Command {
 public:
  double noise() { return normal(engine); }
  int below(int end) { return static_cast<int>(engine() % static_cast<unsigned>(end)); }

  /// The target is a number for each value of the first column, plus noise of 0.1.
  void write_effects(const std::string& name, const std::string& prefix, int values, int rows) {
    std::vector<double> effects(values);
    for (double& effect : effects) effect = noise();
    write_table(name + ",y", rows, [&](int /*row*/) {
      const int at = below(values);
      return fmt::format("{}{},{:.4f}", prefix, at, effects[at] + (0.1 * noise()));
    });
  }

  /// Trains on these classes, each of which has an `x` of its own. Returns what is predicted for
  /// each `x`, parted by spaces.
  std::string round_trip(const std::vector<std::string>& classes,
                         const std::string& flags = "") const {
    const auto count = static_cast<int>(classes.size());
    write_table("x,y", 90,
                [&](int row) { return fmt::format("{}.5,{}", row % count, classes[row % count]); });
    EXPECT_EQ(train("t.csv --layers 16 --rate 0.03 --out m " + flags).at("rows"), 90);
    write_table("x", count, [](int row) { return fmt::format("{}.5", row); });
    const std::string output = run("predict m t.csv").output;
    std::string labels;
    for (std::size_t at = output.find('\n') + 1; at < output.size();
         at = output.find('\n', at) + 1) {
      labels += (labels.empty() ? "" : " ") + output.substr(at, output.find(',', at) - at);
    }
    return labels;
  }

  std::mt19937 engine;
  std::normal_distribution<double> normal;
};

TEST_F(Categories, EachOfHundredsIsLearnt) {
  write_effects("city", "c", 300, 6000);
  EXPECT_LT(train("t.csv").at("test_rmse"), 0.13);
}

TEST_F(Categories, ThousandsCostNoMoreFeaturesAndNoMoreWorkForEachRow) {
  write_effects("city", "c", 9600, 100'000);
  const nlohmann::json report = train("t.csv");
  EXPECT_LT(report.at("test_rmse"), 0.2);
  EXPECT_EQ(report.at("features"), 16);
  EXPECT_NEAR(report.at("batch").get<double>(), 9600.0 / 64, 1);
}

TEST_F(Categories, CodesAreLearntWhateverTheColumnsName) {
  for (const char* name : {"store_id", "size"}) {
    write_effects(name, "", 60, 3000);
    EXPECT_LT(train("t.csv").at("test_rmse"), 0.13) << name;
  }
}

TEST_F(Categories, AgesAndCountsAreLearntAsIfTheyWereNotWhole) {
  const auto report_with = [&](const char* fraction) {
    engine.seed(1);
    normal.reset();
    write_table("age,visits,y", 2000, [&](int /*row*/) {
      const int age = 18 + below(60);
      const int visits = below(9);
      return fmt::format("{1}{0},{2}{0},{3:.4f}", fraction, age, visits,
                         std::sin(age / 12.0) + (0.3 * visits) + (0.5 * noise()));
    });
    return train("t.csv").at("test_rmse").get<double>();
  };
  EXPECT_NEAR(report_with(""), report_with(".5"), 1e-3);
}

TEST_F(Categories, LabelsComeBackAsWritten) {
  EXPECT_EQ(round_trip({"+", "-"}), "+ -");
  EXPECT_EQ(round_trip({"00420", "01370"}), "00420 01370");
  EXPECT_EQ(round_trip({"1.1", "1.10", "1.2"}, "--task classification"), "1.1 1.10 1.2");
  EXPECT_EQ(round_trip({"NA", "EU", "AS"}, "--not-missing NA"), "NA EU AS");
  EXPECT_EQ(round_trip({"A", "a", "B"}, "--match-case"), "A a B");
}

TEST_F(Categories, AControlCharacterInALabelReachesNoTerminal) {
  EXPECT_EQ(round_trip({"a\x1B[2J", "b"}), "a\\x1b[2J b");
  EXPECT_EQ(run("predict m t.csv").output.find('\x1B'), std::string::npos);
}

TEST_F(Categories, LabelsWithTwoMeaningsNameTheFlags) {
  write_table("x,y", 60, [](int row) { return std::array{"1,NA", "2,EU", "3,AS"}[row % 3]; });
  expect_failure("train t.csv", 1, "--not-missing, or leave them out with --missing");
  EXPECT_EQ(train("t.csv --epochs 1 --missing NA").at("rows_without_target"), 20);
  write_table("x,y", 60, [](int row) { return std::array{"1,A", "2,a", "3,B"}[row % 3]; });
  expect_failure("train t.csv", 1, "--match-case, or merge them with --ignore-case");
  EXPECT_EQ(train("t.csv --epochs 1 --ignore-case").at("classes"), 2);
  write_table("x,y", 60, [](int row) {
    return row == 7 ? "1,BERN" : row % 2 == 0 ? "2,Rome" : "1,Bern";
  });
  EXPECT_EQ(train("t.csv --epochs 1").at("class_names").dump(), R"(["Bern","Rome"])");
}

TEST_F(Categories, WhatIsRareInALaterTableKeepsItsMeaning) {
  write_table("c,y", 120, [](int row) { return std::array{"A,p", "a,q", "NA,r", ",s"}[row % 4]; });
  train("t.csv --layers 16 --rate 0.03 --out m");
  write_table("c", 33,
              [](int row) { return row < 30 ? "A" : std::array{"a", "NA", "n/a"}[row - 30]; });
  const Outcome outcome = run("predict m t.csv");
  EXPECT_THAT(outcome.output,
              ::testing::ContainsRegex("\np,[^\n]*\nq,[^\n]*\nr,[^\n]*\ns,[^\n]*\n$"));
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Categories, TheModelRemembersWhatIsMissing) {
  write_table("x,y", 40, [](int row) { return std::array{"1,a", "2,b", "-999,a"}[row % 3]; });
  train("t.csv --epochs 1 --missing=-999 --out m");
  scratch.write("coded.csv", "x\n-999\n");
  scratch.write("plain.csv", "x\nNA\n");
  EXPECT_EQ(run("predict m coded.csv").output, run("predict m plain.csv").output);
}

TEST_F(Categories, AGapThatTrainingNeverHadIsCounted) {
  round_trip({"a", "b"});
  scratch.write("t.csv", "x,id\n#REF!,1\n0.5,2\n,3\n");
  EXPECT_THAT(run("predict m t.csv").errors,
              HasSubstr("warning: t.csv: in 2 of 3 rows, 'x' is empty"));
}

TEST_F(Categories, AGapInAnArrayIsCountedToo) {
  round_trip({"a", "b"});
  save(scratch.path("x.npy"), asarray<double>({0.5, NAN}, {2, 1}));
  EXPECT_THAT(run("predict m x.npy").errors, HasSubstr("x.npy: in 1 of 2 rows, 'x' is empty"));
}

TEST_F(Categories, EmbeddingsAreSavedWithTheRun) {
  write_effects("city", "c", 150, 1500);
  const nlohmann::json first = train("t.csv --epochs 2 --out m --checkpoint-every 0");
  EXPECT_EQ(train("t.csv --epochs 2 --out m --resume").at("test_loss"), first.at("test_loss"));
}

TEST_F(Categories, AnotherEncodingIsNamedAndNotGuessed) {
  write_table("x,y", 20, [](int row) { return row % 2 == 0 ? "1,\xA3\xF3\x64\x9F" : "2,Rome"; });
  expect_failure("train t.csv", 1, "usually need --encoding windows-1252");
  EXPECT_EQ(train("t.csv --epochs 1 --encoding windows-1250").at("class_names")[1], "Łódź");
}

TEST_F(Categories, RsTablesAreReadWithoutTheirRowNames) {
  write_table(R"("x" "y")", 40, [](int row) {
    return fmt::format(R"("{}" {}.5 "{}")", row + 1, row % 2, row % 2 == 0 ? "a" : "b");
  });
  const nlohmann::json report = train("t.csv --layers 8 --rate 0.03");
  EXPECT_EQ(report.at("inputs"), 1);
  EXPECT_EQ(report.at("test_accuracy"), 1);
}

TEST_F(Categories, SerialDatesAreAskedAboutAndThenMatchWrittenOnes) {
  write_table("date,y", 40, [](int row) { return fmt::format("{},{}.5", 45300 + row, row); });
  expect_failure("train t.csv", 1, "--numeric, --date or --categorical");
  train("t.csv --epochs 1 --date date --out m");
  scratch.write("serial.csv", "date\n45322\n");
  scratch.write("written.csv", "date\n2024-01-31\n");
  EXPECT_EQ(run("predict m serial.csv").output, run("predict m written.csv").output);
}

}  // namespace
}  // namespace jiffy::test
