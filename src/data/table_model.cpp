#include "jiffy/data/table_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/features.hpp"
#include "data/inference.hpp"
#include "jiffy/data/metrics.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::data {
namespace {

Tensor outputs_in_pieces(const TableModel& model, const Tensor& values) {
  std::int64_t widest = model.encoder.width();
  for (const nn::Linear& layer : model.network.layers) {
    widest = std::max(widest, layer.weight.shape(0));
  }
  return map_pieces(values, widest, [&](const Tensor& rows) { return outputs_of(model, rows); });
}

Predictions predict_rows(const TableModel& model, const Tensor& values,
                         const std::vector<std::int64_t>& lines) {
  check_model("predict", model);
  const Tensor outputs = outputs_in_pieces(model, values);
  Predictions predictions = decode(model.target, outputs);
  const Tensor overflowed = logical_not(all(isfinite(outputs), 1) & isfinite(predictions.values));
  if (!any(overflowed).item<bool>()) return predictions;
  const auto row = argmax(astype(overflowed, int8)).item<std::size_t>();
  throw Error(fmt::format(
      "predict: {} lies too far outside the training rows to have a prediction; check its numbers",
      row < lines.size() ? fmt::format("line {}", lines[row]) : fmt::format("row {}", row)));
}

}  // namespace

void check_model(const std::string& source, const TableModel& model) {
  const auto check = [&](const std::string& name, const Tensor& tensor, DType dtype,
                         const Shape& shape) {
    if (tensor.has_value() && tensor.dtype() == dtype && tensor.shape() == shape) return;
    throw Error(fmt::format(
        "{}: {} should be {}{}, not {}", source, name, to_string(dtype), to_string(shape),
        tensor.has_value() ? to_string(tensor.dtype()) + to_string(tensor.shape()) : "absent"));
  };
  std::int64_t width = model.encoder.width();
  check("encoder.mean", model.encoder.mean, float64, {width});
  check("encoder.scale", model.encoder.scale, float64, {width});
  const std::vector<nn::Linear>& layers = model.network.layers;
  if (layers.empty()) throw Error(source + ": the network has no layers");
  const DType dtype = layers.front().weight.dtype() == float64 ? float64 : float32;
  for (std::size_t at = 0; at < layers.size(); ++at) {
    const Tensor& weight = layers[at].weight;
    const std::int64_t next = at + 1 == layers.size() ? model.target.width()
                              : weight.ndim() == 2    ? std::max<std::int64_t>(weight.shape(0), 1)
                                                      : 1;
    check(fmt::format("layers.{}.weight", at), weight, dtype, {next, width});
    check(fmt::format("layers.{}.bias", at), layers[at].bias.value_or(Tensor()), dtype, {next});
    width = next;
  }
  const Target& target = model.target;
  if (!target.numbers.empty() && target.numbers.size() != target.classes.size()) {
    throw Error(fmt::format("{}: the target has {} classes, but {} numbers for them", source,
                            target.classes.size(), target.numbers.size()));
  }
}

Tensor outputs_of(const TableModel& model, const Tensor& values) {
  // A target's units multiply the rounding errors, which differ with the order of a sum. In
  // float32, one row's prediction would vary visibly between CPUs, batches and exported C.
  const DType dtype = model.target.task() == Task::regression
                          ? float64
                          : model.network.layers.front().weight.dtype();
  return model.network(model.encoder.features(values, dtype));
}

Predictions decode(const Target& target, const Tensor& outputs) {
  if (target.task() == Task::regression) {
    return {.values = (squeeze(outputs, 1) * target.deviation) + target.mean};
  }
  return {.values = argmax(outputs, 1), .probabilities = nn::softmax(outputs)};
}

Predictions TableModel::predict(const Tensor& values) const {
  return predict_rows(*this, values, {});
}

Predictions TableModel::predict(const io::Table& table) const {
  return predict_rows(*this, encoder.values(table), table.lines);
}

io::Table TableModel::to_table(const Predictions& predictions) const {
  io::Column first{.name = "prediction", .values = predictions.values};
  if (!target.numbers.empty()) {
    first.values = take(asarray(target.numbers), predictions.values);
  } else if (target.task() == Task::classification) {
    first.kind = io::ColumnKind::text;
    first.categories = target.classes;
  }
  io::Table table{.columns = {first}};
  if (target.task() == Task::classification) eval(predictions.probabilities);
  for (std::size_t at = 0; at < target.classes.size(); ++at) {
    table.columns.push_back({.name = "probability_" + target.classes[at],
                             .values = predictions.probabilities(slice(), at)});
  }
  return table;
}

Evaluation TableModel::evaluate(const Examples& examples) const {
  check_model("evaluate", *this);
  const Tensor outputs = outputs_in_pieces(*this, examples.x);
  const Tensor predicted = decode(target, outputs).values;
  return {.loss = target.loss(outputs, target.encode(examples.y, outputs.dtype())).item<double>(),
          .score = target.task() == Task::classification
                       ? accuracy_score(examples.y, predicted)
                       : root_mean_squared_error(examples.y, predicted),
          .predicted = predicted};
}

}  // namespace jiffy::data
