#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(IntegerArgument, IsRefusedByEveryDerivative) {
  const auto f = [](const Tensor& x) { return 0.5 * x * x; };
  EXPECT_ERROR(grad(f)(3), "grad", "int64", "3.0 for 3");
  EXPECT_ERROR(jit(value_and_grad(f))(3), "grad", "3.0 for 3");
  EXPECT_ERROR(jvp(f, 3, 1), "jvp", "3.0 for 3");
  EXPECT_ERROR(vjp(f, 3), "vjp", "3.0 for 3");
  EXPECT_ERROR(jacobian(f)(arange(3, int32)), "jacobian", "int32", "astype");
  EXPECT_ERROR(hessian(f)(3), "3.0 for 3");
  EXPECT_HOLDS(grad(f)(3.0), {3});
}

TEST(IntegerArgument, IsAcceptedBesideAFloatingPointOne) {
  const auto f = [](const std::pair<Tensor, Tensor>& x) { return x.first * x.second; };
  const auto [of_count, of_weight] = grad(f)({3, 2.0});
  EXPECT_HOLDS(of_count, {0});
  EXPECT_HOLDS(of_weight, {3});
}

TEST(IntegerArgument, AParameterThatIsNoTensorIsRefusedToo) {
  EXPECT_ERROR(grad([](double x) { return Tensor(x) * x; })(3.0), "grad", "no tensor");
}

}  // namespace
}  // namespace jiffy::test
