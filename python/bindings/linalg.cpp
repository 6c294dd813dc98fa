#include "jiffy/linalg/linalg.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace jiffy::python {

template <>
struct Converter<linalg::OnFailure> {
  static linalg::OnFailure read(nb::handle word) {
    return static_cast<linalg::OnFailure>(choose("on_failure", word, {"error", "nan"}));
  }
};

/// SciPy's: a letter, or its position.
template <>
struct Converter<linalg::Transpose> {
  static linalg::Transpose read(nb::handle word) {
    const auto choice = choose("trans", nb::str(word), {"N", "T", "C", "0", "1", "2"});
    return static_cast<linalg::Transpose>(choice % 3);
  }
};

template <>
struct Converter<linalg::NormOrder> {
  static linalg::NormOrder read(nb::handle order) {
    if (nb::isinstance<nb::str>(order)) return Converter<std::string>::read(order);
    return Converter<double>::read(order);
  }
};

namespace {

using linalg::OnFailure;
using linalg::Transpose;

/// A struct of tensors, as a list.
template <class Result>
Tensors fields_of(const Result& result) {
  return std::apply([](const auto&... each) { return Tensors{each...}; }, result.jiffy_fields());
}

template <auto Function>
Tensors listed(const Tensor& a) {
  return fields_of(Function(a));
}

void bind_systems(nb::module_& m) {
  define(
      m, "solve", +[](const Tensor& a, const Tensor& b, OnFailure on_failure) {
        return linalg::solve(a, b, {on_failure});
      });
  define(
      m, "inv",
      +[](const Tensor& a, OnFailure on_failure) { return linalg::inv(a, {on_failure}); });
  define(
      m, "solve_triangular",
      +[](const Tensor& a, const Tensor& b, bool lower, Transpose transpose, bool unit_diagonal,
          OnFailure on_failure) {
        return linalg::solve_triangular(a, b, {lower, transpose, unit_diagonal, on_failure});
      });
  define(
      m, "cholesky", +[](const Tensor& a, bool upper, OnFailure on_failure) {
        return linalg::cholesky(a, {upper, on_failure});
      });
  define(
      m, "cho_solve", +[](const Tensor& factor, const Tensor& b, bool lower, OnFailure on_failure) {
        return linalg::cho_solve(factor, b, {!lower, on_failure});
      });
  define(m, "lu", listed<linalg::lu>);
  define(m, "lu_factor", listed<linalg::lu_factor>);
  define(
      m, "lu_solve",
      +[](const Tensor& lu, const Tensor& pivots, const Tensor& b, Transpose transpose,
          OnFailure on_failure) {
        return linalg::lu_solve({lu, pivots}, b, {transpose, on_failure});
      });
  define(
      m, "lstsq", +[](const Tensor& a, const Tensor& b, const std::optional<Tensor>& rtol) {
        return fields_of(linalg::lstsq(a, b, rtol));
      });
  define(m, "pinv", linalg::pinv);
  define(m, "matrix_rank", linalg::matrix_rank);
}

void bind_decompositions(nb::module_& m) {
  define(
      m, "qr", +[](const Tensor& a, nb::handle mode) {
        const auto choice =
            static_cast<linalg::QrMode>(choose("mode", mode, {"reduced", "complete"}));
        return fields_of(linalg::qr(a, choice));
      });
  define(m, "eigh", listed<linalg::eigh>);
  define(m, "eig", listed<linalg::eig>);
  define(m, "eigvals", linalg::eigvals);
  define(m, "eigvalsh", linalg::eigvalsh);
  define(
      m, "svd",
      +[](const Tensor& a, bool is_full) { return fields_of(linalg::svd(a, {is_full})); });
  define(m, "svdvals", linalg::svdvals);
}

}  // namespace

void bind_linalg(nb::module_& m) {
  bind_systems(m);
  bind_decompositions(m);
  define(m, "det", linalg::det);
  define(m, "slogdet", listed<linalg::slogdet>);
  define(m, "expm", linalg::expm);
  define(m, "matrix_power", linalg::matrix_power);
  define(m, "matrix_norm", linalg::matrix_norm);
  define(m, "cross", linalg::cross);
  define(m, "linalg_norm", linalg::norm);
  define(m, "linalg_outer", linalg::outer);
  define(m, "linalg_trace", linalg::trace);
}

}  // namespace jiffy::python
