#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// Counting values in bins. Counts are int64, and sums of weights have the dtype that `sum` gives.

namespace jiffy {

struct BincountOptions {
  std::optional<Tensor> weights = {};
  std::int64_t minlength = 0;
  /// Fixes the length, so that the values can be traced. Larger ones are left out.
  std::optional<std::int64_t> length = {};
};

/// How often each integer from 0 occurs in a vector. None may be negative.
Tensor bincount(const Tensor& x, const BincountOptions& options = {});

/// The bin of each element, from 0 before the first edge. The edges ascend or descend. A bin holds
/// its smaller edge, or with `right` its larger.
Tensor digitize(const Tensor& x, const Tensor& edges, bool right = false);

/// `{20}`, `{20, 0, 1}` or `{edges}`. A bin holds its left edge, and the last holds both.
struct Bins {
  /// How many bins of one width, or a vector of ascending edges.
  Tensor count_or_edges = 10;
  /// The range of bins of one width. By default it is that of the values, which must be finite.
  std::optional<Tensor> low = {};
  std::optional<Tensor> high = {};
};

struct HistogramOptions {
  /// One for each value.
  std::optional<Tensor> weights = {};
  /// Scales the counts so that their integral is 1.
  bool density = false;
};

struct Histogram {
  Tensor counts;
  Tensor edges;
  JIFFY_FIELDS(counts, edges);
};

/// Of all the elements. NaN, and whatever is outside the bins, is left out.
Histogram histogram(const Tensor& x, const Bins& bins = {}, const HistogramOptions& options = {});
Tensor histogram_bin_edges(const Tensor& x, const Bins& bins = {});

struct HistogramDd {
  Tensor counts;
  std::vector<Tensor> edges;
  JIFFY_FIELDS(counts, edges);
};

/// Of points, given as a tensor for each coordinate. There are bins for each, or for all.
HistogramDd histogramdd(const std::vector<Tensor>& coordinates,
                        const std::vector<Bins>& bins = {Bins{}},
                        const HistogramOptions& options = {});

}  // namespace jiffy
