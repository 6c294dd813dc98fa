#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/index_steps.hpp"

// The steps of a random program that loop or branch.

namespace jiffy::test {

/// A carry, or a piece of state, grows by at most 2 in each update of each step.
inline constexpr std::int64_t kMaxSteps = 7;
inline constexpr std::int64_t kMaxUpdates = 3;
inline constexpr Facts kCarried{.bound = 2 + 2 * kMaxUpdates * kMaxSteps, .grid = 0.25};

inline void add_steps(Builder& b, std::size_t count);

/// Whether there may be a further body here, which runs this many times.
inline bool may_nest(const Builder& b, std::int64_t repeats) {
  return b.depth < 3 && b.repeats * repeats <= 50;
}

/// Builds a body that runs up to `repeats` times. `fill` adds its statements, and gives what it
/// returns.
inline Block body_of(Builder& b, const Variables& parameters, std::int64_t repeats,
                     const std::function<Variables()>& fill) {
  Block body{parameters, {}, {}};
  Block* outer = std::exchange(b.block, &body);
  const Variables visible = std::exchange(b.visible, joined(b.visible, parameters));
  const std::int64_t outer_repeats = b.repeats;
  b.repeats *= std::max<std::int64_t>(repeats, 1);
  ++b.depth;
  body.returned = fill();
  --b.depth;
  b.repeats = outer_repeats;
  b.visible = visible;
  b.block = outer;
  return body;
}

/// New variables with the types and the facts of these.
inline Variables declared_like(Builder& b, const Variables& models) {
  Variables variables;
  for (const Variable& x : models) variables.push_back(b.declare(x.shape, x.dtype, x.facts));
  return variables;
}

inline Shape with_axis(const Shape& shape, std::size_t axis, std::int64_t extent) {
  Shape longer(Dims(shape).first(axis));
  longer.push_back(extent);
  longer.append(Dims(shape).subspan(axis));
  return longer;
}

/// The values of `results`, whose slices along an axis are the last tensors of each of `rows`.
inline Tensors stacked(const std::vector<Tensors>& rows, const Variables& results,
                       std::int64_t axis) {
  Tensors tensors;
  for (const Variable& result : results) {
    Tensors slices;
    for (const Tensors& row : rows)
      slices.push_back(row[row.size() - results.size() + tensors.size()]);
    tensors.push_back(rows.empty() ? zeros(result.shape, result.dtype) : stack(slices, axis));
  }
  return tensors;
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

/// A carry, or a piece of state, after one change that could be made in place.
inline Variable updated(Builder& b, Variable x) {
  if (b.random.one_in(2)) x = rearranged(b, x);
  const std::size_t kind = b.random.below(8);
  if (kind == 0) return b.tamed(b.like(x.shape, x.dtype, Need::exact));
  if (kind < 4) {
    const Part part = random_part(b, x.shape);
    Combine combine = random_combine(b, x);
    if (combine == Combine::add && part.repeats > 1) combine = Combine::set;
    x = changed(b, x, part, combine, b.tamed(b.within(part.shape, x.dtype, Need::exact)));
    x.facts = kCarried;
  } else if (kind < 7 && x.dtype != bool_) {
    x = apply(b, {"add", add}, x, b.tamed(b.within(x.shape, x.dtype, Need::exact)), kCarried);
  }
  return x;
}

/// The next values of some carries, or of some state.
inline Variables next_values(Builder& b, const Variables& carried) {
  Variables next;
  for (const Variable& own : carried) {
    Variable x = b.random.of(carried);
    if (x.shape != own.shape || x.dtype != own.dtype) x = own;
    x = updated(b, x);
    for (std::int64_t count = 1; count < kMaxUpdates && b.random.one_in(3); ++count) {
      add_steps(b, b.random.below(2));
      x = updated(b, x);
    }
    next.push_back(x);
  }
  return next;
}

struct Carries {
  Variables initial;
  /// As the body sees them.
  Variables parameters;

  explicit Carries(Builder& b) : initial{b.tamed(b.pick(Need::exact))} {
    if (b.random.one_in(2)) {
      initial.push_back(b.tamed(b.like(initial[0].shape, initial[0].dtype, Need::exact)));
    }
    if (b.random.one_in(4)) initial.push_back(b.tamed(b.pick(Need::exact)));
    for (const Variable& x : initial) parameters.push_back(b.declare(x.shape, x.dtype, kCarried));
  }
};

inline void scan_step(Builder& b) {
  const Variable source = b.pick(Need::any);
  const bool sliced = !source.shape.empty() && source.shape[0] <= kMaxSteps;
  const std::int64_t length = sliced ? source.shape[0] : b.random.of({0, 1, 2, 3, 3, 4, 5, 7});
  const bool reverse = b.random.one_in(3);
  if (!may_nest(b, length)) return;
  const Carries carries(b);
  const Variable& first = carries.initial[0];
  Variables xs = sliced ? Variables{source} : Variables{};
  if (first.shape.size() < 4 && b.random.one_in(2)) {
    xs.push_back(b.like(with_axis(first.shape, 0, length), first.dtype, Need::any));
  }
  Variables slices;
  for (const Variable& x : xs) {
    slices.push_back(b.declare(without_axes(x.shape, axis_bit(0)), x.dtype, x.facts));
  }
  Variables ys;
  Block body = body_of(b, joined(slices, carries.parameters), length, [&] {
    add_steps(b, b.random.below(4));
    for (std::size_t count = b.random.below(3); count > 0; --count) ys.push_back(b.pick(Need::any));
    return joined(next_values(b, carries.parameters), ys);
  });
  for (Variable& y : ys) y = b.declare(with_axis(y.shape, 0, length), y.dtype, y.facts);

  const Variables operands = joined(joined(carries.initial, xs), body.prune());
  const auto compute = [=](const Scope& outer) {
    const auto step = [&](const Tensors& carry, Tensors arguments) {
      arguments.insert(arguments.end(), carry.begin(), carry.end());
      const Tensors all = body.call(outer, arguments);
      const auto middle = all.begin() + std::ssize(carry);
      return std::pair(Tensors(all.begin(), middle), Tensors(middle, all.end()));
    };
    Tensors carry = outer.get(carries.initial);
    if (!outer.is_spelled_out()) {
      return tree::leaves(scan(step, carry, outer.get(xs), {length, reverse}));
    }
    std::vector<Tensors> rows(static_cast<std::size_t>(length));
    for (std::size_t done = 0; done < rows.size(); ++done) {
      const std::size_t at = reverse ? rows.size() - 1 - done : done;
      Tensors row = outer.get(xs);
      for (Tensor& x : row) x = x(at);
      std::tie(carry, rows[at]) = step(carry, row);
    }
    return tree::leaves(std::pair(carry, stacked(rows, ys, 0)));
  };
  b.add({joined(declared_like(b, carries.parameters), ys), operands,
         text("scan(xs {{{}}}, carries {{{}}}, length {}{}) {}", names_of(xs),
              names_of(carries.initial), length, reverse ? ", reversed" : "", body.to_text()),
         compute});
}

/// The body of a loop whose first parameter counts the turns.
inline Block counted_body(Builder& b, const Carries& carries, std::int64_t turns) {
  return body_of(b, joined({b.declare({}, int64, {})}, carries.parameters), turns, [&] {
    add_steps(b, b.random.below(3));
    return next_values(b, carries.parameters);
  });
}

inline Tensors take_turn(const Block& body, const Scope& outer, const Tensor& turn, Tensors carry) {
  carry.insert(carry.begin(), astype(turn, int64));
  return body.call(outer, carry);
}

inline void fori_step(Builder& b) {
  const std::int64_t lower = b.random.between(-1, 1);
  const std::int64_t most = b.random.between(0, 4);
  if (!may_nest(b, most - lower)) return;
  const Carries carries(b);
  // A bound that is computed makes it a `while_loop`.
  Variables bound;
  if (b.random.one_in(2)) bound = {computed_integers(b, {}, -1, most)};
  Block body = counted_body(b, carries, most - lower);
  const Variables operands = joined(joined(carries.initial, bound), body.prune());
  const auto compute = [=](const Scope& outer) {
    const auto step = [&](const Tensor& turn, const Tensors& carry) {
      return take_turn(body, outer, turn, carry);
    };
    const Tensor upper = bound.empty() ? Tensor(most) : outer.get(bound)[0];
    Tensors carry = outer.get(carries.initial);
    if (!outer.is_spelled_out()) return fori_loop(lower, upper, step, carry);
    for (std::int64_t at = lower; at < upper.item<std::int64_t>(); ++at) carry = step(at, carry);
    return carry;
  };
  b.add({declared_like(b, carries.parameters), operands,
         text("fori_loop({}, {}, {{{}}}) {}", lower,
              bound.empty() ? std::to_string(most) : names_of(bound), names_of(carries.initial),
              body.to_text()),
         compute});
}

/// 0 or 1, in a way that depends on every element.
inline Tensor parity(const Tensor& x) { return sum(x > 0) % 2; }

inline void while_step(Builder& b) {
  constexpr std::int64_t kMostTurns = 4;
  if (!may_nest(b, kMostTurns)) return;
  const Carries carries(b);
  const Variable limit = computed_integers(b, {}, 0, kMostTurns - 1);
  Block body = counted_body(b, carries, kMostTurns);
  const Variables operands = joined(joined(carries.initial, {limit}), body.prune());
  const auto compute = [=](const Scope& outer) {
    using Counted = std::pair<Tensor, Tensors>;
    const auto proceeds = [&](const Counted& now) {
      return now.first < outer.get({limit})[0] + parity(now.second[0]);
    };
    const auto step = [&](const Counted& now) {
      return Counted(now.first + 1, take_turn(body, outer, now.first, now.second));
    };
    Counted now(0, outer.get(carries.initial));
    if (!outer.is_spelled_out()) return while_loop(proceeds, step, now).second;
    while (proceeds(now).item<bool>()) now = step(now);
    return now.second;
  };
  b.add({declared_like(b, carries.parameters), operands,
         text("while_loop(turn < {} + parity(first carry), {{{}}}) {}", limit.name(),
              names_of(carries.initial), body.to_text()),
         compute});
}

inline void cond_step(Builder& b) {
  if (!may_nest(b, 1)) return;
  const Variable x = b.pick(Need::exact);
  const std::int64_t extent = x.shape.empty() ? 0 : x.shape[0];
  // The first branch may read at an index that is out of range when the second is taken.
  const bool reads = extent > 0 && b.random.one_in(3);
  const Variable index = computed_integers(b, {}, 0, reads ? 2 * extent : 1);
  const std::int64_t limit = reads ? extent : 1;
  const Variable predicate =
      b.emit(text("$0 < {}", limit), {index}, {}, [=](const Tensors& v) { return v[0] < limit; });
  // Few steps should go on from those two scalars.
  b.visible.resize(b.visible.size() - 2);
  Block first = body_of(b, {}, 1, [&] {
    if (reads) b.emit("$0($1)", {x, index}, x.facts, [](const Tensors& v) { return v[0](v[1]); });
    add_steps(b, b.random.below(4));
    Variables results{b.pick(Need::any)};
    if (b.random.one_in(3)) results.push_back(b.pick(Need::any));
    return results;
  });
  Block second = body_of(b, {}, 1, [&] {
    add_steps(b, b.random.below(3));
    Variables results;
    for (const Variable& y : first.returned) results.push_back(b.like(y.shape, y.dtype, Need::any));
    return results;
  });
  Variables results;
  for (const Variable& y : first.returned) {
    const Facts facts = either(y.facts, second.returned[results.size()].facts);
    results.push_back(b.declare(y.shape, y.dtype, facts));
  }
  const Variables operands = joined(joined({predicate}, first.prune()), second.prune());
  const auto compute = [=](const Scope& outer) {
    const Tensor holds = outer.get({predicate})[0];
    if (outer.is_spelled_out()) return (holds.item<bool>() ? first : second).call(outer, {});
    return cond(
        holds, [&] { return first.call(outer, {}); }, [&] { return second.call(outer, {}); });
  };
  b.add({results, operands,
         text("cond({}) {} else {}", predicate.name(), first.to_text(), second.to_text()),
         compute});
}

}  // namespace jiffy::test
