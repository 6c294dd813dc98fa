#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row::Arguments kBlock = {numbers({2, 3, 19})};
constexpr Row::Arguments kSpecialBlock = {specials({19, 3})};

const Topic kReductionRows(
    "reductions",
    {
        Row("sum", kBlock, kAll, CALL(sum(a)), "a.sum()"),
        Row("sum, over axes", kBlock, kAll, CALL(sum(a, {0, 2})), "a.sum((0, 2))"),
        Row("sum, of nothing", {numbers({0, 3})}, kAll, CALL(sum(a, 0)), "a.sum(0)"),
        Row("mean", kBlock, kAllAsFloats, CALL(mean(a)), "a.mean()"),
        Row("mean, keeping the axis", kBlock, kAllAsFloats, CALL(mean(a, 1, true)),
            "a.mean(1, keepdims=True)"),
        Row("max", kBlock, kAll, CALL(max(a, {1, 2})), "a.max((1, 2))"),
        Row("max, of special values", kSpecialBlock, kAll, CALL(max(a, 1)), "a.max(1)"),
        Row("max, of a broadcast", {numbers({5})}, kAll, CALL(max(broadcast_to(a, {3, 5}), 0)),
            "a"),
        Row("min", kBlock, kAll, CALL(min(a, 0, true)), "a.min(0, keepdims=True)"),
        Row("min, of special values", kSpecialBlock, kAll, CALL(min(a, 0)), "a.min(0)"),
        Row("argmax", kBlock, kAll, CALL(argmax(a)), "a.argmax()"),
        Row("argmax, of special values", kSpecialBlock, kAll, CALL(argmax(a, 0)), "a.argmax(0)"),
        Row("argmin", kBlock, kAll, CALL(argmin(a, -1, true)), "a.argmin(-1, keepdims=True)"),
        Row("argmin, of special values", kSpecialBlock, kAll, CALL(argmin(a, 1)), "a.argmin(1)"),
        Row("all", kSpecialBlock, kAll, CALL(std::pair(all(a), all(a, 1))), "a.all(), a.all(1)"),
        Row("any", {specials({39, 2})}, kAll, CALL(std::pair(any(a), any(a, 1))),
            "a.any(), a.any(1)"),

        Row("sum, keeping every axis", kBlock, kAll, CALL(sum(a, std::nullopt, true)),
            "a.sum(keepdims=True)"),
        Row("sum, in a dtype", kBlock, kAll, CALL(sum(a, -1, float64, true)),
            "a.sum(-1, 'f8', keepdims=True)"),
        Row("sum, in its own dtype", {between(0, 99, {3, 19})}, kNumbers, CALL(sum(a, 1, dtype)),
            "a.sum(1, dtype)"),
        Row("argmax, keeping every axis", kBlock, kAll, CALL(argmax(a, {}, true)),
            "a.argmax(keepdims=True)"),
        Row("count_nonzero", kSpecialBlock, kAll,
            CALL(std::pair(count_nonzero(a), count_nonzero(a, 0, true))),
            "np.count_nonzero(a), np.count_nonzero(a, 0, keepdims=True)"),
        Row("var", kBlock, kAllAsFloats, CALL(var(a)), "a.var()"),
        Row("var, of a sample", kBlock, kAllAsFloats,
            CALL(var(a, {0, 2}, {.correction = 1, .keepdims = true})),
            "a.var((0, 2), ddof=1, keepdims=True)"),
        Row("std", kBlock, kAllAsFloats, CALL(std(a, -1)), "a.std(-1)"),
        Row("std, with a fractional correction", kBlock, kAllAsFloats,
            CALL(std(a, std::nullopt, {.correction = 1.5})), "a.std(ddof=1.5)"),
    });

}  // namespace
}  // namespace jiffy::test
