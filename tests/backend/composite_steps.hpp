#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/array_steps.hpp"

// The steps of a random program that call functions made of many primitives.

namespace jiffy::test {

inline std::int64_t some_axis(Builder& b, const Variable& x) {
  return static_cast<std::int64_t>(b.random.below(x.shape.size()));
}

inline void sort_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::exact);
  const SortOptions options{some_axis(b, x), b.random.one_in(2)};
  const bool gives_order = b.random.one_in(3);
  b.emit(text("{}sort($0, {}, {})", gives_order ? "arg" : "", options.axis, options.descending),
         {x}, x.facts, [=](const Tensors& v) {
           return gives_order ? argsort(v[0], options) : sort(v[0], options);
         });
}

inline void cumulative_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::any);
  const std::int64_t axis = some_axis(b, x);
  const CumulativeOptions options{.include_initial = b.random.one_in(3)};
  const bool multiplies = !is_floating(x.dtype) && b.random.one_in(3);
  b.emit(
      text("cumulative_{}($0, {}, {})", multiplies ? "prod" : "sum", axis, options.include_initial),
      {x}, total_of(x.facts, term_count(x, Axes(axis)), x.dtype), [=](const Tensors& v) {
        return multiplies ? cumulative_prod(v[0], axis, options)
                          : cumulative_sum(v[0], axis, options);
      });
}

inline void einsum_step(Builder& b) {
  Variables operands{pick_number(b, Need::any)};
  const Variable x = operands[0];
  // The extent of each label, from 'a' on.
  Shape extents;
  const auto label = [](std::int64_t at) { return static_cast<char>('a' + at); };
  std::string subscripts;
  for (const std::int64_t extent : x.shape) {
    const bool repeats = !extents.empty() && extents.back() == extent && b.random.one_in(3);
    if (!repeats) extents.push_back(extent);
    subscripts += label(std::ssize(extents) - 1);
  }
  const std::int64_t size = std::max<std::int64_t>(element_count(x.shape), 1);
  extents.push_back(b.shape(1, std::max<std::int64_t>(4 * b.room() / size, 1))[0]);

  Facts term = x.facts;
  for (auto more = b.random.of<std::size_t>({0, 1, 1, 1, 2}); more > 0; --more) {
    subscripts += ',';
    Shape shape;
    for (const std::int64_t at : some_axes(b, extents.size())) {
      subscripts += label(at);
      shape.push_back(extents[static_cast<std::size_t>(at)]);
    }
    term = product_of(term, operands.emplace_back(b.like(shape, x.dtype, Need::any)).facts);
  }
  std::string kept;
  std::int64_t count = 1;
  for (const std::int64_t at : b.permutation(extents.size())) {
    if (subscripts.find(label(at)) == std::string::npos) continue;
    if (b.random.one_in(3)) {
      count *= extents[static_cast<std::size_t>(at)];
    } else {
      kept += label(at);
    }
  }
  subscripts += "->" + kept;
  b.emit(text("einsum(\"{}\", {})", subscripts, names_of(operands)), operands,
         total_of(term, count, x.dtype), [=](const Tensors& v) { return einsum(subscripts, v); });
}

inline PadMode random_border(Builder& b, const Variable& x) {
  if (element_count(x.shape) == 0) return PadMode::constant;
  return b.random.of({PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap});
}

inline const char* name_of(PadMode mode) {
  return std::array{"constant", "edge", "reflect", "wrap"}[static_cast<std::size_t>(mode)];
}

inline void pad_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::any);
  std::vector<PadWidth::Pair> widths(x.shape.size());
  Axes axes = some_axes(b, x.shape.size());
  axes.resize(std::min<std::size_t>(axes.size(), 2));
  std::string listed;
  for (const std::int64_t axis : axes) {
    auto& [before, after] = widths[static_cast<std::size_t>(axis)];
    before = b.random.between(0, 3);
    after = b.random.between(0, 3);
    listed += text("{} and {} on axis {}, ", before, after, axis);
  }
  const PadMode mode = random_border(b, x);
  b.emit(text("pad($0, {}{}, true)", listed, name_of(mode)), {x}, either(x.facts, {1, 1}),
         [=](const Tensors& v) { return pad(v[0], widths, {mode, true}); });
}

/// How a window that fits moves along each of some axes.
struct Sliding {
  Shape window;
  PerAxis stride;
  PerAxis dilation;
  std::int64_t padding;

  Sliding(Builder& b, Dims extents, bool dilates) : padding(b.random.between(0, 1)) {
    for (const std::int64_t extent : extents) {
      stride.push_back(b.random.of({1, 1, 2, 3}));
      dilation.push_back(dilates ? b.random.of({1, 1, 2}) : 1);
      const std::int64_t most = (extent + 2 * padding - 1) / dilation.back() + 1;
      window.push_back(b.random.between(1, std::min<std::int64_t>(most, 3)));
    }
  }

  std::string to_text() const {
    return text("window {}, stride {}, dilation {}, padding {}", window, Shape(Dims(stride)),
                Shape(Dims(dilation)), padding);
  }
};

inline void window_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::any);
  if (element_count(x.shape) == 0 || element_count(x.shape) > b.room()) return;
  Axes axes = some_axes(b, x.shape.size());
  axes.resize(std::min<std::size_t>(axes.size(), 2));
  Shape extents;
  for (const std::int64_t axis : axes) extents.push_back(x.shape[static_cast<std::size_t>(axis)]);
  const Sliding sliding(b, extents, true);
  const PadMode mode = random_border(b, x);
  b.emit(text("sliding_window_view($0, axes {}, {}, {})", axes, sliding.to_text(), name_of(mode)),
         {x}, x.facts, [=](const Tensors& v) {
           return sliding_window_view(
               v[0], sliding.window,
               {axes, sliding.stride, sliding.dilation, sliding.padding, mode});
         });
}

/// Floats of shape [batch, channels, one or two extents], of which only the batch may be 0.
inline Variable pick_images(Builder& b, Need need) {
  const std::int64_t most = b.room() / 4;
  const Variable* found = b.find(need, [&](const Variable& x) {
    const std::int64_t size = element_count(x.shape);
    return is_floating(x.dtype) && (x.shape.size() == 3 || x.shape.size() == 4) && size > 0 &&
           size <= most;
  });
  if (found != nullptr) return b.bounded(*found, 256);
  Shape shape = b.shape(3 + b.random.below(2), most);
  for (std::int64_t& extent : shape) extent = std::max<std::int64_t>(extent, 1);
  if (element_count(shape) > most || b.random.one_in(30)) shape[0] = 0;
  return b.input(shape, b.real);
}

inline void convolution_step(Builder& b) {
  const Variable x = pick_images(b, Need::any);
  const Dims extents = Dims(x.shape).subspan(2);
  const bool is_flat = extents.size() == 1;
  const bool is_transposed = b.random.one_in(3);
  Sliding sliding(b, extents, true);
  const std::int64_t channels = x.shape[1];
  auto groups = b.random.of<std::int64_t>({1, 1, 2, 3, channels});
  if (channels % groups != 0) groups = 1;
  const std::int64_t made = b.random.of({1, 2, 3, 5});
  Shape shape = is_transposed ? Shape{channels, made} : Shape{made * groups, channels / groups};
  shape.append(sliding.window);
  if (is_transposed && std::ranges::min(extents) < 3) sliding.padding = 0;
  const Variable weight = b.like(shape, x.dtype, Need::any);
  const std::int64_t count = channels / groups * element_count(sliding.window);
  b.emit(text("conv{}($0, $1, {}, groups {})", is_transposed ? "_transpose" : "", sliding.to_text(),
              groups),
         {x, weight}, total_of(product_of(x.facts, weight.facts), count, x.dtype),
         [=](const Tensors& v) {
           const auto& [window, stride, dilation, padding] = sliding;
           if (is_transposed) {
             return (is_flat ? conv_transpose1d : conv_transpose2d)(
                 v[0], v[1], {}, {stride, padding, 0, groups, dilation});
           }
           return (is_flat ? conv1d : conv2d)(v[0], v[1], {}, {stride, padding, dilation, groups});
         });
}

inline void pooling_step(Builder& b) {
  const Variable x = pick_images(b, at_a_kink(b));
  const Dims extents = Dims(x.shape).subspan(2);
  const bool is_flat = extents.size() == 1;
  const Sliding sliding(b, extents, false);
  if (sliding.padding > std::ranges::min(sliding.window) / 2) return;
  const PerAxis size(Dims(sliding.window));
  const bool ceil_mode = b.random.one_in(3);
  if (b.random.one_in(2)) {
    const MaxPoolOptions options{sliding.stride, sliding.padding, 1, ceil_mode};
    b.emit(
        text("max_pool($0, {}, {})", sliding.to_text(), ceil_mode), {x}, x.facts,
        [=](const Tensors& v) { return (is_flat ? max_pool1d : max_pool2d)(v[0], size, options); });
    return;
  }
  const AvgPoolOptions options{sliding.stride, sliding.padding, ceil_mode, b.random.one_in(2)};
  b.emit(text("avg_pool($0, {}, {}, {})", sliding.to_text(), ceil_mode, options.count_include_pad),
         {x}, mean_of(x.facts, element_count(sliding.window), x.dtype), [=](const Tensors& v) {
           return (is_flat ? avg_pool1d : avg_pool2d)(v[0], size, options);
         });
}

}  // namespace jiffy::test
