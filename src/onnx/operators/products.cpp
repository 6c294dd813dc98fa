#include "jiffy/linalg/functions.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Tensor general_product(const Call& call) {
  const Tensor a = call[0];
  const Tensor b = call.with_rank(1, 2);
  const auto scaled = [&](const Tensor& x, std::string_view name) {
    const double factor = call.real(name, 1);
    return factor == 1 ? x : factor * (is_integer(x.dtype()) ? astype(x, float64) : x);
  };
  Tensor result = scaled(matmul(call.flag("transA") && a.ndim() > 1 ? matrix_transpose(a) : a,
                                call.flag("transB") ? transpose(b) : b),
                         "alpha");
  if (call.has(2) && call.real("beta", 1) != 0)
    result += broadcast_to(scaled(call[2], "beta"), result.shape());
  return is_integer(a.dtype()) ? astype(result, a.dtype()) : result;
}

/// Each row of the input, times each of the matrices that it selects.
Tensor grouped_products(const Call& call) {
  const Tensor groups = call.with_rank(2, 2);
  const Tensor products =
      einsum(call.flag("transB") ? "mk,msnk->msn" : "mk,mskn->msn", call[0], take(call[1], groups));
  return call.has(3) ? products + take(call[3], groups) : products;
}

constexpr auto kProducts = std::to_array<Operator>({
    {"Det", "X", &linalg::det, "", Trait::widens},
    {"Einsum", "W*",
     +[](const Call& call) { return einsum(call.text("equation"), call.tensors()); }, "equation",
     Trait::widens},
    {"Gemm", "WWw", &general_product, "alpha beta transA transB", Trait::widens},
    {"GroupedMatMul", "XWCw", &grouped_products, "transB", Trait::widens},
    {"MatMul", "WW", &matmul},
});

}  // namespace

Operators product_operators() { return kProducts; }

}  // namespace jiffy::onnx
