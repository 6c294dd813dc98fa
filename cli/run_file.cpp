// The settings' names and spellings are stored in users' files.

#include "run_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "console.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/io/write_file.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/train/ranks.hpp"

namespace jiffy::cli {
namespace {

namespace fs = std::filesystem;
using Settings = std::map<std::string, std::string>;

Settings settings_of(const Plan& plan) {
  const TrainArguments& arguments = plan.arguments;
  std::set<std::string> dropped;
  for (const std::string& name : arguments.reading.csv.drop) dropped.insert(io::fold_text(name));
  const std::string backend = selected_backend(arguments.options);
  return {{"seed", std::to_string(arguments.seed)},
          {"target", plan.dataset.target.name},
          {"task", to_string(plan.dataset.target.task())},
          {"drop", plot::printable(fmt::format("{}", fmt::join(dropped, ",")))},
          {"data", fmt::format("{:08x}", data::checksum(plan.dataset))},
          {"layers", fmt::format("{}", fmt::join(arguments.layers, ","))},
          {"batch", std::to_string(plan.batch)},
          {"epochs", std::to_string(plan.epochs)},
          {"rate", fmt::to_string(arguments.rate)},
          {"precision", to_string(arguments.precision.values.value_or(float32)) + "," +
                            to_string(arguments.precision.gradients.value_or(float32))},
          {"streams", std::to_string(arguments.streams)},
          {"ranks", std::to_string(train::world_size())},
          {"backend", backend == "native" ? backend + " " + selected_isa() : backend}};
}

void check_same_run(const std::string& path, const Settings& own, Settings stored) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(
        fmt::format("{}: cannot resume: {}; to start a new run, leave out --resume", path, cause));
  };
  if (!stored.contains("status")) refuse("it holds a model, but no record of a run");
  // A setting comes before those that follow from it: the seed splits the data, whose size decides
  // the default batch.
  for (const std::string name : {"seed", "target", "task", "drop", "data", "layers", "batch",
                                 "epochs", "rate", "precision", "streams"}) {
    if (stored[name] == own.at(name)) continue;
    if (name == "data") refuse("its run had other data, or read the columns in another way");
    refuse(
        fmt::format("--{} was '{}' in its run, but is now '{}'", name, stored[name], own.at(name)));
  }
  // The machine may be gone, and the run must not be lost with it.
  for (const std::string name : {"ranks", "backend"}) {
    if (stored[name] == own.at(name) || stored["status"] == "finished") continue;
    warn(fmt::format("{}: its run had {} {}, and this one has {}, so the last bits may differ",
                     path, name, stored[name], own.at(name)));
  }
}

train::History stored_history(const std::string& path, const train::Checkpoint& tensors,
                              const Plan& plan) {
  const auto stored = [&](const char* name, const Shape& shape) {
    const auto found = tensors.find(name);
    if (found != tensors.end() && found->second.shape() == shape) return found->second;
    throw Error(fmt::format("{}: cannot resume: it has no training.{} of shape {}", path, name,
                            to_string(shape)));
  };
  const std::int64_t scored = plan.dataset.validation.y.size() > 0 ? plan.epochs : 0;
  train::History history{
      .epoch_losses = stored("history.epoch_losses", {plan.epochs}).to_vector<double>(),
      .scores = stored("history.scores", {scored}).to_vector<double>(),
      .skipped_steps = stored("history.skipped_steps", {}).item<std::int64_t>()};
  const auto best = stored("history.best_epoch", {}).item<std::int64_t>();
  if (best >= 1 && best <= scored) history.best_epoch = best;
  return history;
}

/// Gives a file a second name, the first of PATH.1, PATH.2 and so on that is free.
std::string keep_copy(const std::string& path) {
  for (int number = 1;; ++number) {
    std::string copy = fmt::format("{}.{}", path, number);
    std::error_code error;
    fs::create_hard_link(fs::canonical(path), copy, error);
    if (error == std::errc::file_exists) continue;
    if (!error || fs::copy_file(path, copy, error)) return copy;
    if (error == std::errc::file_exists) continue;
    const std::string cause = error.message();
    fs::remove(copy, error);
    throw Error(fmt::format("{}: cannot keep the earlier model here: {}", copy, cause));
  }
}

/// `RunFile` says what is wrong with a file that does not load.
bool holds_earlier_format(const std::string& path) {
  try {
    return data::load_model(path).encoder.format_version < data::kModelFormatVersion;
  } catch (const Error&) {
    return false;
  }
}

/// A model is read only from a file, and this rank's machine may not have rank 0's.
data::TableModel model_in(const std::string& bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  return data::load_model(fmt::format("/dev/fd/{}", ::fileno(file.get())));
}

}  // namespace

std::optional<data::TableModel> model_of_earlier_format(const TrainArguments& arguments) {
  if (!arguments.resume) return std::nullopt;
  const bool leads = train::rank() == 0;
  std::string bytes;
  if (leads && holds_earlier_format(*arguments.out)) {
    std::ifstream file(*arguments.out, std::ios::binary);
    bytes.assign(std::istreambuf_iterator<char>(file), {});
  }
  bytes = train::broadcast(std::move(bytes));
  if (bytes.empty()) return std::nullopt;
  return leads ? data::load_model(*arguments.out) : model_in(bytes);
}

bool is_unfinished(const TensorFile& file) {
  const auto status = file.metadata().find("training.status");
  return status != file.metadata().end() && status->second == "unfinished";
}

RunFile::RunFile(const Plan& plan) : path_(*plan.arguments.out), settings_(settings_of(plan)) {
  io::check_writable(path_);
  // An empty file is what `mktemp` leaves.
  if (!fs::exists(path_) || fs::is_empty(path_)) return;
  std::optional<TensorFile> file;
  try {
    data::load_model(file.emplace(path_));
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}; it is left as it is, so remove it or choose another --out", error.what()));
  }
  holds_another_run_ = !plan.arguments.resume;
  if (plan.arguments.resume) {
    resume_from(*file, plan);
  } else if (is_unfinished(*file)) {
    warn(path_ + " holds an unfinished run; without --resume, this one starts from the beginning");
  }
}

void RunFile::resume_from(const TensorFile& file, const Plan& plan) {
  data::TrainingRecord record = data::load_training_record(file);
  model_ = data::load_model(file);
  // An earlier format folded the same names otherwise, and so may have sorted them otherwise.
  if (model_->encoder.format_version < data::kModelFormatVersion &&
      std::ranges::is_permutation(io::fold_text(record.settings["drop"]),
                                  io::fold_text(settings_["drop"]))) {
    settings_["drop"] = record.settings["drop"];
  }
  check_same_run(path_, settings_, record.settings);
  if (record.settings["status"] == "finished") {
    finished_ = stored_history(path_, record.tensors, plan);
  } else {
    checkpoint_ = std::move(record.tensors);
  }
}

void RunFile::save_checkpoint(data::TableModel model, const train::Checkpoint& checkpoint) {
  train::load_best(checkpoint, model.network);
  save(model, "unfinished", checkpoint);
}

void RunFile::save_finished(const data::TableModel& model, const train::History& history) {
  save(model, "finished",
       {{"history.epoch_losses", asarray(history.epoch_losses)},
        {"history.scores", asarray(history.scores)},
        {"history.best_epoch", asarray({history.best_epoch.value_or(0)}, {})},
        {"history.skipped_steps", asarray({history.skipped_steps}, {})}});
}

void RunFile::save(const data::TableModel& model, const char* status,
                   std::map<std::string, Tensor> tensors) {
  data::TrainingRecord record{.settings = settings_, .tensors = std::move(tensors)};
  record.settings["status"] = status;
  const bool displaces = std::exchange(holds_another_run_, false) && fs::exists(path_);
  if (displaces) backup_ = keep_copy(path_);
  try {
    data::save_model(path_, model, record);
  } catch (const Error&) {
    std::error_code ignored;
    if (displaces) fs::remove(*backup_, ignored);
    throw;
  }
}

}  // namespace jiffy::cli
