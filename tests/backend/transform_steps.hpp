#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "backend/control_steps.hpp"

// The steps of a random program that transform a body.

namespace jiffy::test {

/// Nothing tracks the errors of a derivative, so it gets a fixed allowance and no step builds on
/// it.
inline constexpr Facts kDerivative{.error = 1e-3, .relative_error = 1e-4};

/// The newest variable that this body computes from its parameters, through those that pass.
inline Variable last_dependent(const Block& body, const Builder::Filter& passes) {
  Variables dependent = body.parameters;
  for (const Statement& statement : body.statements) {
    if (!Block::overlap(statement.operands, dependent)) continue;
    std::ranges::copy_if(statement.results, std::back_inserter(dependent), passes);
  }
  return dependent.back();
}

/// Adds a few steps to a body, and gives one or two results.
inline Variables some_work(Builder& b) {
  add_steps(b, 1 + b.random.below(4));
  Variables results{last_dependent(*b.block, [](const Variable&) { return true; })};
  if (b.random.one_in(2)) results.push_back(b.pick(Need::any));
  return results;
}

inline void vmap_step(Builder& b) {
  Variable x = pick_with_axes(b, Need::exact);
  std::size_t axis = b.random.below(x.shape.size());
  if (x.shape[axis] > 17 || b.random.one_in(4)) {
    const auto size = b.random.of<std::int64_t>({0, 1, 2, 2, 3, 3, 3, 4, 5, 5, 9, 17});
    const Shape lane =
        b.shape(x.shape.size() - 1, std::max<std::int64_t>(b.room() / (size + 1), 1));
    x = b.input(with_axis(lane, axis, size), x.dtype);
  }
  const std::int64_t lanes = x.shape[axis];
  if (!may_nest(b, lanes)) return;
  const Shape lane = without_axes(x.shape, axis_bit(axis));
  const Variable y = b.like(with_axis(lane, 0, lanes), x.dtype, Need::any);
  const Variables parameters{b.declare(lane, y.dtype, y.facts), b.declare(lane, x.dtype, x.facts)};
  Block body = body_of(b, parameters, lanes, [&] {
    // Lanes that disagree on a branch, or on when to stop, are the hard case.
    if (b.random.one_in(2)) b.random.of({cond_step, cond_step, while_step, fori_step})(b);
    return some_work(b);
  });

  std::size_t out_axis = b.random.below(3);
  for (const Variable& z : body.returned) out_axis = std::min(out_axis, z.shape.size());
  Variables results;
  for (const Variable& z : body.returned) {
    results.push_back(b.declare(with_axis(z.shape, out_axis, lanes), z.dtype, z.facts));
  }
  const VmapOptions options{{0, static_cast<std::int64_t>(axis)},
                            static_cast<std::int64_t>(out_axis)};
  const Variables operands = joined({y, x}, body.prune());
  const auto compute = [=](const Scope& outer) {
    const auto call = [&](const Tensor& first, const Tensor& second) {
      return body.call(outer, {first, second});
    };
    const Tensors whole = outer.get({y, x});
    if (!outer.is_spelled_out()) return vmap(call, options)(whole[0], whole[1]);
    std::vector<Tensors> rows;
    for (std::int64_t at = 0; at < lanes; ++at) {
      std::vector<Index> indices(axis, slice());
      indices.emplace_back(at);
      rows.push_back(call(whole[0](at), whole[1](indices)));
    }
    return stacked(rows, results, options.out_axis);
  };
  b.add({results, operands,
         text("vmap({} on axis 0, {} on axis {}, to axis {}) {}", y.name(), x.name(), axis,
              out_axis, body.to_text()),
         compute});
}

inline void checkpoint_step(Builder& b) {
  if (b.sweep != Sweep::reverse && !b.random.one_in(4)) return;
  if (!may_nest(b, 1)) return;
  const Variables arguments{b.pick(Need::any)};
  Block body = body_of(b, declared_like(b, arguments), 1, [&] { return some_work(b); });
  const Variables operands = joined(arguments, body.prune());
  const auto compute = [=](const Scope& outer) {
    const auto call = [&](const Tensors& values) { return body.call(outer, values); };
    const Tensors values = outer.get(arguments);
    return outer.is_spelled_out() ? call(values) : checkpoint(call)(values);
  };
  b.add({declared_like(b, body.returned), operands,
         text("checkpoint({}) {}", names_of(arguments), body.to_text()), compute});
}

/// A function from some floats to one, with a direction for each of them.
struct Differentiable {
  Variables arguments;
  Variables tangents;
  Variable cotangent;
  Block body;
  Variables operands;

  Differentiable(Builder& b, Sweep sweep) : arguments{b.pick_real(Need::exact)} {
    if (b.random.one_in(2)) arguments.push_back(b.pick_real(Need::exact));
    const Sweep outer = std::exchange(b.sweep, std::max(b.sweep, sweep));
    body = body_of(b, declared_like(b, arguments), 1, [&] {
      add_steps(b, 1 + b.random.below(5));
      return Variables{last_dependent(*b.block, [](const Variable& x) {
        return is_floating(x.dtype) && x.facts.error < 2e-3 && x.facts.bound < 1e6;
      })};
    });
    b.sweep = outer;
    for (const Variable& x : arguments) tangents.push_back(b.input(x.shape, x.dtype));
    cotangent = b.input(body.returned[0].shape, body.returned[0].dtype);
    operands = joined(joined(arguments, body.prune()), joined(tangents, {cotangent}));
  }

  auto function(const Scope& outer) const {
    return [this, &outer](const Tensors& values) { return body.call(outer, values)[0]; };
  }
  Tensor pushed_forward(const Scope& outer) const {
    return jvp(function(outer), outer.get(arguments), outer.get(tangents)).second;
  }
  Tensors pulled_back(const Scope& outer) const {
    return vjp(function(outer), outer.get(arguments)).second(outer.get({cotangent})[0]);
  }
};

inline void grad_step(Builder& b) {
  if (!may_nest(b, 1)) return;
  const Differentiable f(b, Sweep::reverse);
  Variables results;
  for (const Variable& x : f.arguments) results.push_back(b.declare(x.shape, x.dtype, kDerivative));
  const auto compute = [=](const Scope& outer) {
    const Tensor weights = outer.get({f.cotangent})[0];
    return grad([&](const Tensors& values) { return sum(f.function(outer)(values) * weights); })(
        outer.get(f.arguments));
  };
  b.add({results, f.operands,
         text("grad at {{{}}}, weighted by {}, of {}", names_of(f.arguments), f.cotangent.name(),
              f.body.to_text()),
         compute});
  if (b.random.one_in(2)) return;
  // An optimiser's update is fused into the kernel that makes the gradient.
  b.emit("$0 - $1 / 4", {f.arguments[0], results[0]}, kDerivative,
         [](const Tensors& v) { return v[0] - v[1] / 4; });
}

inline void jvp_step(Builder& b) {
  if (!may_nest(b, 1)) return;
  const Differentiable f(b, Sweep::forward);
  b.add({{b.declare(f.cotangent.shape, f.cotangent.dtype, kDerivative)},
         f.operands,
         text("jvp at {{{}}}, along {{{}}}, of {}", names_of(f.arguments), names_of(f.tangents),
              f.body.to_text()),
         [=](const Scope& outer) { return Tensors{f.pushed_forward(outer)}; }});
}

}  // namespace jiffy::test
