#pragma once

#include <span>

#include "ops/windows/sliding.hpp"

// The transpose of sliding windows. A window has a *position* along each slide, and its elements
// are its *taps*. Each tap of each window is added to the element that the window would have read,
// so the result has the stretch that the windows cover. A slide's axis and borders play no part.

namespace jiffy::detail {

/// From [others..., taps..., positions...] to [others..., stretches...]. If the taps' axes all have
/// extent 1, a window adds the same term at each of its taps.
Tensor overlap_add(const Tensor& terms, std::span<const Slide> slides);

/// Likewise for the products of [others..., positions...] and [others..., taps...], which are also
/// summed over some of the other axes. The rest of those broadcast. It is a transposed convolution
/// in which only the operands' own elements meet, so an infinite one never makes a NaN of a zero.
Tensor overlap_products(const Tensor& x, const Tensor& weight, AxisSet summed,
                        std::span<const Slide> slides);

}  // namespace jiffy::detail
