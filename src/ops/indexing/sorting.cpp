#include "jiffy/ops/sorting.hpp"

#include <cstddef>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/reduction.hpp"
#include "tensor/bundle.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// `function`, which works along the last axis, along any.
template <class Function>
Tensor as_last_axis(const char* operation, const Tensor& x, std::int64_t axis, Function function) {
  const std::size_t along = normalize_axis(operation, axis, x.shape().size());
  const std::size_t last = x.shape().size() - 1;
  return detail::move_axes(function(detail::move_axes(x, along, last)), last, along);
}

/// The first `count` positions of the sorted order along an axis, or all of them.
Tensor sorted_positions(const char* operation, const Tensor& x, const SortOptions& options,
                        std::optional<std::int64_t> count = {}) {
  return as_last_axis(operation, x, options.axis, [&](const Tensor& rows) {
    return detail::argsort(rows, options.descending, count);
  });
}

/// Whether an element comes before the place of what is sought. NaN is the greatest.
Tensor lies_before(const Tensor& element, const Tensor& sought, Side side) {
  if (element.dtype() == bool_) return side == Side::left ? ~element & sought : ~element | sought;
  if (side == Side::right) return (element <= sought) | isnan(sought);
  return is_floating(element.dtype()) ? equal(element, element) ^ (sought <= element)
                                      : element < sought;
}

/// The positions that a search among so many places may probe in its first few steps, in order.
void list_probes(std::int64_t first, std::int64_t places, int steps,
                 std::vector<std::int64_t>& out) {
  if (steps == 0) return;
  const std::int64_t half = places / 2;
  list_probes(first, places - half, steps - 1, out);
  out.push_back(first + half - 1);
  list_probes(first + half, places - half, steps - 1, out);
}

Tensor binary_search(const Tensor& elements, const Tensor& sought, Side side) {
  // The answer is one of `candidates` places from `first`. Their number does not depend on the
  // data, so the search unrolls.
  Tensor first = zeros(sought.shape(), int64);
  // Choosing among the first few probes is quicker than gathering them.
  constexpr int kChosenSteps = 3;
  std::vector<std::int64_t> positions;
  if (elements.size() >= 1 << kChosenSteps)
    list_probes(0, elements.size() + 1, kChosenSteps, positions);
  std::vector<Tensor> probes;
  probes.reserve(positions.size());
  for (const std::int64_t at : positions) probes.push_back(elements(at));
  for (std::int64_t candidates = elements.size() + 1; candidates > 1;
       candidates -= candidates / 2) {
    const std::int64_t half = candidates / 2;
    const std::size_t middle = probes.size() / 2;
    const Tensor is_beyond = lies_before(
        probes.empty() ? take(elements, first + (half - 1)) : probes[middle], sought, side);
    first = where(is_beyond, first + half, first);
    for (std::size_t at = 0; at < middle; ++at)
      probes[at] = where(is_beyond, probes[middle + 1 + at], probes[at]);
    probes.resize(middle);
  }
  return first;
}

}  // namespace

Tensor sort(const Tensor& x, const SortOptions& options) {
  return as_last_axis("sort", x, options.axis,
                      [&](const Tensor& rows) { return detail::sorted(rows, options.descending); });
}

Tensor argsort(const Tensor& x, const SortOptions& options) {
  return sorted_positions("argsort", x, options);
}

TopK top_k(const Tensor& x, std::int64_t k, const TopKOptions& options) {
  const auto [axis, largest] = options;
  if (k < 0 || k > x.shape()[normalize_axis("top_k", axis, x.shape().size())]) {
    fail("top_k: cannot take {} elements along axis {} of shape {}", k, axis, x.shape());
  }
  const Tensor indices =
      k == 1 && largest ? argmax(x, axis, true) : sorted_positions("top_k", x, {axis, largest}, k);
  return {take_along_axis(x, indices, axis), indices};
}

Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options) {
  if (sorted.ndim() != 1) {
    fail("searchsorted: it searches a vector, not shape {}; use vmap for many", sorted.shape());
  }
  const std::optional<Tensor>& sorter = options.sorter;
  if (sorter && (sorter->shape() != sorted.shape() || !is_integer(sorter->dtype()))) {
    fail("searchsorted: the sorter must be integers of shape {}, as argsort gives, not {}{}",
         sorted.shape(), sorter->dtype(), sorter->shape());
  }
  const DType dtype =
      detail::promote("searchsorted", detail::type_of(sorted), detail::type_of(values)).dtype;
  const Tensor elements = detail::widened(
      detail::convert(sorter ? take(sorted, astype(*sorter, int64)) : sorted, dtype));
  const Tensor sought = detail::widened(detail::cast("searchsorted", values, dtype));
  return detail::bundled<binary_search>(elements, sought, options.side);
}

}  // namespace jiffy
