#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::nn {

struct EmbeddingOptions {
  /// A row that starts at zero and gets no gradient. A negative one counts from the end.
  std::optional<std::int64_t> padding_idx = {};
  DType dtype = float32;
};

/// A table of vectors, looked up by integers.
struct Embedding {
  /// [count, features].
  Tensor weight;
  std::optional<std::int64_t> padding_idx;
  JIFFY_FIELDS(weight, padding_idx);

  Embedding() = default;
  /// Starts from the standard normal distribution.
  Embedding(std::int64_t count, std::int64_t features, Rng& rng,
            const EmbeddingOptions& options = {});

  /// Adds a last axis of features. An index that is negative or too large is an error.
  Tensor operator()(const Tensor& indices) const;
};

}  // namespace jiffy::nn
