#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "export/exported.hpp"

namespace jiffy::test {
namespace {

TEST(PendulumExample, SteersBetterOnceTunedAndExportsTheTunedModel) {
  const Scratch scratch;
  const Outcome outcome = run_program(scratch, JIFFY_EXAMPLES "/pendulum",
                                      "--model '" JIFFY_PENDULUM "' --export pendulum.c");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto after = [&](const std::string& label) {
    return std::stod(outcome.output.substr(outcome.output.find(label) + label.size()));
  };
  EXPECT_LT(after("with fine-tuning:"), after("as it came:") / 4);

  const std::vector<double> next = numbers_in(
      run_exported({.header = scratch.read("pendulum.h"), .source = scratch.read("pendulum.c")}, R"(
    pendulum_workspace workspace;
    const float state[] = {0.6f, 0.8f}, torque[] = {10};
    float next_state[2];
    pendulum_run(state, torque, next_state, &workspace);
    SHOW(next_state, 2);)"));
  // The real pendulum's speed. The model as it came gives 1.02.
  EXPECT_NEAR(next.at(1), 0.8 + 0.05 * (0.6 * 10 - 12 * std::sin(0.6) - 0.8 * 0.8), 0.02);
}

}  // namespace
}  // namespace jiffy::test
