#include "jiffy/data/table_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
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

/// The most elements that one row takes on its way through the network.
std::int64_t widest_of(const TableModel& model) {
  std::int64_t widest = 1;
  for (const nn::Linear& layer : model.network.layers) {
    widest = std::max({widest, layer.weight.shape(0), layer.weight.shape(1)});
  }
  return widest;
}

/// `function(outputs, rows)` for a few rows at a time, and once even if there are none.
template <class Function>
void for_each_output(const TableModel& model, const Tensor& values, Function function) {
  const auto on = [&](const Tensor& rows, const Slice& which) {
    const Tensor outputs = outputs_of(model, rows);
    eval(outputs);
    function(outputs, which);
  };
  if (values.ndim() == 0 || values.shape(0) == 0) {
    on(values, slice());
    return;
  }
  for_each_piece(values.shape(0), widest_of(model),
                 [&](const Slice& which) { on(values(which), which); });
}

/// `function(predictions)` likewise. It throws at the first row whose prediction is not finite.
template <class Function>
void for_each_prediction(const TableModel& model, const Tensor& values,
                         const std::vector<std::int64_t>& lines, Function function) {
  check_model("predict", model);
  std::size_t done = 0;
  for_each_output(model, values, [&](const Tensor& outputs, const Slice& /*which*/) {
    const Predictions predictions = decode(model.target, outputs);
    const Tensor overflowed = logical_not(all(isfinite(outputs), 1) & isfinite(predictions.values));
    if (any(overflowed).item<bool>()) {
      const std::size_t row = done + argmax(astype(overflowed, int8)).item<std::size_t>();
      throw Error(fmt::format(
          "predict: {} lies too far outside the training rows to have a prediction; check its "
          "numbers",
          row < lines.size() ? fmt::format("line {}", lines[row]) : fmt::format("row {}", row)));
    }
    done += static_cast<std::size_t>(outputs.shape(0));
    function(predictions);
  });
}

Predictions predict_rows(const TableModel& model, const Tensor& values,
                         const std::vector<std::int64_t>& lines) {
  const bool classifies = model.target.task() == Task::classification;
  std::vector<Tensor> predicted;
  std::vector<Tensor> probabilities;
  for_each_prediction(model, values, lines, [&](const Predictions& piece) {
    predicted.push_back(piece.values);
    if (classifies) probabilities.push_back(piece.probabilities);
    eval(piece.values);
    if (classifies) eval(piece.probabilities);
  });
  return {.values = concat(predicted),
          .probabilities = classifies ? concat(probabilities) : Tensor()};
}

void write_rows(const TableModel& model, const Tensor& values,
                const std::vector<std::int64_t>& lines,
                const std::function<void(std::string_view)>& write) {
  // Half a result could pass for a whole one, and computing it twice costs less than its text.
  for_each_prediction(model, values, lines, [](const Predictions& /*piece*/) {});
  bool is_first = true;
  for_each_prediction(model, values, lines, [&](const Predictions& piece) {
    write(io::to_csv(model.to_table(piece), {.header = std::exchange(is_first, false)}));
  });
}

}  // namespace

std::int64_t first_width(const Encoder& encoder, std::int64_t embedding_width) {
  const auto is_embedded = [](const Input& input) { return input.embedding_scale.has_value(); };
  return encoder.width() + embedding_width * std::ranges::count_if(encoder.inputs, is_embedded);
}

TableNetwork::TableNetwork(const Encoder& encoder, const std::vector<std::int64_t>& hidden,
                           const Target& target, Rng& rng, DType dtype) {
  std::vector<std::int64_t> widths = {first_width(encoder)};
  widths.insert(widths.end(), hidden.begin(), hidden.end());
  widths.push_back(target.width());
  layers = nn::MLP(widths, rng, {.dtype = dtype}).layers;
  if (encoder.embeddings() > 0) embedding = zeros({encoder.embeddings(), kEmbeddingWidth}, dtype);
}

Tensor TableNetwork::operator()(const NetworkInput& input) const {
  if (embedding.has_value() != input.lookups.has_value()) {
    throw Error(
        "TableNetwork: the encoder and the network disagree on whether there are "
        "embeddings; construct the network from the encoder");
  }
  if (!embedding) return (*this)(input.features);
  const auto& [positions, scales] = *input.lookups;
  const Tensor found = take(*embedding, positions) * expand_dims(scales, -1);
  const Shape flat = {positions.shape(0), positions.shape(1) * embedding->shape(1)};
  return (*this)(concat({input.features, reshape(found, flat)}, 1));
}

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
  if (const std::int64_t count = model.encoder.embeddings(); count > 0 || model.network.embedding) {
    const Tensor table = model.network.embedding.value_or(Tensor());
    const std::int64_t each = table.has_value() && table.ndim() == 2
                                  ? std::max<std::int64_t>(table.shape(1), 1)
                                  : kEmbeddingWidth;
    check("embedding", table, dtype, {count, each});
    width = first_width(model.encoder, each);
  }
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
  return model.network(model.encoder.network_input(values, dtype));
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

void TableModel::predict_csv(const Tensor& values,
                             const std::function<void(std::string_view)>& write) const {
  write_rows(*this, values, {}, write);
}

void TableModel::predict_csv(const io::Table& table,
                             const std::function<void(std::string_view)>& write) const {
  const Tensor values = encoder.values(table);
  eval(values);
  write_rows(*this, values, table.lines, write);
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
  if (target.task() == Task::regression) return table;
  // On the host: thousands of slices would each be a program to run.
  const Tensor& probabilities = predictions.probabilities;
  const std::vector<std::byte> bytes = transpose(probabilities).to_bytes();
  const std::size_t each = bytes.size() / target.classes.size();
  for (std::size_t at = 0; at < target.classes.size(); ++at) {
    table.columns.push_back(
        {.name = "probability_" + target.classes[at],
         .values = from_bytes(std::span(bytes).subspan(at * each, each), {probabilities.shape(0)},
                              probabilities.dtype())});
  }
  return table;
}

Evaluation TableModel::evaluate(const Examples& examples) const {
  check_model("evaluate", *this);
  double loss = 0;
  std::vector<Tensor> pieces;
  for_each_output(*this, examples.x, [&](const Tensor& outputs, const Slice& which) {
    const Tensor encoded = target.encode(examples.y(which), outputs.dtype());
    const double share =
        static_cast<double>(outputs.shape(0)) / static_cast<double>(examples.y.size());
    loss += share * target.loss(outputs, encoded).item<double>();
    pieces.push_back(decode(target, outputs).values);
    eval(pieces.back());
  });
  const Tensor predicted = concat(pieces);
  return {.loss = loss,
          .score = target.task() == Task::classification
                       ? accuracy_score(examples.y, predicted)
                       : root_mean_squared_error(examples.y, predicted),
          .predicted = predicted};
}

}  // namespace jiffy::data
