#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "jiffy/base/dtype.hpp"

// A program as JAX sends it: StableHLO's operations in their versioned form, VHLO, as MLIR
// bytecode.

namespace jiffy::pjrt {

struct Type {
  enum class Kind : std::uint8_t { element, tensor, token, unsupported };

  Kind kind = Kind::unsupported;
  DType dtype = bool_;
  /// A tensor's. No extent is negative, and their product fits in 48 bits.
  std::vector<std::int64_t> shape = {};
  /// What an unsupported one is called.
  std::string_view name = "this type";
};

/// Whatever a kind of attribute does not have is left empty.
struct Attribute {
  /// An integer, a bool or an enumerator.
  std::int64_t number = 0;
  /// A string, or a tensor's bytes.
  std::string_view text = {};
  /// A tensor's.
  const Type* type = nullptr;
  /// An array's elements; or a dictionary's keys and values, by turns.
  std::vector<const Attribute*> items = {};

  /// A dictionary's value, or null.
  const Attribute* find(std::string_view key) const;
  /// A tensor's elements in row-major order, with a byte for each bool; or just one, if they are
  /// all alike.
  std::vector<std::byte> bytes() const;
  /// The elements of an int64 or bool tensor.
  std::vector<std::int64_t> integers() const;
};

/// Values are numbered from 0 within a function. A region's numbers follow all those of the region
/// around it, unless it uses none of them, in which case they may start again.
using ValueId = std::uint32_t;

struct Region;

struct Operation {
  /// Its place in `Module::names`.
  std::size_t name = 0;
  /// In the alphabetical order of their names. Only VHLO's operations have any.
  std::span<const Attribute* const> attributes = {};
  std::vector<ValueId> operands = {};
  ValueId first_result = 0;
  std::vector<const Type*> results = {};
  std::vector<Region> regions;
};

/// One block. Each operand in it is defined before its use.
struct Region {
  /// Its first argument, or else its first result.
  ValueId first = 0;
  ValueId value_count = 0;
  std::vector<const Type*> arguments;
  std::vector<Operation> operations;
};

/// It points into the bytes that it was read from.
struct Module {
  struct Name {
    std::string_view dialect;
    std::string_view operation;
  };

  std::vector<Name> names;
  /// Its functions, among other operations.
  Region body;

  // What the operations point to.
  std::deque<Type> types;
  std::deque<Attribute> attributes;
  std::deque<std::vector<const Attribute*>> attribute_lists;
};

/// Throws a `jiffy::Error` for anything that is not bytecode of version 6.
void read_module(std::string_view bytes, Module& module);

}  // namespace jiffy::pjrt
