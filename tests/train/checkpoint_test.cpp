#include "jiffy/train/checkpoint.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "train/problem.hpp"

namespace jiffy::test {
namespace {

using train::Checkpoint;

/// A run with every kind of state: random numbers, a loss scale that moves, and a best epoch.
struct Eventful : Regression {
  Eventful() {
    model.noise = 0.3;
    options.schedule = [this](std::int64_t step) {
      return 0.3 / static_cast<double>(options.epochs + step);
    };
    options.precision.values = float16;
    options.loss_scale = {.initial = 0x1p17, .growth_interval = 2};
    options.validate = [this] { return std::abs(model.batches->item<double>() - 4); };
  }
};

/// The checkpoint after each step.
std::vector<Checkpoint> checkpoints_of(Regression& run) {
  std::vector<Checkpoint> checkpoints;
  run.options.checkpoint = {.save = [&](const Checkpoint& made) { checkpoints.push_back(made); },
                            .every_seconds = 0};
  run.fit();
  run.options.checkpoint = {};
  return checkpoints;
}

void expect_same_history(const train::History& actual, const train::History& expected) {
  EXPECT_EQ(actual.batch_losses, expected.batch_losses);
  EXPECT_EQ(actual.rates, expected.rates);
  EXPECT_EQ(actual.epoch_losses, expected.epoch_losses);
  EXPECT_EQ(actual.scores, expected.scores);
  EXPECT_EQ(actual.best_epoch, expected.best_epoch);
  EXPECT_EQ(actual.skipped_steps, expected.skipped_steps);
}

TEST(Resume, FromAnyStepEndsWithTheBitsOfAnUnbrokenRun) {
  Eventful unbroken;
  const train::FitResult expected = unbroken.fit();
  ASSERT_GT(expected.skipped_steps, 0);
  ASSERT_LT(expected.best_epoch.value(), 4);

  Eventful watched;
  const std::vector<Checkpoint> checkpoints = checkpoints_of(watched);
  ASSERT_EQ(checkpoints.size(), 12);
  for (const Checkpoint& checkpoint : checkpoints) {
    Eventful resumed;
    resumed.options.checkpoint.resume = checkpoint;
    resumed.options.checkpoint.resume["owner.note"] = ones({1});
    expect_same_history(resumed.fit(), expected);
    EXPECT_EQ(resumed.numbers(), unbroken.numbers());
  }

  Watchful deployed = Regression().model;
  train::load_best(checkpoints.back(), deployed);
  EXPECT_EQ(deployed.mlp.layers[0].weight.to_bytes(),
            unbroken.model.mlp.layers[0].weight.to_bytes());
  train::load_best(checkpoints[1], deployed);
  EXPECT_EQ(deployed.average->to_bytes(), checkpoints[1].at("model.average").to_bytes());
  deployed.mlp.layers[1].weight = ones({2, 2});
  EXPECT_ERROR(train::load_best(checkpoints[1], deployed), "mlp.layers.1.weight", "[2, 2]");
}

/// Runs until `sabotage` makes it throw, and then again from its checkpoint, after `steps` steps.
void expect_nothing_lost(std::int64_t steps, const std::function<void(Regression&)>& sabotage) {
  Eventful unbroken;
  const train::FitResult expected = unbroken.fit();
  Eventful resumed;
  Eventful broken;
  Checkpoint& last = resumed.options.checkpoint.resume;
  broken.options.checkpoint.save = [&](const Checkpoint& made) { last = made; };
  sabotage(broken);
  EXPECT_ERROR(broken.fit(), "out of tea");
  ASSERT_EQ(last.at("history.batch_losses").size(), steps);
  expect_same_history(resumed.fit(), expected);
  EXPECT_EQ(resumed.numbers(), unbroken.numbers());
}

TEST(Resume, LosesNoStepWhenACallbackThrows) {
  const auto at_step = [](std::int64_t step) {
    return [step](train::Progress& at) {
      if (at.step == step) throw Error("out of tea");
    };
  };
  // The sixth step is an epoch's last, and the twelfth the run's.
  for (const std::int64_t step : {5, 6, 12}) {
    expect_nothing_lost(step, [&](Regression& run) { run.options.on_batch = at_step(step); });
  }
  expect_nothing_lost(6, [&](Regression& run) { run.options.on_epoch = at_step(6); });
  expect_nothing_lost(3, [](Regression& run) {
    run.options.validate = []() -> double { throw Error("out of tea"); };
  });
  expect_nothing_lost(7, [](Regression& run) {
    run.options.schedule = [own = run.options.schedule](std::int64_t step) {
      return step == 7 ? throw Error("out of tea") : own(step);
    };
  });
}

TEST(Resume, KeepsNoFieldThatHasBrokenTheStep) {
  Scalar run;
  int saved = 0;
  EXPECT_ERROR(run.fit(squared_distance, ones({1}, float64),
                       {.epochs = 2,
                        .on_epoch = [&](train::Progress& /*at*/) { run.sgd.momentum = 0.5; },
                        .checkpoint = {.save = [&](const Checkpoint& /*made*/) { ++saved; }}}),
               "momentum");
  EXPECT_EQ(saved, 0);
}

TEST(Resume, GoesOnFromAFileAfterAStopAndForMoreEpochs) {
  Regression unbroken;
  const train::FitResult expected = unbroken.fit();

  const Scratch scratch;
  const auto leg = [&](std::int64_t epochs, std::int64_t last_step) {
    Regression run;
    run.options.epochs = epochs;
    run.options.checkpoint.path = scratch.path("run.safetensors");
    run.options.on_batch = [&](train::Progress& at) { at.stop = at.step == last_step; };
    return run.fit();
  };
  EXPECT_TRUE(leg(2, 4).stopped);
  EXPECT_EQ(leg(2, 4).batch_losses.size(), 6);
  expect_same_history(leg(4, 4), expected);
  expect_same_history(leg(4, 4), expected);
  EXPECT_ERROR(leg(3, 0), "cannot resume from", "run.safetensors", "`epochs` is 3 here, but 4");
}

TEST(Resume, RefusesSettingsThatWouldGiveOtherBitsByName) {
  Eventful first;
  const Checkpoint checkpoint = checkpoints_of(first)[4];
  const auto resume = [&](const std::function<void(Regression&)>& change) {
    Eventful run;
    run.options.checkpoint.resume = checkpoint;
    change(run);
    run.fit();
  };
  using Run = Regression;
  EXPECT_ERROR(resume([](Run& run) { run.options.batch = 5; }), "`batch` is 5 here, but 11 there");
  EXPECT_ERROR(resume([](Run& run) { run.options.epochs = 5; }), "`epochs` is 5", "`schedule`");
  EXPECT_ERROR(resume([](Run& run) { run.options.seed = 1; }), "`seed`");
  EXPECT_ERROR(resume([](Run& run) { run.options.shuffle = false; }), "`shuffle`");
  EXPECT_ERROR(resume([](Run& run) { run.options.drop_last = true; }), "`drop_last`");
  EXPECT_ERROR(resume([](Run& run) { run.options.schedule = {}; }), "`schedule`");
  EXPECT_ERROR(resume([](Run& run) { run.options.clip_norm = 1; }), "`clip_norm`");
  EXPECT_ERROR(resume([](Run& run) { run.options.streams = 2; }), "`streams`");
  EXPECT_ERROR(resume([](Run& run) { run.options.precision.gradients = float32; }),
               "`precision.gradients` is float32");
  EXPECT_ERROR(resume([](Run& run) { run.options.validate = {}; }), "`validate`");
  EXPECT_ERROR(resume([](Run& run) { run.rows.y.at(22) = 0; }), "`examples`");
  EXPECT_ERROR(resume([](Run& run) { run.model.noise = 0.2; }),
               "`model.noise` is 0.2 here, but 0.3");
  EXPECT_ERROR(resume([](Run& run) { run.adam.beta1 = 0.5; }), "`optimizer.beta1`");
  EXPECT_ERROR(resume([](Run& run) { *run.model.average = zeros({2}); }),
               "`model.average` is float32[2]");
  EXPECT_NO_THROW(resume([](Run& run) {
    run.options.streams = 2;
    run.options.checkpoint.exact = false;
  }));

  Regression constant;
  Regression faster;
  faster.options.checkpoint.resume = checkpoints_of(constant)[0];
  faster.adam.rate = 0.5;
  EXPECT_ERROR(faster.fit(), "`optimizer.rate` is 0.5 here, but 0.05");
}

TEST(Resume, RefusesAnotherLossFunction) {
  Checkpoint last;
  const Tensor x = asarray<double>({-3, 0, 2, 5});
  Scalar().fit(squared_distance, x,
               {.batch = 2, .checkpoint = {.save = [&](const Checkpoint& made) { last = made; }}});
  const auto resume = [&](Scalar::Loss loss) {
    return Scalar().fit(loss, x, {.epochs = 2, .batch = 2, .checkpoint = {.resume = last}});
  };
  EXPECT_ERROR(resume([](const Tensor& w, const Tensor& y) { return mean(abs(w - y)); }),
               "cannot resume", "the loss function", "start afresh");
  EXPECT_ERROR(resume([](const Tensor& w, const Tensor& y) {
                 return squared_distance(w, y) + 0.01 * w * w;
               }),
               "the loss function");
  const auto expanded = [](const Tensor& w, const Tensor& y) {
    return mean(w * w - 2 * w * y + y * y);
  };
  EXPECT_EQ(resume(expanded).batch_losses.size(), 4);
}

TEST(Resume, RefusesAnotherActivation) {
  Regression first;
  Regression second;
  second.options.checkpoint.resume = checkpoints_of(first)[3];
  second.model.mlp.activation = relu;
  EXPECT_ERROR(second.fit(), "a function in the model");
}

TEST(Resume, NamesEachFieldsValueByItsTypeAndKnowsTheFirstSpelling) {
  struct Model {
    Tensor weight = ones({});
    float scale = 0.5F;
    std::int16_t shift = -2;
    std::string unit = "m=s";
    double limit = 3;
    JIFFY_FIELDS(weight, scale, shift, unit, limit);
  };
  Checkpoint stored;
  const auto run = [&](Model model) {
    optim::SGD sgd(model, {.rate = 0.25});
    const auto loss = [](const Model& each, const Tensor& x) { return mean(each.weight * x); };
    const auto keep = [&](const Checkpoint& made) { stored = made; };
    train::fit(model, sgd, loss, ones({2}),
               {.epochs = 1, .checkpoint = {.save = keep, .resume = stored}});
  };
  run({});
  EXPECT_ERROR(run({.scale = 0.1F}), "`model.scale` is 0.1 here, but 0.5 there");
  EXPECT_ERROR(run({.shift = -3}), "`model.shift` is -3 here, but -2 there");
  EXPECT_ERROR(run({.unit = "kg"}), R"(is 2 "kg" here, but 3 "m\x3ds" there)");
  EXPECT_ERROR(run({.limit = 1e20}), "is 1.e+20 here, but 3.0 there");

  // Each is its bytes as one little-endian number.
  const std::string first = "model.scale=1056964608\nmodel.shift=65534\nmodel.unit=3 7552365\n";
  stored["run.settings"] = from_bytes(std::as_bytes(std::span(first)), {first.size()}, uint8);
  EXPECT_ERROR(run({.shift = -3}), "`model.shift`");
  EXPECT_NO_THROW(run({}));
}

TEST(Resume, NeedsAPlainFieldAsACallbackLeftIt) {
  Regression unbroken;
  unbroken.options.on_epoch = [&](train::Progress& /*progress*/) { unbroken.adam.beta1 = 0.5; };
  Regression resumed;
  resumed.options.checkpoint.resume = checkpoints_of(unbroken)[4];
  EXPECT_ERROR(resumed.fit(), "`optimizer.beta1` is 0.9 here, but 0.5 there");
  resumed.adam.beta1 = 0.5;
  resumed.fit();
  EXPECT_EQ(resumed.numbers(), unbroken.numbers());
}

TEST(Resume, NoticesCompileOptionsWhereverTheyWereSet) {
  const auto resume_under = [](const Options& before, const Options& after, bool exact = true) {
    train::CheckpointOptions keeping{.exact = exact};
    keeping.save = [&](const Checkpoint& made) { keeping.resume = made; };
    for (const Options& options : {before, after}) {
      const ScopedOptions scope(options);
      Scalar().fit(squared_distance, ones({1}, float64), {.epochs = 0, .checkpoint = keeping});
    }
  };
  EXPECT_ERROR(resume_under({.optimize = true}, {.optimize = false}), "`optimize` is false here");
  EXPECT_ERROR(resume_under({.inline_cutoff = 3}, {.inline_cutoff = 0}), "is 0 here, but 3 there");
  EXPECT_ERROR(resume_under({.check_nan = false}, {.check_nan = true}), "`check_nan`");
  EXPECT_NO_THROW(resume_under({}, {.optimize = false, .check_nan = true}, false));
  EXPECT_NO_THROW(resume_under({}, {.threads = 1, .cache = false}));
  if (usable_isas().size() < 2) return;
  for (const char* backend : {"native", "cc"}) {
    EXPECT_ERROR(
        resume_under({.backend = backend, .isa = "avx512"}, {.backend = backend, .isa = "avx2"}),
        "`isa` is avx2 here");
  }
}

TEST(Resume, RefusesADamagedOrNewerCheckpointAndChangesNothing) {
  Eventful first;
  const Checkpoint whole = checkpoints_of(first)[7];
  Eventful run;
  const std::vector<double> before = run.numbers();
  const auto resume_with = [&](const std::string& name, const Tensor& value) {
    Checkpoint& checkpoint = run.options.checkpoint.resume = whole;
    checkpoint[name] = value;
    if (!value.has_value()) checkpoint.erase(name);
    run.fit();
  };
  for (const auto& entry : whole) {
    EXPECT_ERROR(resume_with(entry.first, Tensor()), "cannot resume");
    EXPECT_ERROR(resume_with(entry.first, zeros({1, 1, 1})), entry.first);
  }
  EXPECT_ERROR(resume_with("run.version", full({}, 3, int64)), "format version 3", "newer");
  EXPECT_ERROR(resume_with("history.best_epoch", full({}, 3, int64)), "damaged");
  EXPECT_ERROR(resume_with("history.scores", ones({9}, float64)), "damaged");
  EXPECT_ERROR(resume_with("model.extra", ones({})), "tensors here");
  EXPECT_EQ(run.numbers(), before);
}

TEST(Resume, NeverOverwritesAFileThatIsNoCheckpoint) {
  const Scratch scratch;
  Regression run;
  run.options.checkpoint.path = scratch.path("weights.safetensors");
  save(run.options.checkpoint.path, run.model);
  const std::string before = scratch.read("weights.safetensors");
  EXPECT_ERROR(run.fit(), "weights.safetensors", "not a checkpoint");
  EXPECT_EQ(scratch.read("weights.safetensors"), before);
}

TEST(Resume, NeverSavesWeightsThatAreNotFinite) {
  Scalar run;
  std::vector<double> saved;
  const auto keep = [&](const Checkpoint& made) {
    saved.push_back(made.at("model.").item<double>());
  };
  EXPECT_ERROR(run.fit(squared_distance, full({1}, -3, float64),
                       {.epochs = 5,
                        .schedule = [](std::int64_t step) { return step == 0 ? 0.25 : 1e308; },
                        .checkpoint = {.save = keep, .every_seconds = 0}}),
               "diverged");
  EXPECT_THAT(saved, testing::ElementsAre(-1));
}

// The file was written after step 5 of this run. Its tensors must be understood for ever, and
// the examples must still come in the same order.
TEST(Resume, OpensFormatVersion1) {
  Eventful unbroken;
  unbroken.rows = {.x = reshape(arange(46, float32), {23, 2}) / 32, .y = ones({23, 1})};
  const Checkpoint stored = load(std::string(JIFFY_FIXTURES) + "/checkpoint-1.safetensors");
  Eventful resumed;
  resumed.rows = unbroken.rows;
  resumed.options.checkpoint = {.resume = stored, .exact = false};
  const train::FitResult result = resumed.fit();
  const std::vector<double> begun = stored.at("history.batch_losses").to_vector<double>();
  EXPECT_EQ(std::vector(result.batch_losses.begin(), result.batch_losses.begin() + 5), begun);
  EXPECT_HOLDS(asarray(result.batch_losses), unbroken.fit().batch_losses, 0.02);
}

// Jiffy 0.1.0 wrote the file, after one epoch of `squared_distance` took the weight from 1 to -1.
TEST(Resume, TakesAnyLossForFormatVersion1) {
  const Checkpoint stored = load(std::string(JIFFY_FIXTURES) + "/checkpoint-1-scalar.safetensors");
  ASSERT_EQ(stored.at("run.version").item<int>(), 1);
  Checkpoint last;
  const train::CheckpointOptions keeping{
      .save = [&](const Checkpoint& made) { last = made; }, .resume = stored, .exact = false};
  Scalar run;
  const auto distance = [](const Tensor& w, const Tensor& x) { return mean(abs(w - x)); };
  const train::FitResult result =
      run.fit(distance, full({1}, -3, float64), {.epochs = 2, .checkpoint = keeping});
  EXPECT_THAT(result.batch_losses, testing::ElementsAre(16, 2));
  EXPECT_HOLDS(run.weight, {-1.25});
  EXPECT_HOLDS(last.at("run.version"), {2});
  EXPECT_HOLDS(last.at("run.probe_loss"), {1.75});
}

}  // namespace
}  // namespace jiffy::test
