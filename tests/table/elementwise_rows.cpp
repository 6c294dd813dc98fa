#include <tuple>
#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row::Arguments kUnary = {numbers({3, 13})};
constexpr Row::Arguments kUnaryPositive = {positives({3, 13})};
constexpr Row::Arguments kBinary = {numbers({3, 1}), numbers({13})};

const Topic kUnaryRows(
    "unary",
    {
        Row("negative", kUnary, kNumbers, CALL(-a), "-a", kElementwise),
        Row("abs", kUnary, kNumbers, CALL(abs(a)), "abs(a)", kElementwise),
        Row("sign", kUnary, kNumbers | kSkipOthers, CALL(sign(a)), "np.sign(a)",
            kElementwise | kEitherZero),
        Row("square", kUnary, kNumbers, CALL(square(a)), "a * a", kElementwise),
        Row("sqrt", kUnaryPositive, kAllAsFloats, CALL(sqrt(a)), "np.sqrt(a)", kElementwise),
        Row("floor", kUnary, kAll, CALL(floor(a)), "np.floor(a) if dtype.kind == 'f' else a",
            kElementwise),
        Row("ceil", kUnary, kAll, CALL(ceil(a)), "np.ceil(a) if dtype.kind == 'f' else a",
            kElementwise),
        Row("exp", kUnary, kAllAsFloats, CALL(exp(a)), "np.exp(a)", kElementwise),
        Row("expm1", kUnary, kAllAsFloats, CALL(expm1(a)), "np.expm1(a)", kElementwise),
        Row("log", kUnaryPositive, kAllAsFloats, CALL(log(a)), "np.log(a)", kElementwise),
        Row("log1p", {between(-0.9, 2, {39})}, kAllAsFloats, CALL(log1p(a)), "np.log1p(a)",
            kElementwise),
        Row("tanh", kUnary, kAllAsFloats, CALL(tanh(a)), "np.tanh(a)", kElementwise),
        Row("sin", kUnary, kAllAsFloats, CALL(sin(a)), "np.sin(a)", kElementwise),
        Row("cos", kUnary, kAllAsFloats, CALL(cos(a)), "np.cos(a)", kElementwise),
        Row("erf", kUnary, kAllAsFloats, CALL(erf(a)), "erf(a)", kElementwise),
        Row("relu", kUnary, kNumbers, CALL(relu(a)), "np.maximum(a, 0)",
            kElementwise | kEitherZero),
        Row("isnan", kUnary, kAll, CALL(isnan(a)), "np.isnan(a)", kElementwise),
        Row("isinf", kUnary, kAll, CALL(isinf(a)), "np.isinf(a)", kElementwise),
        Row("isfinite", kUnary, kAll, CALL(isfinite(a)), "np.isfinite(a)", kElementwise),
        Row("logical_not", kUnary, kAll, CALL(logical_not(a)), "np.logical_not(a)", kElementwise),
        Row("bitwise_invert", kUnary, kBools | kIntegers, CALL(~a), "~a", kElementwise),
        Row("astype, to bool", kUnary, kAll, CALL(astype(a, bool_)), "a.astype(bool)",
            kElementwise),
        Row("astype, to int16", kUnary, kAll, CALL(astype(a, int16)), "a.astype('int16')"),
        Row("astype, to float32", kUnary, kAll, CALL(astype(a, float32)), "a.astype('float32')",
            kElementwise),
        Row("astype, to float64", kUnary, kAll, CALL(astype(a, float64)), "a.astype('float64')",
            kElementwise),
        Row("astype, through integers", kUnary, kJustFloats, CALL(a* astype(a * 2, int8)),
            "a * (a * 2).astype('int8')"),
        Row("stop_gradient", kUnary, kAll, CALL(stop_gradient(a)), "a",
            kElementwise | kNoDerivative),
        Row("a value used thrice", kUnary, kNumbers, CALL(a* a + a), "a * a + a"),
    });

const Topic kBinaryRows(
    "binary",
    {
        Row("add", kBinary, kNumbers, CALL(a + b), "a + b", kElementwise),
        Row("subtract", kBinary, kNumbers, CALL(a - b), "a - b", kElementwise),
        Row("multiply", kBinary, kNumbers, CALL(a* b), "a * b", kElementwise),
        Row("divide", kBinary, kAllAsFloats, CALL(a / b), "a / b", kElementwise),
        Row("floor_divide", kBinary, kNumbers, CALL(floor_divide(a, b)), "a // b", kElementwise),
        Row("remainder", kBinary, kNumbers, CALL(a % b), "a % b", kElementwise),
        Row("maximum", kBinary, kAll, CALL(maximum(a, b)), "np.maximum(a, b)",
            kElementwise | kEitherZero),
        Row("minimum", kBinary, kAll, CALL(minimum(a, b)), "np.minimum(a, b)",
            kElementwise | kEitherZero),
        Row("pow", {positives({3, 1}), numbers({13})}, kJustFloats, CALL(pow(a, b)), "a ** b",
            kElementwise),
        Row("pow, of integers", {numbers({3, 1}), positives({13})}, kIntegers | kSkipOthers,
            CALL(pow(a, b)), "a ** b"),
        Row("pow, multiplied out", kUnary, kNumbers | kSkipOthers,
            CALL(std::tuple(pow(a, 0), pow(a, 3), pow(a, 4))), "a**0, a**3, a**4", kElementwise),
        Row("pow, of a negative base", kUnary, kJustFloats, CALL(std::pair(pow(a, 5), pow(a, -1))),
            "a**5, a**-1", kElementwise),
        Row("pow, of a number", kUnary, kAllAsFloats, CALL(pow(2.5, a)), "2.5**a", kElementwise),
        Row("equal", kBinary, kAll, CALL(a == b), "a == b", kElementwise),
        Row("not_equal", kBinary, kAll, CALL(a != b), "a != b", kElementwise),
        Row("less", kBinary, kNumbers, CALL(a < b), "a < b", kElementwise),
        Row("less_equal", kBinary, kNumbers, CALL(a <= b), "a <= b", kElementwise),
        Row("greater", kBinary, kNumbers, CALL(a > b), "a > b", kElementwise),
        Row("greater_equal", kBinary, kNumbers, CALL(a >= b), "a >= b", kElementwise),
        Row("logical_and", kBinary, kAll, CALL(logical_and(a, b)), "np.logical_and(a, b)",
            kElementwise),
        Row("logical_or", kBinary, kAll, CALL(logical_or(a, b)), "np.logical_or(a, b)",
            kElementwise),
        Row("logical_xor", kBinary, kAll, CALL(logical_xor(a, b)), "np.logical_xor(a, b)",
            kElementwise),
        Row("bitwise_and", kBinary, kBools | kIntegers, CALL(a& b), "a & b", kElementwise),
        Row("bitwise_or", kBinary, kBools | kIntegers, CALL(a | b), "a | b", kElementwise),
        Row("bitwise_xor", kBinary, kBools | kIntegers, CALL(a ^ b), "a ^ b", kElementwise),
        Row("bitwise_left_shift", kBinary, kIntegers, CALL(bitwise_left_shift(a, b)), "a << b",
            kElementwise),
        Row("bitwise_right_shift", kBinary, kIntegers, CALL(bitwise_right_shift(a, b)), "a >> b",
            kElementwise),
        Row("an unused argument", kBinary, kAll, CALL(a), "a"),
    });

const Topic kTernaryRows("ternary",
                         {
                             Row("clip", {numbers({3, 13}), numbers({13}), numbers({3, 1})},
                                 kNumbers, CALL(clip(a, b, c)), "np.minimum(np.maximum(a, b), c)",
                                 kElementwise | kEitherZero),
                             Row("where", {mask({3, 13}), numbers({13}), numbers({})}, kAll,
                                 CALL(where(a, b, c)), "np.where(a, b, c)", kElementwise),
                         });

}  // namespace
}  // namespace jiffy::test
