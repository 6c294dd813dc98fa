#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/file.hpp"
#include "jiffy/onnx/onnx.hpp"

// A model as it is kept: functions are expanded, and names have become numbers. `reading/` makes
// one, and `running/` replays it through the translations in `operators/`.

namespace jiffy::onnx {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;
using Tensors = std::vector<Tensor>;

/// The last version of the standard operators whose meanings are known here.
inline constexpr std::int64_t kNewestOpset = 29;

/// The callers add the file's name, or the node's.
template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  throw Error(fmt::format(cause, std::forward<Arguments>(arguments)...));
}

/// Returns `work()`. An error in it gains `context()` in front, and keeps its kind.
template <class Context, class Work>
auto in_context(const Context& context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(context() + ": " + error.what(), error.kind(), error.error_number());
  }
}

/// Text from a file, made fit for a message.
inline std::string unquoted(std::string_view text) {
  const std::string quoted = io::quote(text);
  return quoted.substr(1, quoted.size() - 2);
}

/// The dtype for one of ONNX's codes. Throws if there is none.
DType dtype_for(std::int64_t code);

/// A single number is a list of one. A tensor's place among the constants is in `integers`, and so
/// is a graph's among its node's bodies.
struct Attribute {
  enum class Kind : std::uint8_t { other, integers, reals, texts, tensor, graph };

  std::string name = {};
  Kind kind = Kind::other;
  Integers integers = {};
  Reals reals = {};
  std::vector<std::string> texts = {};
};

/// Where a node finds an input.
struct Operand {
  enum class Origin : std::uint8_t { absent, computed, constant, tree };

  Origin origin = Origin::absent;
  /// A computed value's number, or a place in one of the definition's lists.
  std::size_t index = 0;
};

struct Graph;
struct Operator;

struct Node {
  const Operator* op = nullptr;
  std::int64_t opset = 0;
  /// For errors.
  std::string name;
  std::vector<Operand> inputs;
  /// One that nothing reads is absent.
  std::vector<Operand> outputs;
  std::vector<Attribute> attributes;
  std::vector<Graph> bodies;
  /// The values that no later node reads.
  std::vector<std::size_t> last_reads;
};

/// Its values are numbered from `first` up to `end`, and its inputs come first. A lower number
/// belongs to a graph around it.
struct Graph {
  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t input_count = 0;
  std::vector<Node> nodes = {};
  std::vector<Operand> outputs = {};
};

/// A tensor, or a sequence of them, or neither: an optional value that is absent.
struct Value {
  Value() = default;
  Value(Tensor only, bool only_is_static = false)
      : tensor(std::move(only)), is_static(only_is_static) {}

  Tensor tensor;
  std::optional<Tensors> sequence;
  /// Whether it depends only on constants and shapes. It can then be read, even within a trace.
  bool is_static = false;
};
using Values = std::vector<Value>;

/// A single element as a number that programs compile in. Any other tensor is returned as it is.
Tensor as_literal(const Tensor& x);

struct Definition {
  Description description;
  Graph graph;
  Values constants;
  /// The name of each tensor in the tree.
  std::vector<std::string> tree;
};

}  // namespace jiffy::onnx
