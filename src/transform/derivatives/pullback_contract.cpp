// The gradient of a contraction is the same loops, with the result and one operand changing places.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/pullback.hpp"

namespace jiffy::detail {
namespace {

using graph::View;

/// A contraction of a cotangent with one operand, which gives the other's cotangent.
struct Transposed {
  Transposed(Node& node, std::size_t input, const Tensor& cotangent)
      : t(cotangent), other(handle_to(*node.inputs[1 - input])) {
    const Dims labels = node.primitive.attributes;
    const std::size_t split = node.inputs[0]->shape.size();
    result_labels.append(input == 0 ? labels.first(split) : labels.subspan(split));
    other_labels.append(input == 0 ? labels.subspan(split) : labels.first(split));
    t_labels.resize(t.shape().size());
    std::iota(t_labels.begin(), t_labels.end(), 0);
  }

  Tensor record() const {
    Axes order = result_labels;
    graph::Attributes labels;
    for (const Axes* operand : {&t_labels, &other_labels}) {
      for (const std::int64_t label : *operand) {
        if (std::ranges::find(order, label) == order.end()) order.push_back(label);
        labels.push_back(std::ranges::find(order, label) - order.begin());
      }
    }
    return contract(t, other, labels, result_labels.size());
  }

  Tensor t;
  Tensor other;
  Axes t_labels;
  Axes other_labels;
  Axes result_labels;
};

/// Two of a view's axes that overlap along one axis of its source.
struct SlidingAxes {
  /// From window to window, which is an axis of the contraction's result; and within a window,
  /// which is summed over.
  std::size_t across;
  std::size_t within;
  /// The distance from a window's first element to its last, and the elements that all of them
  /// span.
  std::int64_t reach;
  std::int64_t span;
};

SmallVector<SlidingAxes, 4> slides_of(const View& view, const Shape& shape,
                                      const Transposed& loops) {
  SmallVector<SlidingAxes, 4> slides;
  AxisSet taken = 0;
  for (std::size_t across = 0; across < shape.size(); ++across) {
    const View::Walk& stride = view.walks[across];
    if (stride.step <= 0 || std::ranges::count(loops.other_labels, loops.result_labels[across]) > 0)
      continue;
    for (std::size_t within = 0; within < shape.size() && !has_axis(taken, stride.axis); ++within) {
      const std::int64_t reach = std::abs(view.walks[within].step) * (shape[within] - 1);
      const bool is_summed = loops.result_labels[within] >= loops.t.ndim();
      if (!is_summed || view.walks[within].axis != stride.axis || reach < stride.step) continue;
      slides.push_back({across, within, reach, stride.step * (shape[across] - 1) + reach + 1});
      taken |= axis_bit(stride.axis);
    }
  }
  return slides;
}

}  // namespace

Tensor pull_back_contract(Node& node, std::size_t input, const Tensor& t) {
  return Transposed(node, input, t).record();
}

// Each element of the source meets the windows that hold it. So the cotangent is spread out to the
// windows' places, with zeros between and around them, and windows slide over that the other way.
Tensor pull_back_through_windows(Node& node, std::size_t input, const Tensor& t,
                                 const Tensor& total) {
  // The zeros are multiplied too. Up to this much more arithmetic costs less than the memory would.
  constexpr double kMaxWaste = 6;
  const Node& operand = *node.inputs[input];
  const Shape& source = operand.inputs[0]->shape;
  View part = View::decode(operand.primitive.attributes, source.size());
  Transposed loops(node, input, t);
  const auto slides = slides_of(part, operand.shape, loops);
  double waste = 1;
  for (const SlidingAxes& slide : slides) {
    waste *= static_cast<double>(slide.span) / static_cast<double>(operand.shape[slide.across]);
  }
  if (slides.empty() || waste > kMaxWaste || t.shape().size() + slides.size() > kMaxRank) return {};

  Shape spread_shape = t.shape();
  Shape windows_shape = t.shape();
  View places = View::identity(t.shape());
  View windows = places;
  AxisSet merged = 0;
  for (const auto& [across, within, reach, span] : slides) {
    const auto axis = static_cast<std::size_t>(loops.result_labels[across]);
    const std::int64_t dilation = part.walks[within].step;
    spread_shape[axis] = span + reach;
    places.start[axis] = reach;
    places.walks[axis].step = std::exchange(part.walks[across].step, 1);
    windows_shape[axis] = span;
    windows_shape.push_back(operand.shape[within]);
    windows.start[axis] = dilation > 0 ? reach : 0;
    windows.walks.push_back({axis, -dilation});
    loops.t_labels.push_back(loops.result_labels[within]);
    if (dilation < 0) part.start[part.walks[across].axis] -= reach;
    merged |= axis_bit(within);
  }
  loops.t = view(fill(zeros(spread_shape, t.dtype()), places, t), windows, windows_shape);
  loops.result_labels = Axes(without_axes(loops.result_labels, merged));
  part.drop_axes(merged);
  return pull_back_view(part, source, loops.record(), total);
}

}  // namespace jiffy::detail
