#pragma once

#include <cstddef>

#include "graph/primitive.hpp"
#include "tensor/node.hpp"

// Arithmetic on complex tensors is recorded on their parts, which derivatives, `vmap` and the
// compiler treat as any other real tensors. `record.hpp` hands its complex operands to these.

namespace jiffy::detail {

/// Two real tensors of one shape and dtype, which are both weak or neither.
struct Parts {
  Tensor real;
  Tensor imag;
};

/// Of a complex tensor. Each is a view of one that is ready, and needs no node where `z` was just
/// made from it.
Tensor real_part(const Tensor& z);
Tensor imaginary_part(const Tensor& z);
inline Parts parts_of(const Tensor& z) { return {real_part(z), imaginary_part(z)}; }
Tensor from_parts(const Parts& parts);

/// The real part of a complex literal, or with 1 its imaginary part.
Bits literal_part(const Node& literal, std::size_t which);

/// `x` in this dtype, or in that of its parts if `x` is real. Arithmetic on such an operand is
/// cheaper, and never multiplies an infinity by a zero that was not there.
DType operand_dtype(const Tensor& x, DType common);

/// `map`, for `add`, `subtract`, `multiply`, `equal` and `not_equal`. One operand may be real.
Tensor map_complex(graph::Fn fn, const Tensor& a, const Tensor& b, bool weak);
/// `convert`, from or to a complex dtype. Throws if that would drop the imaginary part.
Tensor convert_complex(const Tensor& x, DType dtype);
/// `contract`. One operand may be real.
Tensor contract_complex(const Tensor& a, const Tensor& b, Dims labels, std::size_t rank);

[[noreturn]] void fail_as_complex(const char* operation, DType dtype);

inline void refuse_complex(const char* operation, DType dtype) {
  if (is_complex(dtype)) fail_as_complex(operation, dtype);
}

/// Throws if a conversion would drop an imaginary part.
void check_keeps_parts(const char* operation, DType from, DType to);

}  // namespace jiffy::detail
