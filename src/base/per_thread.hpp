#pragma once

#include <utility>

namespace jiffy {

/// This thread's own `T`, destroyed as the thread exits. A user's destructors may still compute
/// after that, and then get a new one, which is never freed.
template <class T>
T& per_thread() {
  constinit thread_local T* object = nullptr;
  if (object == nullptr) [[unlikely]] {
    struct Owner {
      ~Owner() { delete std::exchange(object, nullptr); }
    };
    thread_local const Owner owner;
    object = new T;
  }
  return *object;
}

}  // namespace jiffy
