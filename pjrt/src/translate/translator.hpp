#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "jiffy/transform/fixed_program.hpp"
#include "translate/call.hpp"

namespace jiffy::pjrt {

/// The function that a callback's number stands for. It must outlive the program.
using Callbacks = std::function<const primitives::HostFunction&(std::int64_t number)>;

class Translator {
 public:
  Translator(const Module& module, Callbacks callbacks);

  const std::vector<const Type*>& parameters() const { return body_of("main").arguments; }
  std::vector<const Type*> results() const;
  /// The parameters that JAX gives up, and the results that it expects in their place.
  std::vector<FixedProgram::Donation> donations() const;

  Tensors call(std::string_view function, std::span<const Tensor> arguments);
  Tensors run(const Region& region, const Frame* outer, std::span<const Tensor> arguments);

  std::string_view name_of(const Operation& operation) const {
    return module_.names[operation.name].operation;
  }
  const Callbacks& callbacks() const { return callbacks_; }

 private:
  const Operation& function(std::string_view name) const;
  const Region& body_of(std::string_view name) const { return function(name).regions.at(0); }
  Tensors apply(const Operation& operation, const Frame& frame);

  const Module& module_;
  Callbacks callbacks_;
  std::unordered_map<std::string_view, const Operation*> functions_;
  /// For each of the module's names, or null.
  std::vector<const Rule*> rules_;
  int depth_ = 0;
  /// Whether the error on its way out already names an operation.
  bool has_blamed_ = false;
};

}  // namespace jiffy::pjrt
