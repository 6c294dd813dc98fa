#include "plan.hpp"

#include <algorithm>
#include <cstddef>

#include "jiffy/data/half_moons.hpp"

namespace jiffy::cli {
namespace {

constexpr std::int64_t kEnoughSteps = 3000;
/// Each step updates every embedding. A batch that grows with them keeps a row's share of that
/// fixed.
constexpr std::int64_t kEmbeddingsForEachRow = 64;
/// A checkpoint holds each weight five times over, so this keeps writing to about 5 MB a second.
constexpr double kWeightsSavedEachSecond = 250'000;

data::Dataset built_in_moons(const data::DatasetOptions& options, Rng& rng) {
  const data::Examples moons = data::half_moons(5000, rng);
  const auto coordinate = [&](const char* name, int axis) {
    return io::Column{.name = name, .values = moons.x(slice(), axis)};
  };
  const io::Column moon{.name = "moon",
                        .kind = io::ColumnKind::text,
                        .values = moons.y,
                        .categories = {"upper", "lower"}};
  eval(moons);
  return data::make_dataset(io::Table{.columns = {coordinate("x", 0), coordinate("y", 1), moon}},
                            rng, options);
}

data::Dataset dataset_of(const TrainArguments& arguments, Rng& rng,
                         const std::optional<data::TableModel>& earlier) {
  const data::DatasetOptions& reading = arguments.reading;
  if (!arguments.data) return built_in_moons(reading, rng);
  // Another target or task is read afresh, and the run's file then names the difference.
  const bool is_as_before =
      earlier && !earlier->encoder.inputs.empty() && data::is_table_path(*arguments.data) &&
      (!reading.task || reading.task == earlier->target.task()) &&
      (!reading.target ||
       io::Table{.columns = {{.name = earlier->target.name}}}.find(*reading.target));
  if (!is_as_before) return data::read_dataset(*arguments.data, rng, reading);
  return data::reread_dataset(*arguments.data, rng, earlier->encoder, earlier->target, reading.csv);
}

}  // namespace

Plan make_plan(const TrainArguments& arguments, Rng& rng,
               const std::optional<data::TableModel>& earlier) {
  Plan plan{.arguments = arguments,
            .source = arguments.data.value_or("half-moons"),
            .dataset = dataset_of(arguments, rng, earlier),
            .widths = arguments.layers};
  for (const std::string& name : arguments.reading.csv.drop) {
    plan.dataset.columns.push_back({.name = name, .use = "dropped", .detail = "by --drop"});
  }
  plan.widths.insert(plan.widths.begin(), data::first_width(plan.dataset.encoder));
  plan.widths.push_back(plan.dataset.target.width());

  const std::int64_t rows = plan.dataset.train.y.size();
  const std::int64_t embeddings = plan.dataset.encoder.embeddings();
  const std::int64_t batch =
      std::max<std::int64_t>(rows < 10'000 ? 32 : 128, embeddings / kEmbeddingsForEachRow);
  plan.batch = std::min(arguments.batch.value_or(batch), rows);
  plan.epochs = arguments.epochs.value_or(
      std::clamp<std::int64_t>(kEnoughSteps / plan.steps_per_epoch(), 10, 100));

  auto weights = static_cast<double>(embeddings * data::kEmbeddingWidth);
  for (std::size_t at = 1; at < plan.widths.size(); ++at) {
    weights += static_cast<double>(plan.widths[at - 1] * plan.widths[at]);
  }
  plan.checkpoint_seconds =
      arguments.checkpoint_seconds.value_or(std::max(weights / kWeightsSavedEachSecond, 1.0));
  return plan;
}

}  // namespace jiffy::cli
