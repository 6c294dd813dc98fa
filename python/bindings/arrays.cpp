// The array functions.

#include "define.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/ops/windows.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

using Unary = std::pair<const char*, Tensor (*)(const Tensor&)>;
using Binary = std::pair<const char*, Tensor (*)(const Tensor&, const Tensor&)>;

void bind_elementwise(nb::module_& m) {
  for (const auto& [name, function] : {Unary{"abs", abs},      {"acos", acos},
                                       {"acosh", acosh},       {"asin", asin},
                                       {"asinh", asinh},       {"atan", atan},
                                       {"atanh", atanh},       {"bitwise_invert", bitwise_invert},
                                       {"ceil", ceil},         {"conj", conj},
                                       {"cos", cos},           {"cosh", cosh},
                                       {"erf", erf},           {"erfc", erfc},
                                       {"erfinv", erfinv},     {"exp", exp},
                                       {"expm1", expm1},       {"floor", floor},
                                       {"isfinite", isfinite}, {"isinf", isinf},
                                       {"isnan", isnan},       {"log", log},
                                       {"log10", log10},       {"log1p", log1p},
                                       {"log2", log2},         {"logical_not", logical_not},
                                       {"negative", negative}, {"positive", positive},
                                       {"real", real},         {"reciprocal", reciprocal},
                                       {"relu", relu},         {"round", round},
                                       {"sign", sign},         {"signbit", signbit},
                                       {"sin", sin},           {"sinh", sinh},
                                       {"sqrt", sqrt},         {"square", square},
                                       {"tan", tan},           {"tanh", tanh},
                                       {"trunc", trunc},       {"imag", imag},
                                       {"angle", angle}}) {
    define(m, name, function);
  }
  for (const auto& [name, function] : {Binary{"add", add},
                                       {"atan2", atan2},
                                       {"bitwise_and", bitwise_and},
                                       {"bitwise_left_shift", bitwise_left_shift},
                                       {"bitwise_or", bitwise_or},
                                       {"bitwise_right_shift", bitwise_right_shift},
                                       {"bitwise_xor", bitwise_xor},
                                       {"copysign", copysign},
                                       {"divide", divide},
                                       {"equal", equal},
                                       {"floor_divide", floor_divide},
                                       {"greater", greater},
                                       {"greater_equal", greater_equal},
                                       {"hypot", hypot},
                                       {"less", less},
                                       {"less_equal", less_equal},
                                       {"logaddexp", logaddexp},
                                       {"logical_and", logical_and},
                                       {"logical_or", logical_or},
                                       {"logical_xor", logical_xor},
                                       {"make_complex", make_complex},
                                       {"maximum", maximum},
                                       {"minimum", minimum},
                                       {"multiply", multiply},
                                       {"nextafter", nextafter},
                                       {"not_equal", not_equal},
                                       {"pow", pow},
                                       {"remainder", remainder},
                                       {"subtract", subtract}}) {
    define(m, name, function);
  }
  define(m, "astype", astype);
  define(m, "clip", clip);
  define(m, "where", where);
  define(
      m, "isclose",
      +[](const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan) {
        return isclose(a, b, {rtol, atol, equal_nan});
      });
}

void bind_dtypes(nb::module_& m) {
  define(
      m, "finfo", +[](DType dtype) {
        const FloatInfo info = finfo(dtype);
        return pack(info.bits, info.eps, info.max, info.min, info.smallest_normal, info.dtype);
      });
  define(
      m, "iinfo", +[](DType dtype) {
        const IntegerInfo info = iinfo(dtype);
        return pack(info.bits, info.max, info.min, info.dtype);
      });
  define(
      m, "isdtype",
      +[](DType dtype, const std::string& kind) { return isdtype(dtype, DTypeKind(kind)); });
  define(m, "can_cast", can_cast);
  define(
      m, "result_type", +[](const std::vector<DType>& dtypes, const Tensors& tensors) {
        std::vector<std::variant<DType, Tensor>> operands(dtypes.begin(), dtypes.end());
        for (const Tensor& x : tensors) operands.emplace_back(x);
        return result_type(operands);
      });
}

void bind_creation(nb::module_& m) {
  define(
      m, "asarray", +[](const Tensor& x, std::optional<DType> dtype) { return asarray(x, dtype); });
  define(m, "full", full);
  define(m, "zeros", zeros);
  define(m, "ones", ones);
  define(m, "full_like", full_like);
  define(m, "zeros_like", zeros_like);
  define(m, "ones_like", ones_like);
  define(
      m, "arange",
      +[](const Tensor& start, const Tensor& stop, const Tensor& step, std::optional<DType> dtype) {
        return arange(start, stop, step, dtype);
      });
  define(
      m, "linspace", +[](double start, double stop, Integer count, DType dtype, bool endpoint) {
        return linspace(start, stop, count, dtype, endpoint);
      });
  define(
      m, "eye", +[](Integer rows, std::optional<Integer> columns, Integer k, DType dtype) {
        return eye(rows, columns, k, dtype);
      });
  define(m, "tril", tril);
  define(m, "triu", triu);
  define(
      m, "meshgrid", +[](const Tensors& vectors, nb::handle indexing) {
        return meshgrid(vectors,
                        static_cast<GridIndexing>(choose("indexing", indexing, {"xy", "ij"})));
      });
}

void bind_reductions(nb::module_& m) {
  define(
      m, "sum",
      +[](const Tensor& x, const OptionalAxes& axes, std::optional<DType> dtype, bool keepdims) {
        return dtype ? sum(x, axes, *dtype, keepdims) : sum(x, axes, keepdims);
      });
  define(
      m, "prod",
      +[](const Tensor& x, const OptionalAxes& axes, std::optional<DType> dtype, bool keepdims) {
        return dtype ? prod(x, axes, *dtype, keepdims) : prod(x, axes, keepdims);
      });
  define(
      m, "var", +[](const Tensor& x, const OptionalAxes& axes, double correction, bool keepdims) {
        return var(x, axes, {correction, keepdims});
      });
  define(
      m, "std", +[](const Tensor& x, const OptionalAxes& axes, double correction, bool keepdims) {
        return jiffy::std(x, axes, {correction, keepdims});
      });
  define(m, "mean", mean);
  define(m, "max", max);
  define(m, "min", min);
  define(m, "all", all);
  define(m, "any", any);
  define(m, "count_nonzero", count_nonzero);
  define(m, "argmax", argmax);
  define(m, "argmin", argmin);
  define(
      m, "cumulative_sum",
      +[](const Tensor& x, std::optional<Integer> axis, std::optional<DType> dtype,
          bool include_initial) { return cumulative_sum(x, axis, {dtype, include_initial}); });
  define(
      m, "cumulative_prod",
      +[](const Tensor& x, std::optional<Integer> axis, std::optional<DType> dtype,
          bool include_initial) { return cumulative_prod(x, axis, {dtype, include_initial}); });
  define(
      m, "diff",
      +[](const Tensor& x, Integer axis, Integer n, const std::optional<Tensor>& prepend,
          const std::optional<Tensor>& append) {
        return diff(x, {axis, n, prepend.value_or(Tensor()), append.value_or(Tensor())});
      });
}

void bind_manipulation(nb::module_& m) {
  define(m, "reshape", reshape);
  define(m, "flatten", flatten);
  define(m, "broadcast_shapes", broadcast_shapes);
  define(m, "broadcast_to", broadcast_to);
  define(m, "broadcast_arrays", broadcast_arrays);
  define(m, "permute_dims", permute_dims);
  define(m, "moveaxis", moveaxis);
  define(m, "swapaxes", swapaxes);
  define(m, "transpose", transpose);
  define(m, "matrix_transpose", matrix_transpose);
  define(m, "expand_dims", expand_dims);
  define(m, "squeeze", squeeze);
  define(m, "flip", flip);
  define(m, "unstack", unstack);
  define(
      m, "split",
      +[](const Tensor& x, Integer sections, Integer axis) { return split(x, sections, axis); });
  define(
      m, "split_at", +[](const Tensor& x, const std::vector<Integer>& cuts, Integer axis) {
        return split(x, cuts, axis);
      });
  define(m, "concat", concat);
  define(m, "stack", stack);
  define(m, "roll", roll);
  define(m, "tile", tile);
  define(m, "repeat", repeat);
  define(
      m, "pad",
      +[](const Tensor& x, const Shape& before, const Shape& after, nb::handle mode,
          const Tensor& value) {
        std::vector<PadWidth::Pair> widths;
        for (std::size_t at = 0; at < std::min(before.size(), after.size()); ++at)
          widths.emplace_back(before[at], after[at]);
        const std::size_t chosen =
            choose("the mode", mode, {"constant", "edge", "reflect", "wrap"});
        return pad(x, std::move(widths), {static_cast<PadMode>(chosen), value});
      });
  define(
      m, "sliding_window_view",
      +[](const Tensor& x, const Shape& window, const Axes& axes, const PerAxis& stride,
          const PerAxis& dilation) {
        return sliding_window_view(x, window,
                                   {.axes = axes, .stride = stride, .dilation = dilation});
      });
}

void bind_products(nb::module_& m) {
  define(m, "matmul", matmul);
  define(m, "dot", dot);
  define(m, "outer", outer);
  define(m, "vecdot", vecdot);
  define(
      m, "tensordot",
      +[](const Tensor& a, const Tensor& b, Integer count) { return tensordot(a, b, count); });
  define(
      m, "tensordot_over",
      +[](const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes) {
        return tensordot(a, b, a_axes, b_axes);
      });
  define(
      m, "einsum", +[](const std::string& subscripts, const Tensors& operands) {
        return einsum(subscripts, operands);
      });
  define(m, "diagonal", diagonal);
  define(m, "trace", trace);
  define(m, "diag", diag);
  define(m, "vector_norm", vector_norm);
  define(m, "norm", norm);
}

void bind_sorting(nb::module_& m) {
  define(
      m, "sort",
      +[](const Tensor& x, Integer axis, bool descending) { return sort(x, {axis, descending}); });
  define(
      m, "argsort", +[](const Tensor& x, Integer axis, bool descending) {
        return argsort(x, {axis, descending});
      });
  define(
      m, "top_k", +[](const Tensor& x, Integer k, Integer axis, bool largest) {
        return tree::leaves(top_k(x, k, {axis, largest}));
      });
  define(
      m, "searchsorted",
      +[](const Tensor& sorted, const Tensor& values, nb::handle side,
          const std::optional<Tensor>& sorter) {
        return searchsorted(
            sorted, values,
            {static_cast<Side>(choose("the side", side, {"left", "right"})), sorter});
      });
}

}  // namespace

void bind_arrays(nb::module_& m) {
  bind_elementwise(m);
  bind_dtypes(m);
  bind_creation(m);
  bind_reductions(m);
  bind_manipulation(m);
  bind_products(m);
  bind_sorting(m);
  bind_everyday(m);
}

}  // namespace jiffy::python
