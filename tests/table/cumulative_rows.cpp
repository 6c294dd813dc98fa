#include "table/row.hpp"

namespace jiffy::test {
namespace {

/// One axis is short enough to be unrolled, and the other needs a loop.
constexpr Row::Arguments kShortAndLong = {numbers({3, 11})};

const Topic kCumulativeRows(
    "cumulative",
    {
        Row("prod", {numbers({2, 5})}, kAll, CALL(prod(a)), "a.prod()"),
        Row("prod, along an axis", kShortAndLong, kAll, CALL(Tensors{prod(a, 0), prod(a, 1, true)}),
            "a.prod(0), a.prod(1, keepdims=True)"),
        Row("prod, over axes", {numbers({2, 3, 5})}, kAll,
            CALL(Tensors{prod(a, {2, 0}), prod(a, {})}), "a.prod((2, 0)), a.prod(())"),
        Row("prod, in its own dtype", kShortAndLong, kNumbers, CALL(prod(a, 1, dtype)),
            "a.prod(1, dtype)"),
        Row("prod, of nothing", {numbers({0, 3})}, kAll, CALL(Tensors{prod(a, 0), prod(a, 1)}),
            "a.prod(0), a.prod(1)"),
        Row("prod, with zeros", kShortAndLong, kAll, CALL(prod(triu(a), 1)), "np.triu(a).prod(1)"),
        Row("cumulative_sum", {numbers({19})}, kAll, CALL(cumulative_sum(a)), "a.cumsum()"),
        Row("cumulative_sum, along an axis", kShortAndLong, kAll,
            CALL(Tensors{cumulative_sum(a, 0), cumulative_sum(a, -1)}),
            "a.cumsum(0), a.cumsum(-1)"),
        Row("cumulative_sum, from 0 in its own dtype", kShortAndLong, kNumbers,
            CALL(cumulative_sum(a, 1, {.dtype = dtype, .include_initial = true})),
            "np.insert(a, 0, 0, 1).cumsum(1, dtype)"),
        Row("cumulative_sum, of nothing", {numbers({0, 3})}, kAll,
            CALL(Tensors{cumulative_sum(a, 0, {.include_initial = true}), cumulative_sum(a, 1)}),
            "a.sum(0, keepdims=True), a.cumsum(1)"),
        Row("cumulative_sum, of a scalar", {numbers({})}, kAll, CALL(cumulative_sum(a)),
            "a.cumsum()"),
        Row("cumulative_prod", kShortAndLong, kAll,
            CALL(Tensors{cumulative_prod(a, 0), cumulative_prod(a, 1)}),
            "a.cumprod(0), a.cumprod(1)"),
        Row("cumulative_prod, from 1 in float64", kShortAndLong, kAll,
            CALL(cumulative_prod(a, 1, {.dtype = float64, .include_initial = true})),
            "np.insert(a, 0, 1, 1).cumprod(1, 'f8')"),
        Row("cumulative_sum, in blocks", {numbers({2, 261})}, kAll, CALL(cumulative_sum(a, 1)),
            "a.cumsum(1)", 0, 8),
        Row("products, in blocks", {between(0.9, 1.1, {261})}, kAll,
            CALL(Tensors{prod(a), cumulative_prod(a)}), "a.prod(), a.cumprod()"),
        Row("diff", kShortAndLong, kAll, CALL(Tensors{diff(a), diff(a, {.axis = 0, .n = 2})}),
            "np.diff(a), np.diff(a, 2, 0)"),
        Row("diff, of order 0 and past the end", kShortAndLong, kAll,
            CALL(Tensors{diff(a, {.n = 0}), diff(a, {.n = 12})}), "a, a[:, :0]"),
        Row("diff, with both ends", {numbers({3, 5}), numbers({}), numbers({3, 2})}, kAll,
            CALL(diff(a, {.n = 3, .prepend = b, .append = c})),
            "np.diff(a, 3, prepend=b, append=c)"),
    });

}  // namespace
}  // namespace jiffy::test
