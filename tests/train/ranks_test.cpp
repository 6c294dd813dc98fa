// These tests start this same program under mpirun, where it runs one of the disabled tests.

#include "jiffy/train/ranks.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "train/mpirun.hpp"
#include "train/problem.hpp"

namespace jiffy::test {
namespace {

using testing::HasSubstr;

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string only(const std::string& test) {
  return "--gtest_also_run_disabled_tests --gtest_filter=DISABLED_OnEachRank." + test;
}

Outcome run_two_ranks(const Scratch& scratch, const std::string& test) {
  return run_on_two_ranks(scratch, own_program(), only(test));
}

/// Its batches of 11, 11 and 1 split unevenly, and the last leaves rank 1 without an example.
struct Shared : Regression {
  explicit Shared(const std::string& path) {
    options.streams = 2;
    options.clip_norm = 0.5;
    // No other rank could read it.
    if (train::rank() == 0) options.checkpoint = {.path = path, .every_seconds = 0};
  }
};

TEST(DISABLED_OnEachRank, Die) {
  Shared run("killed.safetensors");
  run.options.on_batch = [](train::Progress& at) {
    if (at.step == 5 && train::rank() == 1) std::raise(SIGKILL);
  };
  run.fit();
}

TEST(DISABLED_OnEachRank, TrainAndResume) {
  Shared unbroken("unbroken.safetensors");
  if (train::rank() == 1) unbroken.model.mlp.layers[0].weight += 1;
  const train::FitResult expected = unbroken.fit();
  const std::string own = testing::PrintToString(asarray(unbroken.numbers()).to_vector<double>());
  EXPECT_EQ(train::broadcast(own), own);

  Shared resumed("killed.safetensors");
  std::int64_t steps = 0;
  resumed.options.on_batch = [&](train::Progress& /*at*/) { ++steps; };
  EXPECT_EQ(resumed.fit().batch_losses, expected.batch_losses);
  EXPECT_EQ(resumed.numbers(), unbroken.numbers());
  EXPECT_EQ(steps, 8);
}

TEST(DISABLED_OnEachRank, AgreeToStopAndOnTheBestEpoch) {
  ASSERT_EQ(train::world_size(), 2);
  Regression run;
  double score = 0;
  run.options.validate = [&] { return score += train::rank() == 0 ? 1 : -1; };
  run.options.on_batch = [](train::Progress& at) { at.stop = at.step == 7 && train::rank() == 1; };
  const train::FitResult result = run.fit();
  EXPECT_TRUE(result.stopped);
  EXPECT_EQ(result.batch_losses.size(), 7);
  EXPECT_EQ(result.best_epoch, 1);
}

TEST(DISABLED_OnEachRank, AgreeToSkip) {
  // Only rank 1's gradient overflows, until the scale is 4096.
  const auto loss = [](const Tensor& weight, const Tensor& x) { return mean(weight * x); };
  Scalar run;
  EXPECT_EQ(run.fit(loss, asarray<float>({1, 10}), {.epochs = 4, .precision = {.values = float16}})
                .skipped_steps,
            3);
  EXPECT_HOLDS(run.weight, {1 - (0.25 * 5.5)});
}

TEST(DISABLED_OnEachRank, DrawTheirOwnRandomNumbers) {
  const auto loss = [](const Tensor& weight, Rng& rng, const Tensor& x) {
    return mean(x * rng.uniform({})) + 0 * weight;
  };
  Scalar run;
  EXPECT_NE(train::fit(run.weight, run.sgd, loss, asarray<float>({1, -1})).batch_losses[0], 0);
}

TEST(DISABLED_OnEachRank, HearOfAFailure) {
  Regression run;
  run.options.on_epoch = [](train::Progress& /*at*/) {
    if (train::rank() == 1) throw Error("out of tea");
  };
  EXPECT_ERROR(run.fit(), train::rank() == 0 ? "rank 1 failed: out of tea" : "out of tea");

  Regression other;
  if (train::rank() == 1) other.rows.y += 1;
  EXPECT_ERROR(other.fit(), "cannot work with rank 0", "`examples`");
}

TEST(DISABLED_OnEachRank, LoseNoStepToAnotherRanksFailure) {
  Regression unbroken;
  Regression broken;
  Regression resumed;
  unbroken.model.noise = broken.model.noise = resumed.model.noise = 0.3;
  unbroken.options.schedule = resumed.options.schedule = optim::Schedule(0.05);
  // Rank 0 is then in the middle of the step.
  broken.options.schedule = [](std::int64_t step) {
    return step == 4 && train::rank() == 1 ? throw Error("out of tea") : 0.05;
  };
  train::Checkpoint& last = resumed.options.checkpoint.resume;
  broken.options.checkpoint.save = [&](const train::Checkpoint& made) { last = made; };
  EXPECT_ERROR(broken.fit(), "out of tea");
  EXPECT_EQ(last.empty() ? 0 : last.at("history.rates").size(), train::rank() == 0 ? 4 : 0);
  EXPECT_EQ(resumed.fit().batch_losses, unbroken.fit().batch_losses);
}

// Last, because rank 1 goes on to exit.
TEST(DISABLED_OnEachRank, HearOfAnExit) {
  if (train::rank() == 0) {
    EXPECT_ERROR(Regression().fit(), "rank 1 has exited");
  }
}

TEST(Ranks, TwoMatchOneAndAJobThatLosesOneResumes) {
  const Scratch scratch;
  const Outcome killed = run_two_ranks(scratch, "Die");
  ASSERT_NE(killed.status, 127) << "install Open MPI's mpirun (Debian's openmpi-bin)";
  ASSERT_EQ(killed.status, 128 + SIGKILL) << killed.output << killed.errors;
  const Outcome rest = run_two_ranks(scratch, "'*-*Die'");
  ASSERT_EQ(rest.status, 0) << rest.output << rest.errors;

  Shared alone(scratch.path("alone.safetensors"));
  alone.fit();
  const train::Checkpoint together = load(scratch.path("unbroken.safetensors"));
  for (const auto& [name, expected] : load(scratch.path("alone.safetensors"))) {
    if (name == "run.settings") continue;
    EXPECT_THAT(together.at(name).to_vector<double>(),
                testing::Pointwise(testing::DoubleNear(1e-5), expected.to_vector<double>()))
        << name;
  }
  EXPECT_HOLDS(together.at("model.gain"), {0.7F});
  EXPECT_ERROR(Shared(scratch.path("unbroken.safetensors")).fit(), "`ranks` is 1 here, but 2");
}

TEST(Ranks, WithoutALauncherThereIsOneAndMpiIsNotLoaded) {
  EXPECT_EQ(train::rank(), 0);
  EXPECT_EQ(train::world_size(), 1);
  EXPECT_EQ(train::broadcast("word"), "word");
  std::ostringstream mappings;
  mappings << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(mappings.str(), testing::Not(HasSubstr("libmpi")));
}

TEST(Ranks, ALauncherWithoutUsableMpiIsAnError) {
  const Scratch scratch;
  const auto output_with = [&](const std::string& environment) {
    const Outcome outcome = run_program(scratch, own_program(), only("AgreeToSkip"), environment);
    EXPECT_EQ(outcome.status, 1);
    return outcome.output;
  };
  EXPECT_THAT(output_with("OMPI_COMM_WORLD_SIZE=2 JIFFY_MPI_LIBRARY=./absent.so"),
              HasSubstr("MPI cannot be loaded (./absent.so"));
  EXPECT_THAT(output_with("OMPI_COMM_WORLD_SIZE=2 JIFFY_MPI_LIBRARY=libm.so.6"),
              HasSubstr("the library is not Open MPI"));
  EXPECT_THAT(output_with("SLURM_STEP_NUM_TASKS=4"), HasSubstr("it is not Open MPI's"));
  EXPECT_THAT(output_with("PMI_SIZE=4"), HasSubstr("it is not Open MPI's"));
}

}  // namespace
}  // namespace jiffy::test
