#include "table/row.hpp"

namespace jiffy::test {
namespace {

const Topic kSortingRows(
    "sorting",
    {
        Row("sort", {numbers({3, 19})}, kAll, CALL(sort(a)), "np.sort(a)"),
        Row("sort, descending along an axis", {numbers({2, 11, 3})}, kAll,
            CALL(sort(a, {.axis = 1, .descending = true})), "np.flip(np.sort(a, 1), 1)"),
        Row("sort, of special values", {specials({67})}, kAll, CALL(sort(a)), "np.sort(a)"),
        Row("sort, of nothing", {numbers({3, 0})}, kAll, CALL(sort(a, {.descending = true})), "a"),
        Row("sort, of long rows", {specials({2, 601})}, kAll,
            CALL(std::pair(sort(a), sort(a, {.descending = true}))),
            "np.sort(a), np.sort(a)[:, ::-1]"),
        Row("argsort, of long rows", {specials({2, 601})}, kAll, CALL(argsort(a)),
            "np.argsort(a, kind='stable')"),
        Row("top_k, of long rows", {specials({2, 601})}, kAll,
            CALL(std::pair(top_k(a, 40), top_k(a, 3, {.largest = false}).indices)),
            "np.sort(a)[:, :-41:-1], descending(a, 1)[:, :40], np.argsort(a, kind='stable')[:, "
            ":3]"),
        Row("argsort", {specials({37, 3})}, kAll, CALL(argsort(a, {.axis = 0})),
            "np.argsort(a, 0, kind='stable')"),
        Row("argsort, descending", {specials({3, 37})}, kAll,
            CALL(argsort(a, {.descending = true})), "descending(a, -1)"),
        Row("top_k", {numbers({3, 19})}, kAll, CALL(top_k(a, 4)),
            "np.sort(a)[:, :-5:-1], descending(a, 1)[:, :4]"),
        Row("top_k, of one", {specials({5, 19})}, kAll, CALL(top_k(a, 1, {.axis = 0})),
            "np.sort(a, 0)[-1:], descending(a, 0)[:1]"),
        Row("top_k, the smallest", {specials({5, 19})}, kAll,
            CALL(top_k(a, 1, {.axis = 0, .largest = false})),
            "np.sort(a, 0)[:1], np.argsort(a, 0, kind='stable')[:1]"),
        Row("searchsorted", {specials({21}), specials({3, 19})}, kAll,
            CALL(searchsorted(sort(a), b)), "np.searchsorted(np.sort(a), b)"),
        Row("searchsorted, on the right with a sorter", {specials({16}), specials({67})}, kAll,
            CALL(searchsorted(a, b, {.side = Side::right, .sorter = argsort(a)})),
            "np.searchsorted(a, b, 'right', np.argsort(a))"),
        Row("searchsorted, in nothing", {numbers({0}), numbers({5})}, kAll,
            CALL(searchsorted(a, b)), "np.searchsorted(a, b)"),
    });

const Topic kSetRows("sets",
                     {
                         Row("unique_values", {numbers({3, 11})}, kAll, CALL(unique_values(a)),
                             "np.unique(a)", kDataDependent),
                         Row("unique_counts", {numbers({3, 11})}, kAll, CALL(unique_counts(a)),
                             "np.unique(a, return_counts=True)", kDataDependent),
                         Row("unique_inverse", {numbers({3, 11})}, kAll, CALL(unique_inverse(a)),
                             "unique_all(a)[::2]", kDataDependent),
                         Row("unique_all", {specials({3, 19})}, kAll, CALL(unique_all(a)),
                             "unique_all(a)", kDataDependent),
                         Row("unique_all, of a scalar", {numbers({})}, kAll, CALL(unique_all(a)),
                             "unique_all(a)", kDataDependent),
                         Row("unique_all, of nothing", {numbers({2, 0})}, kAll, CALL(unique_all(a)),
                             "unique_all(a)", kDataDependent),
                     });

}  // namespace
}  // namespace jiffy::test
