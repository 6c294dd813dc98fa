#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/elementwise_steps.hpp"

// The steps of a random program that move, reduce or contract elements.

namespace jiffy::test {

inline Axes some_axes(Builder& b, std::size_t rank) {
  Axes axes = b.permutation(rank);
  if (rank > 0) axes.resize(b.random.one_in(2) ? 1 : 1 + b.random.below(rank));
  return axes;
}

inline Variable pick_with_axes(Builder& b, Need need) {
  const Variable x = b.pick(need);
  return x.shape.empty() ? b.input(b.shape(2), x.dtype) : x;
}

inline Variable permuted(Builder& b, const Variable& x, const Axes& order) {
  return b.emit(text("permute_dims($0, {})", order), {x}, x.facts,
                [order](const Tensors& v) { return permute_dims(v[0], order); });
}

inline Variable flipped(Builder& b, const Variable& x) {
  const Axes axes = some_axes(b, x.shape.size());
  return b.emit(text("flip($0, {})", axes), {x}, x.facts,
                [axes](const Tensors& v) { return flip(v[0], axes); });
}

inline Variable reshaped(Builder& b, const Variable& x, const Shape& shape) {
  return b.emit(text("reshape($0, {})", shape), {x}, x.facts,
                [shape](const Tensors& v) { return reshape(v[0], shape); });
}

inline void reorder_step(Builder& b) {
  const Variable x = b.pick(Need::any);
  if (b.random.one_in(3)) {
    flipped(b, x);
  } else {
    permuted(b, x, b.permutation(x.shape.size()));
  }
}

inline void broadcast_step(Builder& b) {
  const Variable x = b.pick(Need::any);
  const std::int64_t extent = b.extent();
  if (x.shape.size() > 3 || element_count(x.shape) * extent > b.room()) return;
  const std::size_t axis = b.random.below(x.shape.size() + 1);
  Shape shape = expand_dims(zeros(x.shape), axis).shape();
  shape[axis] = extent;
  b.emit(text("broadcast_to(expand_dims($0, {}), {})", axis, shape), {x}, x.facts,
         [=](const Tensors& v) { return broadcast_to(expand_dims(v[0], axis), shape); });
}

inline void reshape_step(Builder& b) {
  const Variable x = b.pick(Need::any);
  std::int64_t rest = element_count(x.shape);
  Shape shape;
  for (std::size_t axes = b.random.below(4); axes > 0; --axes) {
    std::int64_t divisor = b.random.one_in(2) ? b.extent() : b.random.between(1, 9);
    if (divisor == 0 || rest % divisor != 0) divisor = 1;
    shape.push_back(divisor);
    rest /= divisor;
  }
  shape.push_back(rest);
  b.random.shuffle(shape);
  reshaped(b, x, shape);
}

inline void join_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::any);
  const std::size_t along = b.random.below(x.shape.size());
  const auto axis = static_cast<std::int64_t>(along);
  Shape shape = x.shape;
  if (b.random.one_in(2)) shape[along] = b.random.between(0, 9);
  const Variable y = b.like(shape, x.dtype, Need::any);
  const Variables parts = b.random.one_in(3) ? Variables{y, x, y} : Variables{x, y};
  const bool stacks = shape == x.shape && shape.size() < 4 && b.random.one_in(2);
  b.emit(text("{}({{{}}}, {})", stacks ? "stack" : "concat", names_of(parts), axis), parts,
         either(x.facts, y.facts),
         [=](const Tensors& v) { return stacks ? stack(v, axis) : concat(v, axis); });
}

struct Reducer {
  const char* name;
  Tensor (*function)(const Tensor&, const OptionalAxes&, bool);
};

inline std::int64_t term_count(const Variable& x, const Axes& axes) {
  std::int64_t count = 1;
  for (const std::int64_t axis : axes) count *= x.shape[static_cast<std::size_t>(axis)];
  return count;
}

inline Variable reduced(Builder& b, const Reducer& reducer, const Variable& x, const Axes& axes,
                        bool keepdims) {
  const std::int64_t count = term_count(x, axes);
  const std::string name = reducer.name;
  Facts facts = x.facts;
  if (name == "sum") facts = total_of(facts, count, x.dtype);
  if (name == "mean") facts = mean_of(facts, count, x.dtype);
  return b.emit(text("{}($0, {}, {})", name, axes, keepdims), {x}, facts,
                [=](const Tensors& v) { return reducer.function(v[0], axes, keepdims); });
}

inline void sum_step(Builder& b) {
  const Variable x = b.pick(Need::any);
  const Axes axes = some_axes(b, x.shape.size());
  const bool averages = is_floating(x.dtype) && term_count(x, axes) > 0 && b.random.one_in(4);
  reduced(b, averages ? Reducer{"mean", mean} : Reducer{"sum", sum}, x, axes, b.random.one_in(2));
}

inline void extreme_step(Builder& b) {
  const Variable x = pick_with_axes(b, Need::exact);
  const Axes axes = some_axes(b, x.shape.size());
  if (term_count(x, axes) == 0) return;
  const bool keepdims = b.random.one_in(2);
  if (b.random.one_in(4)) {
    const bool largest = b.random.one_in(2);
    b.emit(text("arg{}($0, {}, {})", largest ? "max" : "min", axes[0], keepdims), {x}, {},
           [=](const Tensors& v) {
             return largest ? argmax(v[0], axes[0], keepdims) : argmin(v[0], axes[0], keepdims);
           });
    return;
  }
  reduced(
      b,
      b.random.of<Reducer>({{"max", max}, {"max", max}, {"min", min}, {"all", all}, {"any", any}}),
      x, axes, keepdims);
}

/// Reductions whose results are broadcast back over the same rows.
inline void row_chain_step(Builder& b) {
  Variable x = b.pick_real(at_a_kink(b));
  if (x.shape.empty() || element_count(x.shape) == 0) return;
  const Axes axes = b.random.one_in(3) ? some_axes(b, x.shape.size()) : Axes(x.shape.size() - 1);
  if (b.random.one_in(2)) {
    for (std::size_t links = 1 + b.random.below(2); links > 0; --links) {
      const Variable row =
          reduced(b, b.random.of<Reducer>({{"max", max}, {"sum", sum}}), x, axes, true);
      x = apply(b, {"subtract", subtract}, x, row, sum_of(x.facts, row.facts));
      if (b.is_differentiated() && !x.is_exact()) return;
    }
    return;
  }
  const auto count = static_cast<double>(term_count(x, axes));
  const double error = 2 * x.facts.error + (16 + std::sqrt(count)) * epsilon_of(x.dtype);
  const Facts logarithm{2 * x.facts.bound + std::log(count), 0, error};
  switch (b.random.below(3)) {
    case 0:
      b.emit(text("softmax($0, {})", axes), {x}, {1, 0, error},
             [=](const Tensors& v) { return nn::softmax(v[0], axes); });
      break;
    case 1:
      b.emit(text("log_softmax($0, {})", axes), {x}, logarithm,
             [=](const Tensors& v) { return nn::log_softmax(v[0], axes); });
      break;
    default:
      b.emit(text("logsumexp($0, {})", axes), {x}, logarithm,
             [=](const Tensors& v) { return nn::logsumexp(v[0], axes); });
      break;
  }
}

/// An operand of this shape, half the time made by transposing another.
inline Variable matrix_like(Builder& b, Shape shape, DType dtype) {
  const std::size_t rank = shape.size();
  if (rank < 2 || b.random.one_in(2)) return b.like(shape, dtype, Need::any);
  std::swap(shape[rank - 1], shape[rank - 2]);
  const Variable x = b.like(shape, dtype, Need::any);
  return b.emit("matrix_transpose($0)", {x}, x.facts,
                [](const Tensors& v) { return matrix_transpose(v[0]); });
}

inline void matmul_step(Builder& b) {
  Variable x = pick_with_axes(b, Need::any);
  if (x.dtype == bool_) x = b.converted(x, b.real);
  const std::size_t rank = x.shape.size();
  const bool on_the_left = rank == 1 || !b.random.one_in(3);
  const std::int64_t inner = x.shape[on_the_left ? rank - 1 : rank - 2];
  const std::int64_t size = std::max<std::int64_t>(element_count(x.shape), 1);
  const std::int64_t most =
      std::min(2 * b.room() * std::max<std::int64_t>(inner, 1), 32 * b.room() + size);
  const std::int64_t outer = b.shape(1, std::max<std::int64_t>(most / size, 1))[0];
  Shape shape;
  if (b.random.one_in(6)) {
    shape = {inner};
  } else {
    if (rank > 2 && b.random.one_in(2)) shape.append(Dims(x.shape).first(rank - 2));
    if (rank <= 2 && b.random.one_in(6)) shape.push_back(b.random.between(1, 3));
    if (!shape.empty() && b.random.one_in(4)) shape[0] = 1;
    shape.push_back(on_the_left ? inner : outer);
    shape.push_back(on_the_left ? outer : inner);
  }
  const Variable y = matrix_like(b, shape, x.dtype);
  Variable product = b.emit("matmul($0, $1)", on_the_left ? Variables{x, y} : Variables{y, x},
                            total_of(product_of(x.facts, y.facts), inner, x.dtype),
                            [](const Tensors& v) { return matmul(v[0], v[1]); });
  if (b.random.one_in(2)) product = arithmetic_on(b, product);
  if (!product.is_exact() || !is_floating(product.dtype) || is_half(product.dtype)) return;
  if (b.random.one_in(3)) {
    apply(b, {"relu", relu}, product, product.facts);
  } else if (b.random.one_in(3) && product.facts.bound < 1e4) {
    squashed(b, product);
  }
}

}  // namespace jiffy::test
