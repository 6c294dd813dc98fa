#include <gmock/gmock.h>

#include <string>

#include "support/process.hpp"

namespace jiffy::test {
namespace {

/// What a run of an example printed.
struct Printed {
  Printed(const Scratch& scratch, const std::string& program, const std::string& arguments) {
    const Outcome outcome = run_program(scratch, program, arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    text = outcome.output;
  }

  double after(const std::string& label) const {
    return std::stod(text.substr(text.rfind(label)).substr(label.size()));
  }

  std::string text;
};

TEST(GaussianProcessExample, LearnsTheNoiseAndCoversTheCurve) {
  const Scratch scratch;
  const Printed printed(scratch, JIFFY_EXAMPLES "/gaussian_process", "--svg fit.svg");
  EXPECT_NEAR(printed.after("noise:"), 0.2, 0.03);
  EXPECT_LT(printed.after("among the samples:"), 0.07);
  EXPECT_GT(printed.after("in the band:"), 0.85);
  EXPECT_THAT(printed.text, testing::HasSubstr("within two deviations"));
  EXPECT_THAT(scratch.read("fit.svg"), testing::HasSubstr("within two deviations"));
}

TEST(KalmanExample, LearnsTheNoiseAndExportsAStepThatTracks) {
  const Scratch scratch;
  const Printed printed(scratch, JIFFY_EXAMPLES "/kalman", "--svg track.svg --export kalman.c");
  EXPECT_NEAR(printed.after("push:"), 0.05, 0.01);
  EXPECT_NEAR(printed.after("blur:"), 2, 0.1);
  EXPECT_LT(printed.after("of the filter:"), printed.after("of the readings:") / 2);
  EXPECT_THAT(printed.text, testing::HasSubstr("The first 150 steps"));
  EXPECT_THAT(scratch.read("track.svg"), testing::HasSubstr("The first 150 steps"));

  // The readings jump about a point that stands still.
  scratch.write("main.c", R"(#include <stdio.h>
#include "kalman.h"
int main(void) {
  kalman_state state;
  kalman_workspace workspace;
  double estimate[4];
  kalman_init(&state);
  for (int step = 0; step < 200; ++step) {
    const double reading[] = {step % 2 ? 9 : 5, step % 2 ? -5 : -1};
    if (kalman_run(&state, reading, estimate, &workspace) != KALMAN_RUN_OK) return 1;
  }
  printf("x: %f y: %f\n", estimate[0], estimate[1]);
  return 0;
}
)");
  const Printed built(scratch, "env", "cc -std=c99 -Wall -Werror main.c kalman.c -lm");
  const Printed tracked(scratch, "./a.out", "");
  EXPECT_NEAR(tracked.after("x:"), 7, 0.3);
  EXPECT_NEAR(tracked.after("y:"), -3, 0.3);
}

}  // namespace
}  // namespace jiffy::test
