#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "jiffy/tensor/tensor.hpp"

// What the bindings of another language need to know of a handle. There, the language decides when
// handles are copied and destroyed.

namespace jiffy::detail {

class Trace;

/// Whether the two are handles to one tensor. It reads no value.
bool is_same_tensor(const Tensor& a, const Tensor& b) noexcept;

/// Whether it is weak: a plain number, or computed from nothing else.
bool is_plain_number(const Tensor& x);

/// Whether reading it would run nothing.
bool is_ready(const Tensor& x);

/// As `eval`. Work that compiles, waits or takes more than some microseconds calls
/// `before_long_work` first, perhaps more than once.
void evaluate(std::span<const Tensor> tensors, const std::function<void()>& before_long_work);

struct ElementsInMemory {
  const std::byte* first;
  /// In elements.
  std::span<const std::int64_t> strides;
};
/// Of a tensor that is ready. They stay as they are while this handle does.
ElementsInMemory elements_of(const Tensor& x);

/// Whether it is ready, and lies in another library's memory.
bool is_borrowed(const Tensor& x);

/// Whether it is ready, is no plain number, and is row-major, as state is.
bool lies_like_state(const Tensor& x);

/// Whether it depends on the inputs of a trace.
bool is_traced(const Tensor& x);

/// Whether a trace began between the making of the first handle and of the second.
bool is_older(const Tensor& a, const Tensor& b) noexcept;

/// Throws as assigning to it would: inside a traced function that it is not part of.
void check_assignable(const Tensor& x);

/// One level of transforms within transforms. Making one throws if they are too deep for the stack.
class Nesting {
 public:
  Nesting();
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();
};

/// While it lives, this thread's open traces do not see handles being destroyed. They would take
/// that for a change to what they captured, but a garbage collector may run at any time.
class OutsideTraces {
 public:
  OutsideTraces() noexcept;
  OutsideTraces(const OutsideTraces&) = delete;
  OutsideTraces& operator=(const OutsideTraces&) = delete;
  ~OutsideTraces();

 private:
  Trace* innermost_;
};

}  // namespace jiffy::detail
