#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row::Arguments kVectors = {numbers({3, 11})};
constexpr Row::Arguments kMatrices = {numbers({3, 2, 5})};

const Topic kNormRows(
    "norms", {
                 Row("norm", kMatrices, kAllAsFloats, CALL(norm(a)), "np.linalg.norm(a)"),
                 Row("norm, Frobenius", kMatrices, kAllAsFloats, CALL(norm(a, {}, {0, 2}, true)),
                     "np.linalg.norm(a, None, (0, 2), True)"),
                 Row("norm, of orders 0, 1 and 2", kVectors, kAllAsFloats,
                     CALL(Tensors{norm(a, 0, 1), norm(a, 1, 0), norm(a, 2, -1, true)}),
                     "[np.linalg.norm(a, *how) for how in [(0, 1), (1, 0), (2, -1, True)]]"),
                 Row("norm, of infinite order", kVectors, kAllAsFloats,
                     CALL(Tensors{norm(a, inf, 1), norm(a(0), -inf)}),
                     "np.linalg.norm(a, np.inf, 1), np.linalg.norm(a[0], -np.inf)"),
                 Row("norm, of any order", kVectors, kAllAsFloats,
                     CALL(Tensors{norm(a, 3, 1), norm(a, 0.5, 0), norm(a, -1.5, 0)}),
                     "[np.linalg.norm(a, *how) for how in [(3, 1), (0.5, 0), (-1.5, 0)]]"),
                 Row("norm, of a matrix", kVectors, kAllAsFloats,
                     CALL(Tensors{norm(a, 1), norm(a, -1), norm(a, inf), norm(a, -inf)}),
                     "[np.linalg.norm(a, p) for p in (1, -1, np.inf, -np.inf)]"),
                 Row("norm, of matrices in given axes", kMatrices, kAllAsFloats,
                     CALL(Tensors{norm(a, 1, {-1, 0}), norm(a, inf, {2, 1}, true)}),
                     "np.linalg.norm(a, 1, (-1, 0)), np.linalg.norm(a, np.inf, (2, 1), True)"),
                 Row("vector_norm", kMatrices, kAllAsFloats,
                     CALL(Tensors{vector_norm(a), vector_norm(a, {0, 2}, true, 1)}),
                     "np.linalg.norm(a), abs(a).sum((0, 2), keepdims=True)"),
             });

}  // namespace
}  // namespace jiffy::test
