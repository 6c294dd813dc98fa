#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row matmul_row(const char* name, Extents left, Extents right) {
  return Row(name, {numbers(left), numbers(right)}, kNumbers, CALL(matmul(a, b)), "a @ b");
}

const Topic kLinalgRows(
    "linalg",
    {
        matmul_row("matmul, matrices", {7, 11}, {11, 19}),
        matmul_row("matmul, vectors", {19}, {19}),
        matmul_row("matmul, matrix and vector", {5, 11}, {11}),
        matmul_row("matmul, vector and batch", {3}, {2, 3, 11}),
        matmul_row("matmul, batches", {2, 5, 3}, {2, 3, 9}),
        matmul_row("matmul, batch and matrix", {2, 5, 3}, {3, 9}),
        matmul_row("matmul, broadcast batches", {2, 1, 2, 3}, {3, 3, 1}),
        matmul_row("matmul, inner extent 1", {3, 1}, {1, 2}),
        matmul_row("matmul, inner extent 0", {2, 0}, {0, 3}),
        Row("matmul, by its own transpose", {numbers({5, 11})}, kNumbers,
            CALL(matmul(a, transpose(a))), "a @ a.T"),

        Row("tensordot", {numbers({5, 2, 3}), numbers({2, 3, 9})}, kNumbers, CALL(tensordot(a, b)),
            "np.tensordot(a, b)"),
        Row("tensordot, over no axes", {numbers({2, 3}), numbers({5})}, kNumbers,
            CALL(tensordot(a, b, 0)), "np.tensordot(a, b, 0)"),
        Row("tensordot, over given axes", {numbers({3, 5, 2}), numbers({2, 1, 3, 4})}, kNumbers,
            CALL(tensordot(a, b, {-1, 0}, {0, 2})), "np.tensordot(a, b, ((-1, 0), (0, 2)))"),
        Row("vecdot", {numbers({3, 1, 11}), numbers({5, 11})}, kNumbers, CALL(vecdot(a, b)),
            "(a * b).sum(-1, dtype)"),
        Row("vecdot, along an inner axis", {numbers({5, 9}), numbers({2, 5, 1})}, kNumbers,
            CALL(vecdot(a, b, -2)), "(a * b).sum(-2, dtype)"),
        Row("dot", {numbers({2, 5}), numbers({3, 5, 9}), numbers({5}), numbers({})}, kNumbers,
            CALL(Tensors{dot(a, b), dot(a, c), dot(c, c), dot(d, a)}),
            "a.dot(b), a.dot(c), c.dot(c), d.dot(a)"),
        Row("outer", {numbers({2, 3}), numbers({11})}, kNumbers, CALL(outer(a, b)),
            "np.outer(a, b)"),
        Row("diagonal", {numbers({3, 5})}, kAll,
            CALL(Tensors{diagonal(a), diagonal(a, 3), diagonal(a, -1), diagonal(a, -7)}),
            "[a.diagonal(k) for k in (0, 3, -1, -7)]"),
        Row("diagonal, of given axes", {numbers({3, 2, 5, 4})}, kAll,
            CALL(Tensors{diagonal(a, 1, 2, 0), diagonal(a, -1, -2, -1)}),
            "a.diagonal(1, 2, 0), a.diagonal(-1, -2, -1)"),
        Row("trace", {numbers({5, 4, 3})}, kAll, CALL(Tensors{trace(a), trace(a, -1, 0, 2)}),
            "a.trace(), a.trace(-1, 0, 2)"),
        Row("diag", {numbers({5}), numbers({3, 5})}, kAll,
            CALL(Tensors{diag(a), diag(a, 2), diag(a, -1), diag(b, 1)}),
            "np.diag(a), np.diag(a, 2), np.diag(a, -1), np.diag(b, 1)"),
    });

}  // namespace
}  // namespace jiffy::test
