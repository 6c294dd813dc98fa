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
    });

}  // namespace
}  // namespace jiffy::test
