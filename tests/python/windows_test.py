"""Convolutions and strided copies that are large enough to be cut up, against NumPy.

The values are small integers, so every order of summing gives the same bits.
"""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import jiffy as jf
from jiffy import nn


def integers(*shape, dtype=np.float32):
    return np.random.default_rng(len(shape)).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize(
    ("image", "filters", "stride", "padding"),
    [
        ((2, 24, 700), (20, 24, 3), 1, 1),
        ((6, 40, 37, 35), (24, 40, 3, 3), 1, 1),
        ((2, 3, 41, 30), (70, 3, 5, 5), 1, 4),
        ((1, 320, 7, 7), (112, 320, 3, 3), 1, 1),
        ((1, 96, 15, 14), (64, 96, 3, 3), 2, 1),
        ((2, 32, 6, 7, 9), (48, 32, 3, 3, 3), 1, 1),
    ],
)
def test_a_large_convolution_and_its_gradients(image, filters, stride, padding):
    x, w, count = integers(*image), integers(*filters), len(image) - 2
    extents, taps = tuple(range(2, 2 + count)), tuple(range(-count, 0))
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * count)
    windows = sliding_window_view(padded, filters[2:], extents)
    windows = windows[:, :, *[slice(None, None, stride)] * count]
    y = np.moveaxis(np.tensordot(windows, w, ((1, *taps), (1, *taps))), -1, 1)
    t = integers(*y.shape)
    dw = np.tensordot(t, windows, ((0, *extents), (0, *extents)))
    dx = np.zeros_like(padded)
    for tap in np.ndindex(filters[2:]):
        place = [slice(at, at + n * stride, stride) for at, n in zip(tap, y.shape[2:], strict=True)]
        dx[:, :, *place] += np.moveaxis(np.tensordot(t, w[:, :, *tap], (1, 0)), -1, 1)

    def convolve(x, w):
        return getattr(nn, f"conv{count}d")(x, w, stride=stride, padding=padding)

    slopes = jf.jit(jf.grad(lambda x, w: (convolve(x, w) * t).sum(), (0, 1)))(x, w)
    np.testing.assert_array_equal(jf.jit(convolve)(x, w), y)
    np.testing.assert_array_equal(slopes[0], dx[:, :, *[slice(padding, -padding)] * count])
    np.testing.assert_array_equal(slopes[1], dw)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_neighbours_that_move_together_keep_their_places(dtype):
    for rows in (2, 3, 4, 6, 7, 9, 16, 37):
        for columns in (2, 3, 4, 5, 6, 15, 18, 33):
            x = np.arange(3 * rows * columns, dtype=dtype).reshape(3, rows, columns)
            moved = jf.jit(lambda x: (x.mT + 1, x[:, ::-1].mT * 2, x[..., ::2] - 1))(x)
            for actual, expected in zip(
                moved, (x.mT + 1, x[:, ::-1].mT * 2, x[..., ::2] - 1), strict=True
            ):
                np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("length", [4, 6])
@pytest.mark.parametrize("other_padding", [(1, 1), (2, 0)])
def test_a_product_of_two_padded_windows_keeps_all_its_terms(length, other_padding):
    def similarity(x, pad, windows, einsum):
        first, second = (
            pad(y, ((0, 0), (0, 0), p)) for y, p in ((x, (1, 1)), (x + 1, other_padding))
        )
        return einsum("cxhk,dxhk->hcd", windows(first, 3, axis=-1), windows(second, 3, axis=-1))

    x = np.random.default_rng(0).integers(4, size=(128, 128, length)).astype(np.float32)
    expected = similarity(x, np.pad, np.lib.stride_tricks.sliding_window_view, np.einsum)
    got = jf.jit(lambda x: similarity(x, jf.pad, jf.sliding_window_view, jf.einsum))(x)
    assert (np.asarray(got) == expected).all()
