// Reductions and running totals. The common reducers are Jiffy's own, and any other is applied to
// neighbouring pairs until one element is left.

#include <limits>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/scan.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

/// With the reduced axes made one, which comes first.
Tensor as_terms(const Tensor& x, const Integers& axes) {
  Integers order = axes;
  Shape shape{1};
  for (const std::int64_t axis : axes) shape[0] *= x.shape(axis);
  for (const std::int64_t axis : other_axes(x.ndim(), axes)) {
    order.push_back(axis);
    shape.push_back(x.shape(axis));
  }
  return reshape(permute_dims(x, order), shape);
}

Tensors each_part(const Tensors& tensors, const Index& part) {
  Tensors parts;
  parts.reserve(tensors.size());
  for (const Tensor& x : tensors) parts.push_back(x(part));
  return parts;
}

/// It keeps the terms' order, so the reducer need only be associative. There is at least one.
template <class Reducer>
Tensors reduced_in_pairs(Tensors terms, const Reducer& reducer) {
  Tensors tail;
  for (std::int64_t count = terms[0].shape(0);; count /= 2) {
    if (count % 2 == 1) {
      const Tensors last = each_part(terms, -1);
      tail = tail.empty() ? last : reducer(last, tail);
    }
    if (count == 1) return tail;
    terms = reducer(each_part(terms, slice(0, count - 1, 2)), each_part(terms, slice(1, count, 2)));
  }
}

Tensor reduced_by(Combiner combiner, const Tensor& x, const Integers& axes) {
  if (combiner == Combiner::add) return sum(x, axes, x.dtype());
  if (combiner == Combiner::maximum) return max(x, axes);
  if (combiner == Combiner::minimum) return min(x, axes);
  const auto product = [](const Tensors& a, const Tensors& b) { return Tensors{a[0] * b[0]}; };
  return reduced_in_pairs({as_terms(x, axes)}, product)[0];
}

Tensors reduce(const Call& call) {
  const std::span operands(call.operands);
  const std::size_t count = operands.size() / 2;
  return reduced(call, operands.first(count), operands.last(count), call.attribute().integers());
}

template <Tensor (*Find)(const Tensor&, std::optional<std::int64_t>, bool)>
Tensors extreme_position(const Call& call) {
  return {astype(Find(call[0], call.setting("axis"), false), call.result().dtype)};
}

template <Tensor (*Totals)(const Tensor&, std::int64_t)>
Tensors running(const Call& call) {
  const std::int64_t axis = call.setting("axis");
  if (call[0].size() == 0) return {call[0]};
  if (call.setting("reverse") == 0) return {Totals(call[0], axis)};
  return {flip(Totals(flip(call[0], axis), axis), axis)};
}

Tensor sums_along(const Tensor& x, std::int64_t axis) {
  return cumulative_sum(x, axis, {.dtype = x.dtype()});
}

Tensor products_along(const Tensor& x, std::int64_t axis) {
  return cumulative_prod(x, axis, {.dtype = x.dtype()});
}

/// `Start` is the combiner whose identity the function shares.
template <Tensor (*Function)(const Tensor&, const Tensor&), Combiner Start>
Tensor totals_along(const Tensor& x, std::int64_t axis) {
  const Tensor terms = moveaxis(x, axis, 0);
  const auto step = [](const Tensor& total, const Tensor& term) {
    const Tensor next = Function(total, term);
    return std::pair(next, next);
  };
  const Tensor start = broadcast_to(identity_of(Start, x.dtype()), terms(0).shape());
  return moveaxis(scan(step, start, terms).second, 0, axis);
}

constexpr auto kReductionRules = std::to_array<Rule>({
    {"reduce_v1", reduce},
    {"jiffy.argmax", extreme_position<argmax>},
    {"jiffy.argmin", extreme_position<argmin>},
    {"jiffy.cumsum", running<sums_along>},
    {"jiffy.cumprod", running<products_along>},
    {"jiffy.cummax", running<totals_along<maximum, Combiner::maximum>>},
    {"jiffy.cummin", running<totals_along<minimum, Combiner::minimum>>},
    {"jiffy.cumlogsumexp", running<totals_along<logaddexp, Combiner::maximum>>},
});

}  // namespace

std::span<const Rule> reduction_rules() { return kReductionRules; }

std::optional<Combiner> combiner_of(const Call& call, const Region& region) {
  if (region.arguments.size() != 2 || region.operations.empty()) return std::nullopt;
  const std::vector<ValueId>& returned = region.operations.back().operands;
  const ValueId a = region.first;
  const ValueId b = a + 1;
  if (returned == std::vector{b}) return Combiner::second;
  const Operation& only = region.operations.front();
  if (returned != std::vector{only.first_result} || only.results.size() != 1 ||
      (only.operands != std::vector{a, b} && only.operands != std::vector{b, a})) {
    return std::nullopt;
  }
  const std::string_view name = call.name_of(only);
  const DType dtype = only.results[0]->dtype;
  if (dtype == bool_ && (name == "or_v1" || name == "add_v1")) return Combiner::maximum;
  if (dtype == bool_ && (name == "and_v1" || name == "multiply_v1")) return Combiner::minimum;
  if (name == "add_v1") return Combiner::add;
  if (name == "multiply_v1") return Combiner::multiply;
  if (name == "maximum_v1") return Combiner::maximum;
  if (name == "minimum_v1") return Combiner::minimum;
  return std::nullopt;
}

Tensor identity_of(Combiner combiner, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (combiner == Combiner::add)
    return is_inexact(dtype) ? full({}, -0.0, dtype) : zeros({}, dtype);
  if (combiner == Combiner::multiply) return ones({}, dtype);
  const bool is_least = combiner == Combiner::maximum;
  if (dtype == bool_) return full({}, !is_least, dtype);
  if (!is_integer(dtype)) return full({}, is_least ? -kInfinity : kInfinity, dtype);
  return is_least ? full({}, iinfo(dtype).min, dtype) : full({}, iinfo(dtype).max, dtype);
}

Tensors reduced(const Call& call, std::span<const Tensor> inputs, std::span<const Tensor> initial,
                const Integers& axes) {
  const Region& region = call.region();
  Tensors starts;
  for (const Tensor& x : initial)
    starts.push_back(broadcast_to(x, call.result(starts.size()).shape));
  if (inputs[0].size() == 0) return starts;

  if (const auto combiner = combiner_of(call, region); combiner && combiner != Combiner::second) {
    const DType dtype = starts[0].dtype();
    const Tensor total = reduced_by(*combiner, astype(inputs[0], dtype), axes);
    const std::optional<double> start = primitives::known_value(initial[0]);
    // A double cannot tell the ends of a 64-bit integer's range from their neighbours.
    const bool is_exact = is_floating(dtype) || size_of(dtype) < 8 || start == 0;
    if (start && is_exact && start == primitives::known_value(identity_of(*combiner, dtype)))
      return {total};
    return {combined(*combiner, starts[0], total)};
  }
  const auto reducer = [&](const Tensors& a, const Tensors& b) {
    return call.run_on_elements(region, joined(a, b));
  };
  Tensors terms;
  terms.reserve(inputs.size());
  for (const Tensor& x : inputs) terms.push_back(as_terms(x, axes));
  return reducer(starts, reduced_in_pairs(std::move(terms), reducer));
}

}  // namespace jiffy::pjrt
