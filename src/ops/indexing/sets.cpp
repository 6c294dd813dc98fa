#include "jiffy/ops/sets.hpp"

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/sorting.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy {
namespace {

/// Complex numbers go by their real parts, and then by their imaginary parts.
Tensor order_of(const Tensor& flat) {
  if (!is_complex(flat.dtype())) return argsort(flat);
  const Tensor minor = argsort(imag(flat));
  return take(minor, argsort(take(real(flat), minor)));
}

/// The runs of equal elements that sorting a tensor gives.
class SortedRuns {
 public:
  SortedRuns(const char* operation, const Tensor& x) : shape_(x.shape()) {
    detail::require_known(operation, x);
    const Tensor flat = detail::reshape(x, {x.size()});
    order_ = order_of(flat);
    sorted_ = take(flat, order_);
    Tensor is_start = ones(flat.shape(), bool_);
    is_start.at(slice(1, {})) = sorted_(slice(1, {})) != sorted_(slice({}, -1));
    starts_ = detail::flat_positions(operation, is_start);
  }

  Tensor values() const { return take(sorted_, starts_); }
  Tensor indices() const { return take(order_, starts_); }

  Tensor counts() const {
    Tensor ends = full(starts_.shape(), order_.size());
    ends.at(slice({}, -1)) = starts_(slice(1, {}));
    return ends - starts_;
  }

  Tensor inverse_indices() const {
    const Tensor runs = searchsorted(starts_, arange(order_.size()), {.side = Side::right}) - 1;
    return detail::reshape(put_along_axis(zeros_like(runs), order_, runs), shape_);
  }

 private:
  Shape shape_;
  Tensor order_;
  Tensor sorted_;
  Tensor starts_;
};

}  // namespace

Tensor unique_values(const Tensor& x) { return SortedRuns("unique_values", x).values(); }

UniqueCounts unique_counts(const Tensor& x) {
  const SortedRuns runs("unique_counts", x);
  return {runs.values(), runs.counts()};
}

UniqueInverse unique_inverse(const Tensor& x) {
  const SortedRuns runs("unique_inverse", x);
  return {runs.values(), runs.inverse_indices()};
}

UniqueAll unique_all(const Tensor& x) {
  const SortedRuns runs("unique_all", x);
  return {runs.values(), runs.indices(), runs.inverse_indices(), runs.counts()};
}

}  // namespace jiffy
