#include "table/row.hpp"

namespace jiffy::test {
namespace {

const Topic kCreationRows(
    "creation",
    {
        Row("zeros", {}, kAll, CALL(zeros({3, 5}, dtype)), "np.zeros((3, 5), dtype)"),
        Row("ones", {}, kAll, CALL(ones({3, 5}, dtype)), "np.ones((3, 5), dtype)"),
        Row("full", {numbers({5})}, kAll, CALL(full({3, 5}, a)), "np.full((3, 5), a)"),
        Row("zeros_like", {numbers({3, 5})}, kAll, CALL(zeros_like(a)), "np.zeros_like(a)"),
        Row("ones_like", {numbers({3, 5})}, kAll, CALL(ones_like(a)), "np.ones_like(a)"),
        Row("full_like", {numbers({3, 5}), numbers({})}, kAll, CALL(full_like(a, b)),
            "np.full_like(a, b)"),
        Row("arange", {}, kNumbers | kSkipOthers, CALL(arange(40, 2, -3, dtype)),
            "np.arange(40, 2, -3).astype(dtype)"),
        Row("arange, of fractions", {}, kJustFloats, CALL(arange(-1, 2, 0.3, dtype)),
            "np.arange(-1, 2, 0.3).astype(dtype)"),
        Row("linspace", {}, kJustFloats, CALL(linspace(-1, 2, 11, dtype)),
            "np.linspace(-1, 2, 11, dtype=dtype)"),
        Row("one_hot", {indices_below(5, {2, 3})}, kAll, CALL(one_hot(a, 5, dtype)),
            "np.eye(5, dtype=dtype)[a]"),

        Row("empty", {numbers({3, 5})}, kAll, CALL(Tensors{empty({3}, dtype), empty_like(a)}),
            "np.zeros(3, dtype), np.zeros_like(a)"),
        Row("like, in another dtype", {numbers({3, 5})}, kAll,
            CALL(Tensors{zeros_like(a, int8), ones_like(a, float64), full_like(a, 7, uint16),
                         empty_like(a, bool_)}),
            "[np.full_like(a, *how) for how in [(0, 'i1'), (1, 'f8'), (7, 'u2'), (0, '?')]]"),
        Row("asarray, of a tensor", {numbers({3, 5})}, kAll,
            CALL(Tensors{asarray(a), asarray(a, float64)}), "a, a.astype('f8')"),
        Row("asarray, of a number", {}, kAll, CALL(asarray(3, dtype)), "np.asarray(3, dtype)"),
        Row("linspace, without its end", {}, kJustFloats, CALL(linspace(-1, 2, 11, dtype, false)),
            "np.linspace(-1, 2, 11, False, dtype=dtype)"),
        Row("linspace, of integers", {}, kSigned | kSkipOthers, CALL(linspace(-4, 3, 5, dtype)),
            "np.linspace(-4, 3, 5, dtype=dtype)"),
        Row("eye", {}, kAll, CALL(Tensors{eye(9, dtype), eye(0, dtype)}),
            "np.eye(9, dtype=dtype), np.eye(0, dtype=dtype)"),
        Row("eye, off the main diagonal", {}, kAll,
            CALL(Tensors{eye(3, 11, 2, dtype), eye(5, 3, -3, dtype), eye(3, {}, 9, dtype)}),
            "np.eye(3, 11, 2, dtype), np.eye(5, 3, -3, dtype), np.eye(3, None, 9, dtype)"),
        Row("tril", {numbers({2, 3, 11})}, kAll, CALL(Tensors{tril(a), tril(a, 4), tril(a, -5)}),
            "np.tril(a), np.tril(a, 4), np.tril(a, -5)"),
        Row("triu", {numbers({9, 5})}, kAll, CALL(Tensors{triu(a), triu(a, -2), triu(a, 20)}),
            "np.triu(a), np.triu(a, -2), np.triu(a, 20)"),
        Row("triu, of special values", {specials({9, 9})}, kAll, CALL(triu(a)), "np.triu(a)"),
        Row("meshgrid", {numbers({3}), numbers({5}), numbers({2})}, kAll, CALL(meshgrid({a, b, c})),
            "np.meshgrid(a, b, c)"),
        Row("meshgrid, by ij", {numbers({3}), numbers({5})}, kAll,
            CALL(meshgrid({a, b}, GridIndexing::ij)), "np.meshgrid(a, b, indexing='ij')"),
        Row("meshgrid, of one vector", {numbers({3})}, kAll, CALL(meshgrid({a})), "np.meshgrid(a)"),
    });

}  // namespace
}  // namespace jiffy::test
