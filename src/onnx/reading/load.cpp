#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

#include "base/os.hpp"
#include "io/file.hpp"
#include "jiffy/onnx/onnx.hpp"
#include "onnx/operators/operator.hpp"
#include "onnx/reading/elements.hpp"
#include "onnx/reading/rewrites.hpp"
#include "onnx/reading/weights.hpp"

namespace jiffy::onnx {
namespace {

using Path = std::optional<std::string>;

/// The same on every system, since a checkpoint records it.
class Fingerprint {
 public:
  void add(std::uint64_t word) {
    hash_ = (hash_ ^ word) * 0x9E3779B97F4A7C15;
    hash_ ^= hash_ >> 32;
  }
  void add(Bytes bytes) {
    add(bytes.size());
    for (std::size_t at = 0; at < bytes.size(); at += sizeof hash_) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
      add(word);
    }
  }
  void add(const Tensor& x) {
    const std::vector<std::byte> bytes = x.to_bytes();
    add(Bytes(to_string(x.dtype()) + to_string(x.shape())));
    add(Bytes(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = 0;
};

std::vector<Port> ports_of(const std::vector<ValueMessage>& values, bool are_inputs) {
  std::vector<Port> ports;
  ports.reserve(values.size());
  for (const ValueMessage& value : values) {
    ports.push_back({.name = std::string(value.name), .shape = value.shape});
    in_context(
        [&] {
          return fmt::format("{} {}", are_inputs ? "input" : "output", io::quote(value.name));
        },
        [&] {
          if (!value.is_tensor)
            reject("it must be a tensor, not a sequence, a map or an optional value");
          if (are_inputs || value.element_type != 0)
            ports.back().dtype = dtype_for(value.element_type);
        });
  }
  return ports;
}

void count_operators(const Graph& graph, Description& description) {
  for (const Node& node : graph.nodes) {
    ++description.operators[std::string(node.op->name)];
    for (const Graph& body : node.bodies) count_operators(body, description);
  }
}

/// Reads the stored tensors, and divides them between a definition's constants and a model's tree.
class Loader {
 public:
  Loader(Bytes bytes, const Path& path, const LoadOptions& options)
      : elements_(path, bytes.size()), message_(parse_model(bytes)) {
    if (!message_.graph) reject("it is cut short, or is not an ONNX model: it has no graph");
    graph_ = parse_graph(*message_.graph);
    linked_ = link(message_, graph_);
    for (const std::string& name : options.train) chosen_[name] = Standing::trained;
    for (const std::string& name : options.freeze) {
      if (chosen_.try_emplace(name, Standing::frozen).first->second != Standing::frozen)
        reject("{} cannot be both trained and frozen", io::quote(name));
    }
  }

  Model run() && {
    describe();
    definition_->graph = std::move(linked_.graph);
    restore_log_sum_exp(definition_->graph);
    std::vector<std::vector<Use>> uses(linked_.stored.size());
    for (const Use& use : find_uses(definition_->graph)) uses[use.operand->index].push_back(use);
    count_operators(definition_->graph, definition_->description);

    const WeightFinder finder(message_, graph_);
    definition_->constants.resize(uses.size());
    for (std::size_t at = 0; at < uses.size(); ++at) {
      in_context([&] { return "tensor " + io::quote(linked_.stored[at].name); },
                 [&] { place(at, uses[at], finder); });
    }
    if (!chosen_.empty()) reject("it has no tensor named {}", io::quote(chosen_.begin()->first));

    definition_->description.bytes = static_cast<std::int64_t>(elements_.bytes_read());
    definition_->description.fingerprint = fingerprint_.value();
    Model model(std::move(definition_));
    model.weights = std::move(weights_);
    *model.frozen = std::move(frozen_);
    return model;
  }

 private:
  void describe() {
    Description& description = definition_->description;
    description.inputs = ports_of(linked_.inputs, true);
    description.outputs = ports_of(linked_.outputs, false);
    if (description.outputs.empty()) reject("its graph has no outputs");
    description.opset = message_.opsets.contains("") ? message_.opsets.at("") : 0;
    description.producer = message_.producer;
    if (!message_.producer_version.empty())
      description.producer += fmt::format(" {}", message_.producer_version);

    fingerprint_.add(static_cast<std::uint64_t>(description.opset));
    for (const auto* part : {&graph_.nodes, &graph_.inputs, &graph_.outputs}) {
      for (const Bytes bytes : *part) fingerprint_.add(bytes);
    }
    for (const FunctionMessage& function : message_.functions) fingerprint_.add(function.whole);
  }

  /// Two branches may each have a tensor of one name.
  std::string free_name(const std::string& name) {
    std::string result = name;
    while (weights_.contains(result) || frozen_.contains(result))
      result = fmt::format("{}#{}", name, ++repeats_[name] + 1);
    return result;
  }

  void place(std::size_t index, const std::vector<Use>& uses, const WeightFinder& finder) {
    const Stored& stored = linked_.stored[index];
    const Tensor value = elements_.read(stored.message);
    Roles roles = 0;
    for (const Use& use : uses) roles |= use.roles;
    Standing standing = finder.standing_of(stored, value, roles);
    if (const auto chosen = chosen_.extract(stored.name)) {
      standing = chosen.mapped();
      if (standing == Standing::trained &&
          (!is_inexact(value.dtype()) || (roles & kTrainedRoles) == 0))
        reject("it cannot be trained, since it is only a setting, a statistic or an integer");
    }

    // An exporter stores equal tensors once, so a weight may also serve as a statistic or as a
    // setting. Those uses keep the file's value.
    Roles from_tree = standing == Standing::constant ? 0 : kTrainedRoles | kAsDecision;
    if (standing == Standing::frozen) from_tree |= kAsStatistic;
    bool is_constant = !stored.is_initializer;
    for (const Use& use : uses) {
      if ((use.roles & from_tree) == 0) {
        is_constant = true;
      } else {
        *use.operand = {Operand::Origin::tree, definition_->tree.size()};
      }
    }
    fingerprint_.add(Bytes(stored.name));
    if (is_constant) {
      definition_->constants[index] = {as_literal(value), true};
      fingerprint_.add(value);
    }
    if (standing == Standing::constant) return;
    definition_->tree.push_back(free_name(stored.name));
    (standing == Standing::trained ? weights_ : frozen_).emplace(definition_->tree.back(), value);
  }

  ElementReader elements_;
  ModelMessage message_;
  GraphMessage graph_;
  Linked linked_;
  std::map<std::string, Standing> chosen_;
  std::map<std::string, int> repeats_;
  std::shared_ptr<Definition> definition_ = std::make_shared<Definition>();
  std::map<std::string, Tensor> weights_;
  std::map<std::string, Tensor> frozen_;
  Fingerprint fingerprint_;
};

Model load_contents(std::span<const std::byte> contents, const Path& path,
                    const LoadOptions& options) {
  const Bytes bytes(reinterpret_cast<const char*>(contents.data()), contents.size());
  return in_context([&] { return path.value_or("onnx::load"); },
                    [&] { return Loader(bytes, path, options).run(); });
}

}  // namespace

Model load(const std::string& path, const LoadOptions& options) {
  const io::InputFile file(path);
  if (file.size() > INT32_MAX)
    io::refuse(path, "it is not an ONNX model, whose own file is never over 2 GiB");
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first be filled with zeros.
  const auto contents = std::make_unique_for_overwrite<std::byte[]>(file.size());
  const std::span bytes(contents.get(), file.size());
  os::ask_for_huge_pages(bytes.data(), bytes.size());
  file.read_at(0, bytes);
  return load_contents(bytes, path, options);
}

Model load(std::span<const std::byte> bytes, const LoadOptions& options) {
  return load_contents(bytes, std::nullopt, options);
}

}  // namespace jiffy::onnx
