#include <vector>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

Tensor assigned(Tensor x, const std::vector<Index>& indices, const Tensor& value) {
  x.at(indices) = value;
  return x;
}

Tensor changed_at(Tensor x, const std::vector<Index>& indices,
                  void (Selection::*change)(const Tensor&) &&, const Tensor& value) {
  (x.at(indices).*change)(value);
  return x;
}

constexpr Argument from_either_end(int extent, Extents shape) {
  return between(-extent, extent - 1, shape).as(int64);
}

/// Ten values for three places, so that every place is named again.
constexpr Row::Arguments kRepeated = {numbers({3, 5}), from_either_end(3, {10}), numbers({10, 5})};
constexpr Row::Arguments kAlongAxis = {numbers({2, 3, 5}), from_either_end(3, {2, 7, 5}),
                                       numbers({2, 7, 5})};

const Topic kIndexingRows(
    "indexing",
    {
        Row("slice", {numbers({2, 3, 19})}, kAll, CALL(a(1, slice({}, {}, 2), slice(17, 0, -2))),
            "a[1, ::2, 17:0:-2]"),
        Row("newaxis", {numbers({2, 3})}, kAll, CALL(a(newaxis, ellipsis, -1, newaxis)),
            "a[None, ..., -1, None]"),
        Row("an empty slice", {numbers({5})}, kAll, CALL(a(slice(2, 2))), "a[2:2]"),
        Row("take", {numbers({2, 3, 11}), between(-3, 2, {2, 2}).as(int64)}, kAll,
            CALL(take(a, b, 1)), "a.take(b, 1)"),
        Row("computed indices", {numbers({2, 11, 4}), indices_below(2, {})}, kAll,
            CALL(a(b, slice(), b - 2)), "a[b, :, b - 2]"),
        Row("at", {numbers({2, 3, 19}), numbers({10})}, kAll,
            CALL(assigned(a, {1, slice(), slice({}, {}, -2)}, b)),
            "assigned(a, np.s_[1, :, ::-2], b)"),
        Row("at, overlapping", {numbers({19})}, kAll,
            CALL(assigned(a, {slice(1, {})}, a(slice({}, -1)))), "assigned(a, np.s_[1:], a[:-1])"),
        Row("at, whole", {numbers({2, 3}), numbers({3})}, kAll, CALL(assigned(a, {ellipsis}, b)),
            "assigned(a, ..., b)"),
        Row("at, computed indices", {numbers({2, 11, 4}), indices_below(2, {}), numbers({11})},
            kAll, CALL(assigned(a, {b, slice(), b + 2}, c)), "assigned(a, np.s_[b, :, b + 2], c)"),

        Row("an index tensor", {numbers({3, 4, 5}), from_either_end(4, {2, 3})}, kAll,
            CALL(a(slice({}, {}, -1), b)), "a[::-1, b]"),
        Row("index tensors together",
            {numbers({2, 3, 4, 5}), from_either_end(3, {6, 1}), from_either_end(4, {3})}, kAll,
            CALL(a(slice(), b, c)), "a[:, b, c]"),
        Row("index tensors apart",
            {numbers({2, 3, 4, 5}), from_either_end(3, {6, 1}), from_either_end(5, {3})}, kAll,
            CALL(a(slice(), b, slice(1, 3), c)), "a[:, b, 1:3, c]"),
        Row("a position apart from an index tensor", {numbers({2, 3, 4}), from_either_end(4, {5})},
            kAll, CALL(a(1, slice(), b)), "a[1, :, b]"),
        Row("an empty ellipsis parts index tensors", {numbers({2, 3, 4}), from_either_end(3, {5})},
            kAll, CALL(a(newaxis, slice(), b, ellipsis, b)), "a[None, :, b, ..., b]"),
        Row("a scalar beside an index tensor",
            {numbers({2, 3, 4}), from_either_end(3, {}), from_either_end(4, {5})}, kAll,
            CALL(a(slice(), b, c)), "a[:, b, c]"),
        Row("no indices", {numbers({3, 4}), indices_below(3, {0})}, kAll, CALL(a(b, b)), "a[b, b]"),
        Row("narrow indices", {numbers({200, 2}), between(0, 199, {9}).as(uint8)}, kAll,
            CALL(a(b, b % 2)), "a[b, b % 2]"),
        Row("a mask", {numbers({2, 3, 4, 2}), mask({3, 4})}, kAll, CALL(a(slice(), b)), "a[:, b]",
            kDataDependent),
        Row("a mask and an index tensor",
            {numbers({9, 2, 4}), mask({9}), from_either_end(4, {3, 1})}, kAll,
            CALL(a(b, slice(), c)), "a[b, :, c]", kDataDependent),
        Row("a scalar mask", {numbers({2, 3}), mask({})}, kAll,
            CALL(std::pair(a(b), a(ellipsis, ~b))), "a[b], a[..., ~b]", kDataDependent),
        Row("nonzero", {numbers({3, 2, 5}), mask({3, 2, 5})}, kAll,
            CALL(nonzero(where(b, a, zeros_like(a)))), "np.nonzero(np.where(b, a, 0))",
            kDataDependent),
        Row("dynamic_slice", {numbers({2, 19, 3}), indices_below(9, {})}, kAll,
            CALL(a(slice(), dynamic_slice(b, 11), 1)), "a[:, b : b + 11, 1]"),
        Row("dynamic_slice, from the end", {numbers({7, 9}), between(-7, -3, {}).as(int64)}, kAll,
            CALL(a(dynamic_slice(b, 2), dynamic_slice(-b, 1))), "a[b : b + 2, -b : 1 - b]"),
        Row("take_along_axis", kAlongAxis, kAll, CALL(take_along_axis(a, b, 1)),
            "np.take_along_axis(a, b, 1)"),
        Row("take_along_axis, broadcast", {numbers({1, 4, 3}), from_either_end(3, {5, 1, 2})}, kAll,
            CALL(take_along_axis(a, b)), "np.take_along_axis(a, b, -1)"),

        Row("at, dynamic_slice", {numbers({2, 19}), indices_below(9, {}), numbers({11})}, kAll,
            CALL(assigned(a, {slice(), dynamic_slice(b, 11)}, c)),
            "assigned(a, np.s_[:, b : b + 11], c)"),
        Row("at, repeated", kRepeated, kAll, CALL(assigned(a, {b}, c)), "assigned(a, b, c)"),
        Row("at, index tensors apart",
            {numbers({2, 3, 4, 5}), from_either_end(3, {6}), numbers({6, 2, 2})}, kAll,
            CALL(assigned(a, {slice(), b, slice(1, 3), b - 1}, c)),
            "assigned(a, np.s_[:, b, 1:3, b - 1], c)"),
        Row("at, a mask and one value", {numbers({2, 3, 4, 5}), mask({3, 4}), numbers({2, 1, 5})},
            kAll, CALL(assigned(a, {slice(), b}, c)), "assigned(a, np.s_[:, b], c)"),
        Row("at, a mask apart from a position", {numbers({2, 3, 7}), mask({7}), numbers({3})}, kAll,
            CALL(assigned(a, {1, slice(), b}, c)), "assigned(a, np.s_[1, :, b], c)"),
        Row("at, a mask and a value for each", {numbers({19}), mask({19}), numbers({19})}, kAll,
            CALL(assigned(a, {b}, flip(c(b), 0))), "assigned(a, b, c[b][::-1])", kDataDependent),
        Row("at, adding", kRepeated, kNumbers, CALL(changed_at(a, {b}, &Selection::operator+=, c)),
            "(np.add.at(x := a.copy(), b, c), x)[1]", 0, 4),
        Row("at, subtracting", kRepeated, kNumbers,
            CALL(changed_at(a, {b}, &Selection::operator-=, c)),
            "(np.subtract.at(x := a.copy(), b, c), x)[1]", 0, 4),
        Row("at, max", kRepeated, kAll, CALL(changed_at(a, {b}, &Selection::max, c)),
            "(np.maximum.at(x := a.copy(), b, c), x)[1]"),
        Row("at, min of special values",
            {specials({3, 5}), from_either_end(3, {4}), specials({4, 5})}, kAll,
            CALL(changed_at(a, {b}, &Selection::min, c)),
            "(np.minimum.at(x := a.copy(), b, c), x)[1]"),
        Row("at, adding to a slice", {numbers({3, 19}), indices_below(3, {}), numbers({10})},
            kNumbers, CALL(changed_at(a, {b, slice({}, {}, 2)}, &Selection::operator+=, c)),
            "assigned(a, np.s_[b, ::2], a[b, ::2] + c)"),
        Row("at, multiplying under a mask", {numbers({3, 19}), mask({3}), numbers({19})}, kNumbers,
            CALL(changed_at(a, {b}, &Selection::operator*=, c)), "assigned(a, b, a[b] * c)"),
        Row("at, dividing", {numbers({3, 19}), numbers({19})}, kFloats,
            CALL(changed_at(a, {1}, &Selection::operator/=, b)), "assigned(a, 1, a[1] / b)"),
        Row("put_along_axis", kAlongAxis, kAll, CALL(put_along_axis(a, b, c, 1)),
            "(np.put_along_axis(x := a.copy(), b, c, 1), x)[1]"),
        Row("put_along_axis, adding", kAlongAxis, kNumbers,
            CALL(put_along_axis(a, b, c, 1, Combine::add)),
            "(np.add.at(x := a.copy(), (np.c_[:2][..., None], b, np.r_[:5]), c), x)[1]", 0, 4),
        Row("put_along_axis, max", kAlongAxis, kAll, CALL(put_along_axis(a, b, c, 1, Combine::max)),
            "(np.maximum.at(x := a.copy(), (np.c_[:2][..., None], b, np.r_[:5]), c), x)[1]"),
    });

}  // namespace
}  // namespace jiffy::test
