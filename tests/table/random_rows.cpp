#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

// NumPy has other streams. `tests/ops/random_test.cpp` checks the distributions.
const Topic kRandomRows(
    "random", {
                  Row("bits", {}, kAll, CALL(Rng(0).bits({3, 11})), ""),
                  Row("uniform", {numbers({11}), between(2, 3, {})}, kFloats,
                      CALL(Rng(0).uniform({3, 11}, a, b, dtype)), ""),
                  Row("normal", {numbers({11}), numbers({})}, kFloats,
                      CALL(Rng(0).normal({3, 11}, a, b, dtype)), ""),
                  Row("truncated_normal", {between(-9, 9, {11}), positives({3, 1})}, kFloats,
                      CALL(Rng(0).truncated_normal({3, 11}, a, a + b, dtype)), ""),
                  Row("integers", {numbers({11}).as(int8)}, kIntegers,
                      CALL(Rng(0).integers({3, 11}, a, 100, dtype)), ""),
                  Row("bernoulli", {fractions({11})}, kAll, CALL(Rng(0).bernoulli({3, 11}, a)), ""),
                  Row("categorical", {numbers({11, 3})}, kAll,
                      CALL(Rng(0).categorical(a, {.axis = 0, .shape = Shape{5, 3}})), ""),
                  Row("permutation", {numbers({3, 11})}, kAll,
                      CALL(std::pair(Rng(0).permutation(19), Rng(0).permutation(a, 1))), ""),
              });

}  // namespace
}  // namespace jiffy::test
