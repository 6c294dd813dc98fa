#pragma once

#include <map>
#include <string>

#include "jiffy/data/table_model.hpp"
#include "jiffy/io/save.hpp"

// A model file is a safetensors file. docs/model-format.md describes what is in it.

namespace jiffy::data {

/// What a program that trains keeps beside the model, to take the run up again. Predictions never
/// depend on it.
struct TrainingRecord {
  std::map<std::string, std::string> settings = {};
  std::map<std::string, Tensor> tensors = {};
};

/// Replaces the file atomically, so a failure leaves the old one whole.
void save_model(const std::string& path, const TableModel& model,
                const TrainingRecord& training = {});

/// Checks every part of the model against the others, and refuses a newer format.
TableModel load_model(const std::string& path);
TableModel load_model(const TensorFile& file);

/// Empty if none was saved.
TrainingRecord load_training_record(const TensorFile& file);

}  // namespace jiffy::data
