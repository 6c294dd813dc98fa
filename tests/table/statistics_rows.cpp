#include "table/row.hpp"

namespace jiffy::test {
namespace {

const Topic kStatisticsRows(
    "statistics",
    {
        Row("ptp", {numbers({3, 7})}, kNumbers, CALL(ptp(a, 1)), "np.ptp(a, 1)"),
        Row("average", {numbers({3, 7}), between(1, 3, {3})}, kAllAsFloats, CALL(average(a, b, 0)),
            "np.average(a, 0, b, True)"),
        Row("masked moments", {numbers({3, 7}), mask({7})}, kAllAsFloats,
            CALL(std::pair(mean_where(a, b | (arange(7) < 2), 1),
                           std_where(a, b | (arange(7) < 2)))),
            "np.mean(a, 1, where=b | (np.arange(7) < 2)), np.std(a, where=b | (np.arange(7) < 2))"),
        Row("median", {numbers({3, 5, 4})}, kAllAsFloats,
            CALL(std::pair(median(a, 1), median(a, {0, 2}, true))),
            "np.median(a, 1), np.median(a, (0, 2), keepdims=True)"),
        Row("quantile and percentile", {numbers({3, 7}), fractions({2}).as(float64)}, kAllAsFloats,
            CALL(std::pair(quantile(a, b, 1),
                           percentile(a, 100 * b, std::nullopt, {QuantileMethod::hazen}))),
            "np.quantile(a, b, 1), np.percentile(a, 100 * b, method='hazen')", kOwnDType),
        Row("quantile, that picks", {specials({5, 7})}, kNumbers | kSkipOthers,
            CALL(quantile(a, 0.3, 0, {QuantileMethod::nearest})),
            "np.quantile(a, 0.3, 0, method='nearest')"),
        Row("nan sums and products", {numbers({3, 7}), mask({3, 7})}, kJustFloats,
            CALL([](const Tensor& x) {
              return std::tuple(nansum(x, 0), nanprod(x, 1), nancumsum(x), nancumprod(x, 0));
            }(where(b, nan, a))),
            "np.nansum(x := np.where(b, a * np.nan, a), 0), np.nanprod(x, 1), np.nancumsum(x), "
            "np.nancumprod(x, 0)"),
        Row("nan moments and quantiles", {numbers({3, 19}), mask({3, 19})}, kJustFloats,
            CALL([](const Tensor& x) {
              return std::tuple(nanmean(x, 1), nanvar(x), nanstd(x, 1, {1}), nanmedian(x, 1),
                                nanquantile(x, 0.3), nanpercentile(x, 80, -1));
            }(where(b, nan, a))),
            "np.nanmean(x := np.where(b, a * np.nan, a), 1), np.nanvar(x), np.nanstd(x, 1, "
            "ddof=1), np.nanmedian(x, 1), np.nanquantile(x, 0.3), np.nanpercentile(x, 80, -1)",
            kOwnDType),
        Row("nan extremes", {specials({5, 7})}, kAll,
            CALL(std::tuple(nanmax(a, 0), nanmin(a), nanargmax(a, 1), nanargmin(a))),
            "np.nanmax(a, 0), np.nanmin(a), np.nanargmax(a, 1), np.nanargmin(a)"),
        Row("nanmax, of numbers", {numbers({3, 7})}, kJustFloats,
            CALL(nanmax(where(a > 1, nan, a), 1)), "np.nanmax(np.where(a > 1, a * np.nan, a), 1)"),
        Row("cov and corrcoef", {numbers({3, 11}), positives({11})}, kAllAsFloats,
            CALL(std::tuple(cov(a), cov(a, {.aweights = b}), corrcoef(a))),
            "np.cov(a), np.cov(a, aweights=b), np.corrcoef(a)", kOwnDType),
        Row("bincount", {between(0, 6, {19})}, kBools | kIntegers, CALL(bincount(a)),
            "np.bincount(a.astype(int))", kDataDependent),
        Row("bincount, with weights and a length", {indices_below(7, {19}), numbers({19})}, kAll,
            CALL(bincount(a, {.weights = b, .length = 5})), "np.bincount(a, b, 5)[:5]", kOwnDType),
        Row("digitize", {specials({5, 7}), numbers({5})}, kAll,
            CALL(std::pair(digitize(a, sort(b)), digitize(b, flip(sort(b)), true))),
            "np.searchsorted(np.sort(b), a, 'right'), np.digitize(b, np.sort(b)[::-1], True)"),
        Row("histogram", {numbers({37}), positives({37})}, kNumbers | kSkipOthers,
            CALL(std::tuple(histogram(a, {4, -1.0, 3.0}), histogram(a, {2}, {b, true}),
                            histogram_bin_edges(a, {3}))),
            "np.histogram(a, 4, (-1.0, 3.0)), np.histogram(a, 2, weights=b, density=True), "
            "np.histogram_bin_edges(a, 3)",
            kOwnDType, 4),
        Row("histogramdd", {numbers({37}), numbers({37})}, kNumbers | kSkipOthers,
            CALL(histogramdd({a, b}, {Bins{2, -4, 4}, Bins{asarray({-1, 0, 1, 5})}})),
            "np.histogramdd((a, b), (2, [-1, 0, 1, 5]), ((-4, 4), None))", kOwnDType),
    });

const Topic kCalculusRows(
    "calculus",
    {
        Row("interp", {between(0, 14, {3, 7}), between(1, 2, {9}), numbers({9})}, kJustFloats,
            CALL(std::pair(interp(a, cumulative_sum(b), c, {.left = 5}),
                           interp(a - 7, b + 2 * arange(9), c, {.period = 32}))),
            "np.interp(a, b.cumsum().astype(dtype), c, 5), np.interp(a - 7, b + 2 * np.arange(9, "
            "dtype=dtype), c, period=32)",
            kOwnDType, 16),
        Row("gradient", {numbers({3, 7}), between(1, 2, {7}).as(float64)}, kAllAsFloats,
            CALL(std::pair(gradient(a, 0.5, 0), gradient(a, cumulative_sum(b), 1, 2))),
            "np.gradient(a, 0.5, axis=0), np.gradient(a, b.cumsum(), axis=1, edge_order=2)", 0, 4),
        Row("trapezoid", {numbers({3, 7}), numbers({3})}, kAllAsFloats,
            CALL(std::pair(trapezoid(a), trapezoid(a, b, 0))),
            "trapezoid(a), trapezoid(a, x=b, axis=0)"),
        Row("unwrap", {between(-9, 9, {3, 11})}, kAllAsFloats, CALL(unwrap(a)), "np.unwrap(a)", 0,
            8),
        Row("inner, vdot and kron", {numbers({3, 7}), numbers({2, 7})}, kNumbers,
            CALL(std::tuple(inner(a, b), vdot(a, a), kron(a, b))),
            "np.inner(a, b), np.vdot(a, a), np.kron(a, b)"),
        Row("matvec, vecmat and cross", {numbers({2, 5, 3}), numbers({2, 3}), numbers({5})},
            kNumbers, CALL(std::tuple(matvec(a, b), vecmat(c, a), cross(a, b(0)))),
            "(a @ b[..., None])[..., 0], c @ a, np.cross(a, b[0])"),
        Row("convolve and correlate", {numbers({11}), numbers({4})}, kNumbers,
            CALL(std::tuple(convolve(a, b), correlate(a, b), correlate(b, a, Overlap::same))),
            "np.convolve(a, b), np.correlate(a, b), np.correlate(b, a, 'same')"),
        Row("polyval, polyadd and polysub", {numbers({4}), numbers({7})}, kNumbers,
            CALL(std::tuple(polyval(a, b), polyadd(a, b), polysub(a, b))),
            "np.polyval(a, b), np.polyadd(a, b), np.polysub(a, b)"),
        Row("polyder and vander", {positives({5})}, kNumbers | kSkipOthers,
            CALL(std::pair(polyder(a, 2), vander(a, 4))), "np.polyder(a, 2), np.vander(a, 4)",
            kOwnDType),
        Row("polyint, polydiv and poly", {numbers({5}), between(1, 2, {3})}, kJustFloats,
            CALL(std::tuple(polyint(a, 2, b), polydiv(a, b), poly(b))),
            "np.polyint(a, 2, b), (q := np.polydiv(a, b))[0], q[1][-2:], np.poly(b)", kOwnDType, 4),
        Row("polyfit", {numbers({9}), numbers({9, 2}), positives({9})}, kJustFloats,
            CALL(polyfit(a, b, 2, {.weights = c}).coefficients),
            "np.polyfit(a.astype(float), b.astype(float), 2, w=c)", kOwnDType, 16),
    });

}  // namespace
}  // namespace jiffy::test
