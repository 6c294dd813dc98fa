"""Fourier transforms, against NumPy's in double precision."""

from typing import Any

import numpy as np
import pytest
from support import randn

import jiffy as jf

ALONG_ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ALONG_MANY = ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"]
# Each radix, primes on both sides of the largest, lengths that have two factors for the lanes and
# that have not, and factors that leave some lanes over.
LENGTHS = [*range(1, 36), 64, 97, 127, 128, 131, 162, 243, 254, 257, 360, 1000, 1009, 1024, 2310]


def signal(name: str, *shape: int, dtype: Any = np.float64) -> Any:
    x = randn(*shape, dtype=dtype)
    return x if name.startswith(("rfft", "ihfft")) else x + 1j * randn(*shape, seed=1, dtype=dtype)


def check(name: str, x: Any, *args: Any, **options: Any) -> None:
    got = np.asarray(getattr(jf.fft, name)(x, *args, **options))
    expected = getattr(np.fft, name)(x.astype(np.result_type(x, float)), *args, **options)
    assert (got.shape, got.dtype.kind) == (expected.shape, expected.dtype.kind)
    assert got.real.dtype == x.real.dtype
    assert np.linalg.norm(got - expected) <= 5 * np.finfo(x.dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ALONG_ONE[:4])
def test_any_length_alone_and_in_batches(name: str, dtype: Any) -> None:
    for n in LENGTHS:
        for batch in ((), (3,), (9,), (37,)):
            check(name, signal(name, *batch, n // 2 + 1 if name == "irfft" else n, dtype=dtype), n)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_long_transforms(dtype: Any) -> None:
    for n in (2**16, 3**9, 10007, 2 * 10007, 127 * 113):
        for name in ALONG_ONE[:4]:
            check(name, signal(name, 2, n, dtype=dtype), n)


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("name", ALONG_ONE)
def test_axes_lengths_and_norms(name: str, norm: str) -> None:
    x = signal(name, 6, 7, 3)
    for axis in (0, 1, -1):
        for n in (None, 4, 9, 131):
            check(name, x, n, axis, norm)
    check(name, signal(name, 12, 40, dtype=np.float32), axis=0, norm=norm)


@pytest.mark.parametrize("name", ALONG_MANY)
def test_several_axes(name: str) -> None:
    x = signal(name, 5, 6, 7)
    check(name, x)
    check(name, x, axes=(2, 0), norm="ortho")
    check(name, x, s=(3, 9), axes=(0, 1), norm="forward")
    np.testing.assert_allclose(
        getattr(jf.fft, name)(x, s=(-1, 4)), getattr(np.fft, name)(x, (6, 4), (1, 2)), atol=1e-12
    )


def test_odd_lengths_need_their_length_to_come_back() -> None:
    terms = jf.fft.rfft([1, 2, 4])
    np.testing.assert_allclose(jf.fft.irfft(terms, n=3), [1, 2, 4], rtol=1e-6)
    np.testing.assert_allclose(jf.fft.irfft(terms), [2.5, 4.5], rtol=1e-6)


def test_gradient_of_a_transform_that_truncates_or_pads() -> None:
    gradient = jf.grad(lambda x, n: jf.sum(abs(jf.fft.fft(x, n)) ** 2))
    np.testing.assert_allclose(gradient(jf.asarray([1.0, 2, 3]), 2), [4, 8, 0], atol=1e-5)
    np.testing.assert_allclose(gradient(jf.asarray([1.0, 2, 3]), 4), [8, 16, 24], rtol=1e-6)


@pytest.mark.parametrize("n", [6, 7])
@pytest.mark.parametrize("name", ALONG_ONE)
def test_derivatives_agree_with_differences(name: str, n: int) -> None:
    x = jf.asarray(signal(name, 5, 3))
    direction = jf.roll(x, 1) * x

    def loss(x: Any) -> Any:
        return jf.sum(jf.sin((getattr(jf.fft, name)(x, n, 0, "ortho") * (1 + 2j)).real))

    def slope(x: Any, f: Any = loss) -> Any:
        return jf.sum(jf.grad(f)(x).conj() * direction).real

    for f in (loss, slope):
        difference = (f(x + 1e-6 * direction) - f(x - 1e-6 * direction)).item() / 2e-6
        assert slope(x, f).item() == pytest.approx(difference, rel=1e-6)
        assert jf.jvp(f, (x,), (direction,))[1].item() == pytest.approx(difference, rel=1e-6)


def test_under_vmap_loops_and_jit() -> None:
    x = signal("fft", 4, 3, 20)
    np.testing.assert_allclose(jf.vmap(jf.vmap(jf.fft.fft), 1, 1)(x), np.fft.fft(x), atol=1e-12)
    np.testing.assert_allclose(jf.vmap(jf.fft.rfftn)(x.real), np.fft.rfft2(x.real), atol=1e-12)
    assert jf.vmap(jf.fft.rfft)(jf.zeros((0, 6))).shape == (0, 4)
    # Four transforms come back to where they began.
    repeated = jf.jit(lambda z: jf.fori_loop(0, 4, lambda i, z: jf.fft.fft(z, norm="ortho"), z))
    np.testing.assert_allclose(repeated(x), x, atol=1e-12)

    @jf.jit
    def in_place(z: jf.Tensor) -> None:
        z[...] = jf.fft.fft(z)

    z = jf.asarray(signal("fft", 37, 20))
    expected = np.fft.fft(np.array(z))
    in_place(z)
    np.testing.assert_allclose(z, expected, atol=1e-12)


def test_numpys_transforms_of_a_tensor_keep_its_derivative() -> None:
    gradient = jf.grad(lambda x: np.sum(abs(np.fft.fft(x, n=4)) ** 2))(jf.asarray([1.0, 2, 3]))
    np.testing.assert_allclose(gradient, [8, 16, 24], rtol=1e-6)
    assert np.fft.rfft(jf.arange(4)).dtype == np.complex128


def test_a_nan_stays_in_its_own_row() -> None:
    x = randn(20, 15)
    x[3, 0] = np.nan
    assert jf.isnan(jf.fft.rfft(x)).any(axis=1).tolist() == [row == 3 for row in range(20)]


def test_other_dtypes_and_empty_batches() -> None:
    for dtype in (jf.bool, jf.int64, jf.float16):
        assert jf.fft.fft(jf.ones(2, dtype)).dtype == jf.complex64
        assert jf.fft.irfft(jf.ones(2, dtype)).tolist() == [1, 0]
    assert jf.fft.rfft(jf.zeros((0, 6))).shape == (0, 4)
    assert jf.fft.fft(jf.zeros(0), 2).tolist() == [0, 0]


@pytest.mark.parametrize("n", [1, 6, 7])
def test_frequencies_and_shifts(n: int) -> None:
    for name in ("fftfreq", "rfftfreq"):
        got = getattr(jf.fft, name)(n, d=0.1, dtype=jf.float64)
        np.testing.assert_array_equal(got, getattr(np.fft, name)(n, 0.1))
    x = signal("fft", n, 5)
    for name in ("fftshift", "ifftshift"):
        for axes in (None, 0, (-1,)):
            got = getattr(jf.fft, name)(x, axes=axes)
            np.testing.assert_array_equal(got, getattr(np.fft, name)(x, axes))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jf.fft.rfft([1j, 2]), TypeError, "rfft: it takes real numbers"),
        (lambda: jf.fft.fft([1, 2], 0), ValueError, "fft: the length must be at least 1"),
        (lambda: jf.fft.irfft([1]), ValueError, "irfft: axis 0 of shape .1. is too short"),
        (lambda: jf.fft.fft(1.0), IndexError, "fft: axis -1"),
        (lambda: jf.fft.fft([1], norm="unit"), ValueError, "norm must be"),
        (lambda: jf.fft.fftn([[1]], axes=(0, 0)), ValueError, "twice"),
        (lambda: jf.fft.fftn([[1]], (1,), (0, 1)), ValueError, "do not match"),
        (lambda: jf.fft.rfftn([1], axes=()), ValueError, "at least one axis"),
        (lambda: jf.fft.fftfreq(0), ValueError, "at least 1"),
        (lambda: jf.fft.fftfreq(2, dtype=int), TypeError, "real floating-point"),
    ],
)
def test_bad_input(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
