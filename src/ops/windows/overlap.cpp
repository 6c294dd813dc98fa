// With a stride, the taps fall into *phases*, each of which adds to its own evenly spaced elements.
// Within a phase, an element is a sum of `depth` terms, which lie on a diagonal of taps and
// positions. Near the ends that diagonal leaves the array, and a mask drops what it finds there.

#include "ops/windows/overlap.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

using graph::View;

/// Up to this many products for each term are cheaper to make where they are added than to store.
constexpr std::int64_t kMostUnstoredProducts = 3;

/// Neighbouring phases of one slide that have the same depth. Term `m` of element `q` of phase `r`
/// is tap `first + r + m * period` of the window at `q - m * shift`.
struct Phases {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t depth = 1;
  std::int64_t period = 0;
  std::int64_t shift = 0;

  std::int64_t overhang() const { return (depth - 1) * shift; }
};

std::vector<Phases> phases_of(const Slide& slide, std::int64_t positions) {
  const std::int64_t common = std::gcd(slide.stride, slide.dilation);
  const std::int64_t shift = slide.dilation / common;
  // With few enough windows, no two taps ever meet.
  const std::int64_t period =
      shift < positions ? std::min(slide.stride / common, slide.size) : slide.size;
  std::vector<Phases> all;
  for (std::int64_t first = 0; first < period; ++first) {
    const std::int64_t depth = ceil_div(slide.size - first, period);
    const bool extends_last = first > 0 && all.back().depth == depth &&
                              (all.back().count * slide.dilation < slide.stride ||
                               stretched(positions, slide.stride) <= slide.dilation);
    if (extends_last) {
      ++all.back().count;
    } else {
      all.push_back({first, 1, depth, period, shift});
    }
  }
  return all;
}

/// An array, and how it moves along the other axes, the taps and the positions.
struct Laid {
  Tensor source;
  View view;
};

/// Sums the terms of one group of phases of each slide at a time.
class OverlapAdder {
 public:
  OverlapAdder(Dims others, Dims positions, std::span<const Slide> slides)
      : others_(others), positions_(positions), slides_(slides) {
    for (std::size_t at = 0; at < slides.size(); ++at)
      phases_.push_back(phases_of(slides[at], positions[at]));
  }

  /// For [others..., taps..., positions...]. Its diagonals run on into the neighbouring rows.
  Laid flattened(const Tensor& terms) const {
    const Dims inner = Dims(terms.shape()).subspan(others_.size());
    Shape shape = others_;
    shape.push_back(element_count(inner));
    View view = over_others(shape);
    for (const std::int64_t stride : row_major(inner))
      view.walks.push_back({others_.size(), stride});
    return {detail::reshape(terms, shape), view};
  }

  /// For [others..., positions...]. Its diagonals run on into zeros.
  Laid bordered(const Tensor& x) const {
    std::vector<Slide> borders;
    borders.reserve(slides_.size());
    for (std::size_t at = 0; at < slides_.size(); ++at)
      borders.push_back({.axis = others_.size() + at, .before = border(at), .after = border(at)});
    return within_borders(padded("overlap_add", x, borders));
  }

  /// For [others..., taps...].
  Laid by_taps(const Tensor& weight) const {
    View view = over_others(weight.shape(), slides_.size());
    for (std::size_t at = 0; at < slides_.size(); ++at)
      view.walks.push_back({others_.size() + at, 1});
    view.walks.resize(others_.size() + 2 * slides_.size());
    return {weight, view};
  }

  /// The current phases' terms: [others..., (elements, phases) of each slide..., depths...].
  Tensor diagonals(const Laid& laid) const {
    const std::size_t rank = others_.size();
    View view = laid.view;
    view.walks.resize(rank);
    Shape shape = others_;
    const auto add = [&](std::int64_t extent, std::size_t axis, std::int64_t step) {
      shape.push_back(extent);
      view.add_axis(extent, axis, step);
    };
    for (const bool is_depth : {false, true}) {
      for (std::size_t at = 0; at < slides_.size(); ++at) {
        const Phases& phases = current_[at];
        const View::Walk tap = laid.view.walks[rank + at];
        const View::Walk position = laid.view.walks[rank + slides_.size() + at];
        if (is_depth) {
          add(phases.depth, tap.moves() ? tap.axis : position.axis,
              phases.period * tap.step - phases.shift * position.step);
          continue;
        }
        view.start[tap.axis] += phases.first * tap.step;
        add(positions_[at] + phases.overhang(), position.axis, position.step);
        add(phases.count, tap.axis, tap.step);
      }
    }
    check_shape("overlap_add", shape);
    return detail::view(laid.source, view, shape);
  }

  /// With zeros for the terms of windows that do not exist.
  Tensor masked(const Tensor& terms) const {
    if (std::ranges::all_of(current_, [](const Phases& each) { return each.depth == 1; }))
      return terms;
    Tensor exists;
    for (std::size_t at = 0; at < slides_.size(); ++at) {
      const Tensor places = narrow_iota(positions_[at] + 2 * border(at));
      const Tensor inside = (places >= border(at)) & (places < border(at) + positions_[at]);
      exists = at == 0 ? inside : expand_dims(exists, -1) & inside;
    }
    return where(diagonals(within_borders(exists)), terms, 0);
  }

  /// `terms()` gives what `diagonals` does. It is also summed over some of the other axes.
  template <class Terms>
  Tensor run(DType dtype, AxisSet summed, Terms terms) {
    Shape shape = without_axes(others_, summed);
    const std::size_t rank = shape.size();
    for (std::size_t at = 0; at < slides_.size(); ++at)
      shape.push_back(stretched(positions_[at], slides_[at].stride) + slides_[at].reach() - 1);
    check_shape("overlap_add", shape);
    const AxisSet depths = all_axes(slides_.size()) << (others_.size() + 2 * slides_.size());
    std::size_t pieces = 1;
    for (const auto& phases : phases_) pieces *= phases.size();

    Tensor result = zeros(shape, dtype);
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      current_.clear();
      View place = View::identity(shape);
      place.walks.resize(rank);
      for (std::size_t at = 0, rest = piece; at < slides_.size(); ++at) {
        const Phases& phases = current_.emplace_back(phases_[at][rest % phases_[at].size()]);
        rest /= phases_[at].size();
        place.start[rank + at] = phases.first * slides_[at].dilation;
        place.add_axis(positions_[at] + phases.overhang(), rank + at, slides_[at].stride);
        place.add_axis(phases.count, rank + at, slides_[at].dilation);
      }
      const Tensor sums = reduce(graph::Fn::add, terms(), summed | depths);
      if (pieces == 1 && place.covers(shape, sums.shape())) return detail::reshape(sums, shape);
      result = fill(result, place, sums);
    }
    return result;
  }

 private:
  std::int64_t border(std::size_t slide) const { return phases_[slide].front().overhang(); }

  /// For an array whose last axes are the positions, with their borders.
  Laid within_borders(const Tensor& x) const {
    View view = over_others(x.shape(), slides_.size());
    view.walks.resize(others_.size() + slides_.size());
    for (std::size_t at = 0; at < slides_.size(); ++at) {
      const std::size_t axis = x.shape().size() - slides_.size() + at;
      view.start[axis] = border(at);
      view.walks.push_back({axis, 1});
    }
    return {x, view};
  }

  /// Of an array that has the other axes, or none of them, before its last few.
  View over_others(Dims shape, std::size_t last = 1) const {
    View view = View::broadcast(shape.first(shape.size() - last), others_);
    view.start.resize(shape.size(), 0);
    return view;
  }

  Shape others_;
  Shape positions_;
  std::span<const Slide> slides_;
  std::vector<std::vector<Phases>> phases_;
  std::vector<Phases> current_;
};

/// The sum of the products of two arrays of one rank, which broadcast along the axes that stay.
Tensor summed_products(const Tensor& a, const Tensor& b, AxisSet summed) {
  const Shape shape = broadcast_shapes("overlap_add", a.shape(), b.shape());
  const std::size_t rank = without_axes(shape, summed).size();
  graph::Attributes labels;
  const auto labelled = [&](const Tensor& x) {
    Shape own;
    std::array<std::int64_t, 2> next{0, static_cast<std::int64_t>(rank)};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t label = next[has_axis(summed, axis) ? 1 : 0]++;
      if (x.shape()[axis] != shape[axis]) continue;
      labels.push_back(label);
      own.push_back(shape[axis]);
    }
    return detail::reshape(x, own);
  };
  const Tensor first = labelled(a);
  const Tensor second = labelled(b);
  return contract(first, second, labels, rank);
}

/// With `count` axes of extent 1 before its last `after`.
Tensor with_unit_axes(const Tensor& x, std::size_t count, std::size_t after) {
  Shape shape(Dims(x.shape()).first(x.shape().size() - after));
  shape.resize(shape.size() + count, 1);
  shape.append(Dims(x.shape()).last(after));
  return detail::reshape(x, shape);
}

/// The composite's settings. Its arguments are the terms, or the two factors.
struct Overlap {
  explicit Overlap(Dims settings) : summed(static_cast<AxisSet>(settings[0])) {
    for (std::size_t at = 1; at < settings.size(); at += 3)
      slides.push_back({0, settings[at], settings[at + 1], settings[at + 2]});
  }

  AxisSet summed;
  std::vector<Slide> slides;
};

Tensor apply_overlap(std::span<const Tensor> arguments, AxisSet summed,
                     std::span<const Slide> slides);

Tensor added_terms(const Tensor& terms, std::span<const Slide> slides) {
  const Dims shape = terms.shape();
  const std::size_t count = slides.size();
  const std::size_t rank = shape.size() - 2 * count;
  OverlapAdder adder(shape.first(rank), shape.last(count), slides);
  const bool is_repeated = element_count(shape.subspan(rank, count)) == 1;
  const Laid laid =
      is_repeated
          ? adder.bordered(detail::reshape(terms, without_axes(shape, all_axes(count) << rank)))
          : adder.flattened(terms);
  return adder.run(terms.dtype(), 0, [&] {
    return is_repeated ? adder.diagonals(laid) : adder.masked(adder.diagonals(laid));
  });
}

std::vector<Tensor> expand_overlap(std::span<const Tensor> arguments, Dims settings) {
  const auto& [summed, slides] = Overlap(settings);
  if (arguments.size() == 1) return {added_terms(arguments[0], slides)};
  const Tensor& x = arguments[0];
  const Tensor& weight = arguments[1];
  const std::size_t count = slides.size();
  const std::size_t rank = x.shape().size() - count;
  const Shape others = broadcast_shapes("overlap_add", Shape(Dims(x.shape()).first(rank)),
                                        Shape(Dims(weight.shape()).first(rank)));
  if (element_count(without_axes(others, ~summed)) > kMostUnstoredProducts) {
    const Tensor terms =
        summed_products(with_unit_axes(x, count, count), with_unit_axes(weight, count, 0), summed);
    return {added_terms(terms, slides)};
  }
  OverlapAdder adder(others, Dims(x.shape()).last(count), slides);
  const Laid bordered = adder.bordered(x);
  const Laid taps = adder.by_taps(weight);
  return {adder.run(x.dtype(), summed, [&] {
    return adder.masked(adder.diagonals(bordered) * adder.diagonals(taps));
  })};
}

std::vector<Tensor> push_overlap_forward(const Application& use, std::span<const Tensor> tangents) {
  const Overlap overlap(use.settings);
  Tensor total;
  for (std::size_t at = 0; at < tangents.size(); ++at) {
    if (!tangents[at].has_value()) continue;
    std::vector<Tensor> arguments(use.arguments.begin(), use.arguments.end());
    arguments[at] = tangents[at];
    const Tensor term = apply_overlap(arguments, overlap.summed, overlap.slides);
    total = total.has_value() ? total + term : term;
  }
  return {total};
}

std::vector<Tensor> pull_overlap_back(const Application& use, std::span<const Tensor> cotangents,
                                      const std::vector<bool>& wanted) {
  Overlap overlap(use.settings);
  const std::size_t count = overlap.slides.size();
  const bool has_factors = use.arguments.size() == 2;
  const std::size_t rank = use.arguments[0].shape().size() - (has_factors ? count : 2 * count);
  Shape shape;
  for (std::size_t axis = 0, kept = 0; axis < rank + count; ++axis)
    shape.push_back(has_axis(overlap.summed, axis) ? 1 : cotangents[0].shape()[kept++]);
  for (std::size_t axis = rank; Slide & slide : overlap.slides) slide.axis = axis++;
  const Tensor windows =
      move_axes(windows_of("overlap_add", detail::reshape(cotangents[0], shape), overlap.slides),
                rank + count, rank, count);

  std::vector<Tensor> spread(use.arguments.begin(), use.arguments.end());
  for (std::size_t at = 0; has_factors && at < 2; ++at)
    spread[at] = with_unit_axes(spread[at], count, at == 0 ? count : 0);
  std::vector<Tensor> pulled(spread.size());
  for (std::size_t at = 0; at < spread.size(); ++at) {
    if (!wanted[at]) continue;
    AxisSet repeated = 0;
    for (std::size_t axis = 0; axis < windows.shape().size(); ++axis) {
      if (spread[at].shape()[axis] == 1 && windows.shape()[axis] != 1) repeated |= axis_bit(axis);
    }
    pulled[at] =
        detail::reshape(has_factors ? summed_products(windows, conj(spread[1 - at]), repeated)
                                    : reduce(graph::Fn::add, windows, repeated),
                        use.arguments[at].shape());
  }
  return pulled;
}

std::vector<Tensor> batch_overlap(std::span<const Tensor> arguments,
                                  const std::vector<bool>& is_batched, Dims settings) {
  const Overlap overlap(settings);
  std::vector<Tensor> lanes(arguments.begin(), arguments.end());
  for (std::size_t at = 0; at < lanes.size(); ++at) {
    if (!is_batched[at]) lanes[at] = expand_dims(lanes[at], 0);
  }
  return {apply_overlap(lanes, overlap.summed << 1, overlap.slides)};
}

constexpr Composite kOverlap{.name = "overlap_add",
                             .expand = expand_overlap,
                             .push_forward = push_overlap_forward,
                             .pull_back = pull_overlap_back,
                             .batch = batch_overlap};

Tensor apply_overlap(std::span<const Tensor> arguments, AxisSet summed,
                     std::span<const Slide> slides) {
  graph::Attributes settings{static_cast<std::int64_t>(summed)};
  for (const Slide& slide : slides) {
    for (const std::int64_t each : {slide.size, slide.stride, slide.dilation})
      settings.push_back(each);
  }
  std::vector<Tensor> wide;
  wide.reserve(arguments.size());
  for (const Tensor& x : arguments) wide.push_back(widened(x));
  return convert(apply_composite(kOverlap, wide, settings)[0], arguments[0].dtype());
}

}  // namespace

Tensor overlap_add(const Tensor& terms, std::span<const Slide> slides) {
  return apply_overlap(std::array{terms}, 0, slides);
}

Tensor overlap_products(const Tensor& x, const Tensor& weight, AxisSet summed,
                        std::span<const Slide> slides) {
  return apply_overlap(std::array{x, weight}, summed, slides);
}

}  // namespace jiffy::detail
