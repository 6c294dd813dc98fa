#include <tuple>
#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(LoopConstants);

TEST_P(LoopConstants, ElementsOfConstantsKeepTheirValuesInsideALoop) {
  const auto f = jit([](const Tensor& outer, const Tensor& inner) {
    const Tensor first = full({4}, 2.0)(outer);
    const Tensor second = full({4}, 30.0)(outer);
    const auto step = [&](const Tensor& total, const Tensor& at) {
      return std::pair(total * first + second + full({4}, 500.0)(at), std::tuple<>());
    };
    return scan(step, zeros({}), inner).first;
  });
  EXPECT_HOLDS(f(1, asarray({0, 3, 2})), {530 * 7});
}

}  // namespace
}  // namespace jiffy::test
