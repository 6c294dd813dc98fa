// NumPy's everyday functions. An options struct arrives as a tuple, an enum as its name, and a
// struct of tensors leaves as a list, so each function takes one line.

#include "jiffy/everyday/everyday.hpp"

#include "define.hpp"
#include "jiffy/tensor/tree.hpp"
#include "parts.hpp"

namespace jiffy::python {

/// Reads a struct from a tuple of these fields.
template <class Struct, auto... Fields>
struct FromTuple {
  static Struct read(nb::handle object) {
    const nb::tuple items = items_of(object);
    Struct value;
    std::size_t at = 0;
    ((value.*Fields = python::read<std::remove_cvref_t<decltype(value.*Fields)>>(items[at++])),
     ...);
    return value;
  }
};

template <class Struct>
struct ToLeaves : Converter<Tensors> {
  static nb::object write(const Struct& value) { return python::write(tree::leaves(value)); }
};

/// A function that reads its arguments, and lets other threads run meanwhile.
template <auto Function>
struct WithoutGil;
template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct WithoutGil<Function> {
  static Result call(Parameters... arguments) {
    const Running running;
    return Function(arguments...);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define JIFFY_FROM_NAME(Enum, what, ...)                           \
  template <>                                                      \
  struct Converter<Enum> {                                         \
    static Enum read(nb::handle word) {                            \
      return static_cast<Enum>(choose(what, word, {__VA_ARGS__})); \
    }                                                              \
  }
#define JIFFY_FROM_TUPLE(Struct, ...) \
  template <>                         \
  struct Converter<Struct> : FromTuple<Struct, __VA_ARGS__> {}
#define JIFFY_TO_LEAVES(Struct) \
  template <>                   \
  struct Converter<Struct> : ToLeaves<Struct> {}
// NOLINTEND(bugprone-macro-parentheses)

JIFFY_FROM_NAME(BitOrder, "bitorder", "big", "little");
JIFFY_FROM_NAME(Border, "the mode", "symmetric", "linear_ramp", "maximum", "minimum", "mean",
                "median");
JIFFY_FROM_NAME(Ends, "trim", "fb", "f", "b");
JIFFY_FROM_NAME(IndexMode, "the mode", "raise", "wrap", "clip");
JIFFY_FROM_NAME(Overlap, "the mode", "full", "same", "valid");
JIFFY_FROM_NAME(QuantileMethod, "the method", "linear", "midpoint", "averaged_inverted_cdf",
                "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased",
                "normal_unbiased", "lower", "higher", "nearest", "inverted_cdf",
                "closest_observation");

JIFFY_FROM_TUPLE(FixedSize, &FixedSize::size, &FixedSize::fill_value);
JIFFY_FROM_TUPLE(PadWidth::Pair, &PadWidth::Pair::first, &PadWidth::Pair::second);
JIFFY_FROM_TUPLE(Bins, &Bins::count_or_edges, &Bins::low, &Bins::high);
JIFFY_FROM_TUPLE(BincountOptions, &BincountOptions::weights, &BincountOptions::minlength,
                 &BincountOptions::length);
JIFFY_FROM_TUPLE(CovarianceOptions, &CovarianceOptions::y, &CovarianceOptions::rowvar,
                 &CovarianceOptions::correction, &CovarianceOptions::fweights,
                 &CovarianceOptions::aweights);
JIFFY_FROM_TUPLE(HistogramOptions, &HistogramOptions::weights, &HistogramOptions::density);
JIFFY_FROM_TUPLE(InterpOptions, &InterpOptions::left, &InterpOptions::right,
                 &InterpOptions::period);
JIFFY_FROM_TUPLE(PolyfitOptions, &PolyfitOptions::weights, &PolyfitOptions::rcond,
                 &PolyfitOptions::with_covariance);
JIFFY_FROM_TUPLE(QuantileOptions, &QuantileOptions::method, &QuantileOptions::keepdims);
JIFFY_FROM_TUPLE(UniqueOptions, &UniqueOptions::return_index, &UniqueOptions::return_inverse,
                 &UniqueOptions::return_counts, &UniqueOptions::axis, &UniqueOptions::equal_nan,
                 &UniqueOptions::fixed);
JIFFY_FROM_TUPLE(VarianceOptions, &VarianceOptions::correction, &VarianceOptions::keepdims);

JIFFY_TO_LEAVES(Average);
JIFFY_TO_LEAVES(Frexp);
JIFFY_TO_LEAVES(Histogram);
JIFFY_TO_LEAVES(HistogramDd);
JIFFY_TO_LEAVES(Modf);
JIFFY_TO_LEAVES(PolynomialDivision);
JIFFY_TO_LEAVES(PolynomialFit);

#undef JIFFY_FROM_NAME
#undef JIFFY_FROM_TUPLE
#undef JIFFY_TO_LEAVES

#define JIFFY_DEFINE(name) define(m, #name, jiffy::name)
#define JIFFY_DEFINE_READER(name) define(m, #name, WithoutGil<jiffy::name>::call)

void bind_everyday(nb::module_& m) {
  JIFFY_DEFINE(cbrt);
  JIFFY_DEFINE(exp2);
  JIFFY_DEFINE(logaddexp2);
  JIFFY_DEFINE(float_power);
  JIFFY_DEFINE(deg2rad);
  JIFFY_DEFINE(rad2deg);
  JIFFY_DEFINE(sinc);
  JIFFY_DEFINE(i0);
  JIFFY_DEFINE(heaviside);
  JIFFY_DEFINE(fmax);
  JIFFY_DEFINE(fmin);
  JIFFY_DEFINE(fmod);
  JIFFY_DEFINE(modf);
  JIFFY_DEFINE(frexp);
  JIFFY_DEFINE(ldexp);
  JIFFY_DEFINE(spacing);
  JIFFY_DEFINE(nan_to_num);
  JIFFY_DEFINE(isposinf);
  JIFFY_DEFINE(isneginf);
  JIFFY_DEFINE(array_equal);
  JIFFY_DEFINE(gcd);
  JIFFY_DEFINE(lcm);
  JIFFY_DEFINE(bitwise_count);
  JIFFY_DEFINE(packbits);
  JIFFY_DEFINE(unpackbits);

  JIFFY_DEFINE(atleast_1d);
  JIFFY_DEFINE(atleast_2d);
  JIFFY_DEFINE(atleast_3d);
  JIFFY_DEFINE(hstack);
  JIFFY_DEFINE(vstack);
  JIFFY_DEFINE(dstack);
  JIFFY_DEFINE(column_stack);
  JIFFY_DEFINE(array_split);
  JIFFY_DEFINE(insert);
  JIFFY_DEFINE(erase);
  JIFFY_DEFINE_READER(trim_zeros);
  JIFFY_DEFINE(repeat_sized);
  JIFFY_DEFINE(resize);
  JIFFY_DEFINE(rot90);

  JIFFY_DEFINE(logspace);
  JIFFY_DEFINE(geomspace);
  JIFFY_DEFINE(tri);
  JIFFY_DEFINE(tril_indices);
  JIFFY_DEFINE(triu_indices);
  JIFFY_DEFINE(bartlett);
  JIFFY_DEFINE(blackman);
  JIFFY_DEFINE(hamming);
  JIFFY_DEFINE(hanning);
  JIFFY_DEFINE(kaiser);

  JIFFY_DEFINE_READER(nonzero_sized);
  JIFFY_DEFINE_READER(flatnonzero);
  JIFFY_DEFINE_READER(argwhere);
  JIFFY_DEFINE_READER(compress);
  JIFFY_DEFINE(select);
  JIFFY_DEFINE(choose);
  JIFFY_DEFINE(take_bounded);
  JIFFY_DEFINE(put);
  JIFFY_DEFINE(place);
  JIFFY_DEFINE(fill_diagonal);
  JIFFY_DEFINE(ravel_multi_index);
  JIFFY_DEFINE(unravel_index);
  JIFFY_DEFINE(lexsort);
  JIFFY_DEFINE(sort_complex);

  JIFFY_DEFINE_READER(unique);
  JIFFY_DEFINE_READER(union1d);
  JIFFY_DEFINE_READER(intersect1d);
  JIFFY_DEFINE_READER(setdiff1d);
  JIFFY_DEFINE_READER(setxor1d);
  JIFFY_DEFINE_READER(isin);

  JIFFY_DEFINE(ptp);
  JIFFY_DEFINE(average);
  JIFFY_DEFINE(mean_where);
  JIFFY_DEFINE(var_where);
  JIFFY_DEFINE(std_where);
  JIFFY_DEFINE(median);
  JIFFY_DEFINE(quantile);
  JIFFY_DEFINE(percentile);
  JIFFY_DEFINE(nansum);
  JIFFY_DEFINE(nanprod);
  JIFFY_DEFINE(nanmean);
  JIFFY_DEFINE(nanvar);
  JIFFY_DEFINE(nanstd);
  JIFFY_DEFINE(nanmax);
  JIFFY_DEFINE(nanmin);
  JIFFY_DEFINE(nanargmax);
  JIFFY_DEFINE(nanargmin);
  JIFFY_DEFINE(nancumsum);
  JIFFY_DEFINE(nancumprod);
  JIFFY_DEFINE(nanmedian);
  JIFFY_DEFINE(nanquantile);
  JIFFY_DEFINE(nanpercentile);
  JIFFY_DEFINE(cov);
  JIFFY_DEFINE(corrcoef);

  JIFFY_DEFINE_READER(bincount);
  JIFFY_DEFINE(digitize);
  JIFFY_DEFINE(histogram);
  JIFFY_DEFINE(histogram_bin_edges);
  JIFFY_DEFINE(histogramdd);

  JIFFY_DEFINE(interp);
  JIFFY_DEFINE(gradient);
  JIFFY_DEFINE(trapezoid);
  JIFFY_DEFINE(unwrap);

  JIFFY_DEFINE(inner);
  JIFFY_DEFINE(vdot);
  JIFFY_DEFINE(matvec);
  JIFFY_DEFINE(vecmat);
  JIFFY_DEFINE(kron);
  JIFFY_DEFINE(convolve);
  JIFFY_DEFINE(correlate);

  JIFFY_DEFINE(polyval);
  JIFFY_DEFINE(polyadd);
  JIFFY_DEFINE(polysub);
  JIFFY_DEFINE(polydiv);
  JIFFY_DEFINE(polyder);
  JIFFY_DEFINE(polyint);
  JIFFY_DEFINE(poly);
  JIFFY_DEFINE(roots);
  JIFFY_DEFINE(vander);
  JIFFY_DEFINE(polyfit);

  using Input = const Tensor&;
  define(m, "linspace_between",
         static_cast<Tensor (*)(Input, Input, Integer, std::optional<DType>, bool)>(linspace));
  define(
      m, "pad_by_border",
      +[](Input x, const std::vector<PadWidth::Pair>& widths, Border border, Input end) {
        return pad(x, widths, border, end);
      });
}

#undef JIFFY_DEFINE
#undef JIFFY_DEFINE_READER

}  // namespace jiffy::python
