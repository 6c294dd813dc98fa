#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row matmul_row(const char* name, Extents left, Extents right) {
  return Row(name, {numbers(left), numbers(right)}, kNumbers, CALL(matmul(a, b)), "a @ b");
}

const Topic kLinalgRows("linalg",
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
                        });

}  // namespace
}  // namespace jiffy::test
