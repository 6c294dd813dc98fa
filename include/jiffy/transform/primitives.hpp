#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// What an importer of another library's programs needs, and the array functions do not offer.
// Nothing here promotes or broadcasts its operands.

namespace jiffy::primitives {

struct ArrayType {
  Shape shape = {};
  DType dtype = float32;

  bool operator==(const ArrayType&) const = default;
};

/// The same bits in another dtype of that size. Neither may be bool or complex.
Tensor bitcast(const Tensor& x, DType dtype);

/// `a * b + c`, rounded once. They are float32 or float64.
Tensor fma(const Tensor& a, const Tensor& b, const Tensor& c);

/// Threefry-2x32-20 of each counter, under its key. Each is two uint32 words.
std::pair<Tensor, Tensor> threefry(const Tensor& key0, const Tensor& key1, const Tensor& counter0,
                                   const Tensor& counter1);

/// The real number that `x` was filled with, by `full` or the like. It runs nothing, so a traced or
/// computed tensor has none.
std::optional<double> known_value(const Tensor& x);

/// It is given where each row-major array starts, or null for an empty one. It may throw.
using HostFunction = std::function<void(std::span<const std::byte* const> arguments,
                                        std::span<std::byte* const> results)>;

/// The results of a function that a CPU's program calls each time that it gets there. Without
/// effects, the call is dropped if they are not used, and a loop round it is hoisted like any
/// other. The function must outlive the program. There is no derivative, and no `vmap`.
std::vector<Tensor> call_host(const HostFunction& function, std::span<const Tensor> arguments,
                              std::span<const ArrayType> results, bool has_effects);

}  // namespace jiffy::primitives
