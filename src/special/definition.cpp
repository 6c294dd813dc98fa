#include "special/definition.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/transform/jvp.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/derivative.hpp"

namespace jiffy::special {

struct Function::Settings {
  const Function* function;
  std::int64_t variant;
  bool is_auxiliary;
  /// The arguments that it is differentiated in, in order, each as often as it is.
  std::vector<std::int64_t> derivatives = {};

  static Settings decode(Dims encoded) {
    return {std::bit_cast<const Function*>(encoded[0]),
            encoded[1],
            encoded[2] != 0,
            {encoded.begin() + 3, encoded.end()}};
  }

  Tensor applied_to(Arguments arguments) const {
    std::vector<std::int64_t> encoded{std::bit_cast<std::int64_t>(function), variant,
                                      is_auxiliary ? 1 : 0};
    for (const std::int64_t at : derivatives) encoded.push_back(at);
    return apply_composite(function->composite_, arguments, encoded)[0];
  }

  /// The formula, with the first few of those derivatives taken.
  Tensor formula(std::vector<Tensor> x, std::size_t order) const {
    if (order == 0) return function->definition_.formula({x, variant});
    const auto at = static_cast<std::size_t>(derivatives[order - 1]);
    const Tensor point = x[at];
    const auto along = [&](const Tensor& moved) {
      x[at] = moved;
      return formula(x, order - 1);
    };
    return jvp(along, point, where(isnan(point), point, 1)).second;
  }
};

Tensor with_promoted(const char* name, std::initializer_list<Tensor> operands,
                     const std::function<Tensor(Arguments)>& function) {
  detail::Type type = detail::type_of(*operands.begin());
  Shape shape;
  for (const Tensor& x : operands) {
    detail::refuse_complex(name, x.dtype());
    type = detail::promote(name, type, detail::type_of(x));
    shape = detail::common_shape(name, shape, x.shape());
  }
  if (!is_floating(type.dtype)) type.dtype = type.weak ? float64 : float32;
  const detail::AuxiliaryScope auxiliary(type.weak || detail::AuxiliaryScope::applies());
  std::vector<Tensor> arguments;
  for (const Tensor& x : operands)
    arguments.push_back(detail::widened(detail::as_operand(name, x, {type.dtype, false}, shape)));
  return detail::weak_if(type.weak, astype(function(arguments), type.dtype));
}

Tensor Function::operator()(std::initializer_list<Tensor> operands, std::int64_t variant) const {
  return with_promoted(definition_.name, operands, [&](Arguments x) {
    return Settings{this, variant, detail::AuxiliaryScope::applies()}.applied_to(x);
  });
}

std::vector<Tensor> Function::expand(Arguments arguments, Dims encoded) {
  const Settings settings = Settings::decode(encoded);
  const DType dtype = arguments[0].dtype();
  const detail::AuxiliaryScope auxiliary(settings.is_auxiliary || dtype != float64);
  // Each derivative of an approximation has fewer right digits.
  const bool is_wide = settings.function->definition_.is_wide || !settings.derivatives.empty();
  std::vector<Tensor> x;
  for (const Tensor& argument : arguments) x.push_back(astype(argument, is_wide ? float64 : dtype));
  return {astype(settings.formula(x, settings.derivatives.size()), dtype)};
}

std::vector<Tensor> Function::push_forward(const detail::Application& use, Arguments tangents) {
  const Settings settings = Settings::decode(use.settings);
  const detail::AuxiliaryScope auxiliary(settings.is_auxiliary);
  const auto closed_form = settings.function->definition_.partial;
  Tensor total;
  for (std::size_t at = 0; at < tangents.size(); ++at) {
    if (!tangents[at].has_value()) continue;
    Tensor partial;
    if (closed_form != nullptr && settings.derivatives.empty())
      partial = closed_form({use.arguments, settings.variant, use.results[0], at});
    if (!partial.has_value()) {
      Settings further = settings;
      further.derivatives.push_back(static_cast<std::int64_t>(at));
      std::ranges::sort(further.derivatives);
      partial = further.applied_to(use.arguments);
    }
    total = detail::plus(total, tangents[at] * partial);
  }
  return {total};
}

}  // namespace jiffy::special
