#include "train/resume.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <system_error>

#include "jiffy/io/save.hpp"
#include "jiffy/io/write_file.hpp"
#include "train/job.hpp"
#include "train/settings.hpp"

namespace jiffy::train {
namespace {

/// Throws unless these options would have given this history.
void check_history(const Record& record, const FitOptions& options, std::int64_t steps_per_epoch) {
  const History& history = record.history;
  const std::int64_t steps = std::ssize(history.batch_losses);
  const std::int64_t epochs = std::ssize(history.epoch_losses);
  // A failure may have come between an epoch's last step and its end.
  const bool has_epochs =
      epochs == steps / steps_per_epoch || steps == (epochs + 1) * steps_per_epoch;
  if (std::ssize(history.rates) != steps || !has_epochs ||
      std::ssize(history.scores) != (options.validate ? epochs : 0)) {
    throw Error("it is damaged: the lengths of its histories disagree");
  }
  const auto other_epochs = [&] {
    return fmt::format("`epochs` is {} here, but {} there", options.epochs, record.epochs);
  };
  if (steps > options.epochs * steps_per_epoch) throw Error(other_epochs());
  if (!options.schedule) return;
  for (std::int64_t step = 0; const double taken : history.rates) {
    const double rate = options.schedule(step++);
    if (rate == taken) continue;
    const std::string cause = fmt::format(
        "the `schedule` gives step {} a rate of {} here, but {} there", step, rate, taken);
    throw Error(options.epochs == record.epochs ? cause : other_epochs() + ", and " + cause);
  }
}

/// What there is to resume from, which may be nothing.
Checkpoint stored_checkpoint(const CheckpointOptions& options) {
  if (!options.resume.empty() || options.path.empty()) return options.resume;
  // A file that cannot be looked at is an error, not a reason to start again and overwrite it.
  std::error_code error;
  if (!std::filesystem::exists(options.path, error) && !error) return {};
  Checkpoint checkpoint = load(options.path);
  if (checkpoint.empty()) {
    throw Error(options.path + ": it holds no tensors, so it is no checkpoint");
  }
  return checkpoint;
}

}  // namespace

bool keeps_checkpoints(const CheckpointOptions& options) {
  return !options.path.empty() || options.save != nullptr;
}

Record starting_record(const detail::Learner& learner, const Layout& layout,
                       const FitOptions& options, const Probe& probe,
                       std::int64_t steps_per_epoch) {
  const Job& job = Job::get();
  const CheckpointOptions& keeping = options.checkpoint;
  Record record{.state = initial_state(learner, layout, options), .epochs = options.epochs};
  if (keeps_checkpoints(keeping) || !keeping.resume.empty() || job.size() > 1) {
    record.settings = describe_settings(learner, layout, options);
  }
  const auto adopt = [&](const Checkpoint& checkpoint) {
    record = from_checkpoint(checkpoint, record, learner, layout, keeping.exact);
    check_history(record, options, steps_per_epoch);
  };

  if (job.rank() == 0 && !keeping.path.empty()) io::check_writable(keeping.path);
  if (const Checkpoint stored = job.rank() == 0 ? stored_checkpoint(keeping) : Checkpoint();
      !stored.empty()) {
    try {
      adopt(stored);
      probe.check(record);
    } catch (const Error& error) {
      throw Error(
          fmt::format("cannot resume from {}: {}; use the run's own settings, or start afresh",
                      keeping.resume.empty() ? keeping.path : "the checkpoint", error.what()));
    }
    record.epochs = options.epochs;
  }
  if (job.size() == 1) return record;

  const Checkpoint shared =
      broadcast_checkpoint(job.rank() == 0 ? to_checkpoint(record, layout) : Checkpoint());
  if (job.rank() == 0) return record;
  try {
    adopt(shared);
    if (record.epochs != options.epochs) {
      throw Error(fmt::format("`epochs` is {} here, but {} there", options.epochs, record.epochs));
    }
  } catch (const Error& error) {
    throw Error(fmt::format(
        "fit: cannot work with rank 0: {}; give every rank the same examples and settings",
        error.what()));
  }
  return record;
}

}  // namespace jiffy::train
