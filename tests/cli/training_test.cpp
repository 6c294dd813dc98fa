#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "cli/command.hpp"

namespace jiffy::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Training = Command;

TEST_F(Training, TheDefaultsLearnTheHalfMoons) {
  const nlohmann::json report = train("");
  EXPECT_EQ(report.at("task"), "classification");
  EXPECT_GE(report.at("test_accuracy"), 0.99);
  for (const char* key : {"rows", "steps", "train_loss", "test_loss", "compile_s", "train_s"}) {
    EXPECT_GT(report.at(key).get<double>(), 0) << key;
  }
}

TEST_F(Training, TheSeedAloneDecidesTheResult) {
  const auto loss = [&](const std::string& flags) {
    return train("--layers 4 --epochs 1 " + flags).at("test_loss").get<double>();
  };
  const double first = loss("--seed 1");
  EXPECT_EQ(loss("--seed 1 --threads 1"), first);
  EXPECT_NE(loss("--seed 2"), first);
}

TEST_F(Training, TheBackEndFlagOutranksTheEnvironment) {
  const Outcome outcome = run("train --layers 4 --epochs 1 --batch 2000 --json --backend reference",
                              "JIFFY_BACKEND=abacus");
  EXPECT_EQ(nlohmann::json::parse(outcome.output).at("backend"), "reference");
}

TEST_F(Training, TheLastShortBatchCountsByItsRows) {
  // At this rate the weights stay put, so every batch size must give the mean over all the rows.
  const std::string flags = "--layers 4 --epochs 1 --rate 1e-20 --batch ";
  const nlohmann::json whole = train(flags + "3400");
  const nlohmann::json ragged = train(flags + "3399");
  EXPECT_EQ(whole.at("steps"), 1);
  EXPECT_EQ(ragged.at("steps"), 2);
  EXPECT_NEAR(ragged.at("train_loss").get<double>(), whole.at("train_loss").get<double>(), 1e-5);
}

TEST_F(Training, ADivergedRunIsAnError) {
  expect_failure("train --layers 4 --epochs 1 --rate 1e30 --json", 1, "diverged");
  expect_failure("train --layers 16 --epochs 1 --rate 1e5 --json", 1, "try a --rate below");
}

TEST_F(Training, StreamsAndPrecisionsChangeOnlyTheRounding) {
  const auto loss = [&](const std::string& flags) {
    return train("--layers 8 --epochs 1 --batch 100 " + flags).at("test_loss").get<double>();
  };
  const double plain = loss("");
  EXPECT_NEAR(loss("--streams 3"), plain, 1e-5);
  for (const std::string precision : {"float16", "bfloat16,float32", "float64"}) {
    const double other = loss("--precision " + precision);
    EXPECT_NEAR(other, plain, 0.05) << precision;
    EXPECT_NE(other, plain) << precision;
  }
}

TEST_F(Training, OpenClGivesTheCpusResult) {
  const std::string flags = "--layers 4 --epochs 1 --batch 1700 --streams 2 --precision float16";
  const nlohmann::json report = train(flags + " --profile --backend opencl:0");
  EXPECT_EQ(report.at("backend"), "opencl:0");
  EXPECT_NEAR(report.at("test_loss").get<double>(), train(flags).at("test_loss").get<double>(),
              1e-3);
  EXPECT_THAT(report.at("profile").dump(), HasSubstr("contract"));
}

TEST_F(Training, AMissingGpuIsExplainedAndHarmsNothingElse) {
  const std::string none = "OCL_ICD_VENDORS=/nonexistent CUDA_VISIBLE_DEVICES=";
  EXPECT_THAT(
      run("info", none).output,
      testing::ContainsRegex("cuda +not usable: .*\n +opencl +not usable: no OpenCL driver"));
  for (const std::string backend : {"cuda", "opencl"}) {
    const Outcome outcome = run("train --backend " + backend, none);
    EXPECT_GT(outcome.status, 0);
    EXPECT_THAT(outcome.errors, HasSubstr("back end '" + backend + "' cannot run here: "));
  }
  EXPECT_EQ(run("train --layers 4 --epochs 1", none).status, 0);
}

TEST_F(Training, AProfileJoinsTheReportOrTheOneJsonObject) {
  const nlohmann::json profile = train("--layers 4 --epochs 1 --profile").at("profile");
  EXPECT_THAT(profile.at("instructions").dump(), HasSubstr("contraction"));
  EXPECT_THAT(run("train --layers 4 --epochs 1 --profile").output, HasSubstr(" instructions | "));
}

TEST_F(Training, PlotsAreSavedWithTheirLabelsAsText) {
  write_table("<x>,y,kind", 20,
              [](int row) { return std::to_string(row) + (row % 2 == 0 ? ".5,1,a&b" : ".5,2,c"); });
  train("t.csv --layers 4 --epochs 2 --plot p.svg");
  EXPECT_THAT(scratch.read("p.svg"), ::testing::AllOf(HasSubstr("Decision boundary"),
                                                      HasSubstr("&lt;x"), HasSubstr("a&amp;b")));
  expect_failure("train --plot absent/p.svg", 1, "absent/p.svg: cannot write");
}

TEST_F(Training, PlotsFollowTheLocaleAndAPipeGetsNoProgressOrColour) {
  const Outcome ascii = run("train --layers 4 --epochs 2", "LC_ALL=C");
  EXPECT_THAT(ascii.output, HasSubstr("Loss"));
  EXPECT_THAT(ascii.output, HasSubstr("Decision boundary"));
  EXPECT_THAT(ascii.output, HasSubstr("test accuracy"));
  EXPECT_TRUE(std::ranges::all_of(ascii.output, [](char letter) {
    return letter == '\n' || (letter >= ' ' && letter <= '~');
  }));
  EXPECT_THAT(ascii.errors, Not(HasSubstr("epoch")));
  EXPECT_THAT(run("train --layers 4 --epochs 2", "LC_ALL=C.UTF-8").output, HasSubstr("└"));
}

}  // namespace
}  // namespace jiffy::test
