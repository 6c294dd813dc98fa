#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/composite_steps.hpp"
#include "backend/transform_steps.hpp"

// Whole random programs.

namespace jiffy::test {

inline void add_steps(Builder& b, std::size_t count) {
  struct Step {
    void (*add)(Builder&);
    /// How likely it is.
    std::size_t weight;
  };
  static constexpr auto kSteps = std::to_array<Step>({
      {arithmetic_step, 5},    {number_step, 1},     {kink_step, 3},       {rounding_step, 1},
      {division_step, 1},      {math_step, 3},       {integer_step, 1},    {condition_step, 2},
      {conversion_step, 2},    {creation_step, 1},   {reorder_step, 3},    {broadcast_step, 2},
      {reshape_step, 2},       {join_step, 1},       {read_step, 5},       {change_step, 3},
      {masked_change_step, 1}, {along_axis_step, 1}, {sum_step, 4},        {extreme_step, 2},
      {row_chain_step, 2},     {matmul_step, 5},     {einsum_step, 2},     {sort_step, 1},
      {cumulative_step, 1},    {pad_step, 1},        {window_step, 2},     {convolution_step, 1},
      {pooling_step, 1},       {scan_step, 2},       {fori_step, 1},       {while_step, 1},
      {cond_step, 2},          {vmap_step, 3},       {checkpoint_step, 2}, {grad_step, 3},
      {jvp_step, 1},
  });
  while (count > 0) {
    const Step step = b.random.of(kSteps);
    if (b.random.below(5) >= step.weight) continue;
    step.add(b);
    --count;
  }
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
  add_steps(b, 1 + b.random.below(8));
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

/// A random program with one index that is likely to be out of range.
inline Program random_misuse(std::uint64_t seed) {
  Random random(seed);
  for (;;) {
    Program program = random_program(random.bits());
    random.shuffle(program.inputs);
    for (Input& input : program.inputs) {
      if (!input.holds_indices || input.value.size() == 0) continue;
      std::vector<std::int64_t> values = input.value.to_vector<std::int64_t>();
      const auto wrong = random.of<std::int64_t>(
          {random.between(-20, 20), -500, 500, std::int64_t{1} << 32, INT64_MIN, INT64_MAX});
      values[random.below(values.size())] = wrong;
      input.value = asarray(values, input.value.shape());
      input.layout += text(", but one is {}", wrong);
      return program;
    }
  }
}

/// A program that returns <jvp(v), u> and <v, vjp(u)> for a random function, which must be equal,
/// and then the sum of their terms' magnitudes.
inline Program random_duality(std::uint64_t seed) {
  Builder b(seed);
  const Differentiable f(b, Sweep::reverse);
  const auto compute = [=](const Scope& outer) {
    const auto terms = [](const Tensor& x, const Tensor& y) { return astype(x, float64) * y; };
    const Tensor forward = terms(f.pushed_forward(outer), outer.get({f.cotangent})[0]);
    Tensors totals{sum(forward), zeros({}, float64), sum(abs(forward))};
    const Tensors pulled = f.pulled_back(outer);
    for (std::size_t at = 0; at < pulled.size(); ++at) {
      const Tensor reverse = terms(pulled[at], outer.get(f.tangents)[at]);
      totals[1] += sum(reverse);
      totals[2] += sum(abs(reverse));
    }
    return totals;
  };
  Variables& totals = b.program.body.returned;
  while (totals.size() < 3) totals.push_back(b.declare({}, float64, {}));
  b.add({totals, f.operands,
         text("jvp along {{{}}} and vjp of {}, at {{{}}}, of {}", names_of(f.tangents),
              f.cotangent.name(), names_of(f.arguments), f.body.to_text()),
         compute});
  b.program.prune();
  return b.program;
}

}  // namespace jiffy::test
