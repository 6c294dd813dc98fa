// The gradient of a contraction is the same loops, with the result and one operand changing places.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "jiffy/ops/manipulation.hpp"
#include "ops/windows/overlap.hpp"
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

/// Two of a view's axes that overlap along one axis of its source: from window to window, which is
/// an axis of the contraction's result; and within a window, which is summed over.
struct SlidingAxes {
  std::size_t across;
  std::size_t within;
};

SmallVector<SlidingAxes, 4> sliding_axes(const View& view, const Shape& shape,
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
      slides.push_back({across, within});
      taken |= axis_bit(stride.axis);
    }
  }
  return slides;
}

/// The axes that have these labels, in this order. One that it lacks has extent 1.
Tensor in_order_of(const Axes& wanted, const Tensor& x, const Axes& labels) {
  View order = View::origin(labels.size());
  Shape shape;
  for (const std::int64_t label : wanted) {
    const auto axis = static_cast<std::size_t>(std::ranges::find(labels, label) - labels.begin());
    shape.push_back(axis < labels.size() ? x.shape()[axis] : 1);
    order.add_axis(shape.back(), axis);
  }
  return view(x, order, shape);
}

}  // namespace

Tensor pull_back_contract(Node& node, std::size_t input, const Tensor& t) {
  return Transposed(node, input, t).record();
}

Tensor pull_back_through_windows(Node& node, std::size_t input, const Tensor& t,
                                 const Tensor& total) {
  const Node& operand = *node.inputs[input];
  const Shape& source = operand.inputs[0]->shape;
  View part = View::decode(operand.primitive.attributes, source.size());
  const Transposed loops(node, input, t);
  const auto pairs = sliding_axes(part, operand.shape, loops);
  if (pairs.empty()) return {};

  AxisSet merged = 0;
  for (const auto& [across, within] : pairs) merged |= axis_bit(across) | axis_bit(within);
  Axes t_order(without_axes(loops.result_labels, merged));
  AxisSet summed = 0;
  for (const std::int64_t label : loops.t_labels) {
    if (std::ranges::count(loops.result_labels, label) > 0) continue;
    summed |= axis_bit(t_order.size());
    t_order.push_back(label);
  }
  if (t_order.size() + 3 * pairs.size() > kMaxRank) return {};

  Axes other_order = t_order;
  Axes reversed;
  std::vector<Slide> slides;
  for (const auto& [across, within] : pairs) {
    const auto [axis, step] = part.walks[within];
    slides.push_back({axis, operand.shape[within], part.walks[across].step, std::abs(step)});
    if (step < 0) {
      part.start[axis] -= slides.back().reach() - 1;
      reversed.push_back(std::ssize(other_order));
    }
    t_order.push_back(loops.result_labels[across]);
    other_order.push_back(loops.result_labels[within]);
  }
  part.drop_axes(merged);
  for (const Slide& slide : slides) part.walks.push_back({slide.axis, 1});
  const Tensor taps = flip(in_order_of(other_order, loops.other, loops.other_labels), reversed);
  const Tensor sums =
      overlap_products(in_order_of(t_order, t, loops.t_labels), taps, summed, slides);
  return pull_back_view(part, source, sums, total);
}

}  // namespace jiffy::detail
