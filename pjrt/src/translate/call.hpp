#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/module.hpp"
#include "jiffy/transform/primitives.hpp"

// A program is translated by running it on traced tensors. Each operation has a rule, which records
// what XLA means by it in Jiffy's functions. A token is a bool scalar.

namespace jiffy::pjrt {

using primitives::ArrayType;
using Tensors = std::vector<Tensor>;
using Integers = std::vector<std::int64_t>;

class Translator;

/// The values of a region that is being run. A trace may not change the tensors of the code around
/// it, so each run of a region has its own.
struct Frame {
  const Tensor& operator[](ValueId id) const {
    return id >= region.first ? values[id - region.first] : (*outer)[id];
  }

  const Region& region;
  const Frame* outer;
  Tensors values;
};

/// For what is valid StableHLO, but has no translation.
class Unsupported : public Error {
 public:
  explicit Unsupported(const std::string& message) : Error(message) {}
};

/// Throws `Unsupported` unless it is a tensor's or a token's.
ArrayType array_type(const Type& type);

/// An operation with its operands, as a rule sees it.
struct Call {
  const Tensor& operator[](std::size_t at) const { return operands.at(at); }
  ArrayType result(std::size_t at = 0) const { return array_type(*operation.results.at(at)); }
  const Region& region(std::size_t at = 0) const { return operation.regions.at(at); }

  /// All of them, in the alphabetical order of their names.
  template <std::size_t Count>
  std::array<const Attribute*, Count> attributes() const {
    if (operation.attributes.size() != Count) throw Error("its attributes are not those expected");
    std::array<const Attribute*, Count> all{};
    for (std::size_t at = 0; at < Count; ++at) all[at] = operation.attributes[at];
    return all;
  }
  const Attribute& attribute() const { return *attributes<1>()[0]; }
  /// One of the integers that `jiffy_jax` gave a custom call.
  std::int64_t setting(std::string_view name) const;

  /// Runs one of the operation's regions.
  Tensors run(const Region& region, std::span<const Tensor> arguments) const;
  /// Runs a region of scalars at each position of some tensors of one shape.
  Tensors run_on_elements(const Region& region, std::span<const Tensor> arguments) const;
  /// As VHLO has it: "add_v1".
  std::string_view name_of(const Operation& other) const;

  Translator& translator;
  const Frame& frame;
  const Operation& operation;
  Tensors operands;
};

struct Rule {
  /// VHLO's, with its version; or a custom call's target.
  std::string_view name;
  Tensors (*apply)(const Call& call);
};

// Each is in the file of that name.
std::span<const Rule> algebra_rules();
std::span<const Rule> bit_rules();
std::span<const Rule> control_rules();
std::span<const Rule> elementwise_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> shape_rules();
std::span<const Rule> sorting_rules();
std::span<const Rule> window_rules();

template <Tensor (*Function)(const Tensor&)>
Tensors unary(const Call& call) {
  return {Function(call[0])};
}
template <Tensor (*Function)(const Tensor&, const Tensor&)>
Tensors binary(const Call& call) {
  return {Function(call[0], call[1])};
}
inline Tensors pass_on(const Call& call) { return call.operands; }

}  // namespace jiffy::pjrt
