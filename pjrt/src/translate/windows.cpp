// Operations on sliding windows. The windows are a view of the padded operand.

#include "jiffy/ops/windows.hpp"

#include <algorithm>
#include <utility>

#include "jiffy/ops/convolution.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

/// From a matrix with a row for each axis, and the operand's dilations if it has any.
std::vector<Padding> window_padding(const Attribute& edges, const Integers& dilations = {}) {
  const Integers amounts = edges.integers();
  std::vector<Padding> axes(amounts.size() / 2);
  for (std::size_t at = 0; at < axes.size(); ++at)
    axes[at] = {amounts[2 * at], amounts[2 * at + 1], dilations.empty() ? 0 : dilations.at(at) - 1};
  return axes;
}

bool has_no_elements(const Shape& shape) { return contains(shape, 0); }

/// The windows of `x`, and the axes that lie within one. A window's axis of extent 1 is left out.
std::pair<Tensor, Integers> windows_over(const Tensor& x, const Integers& extents,
                                         const Integers& strides, const Integers& dilations) {
  std::vector<Index> steps;
  Shape window;
  WindowOptions options{.stride = {}, .dilation = {}};
  Integers inner;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    steps.emplace_back(slice({}, {}, extents[axis] == 1 ? strides.at(axis) : 1));
    if (extents[axis] == 1) continue;
    inner.push_back(x.ndim() + std::ssize(window));
    window.push_back(extents[axis]);
    options.axes.push_back(static_cast<std::int64_t>(axis));
    options.stride.push_back(strides.at(axis));
    options.dilation.push_back(dilations.at(axis));
  }
  return {window.empty() ? x(steps) : sliding_window_view(x(steps), window, options), inner};
}

Tensors reduce_window(const Call& call) {
  const auto [base_dilations, edges, dilations, extents, strides] = call.attributes<5>();
  const std::span initial = std::span(call.operands).last(call.operands.size() / 2);
  const std::vector<Padding> padding = window_padding(*edges, base_dilations->integers());
  const std::optional<Combiner> combiner = combiner_of(call, call.region());
  const Shape shape = call.result().shape;
  Tensors windows;
  Integers axes;
  for (const Tensor& start : initial) {
    if (has_no_elements(shape)) {
      windows.push_back(zeros(shape, start.dtype()));
      continue;
    }
    // XLA leaves the padding out of a window's total, whatever the initial value.
    const bool has_identity = combiner && combiner != Combiner::second;
    const Tensor border = has_identity ? identity_of(*combiner, start.dtype()) : start;
    auto [each, inner] =
        windows_over(padded(call[windows.size()], border, padding), extents->integers(),
                     strides->integers(), dilations->integers());
    windows.push_back(std::move(each));
    axes = std::move(inner);
  }
  return reduced(call, windows, initial, axes);
}

/// It visits each position within a window in turn, for all the windows at once: first to find
/// which is selected, and then to scatter there.
Tensors select_and_scatter(const Call& call) {
  const auto [edges, extent_list, stride_list] = call.attributes<3>();
  const Tensor& source = call[1];
  if (source.size() == 0) return {broadcast_to(call[2], call[0].shape())};
  const Integers extents = extent_list->integers();
  const Integers strides = stride_list->integers();
  std::vector<Padding> padding = window_padding(*edges);
  const Tensor operand = padded(call[0], zeros({}, call[0].dtype()), padding);
  const Tensor is_inside = padded(ones(call[0].shape(), bool_), zeros({}, bool_), padding);

  std::vector<std::vector<Index>> positions(1);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t reach = (source.shape()[axis] - 1) * strides.at(axis) + 1;
    for (const std::vector<Index>& outer : std::exchange(positions, {})) {
      for (std::int64_t at = 0; at < extents[axis]; ++at)
        positions.emplace_back(outer).emplace_back(slice(at, at + reach, strides[axis]));
    }
  }
  Tensor best = operand(positions[0]);
  Tensor chosen = where(is_inside(positions[0]), zeros({}, int32), -1);
  for (std::size_t at = 1; at < positions.size(); ++at) {
    const Tensor next = operand(positions[at]);
    const Tensor stays = call.run_on_elements(call.region(0), std::array{best, next}).at(0);
    const Tensor moves = is_inside(positions[at]) & (~stays | (chosen < 0));
    best = where(moves, next, best);
    chosen = where(moves, at, chosen);
  }
  const std::optional<Combiner> combiner = combiner_of(call, call.region(1));
  Tensor result = broadcast_to(call[2], operand.shape());
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const Tensor old = result(positions[at]);
    const Tensor next = combiner
                            ? combined(*combiner, old, source)
                            : call.run_on_elements(call.region(1), std::array{old, source}).at(0);
    result.at(positions[at]) = where(chosen == at, next, old);
  }
  for (Padding& axis : padding) axis = {-axis.before, -axis.after};
  return {padded(result, call[2], padding)};
}

/// With its first axis split in two, of which the first counts the groups.
Tensor in_groups(const Tensor& x, std::int64_t groups) {
  Shape shape{groups, x.shape(0) / groups};
  shape.append(std::span(x.shape()).subspan(1));
  return reshape(x, shape);
}

/// From a convolution's weight, [out, in / groups, ...], to a transposed one's, [in, out / groups].
Tensor exchanged_groups(const Tensor& kernel, std::int64_t groups) {
  return flatten(swapaxes(in_groups(kernel, groups), 1, 2), 0, 1);
}

/// Of an input that is [batch, channels, extents...], and a kernel that is [out, in, extents...].
Tensor correlated(const Tensor& input, const Tensor& kernel, std::vector<Padding> borders,
                  const ConvOptions& options) {
  const Tensor zero = zeros({}, input.dtype());
  const auto with_borders = [&](const Tensor& x) {
    borders.insert(borders.begin(), 2, {});
    return padded(x, zero, borders);
  };
  if (std::ranges::none_of(borders, &Padding::between))
    return conv_nd(with_borders(input), kernel, {}, options);

  // A transposed convolution does not multiply the zeros between the elements. It pads in full.
  ConvTransposeOptions transposed{
      .stride = {}, .groups = options.groups, .dilation = options.dilation};
  Axes spatial;
  std::vector<Index> steps(2, slice());
  for (std::size_t at = 0; at < borders.size(); ++at) {
    const std::int64_t full = (kernel.shape()[2 + at] - 1) * options.dilation[at];
    transposed.stride.push_back(borders[at].between + 1);
    borders[at] = {borders[at].before - full, borders[at].after - full};
    spatial.push_back(std::ssize(steps));
    steps.emplace_back(slice({}, {}, options.stride[at]));
  }
  const Tensor weight = exchanged_groups(flip(kernel, spatial), options.groups);
  return with_borders(conv_transpose_nd(input, weight, {}, transposed))(steps);
}

Tensors convolution(const Call& call) {
  const auto [batch_groups, feature_groups, in_batch, in_feature, in_spatial, kernel_in, kernel_out,
              kernel_spatial, in_dilations, out_batch, out_feature, out_spatial, edges, precision,
              kernel_dilations, reversals, strides] = call.attributes<17>();
  const auto [shape, dtype] = call.result();
  if (has_no_elements(shape) || call[0].size() == 0 || call[1].size() == 0)
    return {zeros(shape, dtype)};
  const auto axes = [](const Attribute* first, const Attribute* second, const Attribute* spatial) {
    Integers all = spatial->integers();
    all.insert(all.begin(), {first->number, second->number});
    return all;
  };
  const DType working = product_dtype(call[0], call[1], dtype);
  Tensor input = permute_dims(converted(call[0], working), axes(in_batch, in_feature, in_spatial));
  Tensor kernel =
      permute_dims(converted(call[1], working), axes(kernel_out, kernel_in, kernel_spatial));
  for (std::int64_t axis = 2; const std::int64_t is_reversed : reversals->integers()) {
    if (is_reversed != 0) kernel = flip(kernel, axis);
    ++axis;
  }
  // Groups of the batch become groups of channels.
  if (batch_groups->number > 1)
    input = flatten(swapaxes(in_groups(input, batch_groups->number), 0, 1), 1, 2);
  const std::int64_t groups = batch_groups->number * feature_groups->number;
  const Tensor sums =
      input.ndim() == 2
          ? squeeze(conv1d(expand_dims(input, 2), expand_dims(kernel, 2), {}, {.groups = groups}),
                    2)
          : correlated(input, kernel, window_padding(*edges, in_dilations->integers()),
                       {strides->integers(), 0, kernel_dilations->integers(), groups});
  return {with_axes_at(converted(sums, dtype), axes(out_batch, out_feature, out_spatial))};
}

constexpr auto kWindowRules = std::to_array<Rule>({
    {"convolution_v1", convolution},
    {"reduce_window_v1", reduce_window},
    {"select_and_scatter_v1", select_and_scatter},
});

}  // namespace

std::span<const Rule> window_rules() { return kWindowRules; }

}  // namespace jiffy::pjrt
