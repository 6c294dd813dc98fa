#include "table/row.hpp"

namespace jiffy::test {
namespace {

// NumPy has other streams. `tests/ops/random_test.cpp` checks the distributions.
const Topic kRandomRows("random",
                        {
                            Row("bits", {}, kAll, CALL(Rng(0).bits({3, 11})), ""),
                            Row("uniform", {numbers({11}), between(2, 3, {})}, kFloats,
                                CALL(Rng(0).uniform({3, 11}, a, b, dtype)), ""),
                            Row("normal", {numbers({11}), numbers({})}, kFloats,
                                CALL(Rng(0).normal({3, 11}, a, b, dtype)), ""),
                            Row("integers", {}, kAll, CALL(Rng(0).integers({3, 11}, -5, 1000)), ""),
                        });

}  // namespace
}  // namespace jiffy::test
