#include "jiffy/everyday/sets.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/handle.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// The positions that put the slices along axis 0 in order. A complex NaN goes last.
Tensor order_of_slices(const Tensor& items) {
  if (items.size() == 0) return arange(items.shape(0));
  std::vector<Tensor> keys = unstack(jiffy::reshape(items, {items.shape(0), -1}), 1);
  std::ranges::reverse(keys);
  if (items.ndim() == 1 && is_complex(items.dtype())) keys.push_back(isnan(items));
  return lexsort(keys);
}

Tensor all_but_first(const Tensor& x) { return x(slice(1, {})); }
Tensor all_but_last(const Tensor& x) { return x(slice({}, -1)); }

/// A flag for each of `count` elements, from one for each gap between them, and one for an end.
Tensor with_flag_at(bool is_front, bool flag, const Tensor& gaps, std::int64_t count) {
  const Tensor end = full({std::min<std::int64_t>(count, 1)}, flag);
  return is_front ? concat({end, gaps}) : concat({gaps, end});
}

/// For each sorted slice, whether it differs from the one before.
Tensor starts_of_runs(const Tensor& sorted, bool equal_nan) {
  const Tensor earlier = all_but_last(sorted);
  Tensor differs = all_but_first(sorted) != earlier;
  // NaN comes last, so only another can follow it.
  if (equal_nan && sorted.ndim() == 1 && is_inexact(sorted.dtype()))
    differs &= equal(earlier, earlier);
  differs =
      detail::reduce(graph::Fn::maximum, differs, all_axes(sorted.shape().size()) & ~axis_bit(0));
  return with_flag_at(true, true, differs, sorted.shape(0));
}

/// The sorted slices at these positions, padded by default with the first.
Tensor picked_in_order(const char* operation, const Tensor& sorted, const Tensor& positions,
                       const FixedSize& fixed) {
  const everyday::Along along(operation, sorted, 0);
  if (!fixed.size || fixed.fill_value || positions.size() == 0)
    return everyday::picked(operation, along, positions, fixed);
  const Tensor first = everyday::picked(operation, along, positions(slice(0, 1)), fixed);
  return everyday::picked(operation, along, positions, fixed, first);
}

/// The runs of equal elements, or slices, that sorting a tensor gives.
class SortedRuns {
 public:
  /// Sorting only the values is quicker, where no positions are asked for.
  SortedRuns(const char* operation, const Tensor& x, bool needs_order,
             const UniqueOptions& options = {.equal_nan = false})
      : operation_(operation), options_(options), shape_(x.shape()) {
    if (!options.fixed.size) everyday::refuse_traced(operation, x, "give it a size");
    const everyday::Along along(operation, x, options.axis);
    const Tensor items = detail::move_axes(along.x, along.axis, 0);
    if (needs_order || items.ndim() > 1 || is_complex(x.dtype())) order_ = order_of_slices(items);
    sorted_ = order_.has_value() ? take(items, order_) : sort(items);
    is_start_ = starts_of_runs(sorted_, options.equal_nan);
    // The last run ends where one more would start, and so does any padding.
    const std::optional<std::int64_t> size = options.fixed.size;
    if (size) check_shape(operation, {*size});
    bounds_ = size ? everyday::positions_of(operation, is_start_, *size + 1)
                   : everyday::positions_of(operation, concat({is_start_, ones({1}, bool_)}), {});
  }

  Tensor values() const {
    const Tensor items =
        picked_in_order(operation_, sorted_, all_but_last(bounds_), options_.fixed);
    return options_.axis ? moveaxis(items, 0, *options_.axis) : items;
  }
  Tensor indices() const {
    return picked_in_order(operation_, order_, all_but_last(bounds_), {options_.fixed.size});
  }
  Tensor counts() const { return all_but_first(bounds_) - all_but_last(bounds_); }

  Tensor inverse_indices() const {
    const Tensor runs = cumulative_sum(is_start_) - 1;
    const Tensor inverse = detail::scatter(graph::Fn::copy, zeros_like(runs), order_, runs);
    return options_.axis ? inverse : detail::reshape(inverse, shape_);
  }

 private:
  const char* operation_;
  UniqueOptions options_;
  Shape shape_;
  Tensor order_;
  Tensor sorted_;
  Tensor is_start_;
  Tensor bounds_;
};

enum class Kept : std::uint8_t { in_both, in_just_one };

/// A stable sort of both tensors puts the first one's copies of a value before the second one's.
/// So a run's ends tell which tensors hold its value.
Tensor combined_sets(const char* operation, const Tensor& a, const Tensor& b, Kept kept,
                     const FixedSize& fixed) {
  const DType dtype = detail::common_dtype(operation, std::vector{a, b});
  const Tensor both = concat({astype(a, dtype), astype(b, dtype)}, std::nullopt);
  const Tensor order = order_of_slices(both);
  const Tensor sorted = take(both, order);
  const Tensor is_first = order < a.size();
  const Tensor earlier = all_but_last(sorted);
  const Tensor changes_side = all_but_last(is_first) ^ all_but_first(is_first);
  const Tensor is_equal = earlier == all_but_first(sorted);
  Tensor mask;
  if (kept == Kept::in_both) {
    mask = with_flag_at(false, false, is_equal & changes_side, both.size());
  } else {
    const Tensor is_cut = ~is_equal & (changes_side | equal(earlier, earlier));
    mask = where(is_first, with_flag_at(false, true, is_cut, both.size()),
                 with_flag_at(true, true, is_cut, both.size()));
  }
  return picked_in_order(operation, sorted, everyday::positions_of(operation, mask, fixed.size),
                         fixed);
}

/// For integers that lie close together: a flag for each in their range. Otherwise no value.
Tensor found_in_table(const Tensor& x, const Tensor& members) {
  if (!is_integer(x.dtype()) || x.dtype() == uint64) return {};
  // Inside a branch, even work on known values is traced.
  const Tensor least = min(members);
  if (detail::is_traced(least)) return {};
  const auto low = least.item<std::int64_t>();
  const auto high = max(members).item<std::int64_t>();
  const Bits span = to_bits(high) - to_bits(low);
  if (span > static_cast<Bits>(8 * (x.size() + members.size()))) return {};
  const auto spare = static_cast<std::int64_t>(span) + 1;
  const Tensor table =
      put_along_axis(zeros({spare + 1}, bool_), astype(members, int64) - low, true);
  const Tensor sought = astype(x, int64);
  return take(table, where((sought >= low) & (sought <= high), sought - low, spare));
}

}  // namespace

Tensor unique_values(const Tensor& x) { return SortedRuns("unique_values", x, false).values(); }

UniqueCounts unique_counts(const Tensor& x) {
  const SortedRuns runs("unique_counts", x, false);
  return {runs.values(), runs.counts()};
}

UniqueInverse unique_inverse(const Tensor& x) {
  const SortedRuns runs("unique_inverse", x, true);
  return {runs.values(), runs.inverse_indices()};
}

UniqueAll unique_all(const Tensor& x) {
  const SortedRuns runs("unique_all", x, true);
  return {runs.values(), runs.indices(), runs.inverse_indices(), runs.counts()};
}

std::vector<Tensor> unique(const Tensor& x, const UniqueOptions& options) {
  const SortedRuns runs("unique", x, options.return_index || options.return_inverse, options);
  std::vector<Tensor> results{runs.values()};
  if (options.return_index) results.push_back(runs.indices());
  if (options.return_inverse) results.push_back(runs.inverse_indices());
  if (options.return_counts) results.push_back(runs.counts());
  return results;
}

Tensor union1d(const Tensor& a, const Tensor& b, const FixedSize& fixed) {
  return SortedRuns("union1d", concat({a, b}, std::nullopt), false, {.fixed = fixed}).values();
}
Tensor intersect1d(const Tensor& a, const Tensor& b, const FixedSize& fixed) {
  return combined_sets("intersect1d", a, b, Kept::in_both, fixed);
}
Tensor setdiff1d(const Tensor& a, const Tensor& b, const FixedSize& fixed) {
  const Tensor all = flatten(detail::strong(a));
  const Tensor sorted = take(all, order_of_slices(all));
  const DType common = detail::common_dtype("setdiff1d", std::vector{sorted, b});
  // float32 would drop a large integer's digits.
  const bool widens = is_inexact(common) && (is_integer(a.dtype()) || is_integer(b.dtype()));
  const detail::AuxiliaryScope auxiliary(widens && real_dtype(common) != float64);
  const Tensor members = widens ? astype(b, is_complex(common) ? complex128 : float64) : b;
  const Tensor is_kept = starts_of_runs(sorted, true) & ~isin(sorted, members);
  return picked_in_order("setdiff1d", sorted,
                         everyday::positions_of("setdiff1d", is_kept, fixed.size), fixed);
}
Tensor setxor1d(const Tensor& a, const Tensor& b, const FixedSize& fixed) {
  return combined_sets("setxor1d", a, b, Kept::in_just_one, fixed);
}

Tensor isin(const Tensor& x, const Tensor& members) {
  // Up to these sizes, comparing every pair is quicker than a search.
  constexpr std::int64_t kFewMembers = 24;
  constexpr std::int64_t kFewPairs = std::int64_t{1} << 15;
  const DType dtype = detail::common_dtype("isin", std::vector{x, members});
  const Tensor sought = detail::cast("isin", x, dtype);
  const Tensor listed = flatten(detail::cast("isin", members, dtype));
  if (listed.size() <= kFewMembers || x.size() <= kFewPairs / listed.size() || is_complex(dtype))
    return any(detail::laid_along(listed, 0, x.shape().size() + 1) == sought, 0);
  if (Tensor found = found_in_table(sought, listed); found.has_value()) return found;
  const Tensor sorted = sort(listed);
  return take(sorted, minimum(searchsorted(sorted, sought), listed.size() - 1)) == sought;
}

}  // namespace jiffy
