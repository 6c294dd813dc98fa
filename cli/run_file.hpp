#pragma once

#include <map>
#include <optional>
#include <string>

#include "jiffy/data/model_file.hpp"
#include "jiffy/train/checkpoint.hpp"
#include "jiffy/train/result.hpp"
#include "plan.hpp"

namespace jiffy::cli {

/// Whether the file is a checkpoint, rather than the end of a run.
bool is_unfinished(const TensorFile& file);

/// The model that `--resume` goes on from, if it is of an earlier format. Today's rules might
/// encode its table in another way. Every rank must call this, and gets what rank 0 finds.
std::optional<data::TableModel> model_of_earlier_format(const TrainArguments& arguments);

/// The file that `--out` names. It always holds a model that can be used, and until the run has
/// finished it also holds all that is needed to resume.
class RunFile {
 public:
  /// Throws if the path cannot be written, or holds anything but a model. With `--resume`, it also
  /// throws if the model is from other data or settings.
  explicit RunFile(const Plan& plan);

  /// When a run is resumed: its model, and its checkpoint or, if it had finished, its history.
  const std::optional<data::TableModel>& model() const { return model_; }
  const train::Checkpoint& checkpoint() const { return checkpoint_; }
  const std::optional<train::History>& finished() const { return finished_; }

  void save_checkpoint(data::TableModel model, const train::Checkpoint& checkpoint);
  void save_finished(const data::TableModel& model, const train::History& history);

  /// Where the file of an earlier run went, once this run has saved.
  const std::optional<std::string>& backup() const { return backup_; }

 private:
  void resume_from(const TensorFile& file, const Plan& plan);
  void save(const data::TableModel& model, const char* status,
            std::map<std::string, Tensor> tensors);

  std::string path_;
  std::map<std::string, std::string> settings_;
  std::optional<data::TableModel> model_;
  train::Checkpoint checkpoint_;
  std::optional<train::History> finished_;
  bool holds_another_run_ = false;
  std::optional<std::string> backup_;
};

}  // namespace jiffy::cli
