// The harness differentiates and batches each row, so these nest every transform in the others.

#include <optional>
#include <tuple>
#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

/// Each step rounds to a half type, where NumPy rounds once.
constexpr Row transform_row(const char* name, const Row::Arguments& arguments, Row::Call call,
                            const char* numpy) {
  return Row(name, arguments, kJustFloats, call, numpy, 0, 16);
}

Tensor branched(const Tensor& x, const Tensor& y, const Tensor& flag) {
  return cond(
      flag, [&](const Tensor& v) { return sin(v) * y; }, [&](const Tensor& v) { return v * v; }, x);
}

Tensor root_or_zero(const Tensor& x) {
  return cond(x > 0, [&] { return sqrt(x); }, [] { return 0; });
}

Tensor branches_in_a_loop(const Tensor& first, const Tensor& items) {
  const auto step = [&](const Tensor& i, const Tensor& h) {
    const auto nested = [&] {
      return cond(i % 2 == 0, [&] { return h / 2; }, [&] { return cos(h); });
    };
    return cond(items(i) > 0, [&] { return h * items(i); }, nested);
  };
  return fori_loop(0, items.shape(0), step, first);
}

Tensor loop_in_a_branch(const Tensor& x, const Tensor& flag) {
  const auto step = [&](const Tensor& /*i*/, const Tensor& h) { return sin(h) * x; };
  return cond(flag, [&] { return fori_loop(2, 5, step, x); }, [&] { return x; });
}

Tensor written_in_a_loop(const Tensor& x) {
  const auto step = [&](const Tensor& i, Tensor table) {
    table.at(slice(), i) = table(slice(), i - 1) * table(slice(), i);
    return table;
  };
  return fori_loop(1, x.shape(1), step, x);
}

Tensor switched(const Tensor& x, const Tensor& index) {
  return switch_(index,
                 std::tuple([&] { return sin(x); }, [&] { return x * x; }, [&] { return x; }));
}

Tensor squashed_while(const Tensor& first, const Tensor& gain, const Tensor& count) {
  using Counted = std::pair<Tensor, Tensor>;
  const auto step = [&](const Counted& now) {
    return Counted(now.first + 1, sin(now.second) * gain);
  };
  return while_loop([&](const Counted& now) { return now.first < count; }, step, Counted(0, first))
      .second;
}

Tensor layer(const Tensor& x, const Tensor& weights) { return tanh(matmul(weights, x)); }

Tensor checkpointed(const Tensor& x, const Tensor& weights) {
  const auto two = [&](const Tensor& v) { return checkpoint(layer)(layer(v, weights), weights); };
  return checkpoint(two)(x) * x;
}

/// Its rule uses its own result.
Tensor own_tanh(const Tensor& x) {
  const auto forward = [](const Tensor& v) {
    const Tensor y = stop_gradient(tanh(v));
    return std::pair(y, y);
  };
  const auto backward = [](const Tensor& y, const Tensor& t) { return t * (1 - y * y); };
  return custom_vjp([](const Tensor& v) { return tanh(v); }, forward, backward)(x);
}

auto own_products(const Tensor& x, const Tensor& y) {
  using Pair = std::tuple<Tensor, Tensor>;
  const auto plain = [](const Tensor& a, const Tensor& b) { return Pair(a * b, sum(a)); };
  const auto forward = [&](const Tensor& a, const Tensor& b) {
    return std::pair(plain(a, b), Pair(a, b));
  };
  const auto backward = [](const Pair& saved, const Pair& t) {
    const auto& [a, b] = saved;
    return Pair(std::get<0>(t) * b + std::get<1>(t), std::get<0>(t) * a);
  };
  return custom_vjp(plain, forward, backward)(x, y);
}

Tensor own_rule_in_a_loop(const Tensor& first, const Tensor& items) {
  const auto step = [](const Tensor& h, const Tensor& item) {
    return std::pair(own_tanh(h + item), h);
  };
  return scan(step, first, items).second;
}

Tensor cubic_sum(const Tensor& x) { return pow(sum(x), 3); }

auto pulled_back(const Tensor& x, const Tensor& weights, const Tensor& t) {
  const auto [y, pullback] = vjp(layer)(x, weights);
  return std::pair(y, pullback(t));
}

Tensor mapped_loops(const Tensor& firsts, const Tensor& gain) {
  const auto one = [&](const Tensor& first) {
    return fori_loop(
        0, 3, [&](const Tensor& /*i*/, const Tensor& h) { return sin(h) * gain; }, first);
  };
  return vmap(one)(firsts);
}

const Topic kTransformRows(
    "transforms",
    {
        transform_row("cond", {numbers({11}), numbers({11}), mask({})},
                      CALL(std::pair(branched(a, b, c), branched(a, b, ~c))),
                      "np.where(c, np.sin(a) * b, a * a), np.where(c, a * a, np.sin(a) * b)"),
        transform_row("cond, guarding a root", {numbers({9})}, CALL(vmap(root_or_zero)(a)),
                      "np.sqrt(np.maximum(a, 0))"),
        transform_row("branches in a loop", {numbers({3}), numbers({6})},
                      CALL(branches_in_a_loop(a, b)),
                      "scan(lambda h, i: (h * b[i] if b[i] > 0 else np.cos(h) if i % 2 else h / 2, "
                      "h), a, range(6))[0]"),
        transform_row("a loop in a branch", {numbers({3}), mask({})},
                      CALL(loop_in_a_branch(a, b) + loop_in_a_branch(a, ~b)),
                      "np.sin(np.sin(np.sin(a) * a) * a) * a + a"),
        transform_row("assigning in a loop", {numbers({3, 5})}, CALL(written_in_a_loop(a)),
                      "np.cumprod(a, 1)"),
        transform_row("switch", {numbers({11}), indices_below(3, {})},
                      CALL(std::pair(switched(a, b), switched(a, b + 1))),
                      "[np.sin(a), a * a, a][b], [a * a, a, a][b]"),
        transform_row("while_loop", {numbers({3}), numbers({3}), indices_below(4, {})},
                      CALL(squashed_while(a, b, c + 1)),
                      "scan(lambda h, i: (np.sin(h) * b, h), a, range(c + 1))[0]"),
        transform_row("checkpoint", {numbers({3}), numbers({3, 3})}, CALL(checkpointed(a, b)),
                      "np.tanh(b @ np.tanh(b @ a)) * a"),
        transform_row("custom_vjp", {numbers({11})}, CALL(own_tanh(a)), "np.tanh(a)"),
        transform_row("custom_vjp, of two and to two", {numbers({5}), numbers({5})},
                      CALL(own_products(a, b)), "a * b, a.sum()"),
        transform_row("custom_vjp in a loop", {numbers({3}), numbers({4, 3})},
                      CALL(own_rule_in_a_loop(a, b)),
                      "scan(lambda h, x: (np.tanh(h + x), h), a, b)[1]"),
        transform_row("jvp", {numbers({3}), numbers({4, 3}), numbers({3})},
                      CALL(jvp(layer, c)(a, b)), "(y := np.tanh(b @ a)), (1 - y * y) * (b @ c)"),
        transform_row("vjp", {numbers({3}), numbers({4, 3}), numbers({4})},
                      CALL(pulled_back(a, b, c)), "(y := np.tanh(b @ a)), ((1 - y * y) * c) @ b"),
        transform_row("jacobian, forward", {numbers({3}), numbers({4, 3})},
                      CALL(jacobian(layer)(a, b)), "(1 - np.tanh(b @ a)[:, None] ** 2) * b"),
        transform_row("jacobian, in reverse", {numbers({3}), numbers({2, 3})},
                      CALL(jacobian(layer)(a, b)), "(1 - np.tanh(b @ a)[:, None] ** 2) * b"),
        transform_row("hessian", {positives({2, 2})}, CALL(hessian(cubic_sum)(a)),
                      "np.full((2, 2, 2, 2), 6 * a.sum())"),
        transform_row("vmap, along other axes", {numbers({3, 5}), numbers({4, 3})},
                      CALL(vmap(layer, {.in_axes = {-1, std::nullopt}, .out_axis = 1})(a, b)),
                      "np.tanh(b @ a)"),
        transform_row("vmap of a loop", {numbers({5, 3}), numbers({3})}, CALL(mapped_loops(a, b)),
                      "np.sin(np.sin(np.sin(a) * b) * b) * b"),
    });

}  // namespace
}  // namespace jiffy::test
