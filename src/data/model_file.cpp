#include "jiffy/data/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <set>
#include <string_view>

#include "data/description.hpp"
#include "data/inference.hpp"

namespace jiffy::data {
namespace {

constexpr const char* kVersionKey = "jiffy.format_version";
constexpr const char* kDescriptionKey = "jiffy.model";
/// Starts the names of a training record's tensors, and the keys of its settings.
constexpr std::string_view kTrainingPrefix = "training.";

/// Calls `function(name, tensor)` for each of the model's tensors.
template <class Model, class Function>
void for_each_stored(Model& model, Function function) {
  function("encoder.mean", model.encoder.mean);
  function("encoder.scale", model.encoder.scale);
  tree::for_each(model.network, function);
}

void check_finite(const std::string& source, const TableModel& model) {
  for_each_stored(model, [&](const std::string& name, const Tensor& tensor) {
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (std::ranges::all_of(tensor.to_vector<double>(), is_finite)) return;
    throw Error(fmt::format("{}: {} holds NaN or an infinity", source, name));
  });
}

std::size_t size_in_bytes(const Shape& shape, DType dtype) {
  std::size_t bytes = size_of(dtype);
  for (const std::int64_t extent : shape) bytes *= static_cast<std::size_t>(extent);
  return bytes;
}

int checked_version(const TensorFile& file) {
  const auto found = file.metadata().find(kVersionKey);
  if (found == file.metadata().end()) {
    throw Error(fmt::format("{}: this is not a model from 'jiffy train': its metadata has no {}",
                            file.path(), kVersionKey));
  }
  const std::string& text = found->second;
  std::uint64_t version = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), version);
  if (error != std::errc() || end != text.data() + text.size() || version == 0) {
    throw Error(fmt::format("{}: the model is damaged: {} should be a whole number from 1",
                            file.path(), kVersionKey));
  }
  if (version > kModelFormatVersion) {
    throw Error(fmt::format(
        "{}: the model has format version {}, but this Jiffy reads up to version {}; use a newer "
        "Jiffy",
        file.path(), version, kModelFormatVersion));
  }
  return static_cast<int>(version);
}

}  // namespace

void save_model(const std::string& path, const TableModel& model, const TrainingRecord& training) {
  if (model.network.activation != nn::MLP().activation) {
    throw Error("save_model: the format has only ReLU between layers; use jiffy::save instead");
  }
  check_model("save_model", model);
  check_finite("save_model", model);
  const Encoder& encoder = model.encoder;
  const int version = encoder.format_version;
  if (version < 1 || version > kModelFormatVersion) {
    throw Error(fmt::format("save_model: there is no format version {}", version));
  }
  std::map<std::string, Tensor> tensors;
  std::size_t bytes = 0;
  for_each_stored(model, [&](const std::string& name, const Tensor& tensor) {
    tensors[name] = tensor;
    bytes += size_in_bytes(tensor.shape(), tensor.dtype());
  });
  const std::string description = describe(model);
  // What could not be loaded again must not take the place of what can.
  const Encoder loaded = parse_description("save_model", description, version, bytes).encoder;
  if (loaded.width() != encoder.width() || loaded.embeddings() != encoder.embeddings() ||
      loaded.missing != encoder.missing) {
    throw Error(fmt::format("save_model: format version {} cannot hold this encoder", version));
  }

  Metadata metadata = {{kVersionKey, std::to_string(version)}, {kDescriptionKey, description}};
  const std::string prefix(kTrainingPrefix);
  for (const auto& [key, value] : training.settings) metadata[prefix + key] = value;
  for (const auto& [name, tensor] : training.tensors) tensors[prefix + name] = tensor;
  save(path, tensors, {.metadata = metadata});
}

TableModel load_model(const std::string& path) { return load_model(TensorFile(path)); }

TableModel load_model(const TensorFile& file) {
  const int version = checked_version(file);
  const std::string damaged = file.path() + ": the model is damaged";
  const auto description = file.metadata().find(kDescriptionKey);
  if (description == file.metadata().end()) {
    throw Error(fmt::format("{}: its metadata has no {}", damaged, kDescriptionKey));
  }
  std::size_t bytes = 0;
  for (const std::string& name : file.names()) {
    if (!name.starts_with(kTrainingPrefix))
      bytes += size_in_bytes(file.shape(name), file.dtype(name));
  }
  TableModel model = parse_description(file.path(), description->second, version, bytes);
  if (model.encoder.embeddings() > 0) model.network.embedding.emplace();
  for (nn::Linear& layer : model.network.layers) layer.bias.emplace();

  std::set<std::string> used;
  for_each_stored(model, [&](const std::string& name, Tensor& tensor) {
    if (!file.contains(name)) throw Error(fmt::format("{}: it has no tensor {}", damaged, name));
    tensor = file.read(name);
    used.insert(name);
  });
  for (const std::string& name : file.names()) {
    if (used.contains(name) || name.starts_with(kTrainingPrefix)) continue;
    throw Error(fmt::format("{}: it has no place for tensor '{:.60}'", damaged, name));
  }
  check_model(damaged, model);
  check_finite(damaged, model);
  return model;
}

TrainingRecord load_training_record(const TensorFile& file) {
  checked_version(file);
  TrainingRecord training;
  for (const auto& [key, value] : file.metadata()) {
    if (key.starts_with(kTrainingPrefix))
      training.settings[key.substr(kTrainingPrefix.size())] = value;
  }
  for (const std::string& name : file.names()) {
    if (!name.starts_with(kTrainingPrefix)) continue;
    training.tensors[name.substr(kTrainingPrefix.size())] = file.read(name);
  }
  return training;
}

}  // namespace jiffy::data
