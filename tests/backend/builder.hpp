#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "backend/program.hpp"
#include "base/bits.hpp"
#include "base/dims.hpp"
#include "support/dtypes.hpp"
#include "support/random.hpp"

// Builds a random program whose results two correct back ends must agree on. Inputs are small
// multiples of 1/4, and each variable carries `Facts`. So a step can tell when a sum is exact in
// any order, and can keep discontinuous functions away from values that are only approximate.
//
// C++ leaves the order of a call's arguments open, so no call here has two that draw at random.

namespace jiffy::test {

inline constexpr std::int64_t kMaxSize = 6000;
inline constexpr Facts kQuarters{.bound = 2, .grid = 0.25};
/// An error that stands for "only this operation's own rounding".
inline constexpr double kRounded = 1e-300;

enum class Need : std::uint8_t { any, exact };

/// The derivative that is taken of a body. Of several, reverse mode is the one that counts.
enum class Sweep : std::uint8_t { none, forward, reverse };

class Builder {
 public:
  using Function = std::function<Tensor(const Tensors&)>;
  using Filter = std::function<bool(const Variable&)>;

  explicit Builder(std::uint64_t seed) : random(seed) {
    // A program draws on few extents and mostly one dtype, so that its values often fit together.
    // In a loop, small arrays have a path of their own.
    const bool is_small = random.one_in(4);
    for (std::int64_t& extent : extents_)
      extent = is_small ? random.between(1, 9) : ragged_extent();
    real = random.one_in(4) ? float64 : float32;
  }

  std::int64_t extent() { return random.of(extents_); }

  /// The most elements that a new variable should have here.
  std::int64_t room() const { return kMaxSize / repeats; }
  bool is_differentiated() const { return sweep != Sweep::none; }

  Shape shape(std::size_t rank) { return shape(rank, room()); }
  Shape shape(std::size_t rank, std::int64_t max_size) {
    Shape result;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t next = extent();
      result.push_back(next <= max_size ? next : std::min(random.between(1, 3), max_size));
      max_size /= std::max<std::int64_t>(result.back(), 1);
    }
    random.shuffle(result);
    return result;
  }
  Shape shape() { return shape(random.of<std::size_t>({0, 1, 1, 2, 2, 2, 2, 3, 3, 4})); }
  DType dtype() { return random.one_in(4) ? any_dtype() : real; }
  /// A cotangent in a half type would magnify the last bit of a sum beyond any fixed allowance.
  DType any_dtype() { return is_differentiated() ? random.of(kBuiltInDTypes) : random.of(kDTypes); }

  Variable declare(const Shape& shape, DType dtype, Facts facts) {
    if (!is_floating(dtype)) {
      facts = {.bound = dtype == bool_ ? 1 : std::pow(256, size_of(dtype)), .grid = 1};
    } else if (facts.error > 0) {
      facts.error += 6 * epsilon_of(dtype) * facts.bound;
    }
    return {program.variable_count++, shape, dtype, facts};
  }

  /// Random elements, perhaps transposed, sliced, flipped or broadcast.
  Input data(const Shape& shape, DType dtype) {
    Input input{declare(shape, dtype, kQuarters), {}, {}};
    if (shape.empty() || !random.one_in(3)) {
      input.value = elements(shape, dtype);
      return input;
    }
    const Axes order = permutation(shape.size());
    Shape stored = shape;
    std::vector<Index> slices;
    std::string steps;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto step = random.of<std::int64_t>({1, 1, 1, 2, -1, -3, 0});
      const std::int64_t lead = step > 0 ? random.between(0, 1) : 0;
      const std::int64_t count = step == 0 ? 1 : shape[axis] * std::abs(step) + lead;
      stored[static_cast<std::size_t>(order[axis])] = count;
      slices.emplace_back(step < 0 ? slice({}, {}, step) : slice(lead, {}, step == 0 ? 1 : step));
      steps += text(" {}", step);
    }
    input.value = broadcast_to(permute_dims(elements(stored, dtype), order)(slices), shape);
    input.layout = text(": {} permuted by {}, in steps of{}", stored, order, steps);
    return input;
  }

  Variable input(const Shape& shape, DType dtype) {
    return visible.emplace_back(program.inputs.emplace_back(data(shape, dtype)).variable);
  }

  /// An input of integers in this range. It is not offered to other steps.
  Variable integers(const Shape& shape, std::int64_t low, std::int64_t high) {
    std::vector<std::int64_t> values(static_cast<std::size_t>(element_count(shape)));
    for (std::int64_t& value : values) value = random.between(low, high);
    const Input given{declare(shape, int64, {}), asarray(values, shape),
                      text(": from {} to {}", low, high), true};
    return program.inputs.emplace_back(given).variable;
  }

  /// Adds a statement. In `pattern`, $0 stands for the first operand's name, and so on.
  Variable emit(const std::string& pattern, const Variables& operands, const Facts& facts,
                const Function& function) {
    std::string expression;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '$') {
        expression += operands[static_cast<std::size_t>(pattern[++at] - '0')].name();
      } else {
        expression += pattern[at];
      }
    }
    Tensors samples;
    for (const Variable& operand : operands) samples.push_back(zeros(operand.shape, operand.dtype));
    const Tensor sample = function(samples);
    const Variable result = declare(sample.shape(), sample.dtype(), facts);
    add({{result}, operands, expression, [operands, function](const Scope& scope) {
           return Tensors{function(scope.get(operands))};
         }});
    return result;
  }

  void add(const Statement& statement) {
    block->statements.push_back(statement);
    visible.insert(visible.end(), statement.results.begin(), statement.results.end());
  }

  /// A usable variable that passes the filter, more likely a recent one, or null.
  const Variable* find(Need need, const Filter& filter) {
    const Variable* found = nullptr;
    for (std::size_t at = visible.size(); at-- > 0;) {
      const Variable& x = visible[at];
      const double limit = need == Need::exact ? 0 : 2e-3;
      if (x.facts.error > limit || x.facts.relative_error > 0 || !filter(x)) continue;
      if (element_count(x.shape) > 2 * room() || x.shape.size() > 5) continue;
      if (is_half(x.dtype) && is_differentiated()) continue;
      found = &x;
      if (!random.one_in(3)) break;
    }
    return found;
  }

  Variable pick(Need need) {
    if (const Variable* found = find(need, [](const Variable&) { return true; })) {
      return bounded(*found, 256);
    }
    const DType type = dtype();
    return input(shape(), type);
  }

  /// A float32 or float64. The half types take only steps whose results are exact.
  Variable pick_real(Need need) {
    const Variable x = pick(need);
    return is_floating(x.dtype) && !is_half(x.dtype) ? x : bounded(converted(x, real), 256);
  }

  /// A variable of this type: mostly one that exists, if any does.
  Variable like(const Shape& shape, DType dtype, Need need) {
    const Variable* found =
        find(need, [&](const Variable& x) { return x.shape == shape && x.dtype == dtype; });
    return found != nullptr && !random.one_in(4) ? bounded(*found, 256) : input(shape, dtype);
  }

  /// A variable that broadcasts to this shape.
  Variable within(const Shape& shape, DType dtype, Need need) {
    if (!random.one_in(3)) return like(shape, dtype, need);
    Shape smaller(Dims(shape).subspan(random.below(shape.size() + 1)));
    for (std::int64_t& extent : smaller) extent = random.one_in(3) ? 1 : extent;
    return like(smaller, dtype, need);
  }

  Variable converted(const Variable& x, DType dtype) {
    return emit(text("astype($0, {})", dtype), {x}, x.facts,
                [dtype](const Tensors& v) { return astype(v[0], dtype); });
  }

  /// `x`, clipped if it could be larger than the limit.
  Variable bounded(Variable x, double limit) {
    if (is_half(x.dtype)) limit = std::min(limit, 8.0);
    if (!is_floating(x.dtype) || x.facts.bound <= limit) return x;
    return emit("clip($0, -2, 2)", {x}, {2, std::min(x.facts.grid, 1.0), x.facts.error},
                [](const Tensors& v) { return clip(v[0], -2, 2); });
  }

  /// An exact `x`, cut down to the values that inputs have.
  Variable tamed(const Variable& x) {
    Variable small = bounded(x, 2);
    if (small.facts.grid >= 0.25) return small;
    return emit("floor($0 * 4) / 4", {small}, kQuarters,
                [](const Tensors& v) { return floor(v[0] * 4) / 4; });
  }

  Axes permutation(std::size_t rank) {
    Axes order;
    for (std::size_t axis = 0; axis < rank; ++axis)
      order.push_back(static_cast<std::int64_t>(axis));
    random.shuffle(order);
    return order;
  }

  Random random;
  Program program;
  /// Where statements go, and the variables in scope there.
  Block* block = &program.body;
  Variables visible;
  DType real;
  /// How many bodies enclose `block`, and how many times they may run it.
  int depth = 0;
  std::int64_t repeats = 1;
  Sweep sweep = Sweep::none;

 private:
  std::int64_t ragged_extent() {
    if (random.one_in(50)) return 0;
    if (random.one_in(10)) return random.between(100, 400);
    if (random.one_in(2)) return random.of<std::int64_t>({1, 2, 2, 3, 3, 5, 7, 11, 13, 37, 67});
    const auto multiple = random.of<std::int64_t>({4, 8, 8, 16, 16, 24, 32, 48, 64});
    return multiple + random.between(-1, 1);
  }

  Tensor elements(const Shape& shape, DType dtype) {
    const std::int64_t count = element_count(shape);
    if (dtype == float32) return asarray(random.quarters<float>(count), shape);
    if (dtype == float64) return asarray(random.quarters<double>(count), shape);
    if (is_half(dtype)) return copy_of(astype(elements(shape, float32), dtype));
    const bool wild = random.one_in(3);
    const std::int64_t low = is_signed_integer(dtype) ? -9 : 0;
    std::vector<std::byte> bytes(static_cast<std::size_t>(count) * size_of(dtype));
    for (std::size_t at = 0; at < bytes.size(); at += size_of(dtype)) {
      const Bits bits = wild ? random.bits() : to_bits(random.between(low, 9));
      store_bits(&bytes[at], dtype == bool_ ? bits & 1 : bits, dtype);
    }
    return from_bytes(bytes, shape, dtype);
  }

  std::array<std::int64_t, 4> extents_{};
};

/// The facts of a choice between two values.
inline Facts either(const Facts& a, const Facts& b) {
  return {std::max(a.bound, b.bound), std::min(a.grid, b.grid), std::max(a.error, b.error)};
}

inline Facts sum_of(const Facts& a, const Facts& b) {
  return {a.bound + b.bound, std::min(a.grid, b.grid), a.error + b.error};
}

inline Facts product_of(const Facts& a, const Facts& b) {
  return {a.bound * b.bound, a.grid * b.grid, a.error * b.bound + b.error * a.bound};
}

/// The facts of a sum of `count` such terms, taken in any order.
inline Facts total_of(const Facts& term, std::int64_t count, DType dtype) {
  const auto terms = static_cast<double>(count);
  const double bound = term.bound * terms;
  const double epsilon = epsilon_of(is_half(dtype) ? float32 : dtype);
  if (term.error == 0 && bound * epsilon <= term.grid) return {bound, term.grid};
  return {bound, 0, term.error * terms + std::sqrt(terms) * epsilon * bound};
}

inline Facts mean_of(const Facts& term, std::int64_t count, DType dtype) {
  return {term.bound, 0, total_of(term, count, dtype).error / static_cast<double>(count)};
}

}  // namespace jiffy::test
