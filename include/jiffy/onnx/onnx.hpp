#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/signature.hpp"

// Models in ONNX's format, as ordinary tensor operations.

namespace jiffy::onnx {

/// An axis of an input or an output. Without an extent it is symbolic, and may have a name.
struct Dimension {
  std::optional<std::int64_t> extent = {};
  std::string name = {};
};

/// What a file declares of one input or output. An input always has a dtype.
struct Port {
  std::string name = {};
  std::optional<DType> dtype = {};
  std::optional<std::vector<Dimension>> shape = {};
};

/// "float32[batch, 3]". What the file leaves out is a question mark.
std::string type_of(const Port& port);

struct Description {
  /// In the order of a call. One that has a value in the file is not among them.
  std::vector<Port> inputs = {};
  std::vector<Port> outputs = {};
  /// The version of the standard operators.
  std::int64_t opset = 0;
  /// The name and version of the program that wrote it.
  std::string producer = {};
  /// How many nodes run each operator, once functions are expanded.
  std::map<std::string, std::int64_t> operators = {};
  /// The size of all the tensors in the file.
  std::int64_t bytes = 0;
  /// A hash of all but the model's tree. Two models with the same one can share a program.
  std::uint64_t fingerprint = 0;
};

/// A file does not say which of its tensors are weights, so `load` goes by how each is used. These
/// name the exceptions.
struct LoadOptions {
  std::vector<std::string> train = {};
  std::vector<std::string> freeze = {};
};

struct Definition;

/// A graph and its weights. As a tree it is `weights` and `frozen`, and a tensor's path is its name
/// in the file. Outside any transform, a call is compiled as if by `jit`, unless the graph needs
/// the values of its inputs to know its shapes. Copies share the graph and those programs.
class Model {
 public:
  std::map<std::string, Tensor> weights;
  /// In the tree, but not trained: a batch norm's statistics, say.
  Frozen<std::map<std::string, Tensor>> frozen;

  /// It has no graph until a loaded one is assigned to it.
  Model() = default;
  explicit Model(std::shared_ptr<const Definition> definition);

  const Description& description() const;

  /// The output of a graph that has one. An input is converted to its declared dtype, unless that
  /// is an integer or a bool, and could lose its value.
  template <std::convertible_to<Tensor>... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    return call<1>(inputs...)[0];
  }

  /// All of `Count` outputs: `auto [y, h, c] = model.call<3>(x, h0, c0)`.
  template <std::size_t Count, std::convertible_to<Tensor>... Inputs>
  std::array<Tensor, Count> call(const Inputs&... inputs) const {
    check_output_count(Count);
    std::array<Tensor, Count> outputs;
    std::ranges::move(run({Tensor(inputs)...}), outputs.begin());
    return outputs;
  }

  /// For any numbers of inputs and outputs.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs) const;
  /// For a graph that draws random numbers.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs, Rng& rng) const;

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool is_frozen) {
    detail::walk(self.fingerprint_, visitor);
    detail::walk(self.weights, visitor, is_frozen);
    detail::walk(self.frozen, visitor, is_frozen);
  }

 private:
  class Compiled;

  const Definition& definition() const;
  void check_output_count(std::size_t count) const;

  std::shared_ptr<const Definition> definition_;
  std::shared_ptr<Compiled> compiled_;
  std::uint64_t fingerprint_ = 0;
};

/// Reads a model, and any external data that lies within its folder. One with operators that Jiffy
/// lacks is an error, which names them all.
Model load(const std::string& path, const LoadOptions& options = {});
/// From a file's contents, which cannot refer to external data.
Model load(std::span<const std::byte> bytes, const LoadOptions& options = {});

}  // namespace jiffy::onnx

/// A transform takes a model itself, as in `jit(model)`, for a function of one tensor.
template <>
struct jiffy::detail::SignatureOf<jiffy::onnx::Model> {
  using type = Tensor(const Tensor&);
};
