#include <tuple>
#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

/// Each step rounds to a half type, where NumPy rounds once.
constexpr double kManyRoundings = 8;

constexpr Row scan_row(const char* name, const Row::Arguments& arguments, Row::Call call,
                       const char* numpy) {
  return Row(name, arguments, kJustFloats, call, numpy, 0, kManyRoundings);
}

auto recurrent(const Tensor& first, const Tensor& inputs, const Tensor& weights, bool reverse) {
  const auto step = [&](const Tensor& h, const Tensor& item) {
    const Tensor next = tanh(matmul(weights, h) + item);
    return std::pair(next, next * h);
  };
  return scan(step, first, inputs, {.reverse = reverse});
}

auto sine_step(const Tensor& h, const Tensor& item) { return std::pair(sin(h * item), h); }
auto sum_step(const Tensor& h, const Tensor& item) { return std::pair(h + item, h * item); }
auto horner_step(const Tensor& h, const Tensor& item) { return std::pair(h * item + 1, h); }

auto with_invariants(const Tensor& fixed, const Tensor& inputs) {
  const auto step = [&](const Tensor& h, const Tensor& item) {
    return std::pair(h * exp(fixed(1)) * item, transpose(fixed));
  };
  return scan(step, fixed(0), inputs / 2);
}

Tensor passed_along(const Tensors& first) {
  const auto step = [](const Tensors& h, std::tuple<> none) {
    return std::pair(Tensors{h[1], sin(h[2]), h[0] * h[1]}, none);
  };
  return scan(step, first, std::tuple<>(), {.length = 4}).first[0];
}

Tensor indexed_by_carry(const Tensor& first, const Tensor& factors) {
  const auto step = [&](const Tensors& h, std::tuple<>) {
    return std::pair(Tensors{h[0] * factors(h[1] % 3), h[1] + 1}, h[0]);
  };
  return scan(step, Tensors{first, 0}, std::tuple<>(), {.length = 5}).second;
}

auto nested_scans(const Tensor& first, const Tensor& rows, const Tensor& gain) {
  const auto inner = [&](const Tensor& h, const Tensor& item) {
    return std::pair(sin(h * gain + item), h);
  };
  const auto outer = [&](const Tensor& h, const Tensor& items) {
    return scan(inner, h, items, {.reverse = true});
  };
  return scan(outer, first, rows);
}

Tensor descended(const Tensor& first, const Tensor& items, const Tensor& rate) {
  const auto loss = [](const Tensor& w, const Tensor& item) { return sum(sin(w * item)); };
  const auto step = [&](const Tensor& w, const Tensor& item) {
    return std::pair(w - rate / 4 * grad(loss)(w, item), std::tuple<>());
  };
  return scan(step, first, items).first;
}

const Topic kScanRows(
    "scan",
    {
        scan_row("a recurrent layer", {numbers({3}), numbers({4, 3}), numbers({3, 3})},
                 CALL(recurrent(a, b, c, false)),
                 "scan(lambda h, x: (n := np.tanh(c @ h + x), n * h), a, b)"),
        scan_row("reversed", {numbers({3}), numbers({4, 3}), numbers({3, 3})},
                 CALL(recurrent(a, b, c, true)),
                 "scan(lambda h, x: (n := np.tanh(c @ h + x), n * h), a, b, reverse=True)"),
        scan_row("one step", {numbers({3}), numbers({1, 3}), numbers({3, 3})},
                 CALL(recurrent(a, b, c, false)), "np.tanh(c @ a + b[0]), np.tanh(c @ a + b) * a"),
        scan_row("no steps", {numbers({3}), numbers({0, 3}), numbers({3, 3})},
                 CALL(recurrent(a, b, c, false)), "a, b"),
        scan_row("only the last carry", {numbers({11}), numbers({3, 11})},
                 CALL(scan(sine_step, a, b).first),
                 "scan(lambda h, x: (np.sin(h * x), h), a, b)[0]"),
        scan_row("only the ys", {numbers({11}), numbers({3, 11})},
                 CALL(scan(sum_step, a, b).second), "scan(lambda h, x: (h + x, h * x), a, b)[1]"),
        scan_row("a number as the carry", {numbers({4})}, CALL(scan(horner_step, 0.5, a).second),
                 "scan(lambda h, x: (h * x + 1, h), dtype.type(0.5), a)[1]"),
        scan_row("hoisted and returned invariants", {numbers({2, 3}), numbers({4, 3})},
                 CALL(with_invariants(a, b)),
                 "scan(lambda h, x: (h * np.exp(a[1]) * x, a.T), a[0], b / 2)"),
        scan_row(
            "carries that pass a value along", {numbers({2}), numbers({2}), numbers({2})},
            CALL(passed_along({a, b, c})),
            "scan(lambda h, _: ((h[1], np.sin(h[2]), h[0] * h[1]), 0), (a, b, c), range(4))[0][0]"),
        scan_row("an integer carry as an index", {numbers({2}), numbers({3, 2})},
                 CALL(indexed_by_carry(a, b)),
                 "scan(lambda h, i: (h * b[i % 3], h), a, range(5))[1]"),
        scan_row("nested", {numbers({}), numbers({3, 2}), numbers({})}, CALL(nested_scans(a, b, c)),
                 "scan(lambda g, r: scan(lambda h, x: (np.sin(h * c + x), h), g, r, True), a, b)"),
        scan_row("gradient descent as the body", {numbers({3}), numbers({4, 3}), numbers({})},
                 CALL(descended(a, b, c)),
                 "scan(lambda w, x: (w - c / 4 * x * np.cos(w * x), 0), a, b)[0]"),
    });

}  // namespace
}  // namespace jiffy::test
