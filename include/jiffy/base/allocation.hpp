#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace jiffy::detail {

[[noreturn]] void fail_without_memory(std::size_t bytes);

/// `count` zeros, for a count that a tensor's shape decides. Lack of memory is an `Error`.
template <class T>
std::vector<T> vector_of(std::size_t count) {
  try {
    return std::vector<T>(count);
  } catch (const std::bad_alloc&) {
    fail_without_memory(count * sizeof(T));
  }
}

}  // namespace jiffy::detail
