#include "table/row.hpp"

namespace jiffy::test {
namespace {

const Topic kManipulationRows(
    "manipulation",
    {
        Row("flip", {numbers({2, 3, 11})}, kAll, CALL(flip(a, {0, 2})), "np.flip(a, (0, 2))"),
        Row("permute_dims", {numbers({2, 3, 11})}, kAll, CALL(permute_dims(a, {2, 0, 1})),
            "a.transpose(2, 0, 1)"),
        Row("transpose", {numbers({2, 3, 11})}, kAll, CALL(transpose(a)), "a.T"),
        Row("matrix_transpose", {numbers({2, 9, 11})}, kAll, CALL(matrix_transpose(a)),
            "a.swapaxes(1, 2)"),
        Row("broadcast_to", {numbers({3, 1})}, kAll, CALL(broadcast_to(a, {2, 3, 11})),
            "np.broadcast_to(a, (2, 3, 11))"),
        Row("broadcast_to, of a slice", {numbers({2, 3})}, kAll,
            CALL(broadcast_to(a(slice(), slice(1, 2)), {2, 2, 2})),
            "np.broadcast_to(a[:, 1:2], (2, 2, 2))"),
        Row("reshape", {numbers({2, 3, 11})}, kAll, CALL(reshape(transpose(a), {6, -1})),
            "a.T.reshape(6, -1)"),
        Row("squeeze", {numbers({1, 3, 1})}, kAll, CALL(squeeze(a, 0)), "a.squeeze(0)"),
        Row("expand_dims", {numbers({2, 3})}, kAll, CALL(expand_dims(a, {0, -1})),
            "np.expand_dims(a, (0, -1))"),
        Row("concat", {numbers({2, 9}), numbers({2, 1})}, kAll, CALL(concat({a, b, a}, 1)),
            "np.concatenate([a, b, a], 1)"),
        Row("stack", {numbers({2, 9}), numbers({2, 9})}, kAll, CALL(stack({a, b}, 1)),
            "np.stack([a, b], 1)"),
    });

}  // namespace
}  // namespace jiffy::test
