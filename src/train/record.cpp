// The names in this file are stored in users' files, and must keep their meanings for ever.

#include "train/record.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <span>

#include "jiffy/ops/dtypes.hpp"
#include "train/job.hpp"
#include "train/leaf.hpp"
#include "train/settings.hpp"

namespace jiffy::train {
namespace {

constexpr std::int64_t kFormatVersion = 2;

/// Calls `visit(name, tensor)` for each tensor of the state and of the best model.
template <class SomeRecord, class Visit>
void each_named_tensor(SomeRecord& record, const Layout& layout, const Visit& visit) {
  const auto visit_list = [&](const std::string& prefix, auto& paths, auto& tensors) {
    for (std::size_t at = 0; at < tensors.size(); ++at) visit(prefix + paths[at], tensors[at]);
  };
  const auto visit_tree = [&](const std::string& prefix, auto& part) {
    tree::for_each(part, [&](const std::string& path, auto& leaf) { visit(prefix + path, leaf); });
  };
  visit_list("model.", layout.model, record.state.model);
  visit_list("optimizer.", layout.optimizer, record.state.optimizer);
  visit_list("best.", layout.model, record.best);
  visit_tree("run.loss_scale.", record.state.loss_scale);
  visit_tree("run.rng.", record.state.rng);
}

/// Calls `visit(name, list)` for each of the history's lists.
template <class SomeHistory, class Visit>
void each_named_list(SomeHistory& history, const Visit& visit) {
  visit("history.batch_losses", history.batch_losses);
  visit("history.rates", history.rates);
  visit("history.epoch_losses", history.epoch_losses);
  visit("history.scores", history.scores);
}

const Tensor& stored_tensor(const Checkpoint& checkpoint, const std::string& name) {
  const auto found = checkpoint.find(name);
  if (found == checkpoint.end()) throw Error(fmt::format("it has no tensor `{}`", name));
  return found->second;
}

const Tensor& stored_tensor(const Checkpoint& checkpoint, const std::string& name, DType dtype,
                            std::int64_t axes) {
  const Tensor& stored = stored_tensor(checkpoint, name);
  if (stored.dtype() == dtype && stored.ndim() == axes) return stored;
  throw Error(fmt::format("it is damaged: `{}` is {}{}", name, to_string(stored.dtype()),
                          to_string(stored.shape())));
}

std::int64_t stored_integer(const Checkpoint& checkpoint, const std::string& name) {
  return stored_tensor(checkpoint, name, int64, 0).item<std::int64_t>();
}

/// The stored value for `leaf`. A plain number may have taken a dtype since.
Tensor stored_like(const Checkpoint& checkpoint, const std::string& name, const Tensor& leaf) {
  const Tensor& stored = stored_tensor(checkpoint, name);
  const bool is_plain = is_plain_fraction(leaf) && is_floating(stored.dtype());
  if (stored.shape() != leaf.shape() || (stored.dtype() != leaf.dtype() && !is_plain)) {
    throw Error(fmt::format("`{}` is {}{} here, but {}{} there", name, to_string(leaf.dtype()),
                            to_string(leaf.shape()), to_string(stored.dtype()),
                            to_string(stored.shape())));
  }
  return is_plain ? detail::as_plain_number(stored) : stored;
}

void check_version(const Checkpoint& checkpoint) {
  if (!checkpoint.contains("run.version")) throw Error("it is not a checkpoint of a training run");
  const std::int64_t version = stored_integer(checkpoint, "run.version");
  if (version < 1) throw Error(fmt::format("it is damaged: its format version is {}", version));
  if (version <= kFormatVersion) return;
  throw Error(fmt::format("it has format version {}, from a newer Jiffy; this one reads up to {}",
                          version, kFormatVersion));
}

}  // namespace

Checkpoint to_checkpoint(const Record& record, const Layout& layout) {
  const auto integer = [](std::int64_t value) { return asarray({value}, {}); };
  const auto text = std::as_bytes(std::span(record.settings));
  Checkpoint checkpoint{{"run.version", integer(kFormatVersion)},
                        {"run.settings", from_bytes(text, {text.size()}, uint8)},
                        {"run.epochs", integer(record.epochs)},
                        {"history.best_epoch", integer(record.history.best_epoch.value_or(0))}};
  checkpoint["run.probe_loss"] = asarray({record.probe_loss.value_or(std::nan(""))}, {});
  each_named_list(record.history,
                  [&](const char* name, const auto& list) { checkpoint[name] = asarray(list); });
  each_named_tensor(record, layout, [&](const std::string& name, const Tensor& leaf) {
    if (checkpoint.emplace(name, asarray(leaf, leaf.dtype())).second) return;
    throw Error(fmt::format("fit: two tensors are both named `{}`; rename a key", name));
  });
  eval(checkpoint);
  return checkpoint;
}

Record from_checkpoint(const Checkpoint& checkpoint, const Record& fresh,
                       const detail::Learner& learner, const Layout& layout, bool exact) {
  check_version(checkpoint);
  const auto text = stored_tensor(checkpoint, "run.settings", uint8, 1).to_vector<std::uint8_t>();
  check_settings(fresh.settings, {text.begin(), text.end()}, learner, exact);

  Record record = fresh;
  record.epochs = stored_integer(checkpoint, "run.epochs");
  if (stored_integer(checkpoint, "run.version") > 1)
    record.probe_loss = stored_tensor(checkpoint, "run.probe_loss", float64, 0).item<double>();
  History& history = record.history;
  each_named_list(history, [&](const char* name, std::vector<double>& list) {
    list = stored_tensor(checkpoint, name, float64, 1).to_vector<double>();
  });
  if (const std::int64_t best = stored_integer(checkpoint, "history.best_epoch"); best != 0) {
    if (best < 0 || best > std::ssize(history.scores)) {
      throw Error(
          fmt::format("it is damaged: its best epoch is {} of {}", best, history.scores.size()));
    }
    history.best_epoch = best;
    record.best = record.state.model;
  }
  std::size_t weights = 0;
  each_named_tensor(record, layout, [&](const std::string& name, Tensor& leaf) {
    leaf = stored_like(checkpoint, name, leaf);
  });
  for (const auto& [name, tensor] : checkpoint) {
    if (name.starts_with("model.") || name.starts_with("optimizer.")) ++weights;
  }
  if (const std::size_t own = layout.model.size() + layout.optimizer.size(); own != weights) {
    throw Error(fmt::format("the model and the optimiser have {} tensors here, but {} there", own,
                            weights));
  }
  return record;
}

Checkpoint broadcast_checkpoint(const Checkpoint& checkpoint) {
  Job& job = Job::get();
  Checkpoint shared;
  const auto count = job.broadcast(Tensor(std::ssize(checkpoint))).item<std::int64_t>();
  auto next = checkpoint.begin();
  for (std::int64_t at = 0; at < count; ++at) {
    const auto [name, tensor] = job.rank() == 0 ? *next++ : Checkpoint::value_type();
    const std::string shared_name = job.broadcast(name);
    shared[shared_name] = job.broadcast(tensor);
  }
  return shared;
}

}  // namespace jiffy::train

namespace jiffy::detail {

std::vector<Tensor> best_leaves(const train::Checkpoint& checkpoint,
                                std::span<const NamedTensor> model) {
  try {
    train::check_version(checkpoint);
    const char* prefix =
        train::stored_integer(checkpoint, "history.best_epoch") > 0 ? "best." : "model.";
    std::vector<Tensor> leaves;
    leaves.reserve(model.size());
    for (const auto& [name, leaf] : model) {
      // Master weights may be wider than the model's were.
      const Tensor& stored = train::stored_tensor(checkpoint, prefix + name);
      const bool adapts =
          !leaf.has_value() || (is_floating(leaf.dtype()) && is_floating(stored.dtype()) &&
                                leaf.shape() == stored.shape());
      leaves.push_back(adapts ? stored : train::stored_like(checkpoint, prefix + name, leaf));
    }
    return leaves;
  } catch (const Error& error) {
    throw Error(fmt::format("load_best: the checkpoint does not fit the model: {}", error.what()));
  }
}

}  // namespace jiffy::detail
