#include <fmt/format.h>
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <thread>

#include "cli/command.hpp"
#include "jiffy/data/model_file.hpp"
#include "train/mpirun.hpp"

namespace jiffy::test {
namespace {

using ::testing::HasSubstr;

/// 1,200 steps: an instant, but long enough to interrupt when each is followed by a checkpoint.
constexpr const char* kRun = "t.csv --target price --layers 3 --batch 8 --epochs 200 ";

class Resume : public Command {
 public:
  Resume() { std::filesystem::copy_file(model_fixture("train.csv"), scratch.path("t.csv")); }

  nlohmann::json train_run(const std::string& flags) const { return train(kRun + flags); }

  /// How many steps the checkpoint in "m" has taken.
  std::int64_t steps_saved() const {
    if (!std::filesystem::exists(scratch.path("m"))) return 0;
    const TensorFile file(scratch.path("m"));
    const std::string name = "training.history.batch_losses";
    return file.contains(name) ? file.shape(name)[0] : 0;
  }

  /// Resumes into "m" in the background, and sends a signal a while after so many steps are saved.
  /// Returns the status from `waitpid`.
  int interrupt(int signal, std::int64_t steps, int microseconds = 0) const {
    std::string shell = "sh";
    std::string option = "-c";
    std::string line = "cd '" + scratch.folder() + "' && exec '" + JIFFY_COMMAND + "' train " +
                       kRun + "--out m --resume --checkpoint-every 0 >.output 2>.errors";
    const std::array<char*, 4> words = {shell.data(), option.data(), line.data(), nullptr};
    pid_t child = 0;
    if (::posix_spawnp(&child, "sh", nullptr, nullptr, words.data(), environ) != 0) {
      throw Error("cannot start a shell");
    }
    int status = 0;
    while (steps_saved() < steps) {
      if (::waitpid(child, &status, WNOHANG) == child) return status;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    ::kill(child, signal);
    ::waitpid(child, &status, 0);
    return status;
  }

  void expect_the_unbroken_runs_bits() const {
    train_run("--out m --resume");
    train_run("--out unbroken");
    EXPECT_TRUE(scratch.read("m") == scratch.read("unbroken"));
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.folder())) {
      names.insert(entry.path().filename());
    }
    return names;
  }
};

TEST_F(Resume, KillsAtManyMomentsLeaveAUsableModelAndChangeNoBit) {
  // While it starts, and then within steps, epochs and writes.
  for (const int delay : {0, 2000, 8000}) interrupt(SIGKILL, 0, delay);
  for (int round = 0; round < 12; ++round) {
    const std::int64_t steps = steps_saved() + 1 + (round % 4);
    EXPECT_TRUE(WIFSIGNALED(interrupt(SIGKILL, steps, 130 * round))) << scratch.read(".errors");
    EXPECT_GE(steps_saved(), steps);
    EXPECT_EQ(data::load_model(scratch.path("m")).target.name, "price");
  }
  expect_the_unbroken_runs_bits();
}

TEST_F(Resume, CtrlCAndTerminationSaveTheStepThatTheyStopAt) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const int status = interrupt(signal, steps_saved() + 1);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    EXPECT_THAT(scratch.read(".errors"),
                HasSubstr("stopped after step " + std::to_string(steps_saved()) +
                          " of 1200; m holds the run, so add --resume"));
  }
  expect_the_unbroken_runs_bits();
}

TEST_F(Resume, AFinishedRunIsReportedAgainAndLeftAlone) {
  nlohmann::json first = train_run("--out m --resume");
  const std::string saved = scratch.read("m");
  const nlohmann::json again = train_run("--out m --resume");
  first["compile_s"] = first["train_s"] = 0;
  EXPECT_EQ(again, first);
  EXPECT_TRUE(scratch.read("m") == saved);
}

TEST_F(Resume, OtherSettingsOrDataAreRefusedByName) {
  const std::string start = "train t.csv --out m --resume --layers 2 ";
  ASSERT_EQ(run(start + "--epochs 1").status, 0);
  const std::string saved = scratch.read("m");
  expect_failure(start + "--epochs 2", 1, "--epochs was '1' in its run, but is now '2'");
  for (const std::string flag : {"--seed 1", "--target price", "--drop shop", "--batch 3",
                                 "--rate 0.1", "--precision float64", "--streams 2"}) {
    expect_failure(fmt::format("{}--epochs 1 {}", start, flag), 1,
                   flag.substr(0, flag.find(' ')) + " was '");
  }
  std::string table = scratch.read("t.csv");
  scratch.write("t.csv", table.insert(table.rfind('.') + 1, "0"));
  expect_failure(start + "--epochs 1", 1, "other data");
  EXPECT_TRUE(scratch.read("m") == saved);
}

TEST_F(Resume, ACheckpointOfVersionOneIsTakenUp) {
  std::filesystem::copy_file(model_fixture("unfinished.safetensors"), scratch.path("m"));
  const Outcome outcome =
      run("train t.csv --target price --drop grade --layers 3 --batch 8 --out m --resume");
  EXPECT_THAT(outcome.output, HasSubstr("to train from the checkpoint")) << outcome.errors;
}

/// Expects the model that the Jiffy of version 1 made from the same checkpoint.
void expect_version_ones_result(const std::string& path, const std::string& name) {
  const TensorFile actual(path);
  const TensorFile expected(model_fixture(name + ".safetensors"));
  for (const char* key :
       {"jiffy.format_version", "jiffy.model", "training.data", "training.status"}) {
    EXPECT_EQ(actual.metadata().at(key), expected.metadata().at(key));
  }
  // Another CPU rounds otherwise.
  EXPECT_THAT(
      actual.read("training.history.epoch_losses").to_vector<double>(),
      ::testing::Pointwise(::testing::DoubleNear(0.01),
                           expected.read("training.history.epoch_losses").to_vector<double>()));
}

TEST_F(Resume, ARunOfVersionOneReadsItsTableAsItDidThen) {
  // Its NA is missing, its x and X are one, its codes are numbers, and it knows 100 towns.
  const std::string start =
      "train '" + model_fixture("survey.csv") + "' --layers 3 --batch 8 --epochs 60 --resume ";
  std::filesystem::copy_file(model_fixture("regions-unfinished.safetensors"), scratch.path("m"));
  expect_failure(start + "--out m --target region --drop zip --seed 1", 1, "--seed was '0'");
  expect_failure(start + "--out m --target region", 1, "--drop was 'zip'");
  const Outcome alone = run(start + "--out m --target region --drop zip");
  ASSERT_EQ(alone.status, 0) << alone.errors;
  expect_version_ones_result(scratch.path("m"), "regions");

  std::filesystem::copy_file(model_fixture("zips-unfinished.safetensors"), scratch.path("z"));
  const Outcome shared =
      run_on_two_ranks(scratch, JIFFY_COMMAND, start + "--out z --target zip --drop region");
  ASSERT_EQ(shared.status, 0) << shared.errors;
  expect_version_ones_result(scratch.path("z"), "zips");
}

TEST_F(Resume, ARunOfVersionOneStillRefusesOtherData) {
  std::filesystem::copy_file(model_fixture("regions-unfinished.safetensors"), scratch.path("m"));
  std::filesystem::copy_file(model_fixture("survey.csv"), scratch.path("s.csv"));
  const std::string survey = scratch.read("s.csv");
  for (const char* row : {"t1,7,100,x,AS,00420\n", "t1,7,100,x,Mars,00420\n"}) {
    scratch.write("s.csv", survey + row);
    expect_failure(
        "train s.csv --target region --drop zip --layers 3 --batch 8 --epochs 60 --out m --resume",
        1, "other data");
  }
}

TEST_F(Resume, ANewRunKeepsEachEarlierModel) {
  // As `mktemp` leaves it.
  scratch.write("m", "");
  EXPECT_FALSE(train_run("--out m").contains("earlier_model"));
  const std::string first = scratch.read("m");
  EXPECT_EQ(train_run("--out m --seed 1").at("earlier_model"), "m.1");
  const std::string second = scratch.read("m");
  EXPECT_EQ(train_run("--out m --seed 2").at("earlier_model"), "m.2");
  EXPECT_TRUE(scratch.read("m.1") == first && scratch.read("m.2") == second && first != second);
}

TEST_F(Resume, WhatIsNotAModelOfThisVersionIsNeverReplaced) {
  const std::string table = scratch.read("t.csv");
  expect_failure("train t.csv --out t.csv", 1, "it is left as it is");
  EXPECT_EQ(scratch.read("t.csv"), table);
  save(scratch.path("new"), Tensor(1), {.metadata = {{"jiffy.format_version", "3"}}});
  for (const char* command : {"train --out new", "train --out new --resume", "predict new t.csv"}) {
    expect_failure(command, 1, "new: the model has format version 3");
  }
  expect_failure("train --out absent/m", 1, "absent/m: cannot write");
}

TEST_F(Resume, AFullDiskLeavesTheEarlierFileWhole) {
  interrupt(SIGKILL, 3);
  const std::string saved = scratch.read("m");
  const std::set<std::string> before = files();
  for (const std::string flags : {"--out m --resume", "--out m --seed 1"}) {
    // No file may grow past one block.
    const Outcome outcome = run(std::string("train --json ") + kRun + flags, "ulimit -f 1 &&");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("m: cannot write"));
    EXPECT_TRUE(scratch.read("m") == saved);
    EXPECT_EQ(files(), before);
  }
  expect_the_unbroken_runs_bits();
}

TEST_F(Resume, TwoRanksTakeUpOneRanksRunAndMatchItWithOneVoice) {
  const nlohmann::json alone = train_run("");
  interrupt(SIGKILL, 3);
  const Outcome outcome = run_on_two_ranks(scratch, JIFFY_COMMAND,
                                           std::string("train --json --out m --resume ") + kRun);
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const nlohmann::json shared = nlohmann::json::parse(outcome.output);
  EXPECT_EQ(shared.at("ranks"), 2);
  EXPECT_NEAR(shared.at("test_loss").get<double>(), alone.at("test_loss").get<double>(), 1e-4);
  EXPECT_THAT(outcome.errors, HasSubstr("its run had ranks 1, and this one has 2"));

  const Outcome wrong = run_on_two_ranks(scratch, JIFFY_COMMAND, "train t.csv --target none");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_NE(wrong.errors.find("no column is named"), std::string::npos);
  EXPECT_EQ(wrong.errors.find("no column is named"), wrong.errors.rfind("no column is named"));
}

}  // namespace
}  // namespace jiffy::test
