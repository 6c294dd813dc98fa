#include "fft/transform.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <utility>

#include "fft/expansion.hpp"
#include "fft/host/transforms.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy::fft {
namespace {

using detail::Application;

/// All that a routine is not told by its arrays.
struct Variant {
  static constexpr std::int64_t kCount = 24;

  static constexpr Variant numbered(std::int64_t number) {
    return {static_cast<Kind>(number % 4), static_cast<Divisor>(number / 4 % 3), number >= 12};
  }
  std::int64_t number() const {
    return static_cast<std::int64_t>(kind) + 4 * static_cast<std::int64_t>(divisor) +
           (is_in_columns ? 12 : 0);
  }
  /// The axis that it transforms, of so many.
  std::size_t axis_of(std::size_t rank) const { return rank - (is_in_columns ? 2 : 1); }

  Kind kind;
  Divisor divisor;
  /// Only from complex to complex.
  bool is_in_columns;
};

double scale_of(Divisor divisor, std::int64_t length) {
  const auto count = static_cast<double>(length);
  return divisor == Divisor::one ? 1 : 1 / (divisor == Divisor::length ? count : std::sqrt(count));
}

/// The elements before an axis, along it, and after it.
Shape as_three_axes(Dims shape, std::size_t axis) {
  return {element_count(shape.first(axis)), shape[axis], element_count(shape.subspan(axis + 1))};
}

/// For each term of a real transform, how many of the whole transform's it stands for.
Tensor multiplicities(std::int64_t length, DType dtype) {
  const Tensor places = arange(length / 2 + 1);
  return where((places == 0) | (2 * places == length), ones({}, real_dtype(dtype)), 2);
}

// The composite's settings are the number of its variant, and the length.

std::vector<Tensor> expand_transform(std::span<const Tensor> arguments, Dims settings) {
  const Variant variant = Variant::numbered(settings[0]);
  const Kind kind = variant.kind;
  const std::int64_t length = settings[1];
  Shape shape = arguments[0].shape();
  const std::size_t axis = variant.axis_of(shape.size());
  Tensor x = jiffy::reshape(arguments[0], as_three_axes(shape, axis));
  if (kind == Kind::to_reals) {
    // The weights go by slices, since a table of them would be computed even for the routine.
    const auto part = [&](std::int64_t start, std::int64_t stop) {
      return x(slice(), slice(start, stop));
    };
    const std::int64_t unpaired = (length + 1) / 2;
    x = concat({real(part(0, 1)), 2 * part(1, unpaired), real(part(unpaired, length)),
                zeros({x.shape(0), length - x.shape(1), x.shape(2)}, x.dtype())},
               1);
  }
  x = expanded_transform(x, kind == Kind::backward || kind == Kind::to_reals);
  if (kind == Kind::to_reals) x = real(x);
  if (kind == Kind::from_reals) x = x(slice(), slice(0, length / 2 + 1));
  if (variant.divisor != Divisor::one) x *= scale_of(variant.divisor, length);
  shape[axis] = x.shape(1);
  return {jiffy::reshape(x, shape)};
}

template <class T>
void run_on_host(Variant variant, const graph::HostArray& from, const graph::HostArray& to) {
  using Complex = std::complex<T>;
  const Kind kind = variant.kind;
  // A complex array has one more axis here, of its two parts.
  const Dims shape = kind == Kind::to_reals     ? Dims(to.shape)
                     : kind == Kind::from_reals ? Dims(from.shape)
                                                : Dims(from.shape).first(from.shape.size() - 1);
  const Shape extents = as_three_axes(shape, variant.axis_of(shape.size()));
  const std::int64_t outer = extents[0];
  const std::int64_t length = extents[1];
  const auto scale = static_cast<T>(scale_of(variant.divisor, length));
  const auto* terms = reinterpret_cast<const Complex*>(from.first);
  auto* results = reinterpret_cast<Complex*>(to.first);
  if (kind == Kind::from_reals) {
    transform_reals(reinterpret_cast<const T*>(from.first), results, outer, length, scale);
  } else if (kind == Kind::to_reals) {
    transform_to_reals(terms, reinterpret_cast<T*>(to.first), outer, length, scale);
  } else {
    transform_complex(terms, results, outer, length, extents[2], kind == Kind::backward, scale);
  }
}

template <std::int64_t Number>
void routine(std::span<const graph::HostArray> arguments,
             std::span<const graph::HostArray> results) {
  const auto run = results[0].dtype == float64 ? run_on_host<double> : run_on_host<float>;
  run(Variant::numbered(Number), arguments[0], results[0]);
}

graph::Routine choose_routine(std::span<const Tensor> /*arguments*/, Dims settings) {
  static constexpr auto kRoutines =
      []<std::int64_t... Number>(std::integer_sequence<std::int64_t, Number...>) {
        return std::to_array<graph::Routine>({routine<Number>...});
      }(std::make_integer_sequence<std::int64_t, Variant::kCount>());
  return kRoutines[static_cast<std::size_t>(settings[0])];
}

Tensor apply_transform(const Tensor& x, Variant variant, std::int64_t length);

std::vector<Tensor> push_transform(const Application& use, std::span<const Tensor> tangents) {
  return {apply_transform(tangents[0], Variant::numbered(use.settings[0]), use.settings[1])};
}

std::vector<Tensor> pull_transform(const Application& use, std::span<const Tensor> cotangents,
                                   const std::vector<bool>& /*wanted*/) {
  const Variant own = Variant::numbered(use.settings[0]);
  const std::int64_t length = use.settings[1];
  const auto adjoint = [&](Kind kind, const Tensor& x) {
    return apply_transform(x, {kind, own.divisor, own.is_in_columns}, length);
  };
  const Tensor& t = cotangents[0];
  if (own.kind == Kind::from_reals)
    return {adjoint(Kind::to_reals, t * (1 / multiplicities(length, t.dtype())))};
  if (own.kind == Kind::to_reals)
    return {adjoint(Kind::from_reals, t) * multiplicities(length, t.dtype())};
  return {adjoint(own.kind == Kind::forward ? Kind::backward : Kind::forward, t)};
}

constexpr detail::Composite kTransform{.name = "fft",
                                       .expand = expand_transform,
                                       .push_forward = push_transform,
                                       .pull_back = pull_transform,
                                       .routine = choose_routine};

Tensor apply_transform(const Tensor& x, Variant variant, std::int64_t length) {
  return detail::apply_composite(kTransform, {&x, 1}, std::array{variant.number(), length})[0];
}

}  // namespace

Tensor transform_along(const Tensor& x, std::size_t axis, std::int64_t length, Kind kind,
                       Divisor divisor) {
  const std::size_t last = x.shape().size() - 1;
  const std::int64_t inner = as_three_axes(x.shape(), axis)[2];
  if ((kind == Kind::forward || kind == Kind::backward) && suits_columns(length, inner)) {
    Shape matrices(Dims(x.shape()).first(axis + 1));
    matrices.push_back(inner);
    const Tensor result =
        apply_transform(jiffy::reshape(x, matrices), {kind, divisor, true}, length);
    return jiffy::reshape(result, x.shape());
  }
  const Tensor rows = detail::move_axes(x, axis, last);
  return detail::move_axes(apply_transform(rows, {kind, divisor, false}, length), last, axis);
}

}  // namespace jiffy::fft
