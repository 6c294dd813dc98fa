#include "table/row.hpp"

namespace jiffy::test {
namespace {

#define EINSUM(subscripts, ...) \
  kNumbers, CALL(einsum(subscripts, __VA_ARGS__)), "np.einsum('" subscripts "', " #__VA_ARGS__ ")"

const Topic kEinsumRows(
    "einsum",
    {
        Row("a product", {numbers({5, 11}), numbers({11, 9})}, EINSUM("ij, jk -> ki", a, b)),
        Row("an implicit output", {numbers({2, 3}), numbers({3, 5, 4})}, EINSUM("aj,jbZ", a, b)),
        Row("a transpose", {numbers({2, 3, 5})}, EINSUM("kji", a)),
        Row("a sum", {numbers({2, 3, 5})}, EINSUM("ijk->j", a)),
        Row("a trace", {numbers({5, 5})}, EINSUM("ii", a)),
        Row("diagonals", {numbers({3, 2, 3, 2, 3}), numbers({2, 5})}, EINSUM("ijiji,jk->ik", a, b)),
        Row("a diagonal across an ellipsis", {numbers({3, 2, 5, 3})}, EINSUM("i...i->...i", a)),
        Row("labels on one operand", {numbers({2, 3, 5}), numbers({3, 4})},
            EINSUM("ijk,jl->i", a, b)),
        Row("nothing to sum", {numbers({3, 5}), numbers({5, 2})}, EINSUM("ij,jk->kij", a, b)),
        Row("scalars", {numbers({}), numbers({5}), numbers({})}, EINSUM(",i,->i", a, b, c)),
        Row("broadcast ellipses", {numbers({2, 1, 3, 5}), numbers({4, 5, 2})},
            EINSUM("...ij,...jk->...ik", a, b)),
        Row("an implicit ellipsis", {numbers({3, 2, 5}), numbers({4, 5})},
            EINSUM("i...j,kj", a, b)),
        Row("a label of extent 1", {numbers({3, 1}), numbers({5, 1}), numbers({5, 2})},
            EINSUM("ij,jk,jk->ik", a, b, c)),
        Row("a chain", {numbers({3, 5}), numbers({5, 2}), numbers({2, 4}), numbers({4})},
            EINSUM("ij,jk,kl,l", a, b, c, d)),
        Row("a label on three operands", {numbers({2, 5}), numbers({3, 5}), numbers({4, 5})},
            EINSUM("ir,jr,kr->ijk", a, b, c)),
        Row("attention scores", {numbers({2, 5, 3, 4}), numbers({2, 3, 3, 4})},
            EINSUM("bqhd,bkhd->bhqk", a, b)),
        Row("an empty sum", {numbers({3, 0}), numbers({0, 2})}, EINSUM("ij,jk", a, b)),
    });

#undef EINSUM

}  // namespace
}  // namespace jiffy::test
