#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/buffer.hpp"

namespace jiffy::runtime {
class Stopwatch;
}

namespace jiffy::reference {

/// Row-major elements. Copies share them.
class Array {
 public:
  Array() = default;
  Array(std::int64_t size, DType dtype)
      : buffer_(size * bytes_of(dtype)), size_(size), dtype_(dtype) {}

  std::int64_t size() const { return size_; }
  DType dtype() const { return dtype_; }
  std::size_t bytes() const { return static_cast<std::size_t>(size_) * size_of(dtype_); }
  std::byte* data(std::int64_t at = 0) const { return buffer_.data() + at * bytes_of(dtype_); }

  Bits get(std::int64_t at) const { return load_bits(data(at), dtype_); }
  void set(std::int64_t at, Bits value) const { store_bits(data(at), value, dtype_); }

  /// Under `check_nan`, what made a NaN that it holds. Null if it has none, or was given them.
  std::shared_ptr<const std::string> nan_source;

 private:
  runtime::Buffer buffer_;
  std::int64_t size_ = 0;
  DType dtype_ = float32;
};

struct Watch {
  bool tracks_nan = false;
  /// A node's site is its id. A loop is timed as a whole.
  runtime::Stopwatch* stopwatch = nullptr;
};

/// The graph's outputs, given its parameters.
std::vector<Array> interpret(const graph::Graph& graph, std::span<const Array> parameters,
                             const Watch& watch = {});

}  // namespace jiffy::reference
