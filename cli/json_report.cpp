#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "jiffy/compile/backends.hpp"
#include "jiffy/data/metrics.hpp"
#include "jiffy/train/ranks.hpp"
#include "report.hpp"

namespace jiffy::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::int64_t kMostClassesInMatrix = 1000;

void add_data(Json& json, const data::Dataset& dataset) {
  json["task"] = to_string(dataset.target.task());
  json["target"] = dataset.target.name;
  json["rows"] = dataset.train.y.size() + dataset.validation.y.size() + dataset.test.y.size();
  json["train_rows"] = dataset.train.y.size();
  json["validation_rows"] = dataset.validation.y.size();
  json["test_rows"] = dataset.test.y.size();
  json["rows_without_target"] = dataset.rows_without_target;
  json["inputs"] = dataset.train.x.size() / dataset.train.y.size();
  json["features"] = data::first_width(dataset.encoder);
}

void add_training(Json& json, const Plan& plan, const Outcome& outcome) {
  const train::FitResult& result = outcome.result;
  json["backend"] = selected_backend();
  json["ranks"] = train::world_size();
  json["epochs"] = plan.epochs;
  json["batch"] = plan.batch;
  json["steps"] = plan.steps();
  json["skipped_steps"] = result.skipped_steps;
  json["best_epoch"] = outcome.kept_epoch();
  json["compile_s"] = result.compile_seconds;
  json["train_s"] = result.train_seconds;
  json["train_loss"] = result.epoch_losses[outcome.kept_epoch() - 1];
  if (result.best_epoch) json["validation_loss"] = result.scores[outcome.kept_epoch() - 1];
}

void add_scores(Json& json, const data::Dataset& dataset, const Outcome& outcome) {
  const std::int64_t classes = std::ssize(dataset.target.classes);
  json["test_loss"] = outcome.test.loss;
  json[classes > 0 ? "test_accuracy" : "test_rmse"] = outcome.test.score;
  json[classes > 0 ? "baseline_accuracy" : "baseline_rmse"] = outcome.baseline;
  if (classes == 0) return;
  json["classes"] = classes;
  json["class_names"] = dataset.target.classes;
  if (classes > kMostClassesInMatrix) return;
  const Tensor counts = data::confusion_matrix(dataset.test.y, outcome.test.predicted, classes);
  eval(counts);
  for (std::int64_t row = 0; row < classes; ++row) {
    json["confusion_matrix"].push_back(counts(row).to_vector<std::int64_t>());
  }
}

Json profile_json(const Profile& profile) {
  Json json = {{"samples", profile.samples},
               {"step_s", profile.seconds()},
               {"buffers", profile.buffer_count},
               {"buffer_bytes", profile.buffer_bytes},
               {"instructions", Json::array()}};
  for (const Profile::Instruction& instruction : profile.instructions) {
    Json operations = Json::object();
    for (const auto& [name, count] : instruction.operations) operations[name] = count;
    Json shapes = Json::array();
    for (const Shape& shape : instruction.shapes)
      shapes.push_back(std::vector(shape.begin(), shape.end()));
    json["instructions"].push_back({{"kind", instruction.kind},
                                    {"direction", to_string(instruction.direction)},
                                    {"operations", operations},
                                    {"shapes", shapes},
                                    {"flops", instruction.flops},
                                    {"bytes", instruction.bytes},
                                    {"calls", instruction.calls},
                                    {"seconds", instruction.seconds}});
  }
  return json;
}

}  // namespace

std::string json_report(const Plan& plan, const Outcome& outcome) {
  Json json;
  add_data(json, plan.dataset);
  add_training(json, plan, outcome);
  add_scores(json, plan.dataset, outcome);
  json["columns"] = Json::array();
  for (const auto& [name, role, detail] : plan.dataset.columns) {
    json["columns"].push_back({{"name", name}, {"use", role}, {"detail", detail}});
  }
  json["notes"] = plan.dataset.notes;
  if (plan.arguments.out) json["model"] = *plan.arguments.out;
  if (outcome.backup) json["earlier_model"] = *outcome.backup;
  if (outcome.result.profile) json["profile"] = profile_json(*outcome.result.profile);
  // A path need not be UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace jiffy::cli
