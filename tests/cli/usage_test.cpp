#include <gmock/gmock.h>

#include <string>

#include "cli/command.hpp"

namespace jiffy::test {
namespace {

using ::testing::HasSubstr;
using Usage = Command;

TEST_F(Usage, InfoListsTheBackEnds) {
  const Outcome outcome = run("info");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, ::testing::ContainsRegex("^jiffy [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(outcome.output, HasSubstr("CPU features: "));
  EXPECT_THAT(outcome.output, ::testing::ContainsRegex("reference +usable: ."));
}

TEST_F(Usage, HelpIsASuccess) {
  EXPECT_THAT(run("--help").output, HasSubstr("info"));
  const Outcome outcome = run("train --help");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("--layers"));
}

TEST_F(Usage, BadArgumentsGiveStatusTwo) {
  expect_failure("", 2, "give a command");
  expect_failure("fly", 2, "fly");
  expect_failure("train --wings", 2, "--wings");
  expect_failure("train a.csv b.csv", 2, "b.csv");
  expect_failure("train --target y", 2, "--target is for a table");
  expect_failure("train a.npz --decimal ,", 2, "--decimal is for a table");
  expect_failure("train a.csv --target y --drop x,Y", 2, "'Y' is the --target");
  expect_failure("train --resume", 2, "--resume requires --out");
  expect_failure("predict model", 2, "DATA is required; see 'jiffy predict --help'");
  expect_failure("train --backend abacus", 2, "reference");
  for (const std::string flag :
       {"--epochs 0", "--epochs 1.5", "--batch -1", "--seed -1", "--rate 0", "--rate nan",
        "--threads -1", "--layers 8,,8", "--layers 0", "--streams 0", "--precision int8",
        "--task guess", "--plot a.png", "--out a.npz", "--date-order ymd"}) {
    expect_failure("train " + flag, 2, flag.substr(0, flag.find(' ')) + ": '");
  }
}

TEST_F(Usage, OutputThatCannotBeWrittenIsAFailure) {
  expect_failure("info >&-", 1, "cannot write the output");
}

}  // namespace
}  // namespace jiffy::test
