#include <gmock/gmock.h>

#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace jiffy::test {
namespace {

Outcome run_moons(const Scratch& scratch, const std::string& arguments) {
  return run_program(scratch, std::string(JIFFY_EXAMPLES) + "/moons", arguments);
}

/// For each row of the last table, the number in the column that is this far from the right.
std::vector<double> moons_column(const std::string& output, std::size_t from_right) {
  std::vector<double> numbers;
  std::istringstream lines(output.substr(output.rfind("configuration")));
  for (std::string line; std::getline(lines, line);) {
    if (!line.ends_with('%')) continue;
    std::istringstream row(line);
    std::vector<std::string> words;
    for (std::string word; row >> word;) words.push_back(word);
    numbers.push_back(std::stod(words.at(words.size() - 1 - from_right)));
  }
  return numbers;
}

TEST(MoonsExample, ReachesNinetyNinePercentInEachPrecision) {
  const Scratch scratch;
  const Outcome outcome = run_moons(scratch,
                                    "--streams 1 --inline 3 --value-precision float16,float32 "
                                    "--grad-precision float16,float64 --svg moons.svg");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(moons_column(outcome.output, 0),
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::Ge(99))));
  for (const char* part :
       {"Before", "After", "float32/float64", "epoch  10", "epoch 100", "layers.0.weight"}) {
    EXPECT_THAT(outcome.output, testing::HasSubstr(part));
  }
  for (const char* title : {"Decision boundary", "Batch loss", "Epoch loss", "Learning rate"}) {
    EXPECT_THAT(outcome.output, testing::HasSubstr(title));
    EXPECT_THAT(scratch.read("moons.svg"), testing::HasSubstr(title));
  }
}

TEST(MoonsExample, StreamsAndInliningChangeOnlyTheRounding) {
  const Outcome outcome = run_moons(Scratch(), "--epochs 2");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const std::vector<double> losses = moons_column(outcome.output, 1);
  ASSERT_EQ(losses.size(), 12);
  EXPECT_THAT(losses, testing::Each(testing::DoubleNear(losses[0], 1e-3)));
}

TEST(MoonsExample, RefusesBadFlags) {
  const Scratch scratch;
  for (const char* flags :
       {"--streams 0", "--batch 0", "--backend abacus", "--value-precision int8"}) {
    const Outcome outcome = run_moons(scratch, flags);
    EXPECT_GT(outcome.status, 0) << flags;
    EXPECT_NE(outcome.errors, "") << flags;
  }
}

}  // namespace
}  // namespace jiffy::test
