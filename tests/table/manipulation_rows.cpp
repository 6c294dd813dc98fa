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
    
Row("flip, every axis", {numbers({2, 1, 11})}, kAll, CALL(flip(a)), "np.flip(a)"),
Row("flatten", {numbers({2, 3, 5})}, kAll, CALL(Tensors{flatten(transpose(a)), flatten(a, 1), flatten(a, 0, -2), flatten(a(0, 0, 0))}),
 "a.T.ravel(), a.reshape(2, 15), a.reshape(6, 5), a[0, 0, :1]"),
Row("broadcast_arrays", {numbers({3, 1}), numbers({5}), mask({})}, kAll, CALL(broadcast_arrays({a, b, c})), "np.broadcast_arrays(a, b, c)"),
Row("moveaxis", {numbers({2, 3, 4, 5})}, kAll, CALL(Tensors{moveaxis(a, 0, -1), moveaxis(a, {-1, 1}, {1, 0})}), "np.moveaxis(a, 0, -1), np.moveaxis(a, (-1, 1), (1, 0))"),
Row("swapaxes", {numbers({2, 3, 5})}, kAll, CALL(Tensors{swapaxes(a, 0, -1), swapaxes(a, 1, 1)}), "a.swapaxes(0, -1), a"),
Row("concat, flattened", {numbers({2, 9}), numbers({}), numbers({0, 2})}, kAll, CALL(concat({transpose(a), b, c}, std::nullopt)), "np.concatenate([a.T, b, c], None)"),
Row("unstack", {numbers({2, 3, 5})}, kAll, CALL(unstack(a, -2)), "list(a.swapaxes(0, 1))"),
Row("split, equally", {numbers({2, 9})}, kAll, CALL(split(a, 3, 1)), "np.split(a, 3, 1)"),
Row("split, at one position", {numbers({6, 3})}, kAll, CALL(split(a, {2})), "np.split(a, [2])"),
Row("split, at positions in any order", {numbers({9})}, kAll, CALL(split(a, {4, 1, -2, 20})), "np.split(a, [4, 1, -2, 20])"),
Row("roll, flattened", {numbers({3, 5})}, kAll, CALL(roll(a, 22)), "np.roll(a, 22)"),
Row("roll, along axes", {numbers({2, 3, 11})}, kAll, CALL(Tensors{roll(a, -1, {1, 2}), roll(a, {3, -4, 1}, {-1, 1, 2})}), "np.roll(a, -1, (1, 2)), np.roll(a, (3, -4, 1), (-1, 1, 2))"),
Row("roll, of nothing", {numbers({0, 3})}, kAll, CALL(roll(a, 1, {0, 1})), "a"),
Row("tile", {numbers({3, 1, 5})}, kAll, CALL(Tensors{tile(a, 2), tile(a, {2, 2, 3, 1}), tile(a, {0, 2})}), "np.tile(a, 2), np.tile(a, (2, 2, 3, 1)), np.tile(a, (0, 2))"),
Row("repeat", {numbers({3, 5})}, kAll, CALL(Tensors{repeat(a, 2), repeat(a, 3, 0), repeat(a, 0, -1)}), "a.repeat(2), a.repeat(3, 0), a.repeat(0, -1)"),
Row("repeat, by constant counts", {numbers({3, 5})}, kAll, CALL(repeat(a, asarray({2, 0, 3}), 0)), "a.repeat([2, 0, 3], 0)"),
Row("repeat, by counts", {numbers({3, 5}), indices_below(4, {5})}, kAll, CALL(repeat(a, b, 1)), "a.repeat(b, 1)", kDataDependent),
});

}  // namespace
}  // namespace jiffy::test
