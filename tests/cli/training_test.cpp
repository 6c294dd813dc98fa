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
  const Outcome outcome =
      run("train --layers 4 --epochs 1 --json --backend reference", "JIFFY_BACKEND=abacus");
  EXPECT_THAT(outcome.output, HasSubstr(R"("backend": "reference")"));
}

TEST_F(Training, TheLastShortBatchCountsByItsRows) {
  // At this rate the weights stay put, so every batch size must give the mean over all the rows.
  const std::string flags = "--layers 4 --epochs 1 --rate 1e-20 --batch ";
  const nlohmann::json whole = train(flags + "4000");
  const nlohmann::json ragged = train(flags + "3999");
  EXPECT_EQ(whole.at("steps"), 1);
  EXPECT_EQ(ragged.at("steps"), 2);
  EXPECT_NEAR(ragged.at("train_loss").get<double>(), whole.at("train_loss").get<double>(), 1e-5);
}

TEST_F(Training, ADivergedRunIsAnError) {
  expect_failure("train --layers 4 --epochs 1 --rate 1e30 --json", 1, "diverged");
  expect_failure("train --layers 16 --epochs 1 --rate 1e5 --json", 1, "try a --rate below");
}

TEST_F(Training, PlotsFollowTheLocaleAndAPipeGetsNoProgressOrColour) {
  const Outcome ascii = run("train --layers 4 --epochs 2", "LC_ALL=C");
  EXPECT_THAT(ascii.output, HasSubstr("Training loss"));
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
