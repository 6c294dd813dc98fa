#include "jiffy/nn/embedding.hpp"

#include <fmt/format.h>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/grad.hpp"
#include "nn/building.hpp"

namespace jiffy::nn {

Embedding::Embedding(std::int64_t count, std::int64_t features, Rng& rng,
                     const EmbeddingOptions& options)
    : padding_idx(options.padding_idx) {
  check_size("Embedding", "the number of rows", count);
  check_size("Embedding", "the number of features", features);
  check_floating("Embedding", options.dtype);
  if (padding_idx && (*padding_idx < -count || *padding_idx >= count)) {
    throw Error(
        fmt::format("Embedding: padding_idx {} is not among its {} rows", *padding_idx, count));
  }
  weight = rng.normal({count, features}, 0.0, 1.0, options.dtype);
  if (!padding_idx) return;
  if (*padding_idx < 0) *padding_idx += count;
  weight.at(*padding_idx) = 0;
}

Tensor Embedding::operator()(const Tensor& indices) const {
  const Tensor checked = detail::checked_labels("Embedding", indices, weight.shape(0));
  Tensor rows = take(weight, checked);
  if (!padding_idx) return rows;
  return where(expand_dims(checked == *padding_idx, -1), stop_gradient(rows), rows);
}

}  // namespace jiffy::nn
