#include "integrate/history.hpp"

#include "integrate/stepper.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/sorting.hpp"

namespace jiffy::integrate {

Tensor Interpolant::at(const Tensor& t) const {
  const Tensor fraction = where(h == 0, 1, (t - start) / where(h == 0, 1, h));
  Shape shape = t.shape();
  shape.resize(terms[0].shape().size(), 1);
  return interpolate(terms, reshape(fraction, shape));
}

History::History(const Problem& problem, std::int64_t term_count) : row(zeros({}, int64)) {
  const std::int64_t rows = (problem.t_eval ? problem.t_eval->size() : 0) + 1;
  end_keys = full({rows}, inf, problem.dtype);
  spans = zeros({rows, 2}, problem.dtype);
  Shape shape{rows, term_count};
  shape.append(problem.y0.shape());
  terms = zeros(shape, problem.y0.dtype());
}

void History::write(const Interpolant& step, const Tensor& end_key, const Tensor& is_kept) {
  end_keys.at(row) = end_key;
  spans.at(row) = stack({step.start, step.h});
  terms.at(row) = stack(step.terms);
  row += astype(is_kept, int64);
}

Interpolant History::covering(const Tensor& keys) const {
  return in_rows(minimum(searchsorted(end_keys, keys), row));
}

Interpolant History::in_rows(const Tensor& rows) const {
  const Tensors span = unstack(take(spans, rows), -1);
  return {span[0], span[1], unstack(take(terms, rows), rows.ndim())};
}

}  // namespace jiffy::integrate
