#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <utility>

#include "backend/array_steps.hpp"

// Whole random programs, and the steps that have bodies: loops and gradients.

namespace jiffy::test {

/// A carry, or a piece of state, grows by at most 2 in each of at most this many steps.
inline constexpr std::int64_t kMaxSteps = 7;
inline constexpr Facts kCarried{.bound = 2 + 2 * kMaxSteps, .grid = 0.25};

inline void add_steps(Builder& b, std::size_t count);

/// Builds a body over these parameters. `fill` adds its statements, and gives what it returns.
inline Block body_of(Builder& b, const Variables& parameters,
                     const std::function<Variables()>& fill) {
  Block body;
  Block* outer = std::exchange(b.block, &body);
  const Variables visible = b.visible;
  b.visible.insert(b.visible.end(), parameters.begin(), parameters.end());
  ++b.depth;
  body.returned = fill();
  --b.depth;
  b.visible = visible;
  b.block = outer;
  return body;
}

/// The same elements somewhere else, which an update in place must not overwrite too soon.
inline Variable rearranged(Builder& b, const Variable& x) {
  if (x.shape.empty()) return x;
  switch (b.random.below(5)) {
    case 0: return flipped(b, x);
    case 1: {
      const Variable turned = permuted(b, x, b.permutation(x.shape.size()));
      return turned.shape == x.shape ? turned : reshaped(b, turned, x.shape);
    }
    case 2:
    case 3: {
      const bool forwards = b.random.one_in(2);
      std::vector<Index> tail(b.random.below(x.shape.size()), slice());
      std::vector<Index> head = tail;
      tail.emplace_back(slice(1, {}));
      head.emplace_back(slice({}, -1));
      return b.emit(text("$0 shifted by {} along axis {}", forwards ? 1 : -1, head.size() - 1), {x},
                    x.facts, [=](const Tensors& v) {
                      Tensor shifted = v[0];
                      shifted.at(forwards ? tail : head) = v[0](forwards ? head : tail);
                      return shifted;
                    });
    }
    default: return x;
  }
}

/// The next values of some carries, or of some state.
inline Variables next_values(Builder& b, const Variables& carried) {
  Variables next;
  for (const Variable& own : carried) {
    Variable x = b.random.of(carried);
    if (x.shape != own.shape || x.dtype != own.dtype) x = own;
    if (b.random.one_in(2)) x = rearranged(b, x);
    const std::size_t kind = b.random.below(5);
    if (kind == 0) {
      x = b.tamed(b.like(x.shape, x.dtype, Need::exact));
    } else if (kind == 1) {
      const Part part = random_part(b, x.shape);
      x = assigned(b, x, part, b.tamed(b.within(part.shape, x.dtype, Need::exact)));
    } else if (kind < 4 && x.dtype != bool_) {
      x = apply(b, {"add", add}, x, b.tamed(b.within(x.shape, x.dtype, Need::exact)), kCarried);
    }
    next.push_back(x);
  }
  return next;
}

inline Variables joined(Variables first, const Variables& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline void scan_step(Builder& b) {
  if (b.depth >= 2) return;
  const Variable source = b.pick(Need::any);
  const bool sliced = !source.shape.empty() && source.shape[0] <= kMaxSteps;
  const ScanOptions options{sliced ? source.shape[0] : b.random.of({0, 1, 2, 3, 3, 4, 5, 7}),
                            b.random.one_in(3)};
  const auto stacked = [&](const Shape& shape) {
    Shape longer{options.length.value_or(0)};
    longer.append(shape);
    return longer;
  };
  Variables initial{b.tamed(b.pick(Need::exact))};
  if (b.random.one_in(2)) {
    initial.push_back(b.tamed(b.like(initial[0].shape, initial[0].dtype, Need::exact)));
  }
  if (b.random.one_in(4)) initial.push_back(b.tamed(b.pick(Need::exact)));
  Variables xs = sliced ? Variables{source} : Variables{};
  if (initial[0].shape.size() < 4 && b.random.one_in(2)) {
    xs.push_back(b.like(stacked(initial[0].shape), initial[0].dtype, Need::any));
  }

  Variables carries;
  Variables slices;
  for (const Variable& x : initial) carries.push_back(b.declare(x.shape, x.dtype, kCarried));
  for (const Variable& x : xs) {
    slices.push_back(b.declare(without_axes(x.shape, axis_bit(0)), x.dtype, x.facts));
  }
  Variables ys;
  Block body = body_of(b, joined(slices, carries), [&] {
    add_steps(b, b.random.below(4));
    for (std::size_t count = b.random.below(3); count > 0; --count) ys.push_back(b.pick(Need::any));
    return joined(next_values(b, carries), ys);
  });

  Statement statement;
  statement.operands = joined(joined(initial, xs), body.prune());
  for (const Variable& x : carries)
    statement.results.push_back(b.declare(x.shape, x.dtype, kCarried));
  for (const Variable& y : ys)
    statement.results.push_back(b.declare(stacked(y.shape), y.dtype, y.facts));
  statement.expression =
      text("scan(carries {{{}}}, xs {{{}}}, length {}{}) ({}) {}", names_of(initial), names_of(xs),
           options.length.value_or(0), options.reverse ? ", reversed" : "",
           declarations_of(joined(carries, slices)), body.to_text());
  statement.compute = [=](const Scope& outer) {
    const auto step = [&](const Tensors& carry, const Tensors& x) {
      Scope scope = outer;
      scope.set(carries, carry);
      scope.set(slices, x);
      const Tensors all = body.run(scope);
      const auto split = all.begin() + std::ssize(carry);
      return std::pair(Tensors(all.begin(), split), Tensors(split, all.end()));
    };
    return tree::leaves(scan(step, outer.get(initial), outer.get(xs), options));
  };
  b.add(statement);
}

/// The newest float in this body that is computed from the parameters.
inline Variable last_dependent(Builder& b, Variables dependent) {
  Variable last = dependent.back();
  for (const Statement& statement : b.block->statements) {
    if (!Block::overlap(statement.operands, dependent)) continue;
    for (const Variable& x : statement.results) {
      if (!is_floating(x.dtype)) continue;
      dependent.push_back(x);
      if (x.facts.error < 2e-3) last = x;
    }
  }
  return last;
}

/// Nothing tracks the errors of a backward pass, so gradients get a fixed allowance and no step
/// builds on them.
inline void grad_step(Builder& b) {
  if (b.depth > 0) return;
  Variables arguments{b.pick_real(Need::exact)};
  if (b.random.one_in(2)) arguments.push_back(b.pick_real(Need::exact));
  Variables parameters;
  for (const Variable& x : arguments) parameters.push_back(b.declare(x.shape, x.dtype, x.facts));
  b.differentiated = true;
  Block body = body_of(b, parameters, [&] {
    add_steps(b, 1 + b.random.below(4));
    const Variable last = last_dependent(b, parameters);
    const Variable weights = b.input(last.shape, last.dtype);
    return Variables{b.emit("sum($0 * $1)", {last, weights}, {},
                            [](const Tensors& v) { return sum(v[0] * v[1]); })};
  });
  b.differentiated = false;

  Statement statement;
  statement.operands = joined(arguments, body.prune());
  for (const Variable& x : arguments) {
    statement.results.push_back(
        b.declare(x.shape, x.dtype, {.error = 1e-3, .relative_error = 1e-4}));
  }
  statement.expression = text("grad at {{{}}} of ({}) {}", names_of(arguments),
                              declarations_of(parameters), body.to_text());
  statement.compute = [=](const Scope& outer) {
    return grad([&](const Tensors& values) {
      Scope scope = outer;
      scope.set(parameters, values);
      return body.run(scope)[0];
    })(outer.get(arguments));
  };
  b.add(statement);
}

inline void add_steps(Builder& b, std::size_t count) {
  // A step is listed as many times as it should be likely.
  static constexpr std::array kSteps = {
      arithmetic_step, arithmetic_step, arithmetic_step, number_step,    kink_step,
      kink_step,       rounding_step,   division_step,   math_step,      math_step,
      integer_step,    condition_step,  conversion_step, creation_step,  slice_step,
      slice_step,      reorder_step,    reorder_step,    broadcast_step, reshape_step,
      assignment_step, join_step,       lookup_step,     sum_step,       sum_step,
      sum_step,        extreme_step,    row_chain_step,  row_chain_step, matmul_step,
      matmul_step,     matmul_step,     matmul_step,     scan_step,      scan_step,
      grad_step,       grad_step};
  for (std::size_t done = 0; done < count; ++done) b.random.of(kSteps)(b);
}

inline Program random_program(std::uint64_t seed) {
  Builder b(seed);
  Variables state;
  if (b.random.one_in(3)) {
    Shape shape = b.shape();
    const DType dtype = b.dtype();
    for (std::size_t count = 1 + b.random.below(3); count > 0; --count) {
      Input& piece = b.program.state.emplace_back(b.data(shape, dtype));
      if (is_floating(dtype)) piece.variable.facts = kCarried;
      state.push_back(piece.variable);
      if (b.random.one_in(3)) shape = b.shape();
    }
  }
  b.visible = state;
  add_steps(b, 1 + b.random.below(10));
  const Variables next = next_values(b, state);
  // These may read the state both from before and from after its update.
  add_steps(b, b.random.below(3));
  b.pick(Need::any);

  Variables used;
  for (const Statement& statement : b.program.body.statements)
    used = joined(used, statement.operands);
  Variables outputs;
  for (const Variable& x : b.visible) {
    if (Block::overlap({x}, joined(used, next)) ? b.random.one_in(10) : true) outputs.push_back(x);
  }
  b.program.body.returned = joined(next, outputs);
  b.program.prune();
  return b.program;
}

}  // namespace jiffy::test
