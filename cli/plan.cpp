#include "plan.hpp"

#include <algorithm>
#include <cstddef>

#include "jiffy/data/half_moons.hpp"

namespace jiffy::cli {
namespace {

constexpr std::int64_t kEnoughSteps = 3000;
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

}  // namespace

Plan make_plan(const TrainArguments& arguments, Rng& rng) {
  Plan plan{.arguments = arguments,
            .source = arguments.data.value_or("half-moons"),
            .dataset = arguments.data ? data::read_dataset(*arguments.data, rng, arguments.reading)
                                      : built_in_moons(arguments.reading, rng),
            .widths = arguments.layers};
  for (const std::string& name : arguments.reading.csv.drop) {
    plan.dataset.columns.push_back({.name = name, .use = "dropped", .detail = "by --drop"});
  }
  plan.widths.insert(plan.widths.begin(), plan.dataset.encoder.width());
  plan.widths.push_back(plan.dataset.target.width());

  const std::int64_t rows = plan.dataset.train.y.size();
  plan.batch = std::min(arguments.batch.value_or(rows < 10'000 ? 32 : 128), rows);
  plan.epochs = arguments.epochs.value_or(
      std::clamp<std::int64_t>(kEnoughSteps / plan.steps_per_epoch(), 10, 100));

  double weights = 0;
  for (std::size_t at = 1; at < plan.widths.size(); ++at) {
    weights += static_cast<double>(plan.widths[at - 1] * plan.widths[at]);
  }
  plan.checkpoint_seconds =
      arguments.checkpoint_seconds.value_or(std::max(weights / kWeightsSavedEachSecond, 1.0));
  return plan;
}

}  // namespace jiffy::cli
