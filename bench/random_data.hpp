#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "arrays.hpp"

namespace bench {

/// Makes a workload's arrays on the host, so that the compiler is still cold when the clock starts.
struct RandomData {
  /// Appends a numbered array of normal values.
  void add_normal(const jf::Shape& shape, double deviation = 1);
  void add_filled(std::int64_t size, float value);
  /// For each layer, a weight as [inputs, outputs] with a variance of `gain / inputs`, and zeros.
  void add_dense(const std::vector<std::int64_t>& widths, double gain = 2);
  /// Sets "x" to batches of 128 noisy images of 784 pixels, and "y" to their classes. Each class
  /// brightens every tenth pixel, so there is something to learn.
  void set_images(std::int64_t batches);

  const char* prefix = "params";
  Arrays arrays = {};
  std::size_t count = 0;
  std::mt19937 engine = std::mt19937(0);
};

}  // namespace bench
