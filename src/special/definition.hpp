#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>

#include "tensor/composite.hpp"

// How a formula becomes a function that users call.
//
// A formula has no branches: it computes each of its cases everywhere, and selects. Reverse mode
// would carry a NaN out of a case that was not selected, so a function is a composite, and a
// derivative multiplies by its partial derivatives. One that has no closed form is a composite too,
// whose expansion is the formula's forward-mode derivative.

namespace jiffy::special {

/// They have one shape, and are all float32 or all float64.
using Arguments = std::span<const Tensor>;

/// One use of a function. `variant` tells apart the members of a family, as `polygamma`'s order.
struct Use {
  Arguments x;
  std::int64_t variant = 0;
  /// These are for a partial derivative: the function's value, and the argument that varies.
  Tensor result = {};
  std::size_t at = 0;
};

struct Definition {
  const char* name;
  Tensor (*formula)(const Use& use);
  /// It has no value, or this is null, where the formula is to be differentiated.
  Tensor (*partial)(const Use& use) = nullptr;
  /// Whether the formula works in float64, whatever the result's dtype.
  bool is_wide = false;
};

/// `function` of the operands, once they are promoted and broadcast. Errors show the `name`.
Tensor with_promoted(const char* name, std::initializer_list<Tensor> operands,
                     const std::function<Tensor(Arguments)>& function);

/// The composite that stands for a definition, and for its derivatives.
class Function {
 public:
  explicit constexpr Function(const Definition& definition)
      : definition_(definition),
        composite_{.name = definition.name, .expand = expand, .push_forward = push_forward} {}

  Tensor operator()(std::initializer_list<Tensor> operands, std::int64_t variant = 0) const;

 private:
  struct Settings;

  static std::vector<Tensor> expand(Arguments arguments, Dims encoded);
  static std::vector<Tensor> push_forward(const detail::Application& use, Arguments tangents);

  Definition definition_;
  detail::Composite composite_;
};

}  // namespace jiffy::special
