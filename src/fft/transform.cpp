// The composite transforms the second axis from the end. Its settings are a `Kind`, a `Divisor` and
// the length.

#include "fft/transform.hpp"

#include <array>
#include <cmath>
#include <complex>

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

struct Settings {
  Kind kind;
  Divisor divisor;
  std::int64_t length;

  static Settings decode(Dims words) {
    return {static_cast<Kind>(words[0]), static_cast<Divisor>(words[1]), words[2]};
  }
};

double scale_of(Divisor divisor, std::int64_t length) {
  const auto count = static_cast<double>(length);
  return divisor == Divisor::one ? 1 : 1 / (divisor == Divisor::length ? count : std::sqrt(count));
}

/// For a column of the terms of a real transform, how many of the whole transform's each stands
/// for.
Tensor multiplicities(std::int64_t length, DType dtype) {
  const Tensor places = expand_dims(arange(length / 2 + 1), -1);
  return where((places == 0) | (2 * places == length), ones({}, real_dtype(dtype)), 2);
}

std::vector<Tensor> expand_transform(std::span<const Tensor> arguments, Dims words) {
  const auto [kind, divisor, length] = Settings::decode(words);
  Shape shape = arguments[0].shape();
  const std::size_t axis = shape.size() - 2;
  Tensor x = jiffy::reshape(arguments[0],
                            {element_count(Dims(shape).first(axis)), shape[axis], shape.back()});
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
  if (divisor != Divisor::one) x *= scale_of(divisor, length);
  shape[axis] = x.shape(1);
  return {jiffy::reshape(x, shape)};
}

/// A complex array has one more axis here, of its two parts.
template <class T>
void run_on_host(Kind kind, Divisor divisor, const graph::HostArray& from,
                 const graph::HostArray& to) {
  using Complex = std::complex<T>;
  const Dims shape = kind == Kind::to_reals ? to.shape : from.shape;
  const std::size_t axis = shape.size() - (kind == Kind::forward || kind == Kind::backward ? 3 : 2);
  const std::int64_t outer = element_count(shape.first(axis));
  const std::int64_t length = shape[axis];
  const auto scale = static_cast<T>(scale_of(divisor, length));
  const auto* terms = reinterpret_cast<const Complex*>(from.first);
  auto* results = reinterpret_cast<Complex*>(to.first);
  if (kind == Kind::from_reals) {
    transform_reals(reinterpret_cast<const T*>(from.first), results, outer, length, scale);
  } else if (kind == Kind::to_reals) {
    transform_to_reals(terms, reinterpret_cast<T*>(to.first), outer, length, scale);
  } else {
    transform_complex(terms, results, outer, length, shape[axis + 1], kind == Kind::backward,
                      scale);
  }
}

template <Kind TheKind, Divisor TheDivisor>
void routine(std::span<const graph::HostArray> arguments,
             std::span<const graph::HostArray> results) {
  const auto run = results[0].dtype == float64 ? run_on_host<double> : run_on_host<float>;
  run(TheKind, TheDivisor, arguments[0], results[0]);
}

template <Kind TheKind>
constexpr std::array<graph::Routine, 3> kRoutinesOf{routine<TheKind, Divisor::one>,
                                                    routine<TheKind, Divisor::root_of_length>,
                                                    routine<TheKind, Divisor::length>};

graph::Routine choose_routine(std::span<const Tensor> /*arguments*/, Dims words) {
  constexpr std::array kRoutines{kRoutinesOf<Kind::forward>, kRoutinesOf<Kind::backward>,
                                 kRoutinesOf<Kind::from_reals>, kRoutinesOf<Kind::to_reals>};
  return kRoutines[static_cast<std::size_t>(words[0])][static_cast<std::size_t>(words[1])];
}

Tensor apply(const Tensor& x, const Settings& settings);

std::vector<Tensor> push_transform(const Application& use, std::span<const Tensor> tangents) {
  return {apply(tangents[0], Settings::decode(use.settings))};
}

std::vector<Tensor> pull_transform(const Application& use, std::span<const Tensor> cotangents,
                                   const std::vector<bool>& /*wanted*/) {
  const auto [kind, divisor, length] = Settings::decode(use.settings);
  const Tensor& t = cotangents[0];
  if (kind == Kind::from_reals)
    return {apply(t / multiplicities(length, t.dtype()), {Kind::to_reals, divisor, length})};
  if (kind == Kind::to_reals)
    return {apply(t, {Kind::from_reals, divisor, length}) * multiplicities(length, t.dtype())};
  return {apply(t, {kind == Kind::forward ? Kind::backward : Kind::forward, divisor, length})};
}

constexpr detail::Composite kTransform{.name = "fft",
                                       .expand = expand_transform,
                                       .push_forward = push_transform,
                                       .pull_back = pull_transform,
                                       .routine = choose_routine};

Tensor apply(const Tensor& x, const Settings& settings) {
  const std::array words{static_cast<std::int64_t>(settings.kind),
                         static_cast<std::int64_t>(settings.divisor), settings.length};
  return detail::apply_composite(kTransform, {&x, 1}, words)[0];
}

}  // namespace

Tensor transform_along(const Tensor& x, std::size_t axis, std::int64_t length, Kind kind,
                       Divisor divisor) {
  Shape shape = x.shape();
  const std::size_t last = shape.size() - 1;
  const std::int64_t inner = element_count(Dims(shape).subspan(axis + 1));
  const bool is_complex_to_complex = kind == Kind::forward || kind == Kind::backward;
  if (inner != 1 && !(is_complex_to_complex && suits_columns(length, inner))) {
    const Tensor rows = detail::move_axes(x, axis, last);
    return detail::move_axes(transform_along(rows, last, length, kind, divisor), last, axis);
  }
  const Tensor result =
      apply(jiffy::reshape(x, {element_count(Dims(shape).first(axis)), shape[axis], inner}),
            {kind, divisor, length});
  shape[axis] = result.shape(1);
  return jiffy::reshape(result, shape);
}

}  // namespace jiffy::fft
