#include <gmock/gmock.h>

#include <cstddef>
#include <random>
#include <string>

#include "support/process.hpp"

namespace jiffy::test {
namespace {

/// Runs an example, and returns the number that it printed after the last of these labels.
double reported_by(const Scratch& scratch, const std::string& example, const std::string& arguments,
                   const std::string& label) {
  const Outcome outcome =
      run_program(scratch, std::string(JIFFY_EXAMPLES) + "/" + example, arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  return std::stod(outcome.output.substr(outcome.output.rfind(label)).substr(label.size()));
}

/// Noisy 28 x 28 pictures, whose class is the height at which a short bar lies.
void write_bars(const Scratch& scratch, const std::string& stem, int count, std::mt19937& engine) {
  const std::string size{0, 0, static_cast<char>(count / 256), static_cast<char>(count % 256)};
  std::string images = std::string{0, 0, 8, 3} + size + std::string{0, 0, 0, 28, 0, 0, 0, 28};
  std::string labels = std::string{0, 0, 8, 1} + size;
  for (int picture = 0; picture < count; ++picture) {
    std::string pixels(std::size_t{28} * 28, 0);
    for (char& pixel : pixels) pixel = static_cast<char>(engine() % 64);
    const std::size_t label = engine() % 10;
    pixels.replace(28 * (4 + 2 * label) + engine() % 16, 12, 12, '\xff');
    images += pixels;
    labels += static_cast<char>(label);
  }
  scratch.write(stem + "-images-idx3-ubyte", images);
  scratch.write(stem + "-labels-idx1-ubyte", labels);
}

TEST(LeNetExample, LearnsWhereABarLies) {
  const Scratch scratch;
  std::mt19937 engine(0);
  write_bars(scratch, "train", 1000, engine);
  write_bars(scratch, "t10k", 200, engine);
  EXPECT_GE(reported_by(scratch, "lenet", ". --epochs 4", "test accuracy:"), 95);
}

TEST(NeuralOdeExample, PredictsANewSwingAndPlotsIt) {
  const Scratch scratch;
  EXPECT_LT(reported_by(scratch, "neural_ode", "--steps 1000 --svg swing.svg", "in the angle:"),
            0.1);
  EXPECT_THAT(scratch.read("swing.svg"), testing::HasSubstr("neural ODE"));
}

TEST(PinnExample, ComesCloseToTheExactSolution) {
  EXPECT_LT(reported_by(Scratch(), "pinn", "--rounds 3", "largest error:"), 5e-3);
}

TEST(TransformerExample, LearnsToSpellNumbers) {
  // Guessing each word's digit as well as the digit itself would cost 0.7 a character.
  EXPECT_LT(reported_by(Scratch(), "transformer", "--steps 400", "held-out loss"), 0.65);
}

TEST(TransformerExample, LearnsAndContinuesAFile) {
  const Scratch scratch;
  std::string text;
  while (text.size() < 1000) text += "round and ";
  scratch.write("text", text);
  EXPECT_LT(reported_by(scratch, "transformer", "text --steps 80", "held-out loss"), 0.1);
  EXPECT_THAT(scratch.read(".output"), testing::HasSubstr("round and round and round"));
}

}  // namespace
}  // namespace jiffy::test
