#pragma once

#include <cstdint>
#include <span>

#include "tensor/node.hpp"

// Which dtype an operation computes in, and how plain numbers take it.

namespace jiffy::detail {

/// A dtype, and whether it is only a plain number's.
struct Type {
  DType dtype;
  bool weak;

  bool operator==(const Type&) const = default;
};

inline Type type_of(const Node& node) { return {node.dtype, node.weak}; }
inline Type type_of(const Tensor& x) { return type_of(node_of(x)); }

/// Weak only if both are. Throws if no dtype holds both.
Type promote(const char* operation, Type a, Type b);

/// The dtype that a type settles on where nothing else decides: float32 for a plain fraction, and
/// complex64 for a plain complex number.
DType settle(Type type);

/// Throws if a plain integer does not fit in an integer dtype.
void check_fits(const char* operation, std::int64_t number, DType dtype);

/// `x`, but its work fails with this message unless the int64 scalar `culprit` is 0. That takes the
/// place of a `{}`. A plain number that is not traced is checked at once.
Tensor unless_culprit(const Tensor& x, const Tensor& culprit, Error::Kind kind,
                      std::string message);

/// `x` in this dtype, and never weak.
Tensor cast(const char* operation, const Tensor& x, DType dtype);
/// `x` in this type, which may be weak only if `x` is.
Tensor cast(const char* operation, const Tensor& x, Type type);

/// `x`, or for a plain number, `x` in the dtype that it settles on.
Tensor strong(const Tensor& x);

/// The next value of a piece of state, or of a loop's carry, which must be like the last one. A
/// plain number takes the last one's dtype, and may itself be followed by any scalar. `what` names
/// it in an error.
Tensor conform(const char* what, const Tensor& next, const Tensor& last);

}  // namespace jiffy::detail
