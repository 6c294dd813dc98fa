// GPUs and exported C have no routines, and so run other algorithms than a CPU's JIT does.

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"

namespace jiffy::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Lt;
using testing::SizeIs;

/// A random matrix, and one of rank 2 whose transpose is not its own.
Tensor sample_matrices(std::int64_t n) {
  Rng rng(0);
  const Tensor a = rng.normal({n, n}, 0.0, 0.5, float64);
  const Tensor both = stack({a, matmul(a(slice(), slice(0, 2)), a(slice(0, 2)))});
  return asarray(both.to_vector<double>(), both.shape());
}

Tensor worst(const Tensor& errors) { return max(abs(errors)); }

/// How far three results are from what defines them.
Tensor system_errors(const Tensor& a) {
  const Tensor definite = matmul(a, matrix_transpose(a)) + eye(a.shape(-1), float64);
  const Tensor l = linalg::cholesky(definite);
  const auto logarithm = [](const Tensor& x) { return linalg::slogdet(x).logabsdet; };
  const Tensor inverse = matrix_transpose(grad(logarithm)(a(0)));
  return stack({worst(matmul(l, matrix_transpose(l)) - definite),
                worst(matmul(a(0), linalg::solve(a(0), a(1))) - a(1)),
                worst(matmul(a(0), inverse) - eye(a.shape(-1), float64))});
}

/// And four more.
Tensor spectral_errors(const Tensor& a) {
  const auto [w, v] = linalg::eigh(a);
  const auto [u, s, vh] = linalg::svd(a);
  const Tensor bases = stack({v, u, vh});
  const Tensor rising = stack({w, -s});
  return stack({worst(matmul(a + matrix_transpose(a), v) / 2 - v * expand_dims(w, -2)),
                worst(matmul(u * expand_dims(s, -2), vh) - a),
                worst(matmul(bases, matrix_transpose(bases)) - eye(a.shape(-1), float64)),
                worst(rising - sort(rising))});
}

/// And two more.
Tensor function_errors(const Tensor& a) {
  const Tensor both = linalg::expm(stack({a(0), -a(0)}));
  return stack({worst(matmul(both(0), both(1)) - eye(a.shape(-1), float64)),
                worst(matmul(a, matmul(linalg::pinv(a), a)) - a)});
}

Tensor all_errors(const Tensor& a) {
  return concat({system_errors(a), spectral_errors(a), function_errors(a)});
}

void expect_exported_errors_small(Tensor (*errors)(const Tensor&), std::int64_t n, int count) {
  const Tensor a = sample_matrices(n);
  const std::string size = std::to_string(count);
  const std::string output = run_exported(
      export_c(errors, {}, a), c_array("double", "a", a) + "static model_workspace work;\n" +
                                   "double errors[" + size + "];\n" +
                                   "if (model_run(a, errors, &work) != MODEL_RUN_OK) return 1;\n" +
                                   "SHOW(errors, " + size + ");");
  EXPECT_THAT(numbers_in(output), AllOf(SizeIs(count), Each(Lt(1e-11)))) << "side " << n;
}

BACKEND_SUITE(LinalgSample);

TEST_P(LinalgSample, SolvesSystems) {
  for (const int n : {3, 11})
    EXPECT_THAT(jit(system_errors)(sample_matrices(n)).to_vector<double>(), Each(Lt(1e-11)));
}

TEST_P(LinalgSample, Decomposes) {
  EXPECT_THAT(jit(spectral_errors)(sample_matrices(11)).to_vector<double>(), Each(Lt(1e-11)));
}

TEST(LinalgInC, RunsOnCc) {
  const auto errors = jit(all_errors, {.backend = "cc"});
  EXPECT_THAT(errors(sample_matrices(3)).to_vector<double>(), Each(Lt(1e-11)));
}

TEST(LinalgInC, IsExported) {
  expect_exported_errors_small(all_errors, 3, 9);
  expect_exported_errors_small(all_errors, 11, 9);
  expect_exported_errors_small(system_errors, 70, 3);
}

TEST(LinalgInC, ABadMatrixMakesTheExportedFunctionFail) {
  const auto root = [](const Tensor& a) { return linalg::cholesky(a); };
  EXPECT_EQ(run_exported(export_c(root, {}, eye(2)), R"(
    const float a[] = {1, 2, 2, 1};
    float l[4];
    model_workspace work;
    puts(model_run(a, l, &work) == MODEL_RUN_OK ? "ran" : "failed");)"),
            "failed\n");
}

}  // namespace
}  // namespace jiffy::test
