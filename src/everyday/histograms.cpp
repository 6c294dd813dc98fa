#include "jiffy/everyday/histograms.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/grids.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "ops/reductions/reduced_axes.hpp"
#include "tensor/bundle.hpp"
#include "tensor/complex.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy {
namespace {

/// How many of the int64 labels name each of `count` places, or the total of their weights. Floats
/// are added in float64, because a narrower total soon stops growing.
Tensor tallied(const char* operation, const Tensor& labels, std::int64_t count,
               const std::optional<Tensor>& weights) {
  check_shape(operation, {count});
  if (weights && weights->shape() != labels.shape()) {
    fail("{}: weights of shape {} do not suit values of shape {}", operation, weights->shape(),
         labels.shape());
  }
  const DType dtype = weights ? detail::total_dtype(operation, *weights, {}) : int64;
  const DType wide = is_inexact(dtype) ? widest_type(dtype) : dtype;
  const detail::AuxiliaryScope auxiliary(real_dtype(dtype) != float64);
  const Tensor terms = weights ? astype(*weights, wide) : ones(labels.shape(), wide);
  return astype(
      detail::scatter(graph::Fn::add, zeros({count}, wide), labels, terms, {.wraps = false}),
      dtype);
}

/// Bins along one axis of a histogram.
struct BinAxis {
  BinAxis(const char* operation, const Tensor& x, const Bins& bins);

  /// 0 before the first bin, and one more than the number of bins after the last or for NaN.
  Tensor labels() const {
    const Tensor after = searchsorted(exact_edges, values, {.side = Side::right});
    return where(values == exact_edges(-1), edges.size() - 1, after);
  }

  Tensor values;
  Tensor edges;
  /// They differ only for integers, whose digits float32 could not hold.
  Tensor exact_edges;
};

BinAxis::BinAxis(const char* operation, const Tensor& x, const Bins& bins) {
  detail::refuse_complex(operation, x.dtype());
  const Tensor& given = bins.count_or_edges;
  const bool are_integers = given.ndim() > 0 && std::max(x.dtype(), given.dtype()) < uint64;
  const bool is_exact = is_floating(x.dtype()) || are_integers;
  values = is_exact ? detail::strong(x) : astype(x, float64);
  if (given.ndim() > 0) {
    everyday::require_vector(operation, "the edges", given);
    if (given.size() == 0) fail("{}: there are no edges", operation);
    detail::refuse_complex(operation, given.dtype());
    exact_edges = edges = everyday::only_if(given(slice({}, -1)) <= given(slice(1, {})), given,
                                            text("{}: the edges must ascend", operation));
    return;
  }
  if (!is_integer(given.dtype())) {
    fail(Error::Kind::type, "{}: the number of bins must be an integer, not {}", operation,
         given.dtype());
  }
  detail::require_known(operation, given);
  const auto count = given.item<std::int64_t>();
  if (count < 1 || count > INT32_MAX) fail("{}: there cannot be {} bins", operation, count);
  const auto limit = [&](const std::optional<Tensor>& chosen, bool is_high) {
    if (chosen && chosen->ndim() > 0) fail("{}: each end of the range must be a scalar", operation);
    if (!chosen && x.size() == 0) return full({}, is_high, float64);
    return detail::cast(operation, chosen ? *chosen : is_high ? max(values) : min(values), float64);
  };
  const Tensor low = limit(bins.low, false);
  const Tensor high = limit(bins.high, true);
  const Tensor margin = astype(low == high, float64) * 0.5;
  exact_edges = everyday::only_if(
      isfinite(high - low) & (low <= high),
      linspace(low - margin, high + margin, count + 1, values.dtype()),
      text("{}: the range must be finite and ascend; give one if a value is not finite",
           operation));
  edges = astype(exact_edges, detail::statistic_dtype(x));
}

HistogramDd binned(const char* operation, const std::vector<Tensor>& coordinates,
                   const std::vector<Bins>& bins, const HistogramOptions& options) {
  const std::size_t rank = coordinates.size();
  if (rank == 0 || (bins.size() != 1 && bins.size() != rank))
    fail("{}: {} sets of bins do not suit {} coordinates", operation, bins.size(), rank);
  const detail::AuxiliaryScope auxiliary(
      std::ranges::none_of(coordinates, [](const Tensor& x) { return x.dtype() == float64; }));
  // Each axis has a spare bin at both ends, for what is left out.
  Shape shape;
  std::vector<Index> inside;
  std::vector<Tensor> edges;
  std::vector<Tensor> widths;
  Tensor labels;
  for (std::size_t at = 0; at < rank; ++at) {
    if (coordinates[at].shape() != coordinates[0].shape()) {
      fail("{}: coordinates of shapes {} and {} differ", operation, coordinates[0].shape(),
           coordinates[at].shape());
    }
    const BinAxis axis(operation, coordinates[at], bins[bins.size() == 1 ? 0 : at]);
    shape.push_back(axis.edges.size() + 1);
    check_shape(operation, shape);
    labels = at == 0 ? axis.labels() : labels * shape.back() + axis.labels();
    inside.emplace_back(slice(1, -1));
    edges.push_back(axis.edges);
    if (options.density)
      widths.push_back(detail::laid_along(diff(astype(axis.exact_edges, float64)), at, rank));
  }
  const Tensor counts =
      jiffy::reshape(tallied(operation, labels, element_count(shape), options.weights),
                     shape)(std::span<const Index>(inside));
  if (!options.density) return {counts, edges};
  Tensor density = astype(counts, widest_type(counts.dtype()));
  density /= sum(density);
  for (const Tensor& width : widths) density /= width;
  std::vector<Tensor> sources = edges;
  for (const Tensor& x : coordinates) sources.push_back(zeros({}, detail::statistic_dtype(x)));
  sources.push_back(counts);
  std::erase_if(sources, [](const Tensor& x) { return !is_inexact(x.dtype()); });
  return {astype(density, detail::common_dtype(operation, sources)), edges};
}

Tensor digitize_formula(const Tensor& x, const Tensor& edges, bool right) {
  everyday::require_vector("digitize", "the edges", edges);
  detail::refuse_complex("digitize", std::max(x.dtype(), edges.dtype()));
  if (edges.size() == 0) return zeros(x.shape(), int64);
  const Tensor descends = edges(-1) < edges(0);
  const Tensor turned = where(descends, flip(edges), edges);
  const Tensor ascending = everyday::only_if(~(turned(slice(1, {})) < turned(slice({}, -1))),
                                             turned, "digitize: the edges must ascend or descend");
  // float32 would drop a large integer's digits.
  const detail::AuxiliaryScope auxiliary(x.dtype() != float64 && edges.dtype() != float64);
  const Tensor sought =
      is_floating(x.dtype()) == is_floating(edges.dtype()) ? x : astype(x, float64);
  const Tensor found = searchsorted(ascending, sought, {.side = right ? Side::left : Side::right});
  return where(descends, edges.size() - found, found);
}

}  // namespace

Tensor bincount(const Tensor& x, const BincountOptions& options) {
  const char* name = "bincount";
  everyday::require_vector(name, "the values", x);
  if (options.minlength < 0) fail("bincount: minlength cannot be {}", options.minlength);
  const Tensor labels =
      detail::as_indices(name, x.dtype() == bool_ || x.size() == 0 ? astype(x, int64) : x);
  if (options.length) {
    check_shape(name, {*options.length});
    const Tensor counts =
        tallied(name, minimum(labels, *options.length), *options.length + 1, options.weights);
    return counts(slice({}, -1));
  }
  everyday::refuse_traced(name, x, "give it a length");
  if (x.size() == 0) return tallied(name, labels, options.minlength, options.weights);
  // As unsigned integers, the negative ones are the largest.
  const auto largest = max(astype(labels, uint64)).item<std::uint64_t>();
  if (largest >= INT64_MAX)
    fail("bincount: a value cannot be {}", static_cast<std::int64_t>(largest));
  return tallied(name, labels, std::max(static_cast<std::int64_t>(largest) + 1, options.minlength),
                 options.weights);
}

Tensor digitize(const Tensor& x, const Tensor& edges, bool right) {
  return detail::bundled<digitize_formula>(x, edges, right);
}

Histogram histogram(const Tensor& x, const Bins& bins, const HistogramOptions& options) {
  const HistogramDd found = binned("histogram", {x}, {bins}, options);
  return {found.counts, found.edges.front()};
}

Tensor histogram_bin_edges(const Tensor& x, const Bins& bins) {
  const detail::AuxiliaryScope auxiliary(x.dtype() != float64);
  return BinAxis("histogram_bin_edges", x, bins).edges;
}

HistogramDd histogramdd(const std::vector<Tensor>& coordinates, const std::vector<Bins>& bins,
                        const HistogramOptions& options) {
  return binned("histogramdd", coordinates, bins, options);
}

}  // namespace jiffy
