#include <vector>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

Tensor assigned(Tensor x, const std::vector<Index>& indices, const Tensor& value) {
  x.at(indices) = value;
  return x;
}

const Topic kIndexingRows(
    "indexing",
    {
        Row("slice", {numbers({2, 3, 19})}, kAll, CALL(a(1, slice({}, {}, 2), slice(17, 0, -2))),
            "a[1, ::2, 17:0:-2]"),
        Row("newaxis", {numbers({2, 3})}, kAll, CALL(a(newaxis, ellipsis, -1, newaxis)),
            "a[None, ..., -1, None]"),
        Row("an empty slice", {numbers({5})}, kAll, CALL(a(slice(2, 2))), "a[2:2]"),
        Row("take", {numbers({2, 3, 11}), between(-3, 2, {2, 2}).as(int64)}, kAll,
            CALL(take(a, b, 1)), "a.take(b, 1)"),
        Row("computed indices", {numbers({2, 11, 4}), indices_below(2, {})}, kAll,
            CALL(a(b, slice(), b - 2)), "a[b, :, b - 2]"),
        Row("at", {numbers({2, 3, 19}), numbers({10})}, kAll,
            CALL(assigned(a, {1, slice(), slice({}, {}, -2)}, b)),
            "assigned(a, np.s_[1, :, ::-2], b)"),
        Row("at, overlapping", {numbers({19})}, kAll,
            CALL(assigned(a, {slice(1, {})}, a(slice({}, -1)))), "assigned(a, np.s_[1:], a[:-1])"),
        Row("at, whole", {numbers({2, 3}), numbers({3})}, kAll, CALL(assigned(a, {ellipsis}, b)),
            "assigned(a, ..., b)"),
        Row("at, computed indices", {numbers({2, 11, 4}), indices_below(2, {}), numbers({11})},
            kAll, CALL(assigned(a, {b, slice(), b + 2}, c)), "assigned(a, np.s_[b, :, b + 2], c)"),
    });

}  // namespace
}  // namespace jiffy::test
