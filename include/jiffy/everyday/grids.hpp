#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// Ranges, grids of positions, and window functions.

namespace jiffy {

/// `linspace` between tensors, along a new first axis. By default the dtype is the ends' own, or
/// float32 for integers.
Tensor linspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                std::optional<DType> dtype = {}, bool endpoint = true);
/// `base` to those powers.
Tensor logspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                std::optional<DType> dtype = {}, bool endpoint = true, const Tensor& base = 10);
/// Numbers with one ratio between neighbours. Neither end may be 0.
Tensor geomspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                 std::optional<DType> dtype = {}, bool endpoint = true);

/// Ones on and below diagonal `k`, and zeros above.
Tensor tri(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
           DType dtype = float32);
/// The rows and the columns of what `tril` or `triu` keeps, in row-major order.
std::vector<Tensor> tril_indices(std::int64_t rows, std::int64_t k = 0,
                                 std::optional<std::int64_t> columns = {});
std::vector<Tensor> triu_indices(std::int64_t rows, std::int64_t k = 0,
                                 std::optional<std::int64_t> columns = {});

// Symmetric windows of `count` points.
Tensor bartlett(std::int64_t count, DType dtype = float32);
Tensor blackman(std::int64_t count, DType dtype = float32);
Tensor hamming(std::int64_t count, DType dtype = float32);
Tensor hanning(std::int64_t count, DType dtype = float32);
Tensor kaiser(std::int64_t count, const Tensor& beta, DType dtype = float32);

}  // namespace jiffy
