// The examples that look at the compiler.

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "jiffy/compile/backends.hpp"
#include "support/process.hpp"

namespace jiffy {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

std::string output_of(const test::Scratch& scratch, const std::string& name,
                      const std::string& arguments = "") {
  const test::Outcome outcome =
      test::run_program(scratch, std::string(JIFFY_EXAMPLES) + "/" + name, arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  return outcome.output;
}

std::vector<std::string> lines_with(const std::string& output, const std::string& words) {
  std::vector<std::string> found;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(words) != std::string::npos) found.push_back(line);
  }
  return found;
}

TEST(CompileSpeedExample, FindsThePointsAndTheSlopeOnEachBackEnd) {
  const std::string output = output_of({}, "compile_speed");
  std::size_t usable = 0;
  for (const BackendInfo& backend : backends()) usable += backend.usable ? 1 : 0;
  EXPECT_THAT(lines_with(output, "(-10, 345)"), AllOf(SizeIs(usable), Each(HasSubstr("(0, 5)"))));
  EXPECT_THAT(lines_with(output, "add 'f'"), AllOf(SizeIs(usable), Each(HasSubstr(" 60 "))));
  EXPECT_THAT(lines_with(output, "tensor 'x'"), AllOf(SizeIs(3 * usable), Each(HasSubstr(" 26 "))));
}

TEST(XorExample, NearsTheBestLossAndCopiesNothing) {
  std::istringstream table(output_of({}, "xor", "20000"));
  std::string line;
  std::getline(std::getline(table, line), line);
  for (const char* expected : {"define-by-run", "jit"}) {
    std::string way;
    std::string ignored;
    double loss = 0;
    int by_slicing = -1;
    int by_loss = -1;
    table >> way >> ignored >> ignored >> ignored >> loss >> by_slicing >> by_loss;
    EXPECT_EQ(way, expected);
    EXPECT_NEAR(loss, std::log(2) / 4, 0.015);
    EXPECT_EQ(by_slicing, 0);
    EXPECT_EQ(by_loss, 0);
  }
}

TEST(SoftmaxProfileExample, ShowsFourProfilesOfWhichOneIsASingleKernel) {
  const test::Scratch scratch;
  const std::string output = output_of(scratch, "softmax_profile", "trace.json");
  const std::vector<std::string> summaries = lines_with(output, " buffers | ");
  ASSERT_THAT(summaries, SizeIs(4));
  EXPECT_THAT(summaries[2], testing::StartsWith("1 instruction | 3 buffers"));
  EXPECT_THAT(output, HasSubstr("backward"));
  EXPECT_GE(nlohmann::json::parse(scratch.read("trace.json"))["traceEvents"].size(), 100U);
}

TEST(UnrolledExample, AllFourWaysGiveTheKnownOutputs) {
  const std::string output = output_of({}, "unrolled");
  EXPECT_THAT(lines_with(output, "0.477514  0.521509  0.523899  0.522991"), SizeIs(4));
  EXPECT_THAT(lines_with(output, "0.109142  0.877286  0.145069  0.878808"), SizeIs(4));
  EXPECT_THAT(lines_with(output, "written with scan"), SizeIs(2));
}

}  // namespace
}  // namespace jiffy
