"""Complex tensors under the array functions and the transforms, and on their way in and out."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import jiffy as jf


def complex_normal(*shape: int, seed: int = 0) -> Any:
    parts = np.random.default_rng(seed).normal(size=(2, *shape))
    return parts[0] + 1j * parts[1]


A, B = complex_normal(4, 5), complex_normal(4, 5, seed=1)
ROWS = np.array([2, 0, 2])


def with_part(xp: Any, a: Any, key: Any, value: Any) -> Any:
    changed = a.copy()
    changed[key] = value
    return changed


def added_at(xp: Any, a: Any, b: Any) -> Any:
    if xp is jf:
        return a.at[ROWS].add(b[:3])
    total = a.copy()
    np.add.at(total, ROWS, b[:3])
    return total


FUNCTIONS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "arithmetic": lambda xp, a, b: (a * b - 2j) / (b + 3) - a**2 + 1 / a,
    "with reals": lambda xp, a, b: a.real * b - b / a.imag + (a.real - b) + abs(a) ** b,
    "sign": lambda xp, a, b: xp.sign(a) * xp.angle(b),
    "views": lambda xp, a, b: a.T[::-1, 1:] * xp.reshape(b, (5, 4))[:, :3],
    "a view alone": lambda xp, a, b: xp.reshape(a[:, ::2].T, (-1,)),
    "where": lambda xp, a, b: xp.where(a.real > 0, a, xp.where(b.imag > 0, 1j, b.real)),
    "join": lambda xp, a, b: xp.concat([xp.roll(a, 1, axis=1), xp.stack([b[0].real, b[1]])]),
    "tile and pad": lambda xp, a, b: xp.pad(xp.tile(a, (1, 2)), 1) + xp.pad(b, 1, "edge")[0, 0],
    "triangles": lambda xp, a, b: xp.tril(a) + xp.triu(b) + xp.trace(a) + xp.diag(b[0])[:4],
    "gather": lambda xp, a, b: a[ROWS] * xp.take(b, ROWS, axis=1)[0, 0],
    "update": lambda xp, a, b: with_part(xp, a, (1, slice(1, 3)), b[0, :2] * a[1, 1]),
    "update of new values": lambda xp, a, b: with_part(xp, a * b, 1, b[0].real),
    "scatter": lambda xp, a, b: with_part(xp, a, np.array([3, 1]), b[:2]),
    "scatter, adding": added_at,
    "sums": lambda xp, a, b: xp.sum(a, axis=0) + xp.mean(b, axis=0) * xp.sum(b),
    "spread": lambda xp, a, b: xp.var(a, axis=0) + xp.std(b),
    "products": lambda xp, a, b: xp.prod(a, axis=0) + xp.prod(b) + xp.cumprod(b, axis=1),
    "totals": lambda xp, a, b: xp.cumsum(a.ravel()) + xp.diff(b.ravel(), prepend=1j),
    "matmul": lambda xp, a, b: a @ b.T + a.real @ b.T + a @ b.imag.T,
    "einsum": lambda xp, a, b: (
        xp.einsum("ij,kj,i->ik", a, b.real, b[:, 0]) + xp.outer(a[:, 0], b[:, 1])
    ),
    "vecdot": lambda xp, a, b: xp.vecdot(a, b),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_agree_with_numpy_under_each_transform(name: str) -> None:
    def function(a: Any, b: Any) -> Any:
        return FUNCTIONS[name](jf, a, b)

    a, b = jf.asarray(A), jf.asarray(B)
    expected = FUNCTIONS[name](np, A, B)
    batched = jf.vmap(function)(jf.stack([b, a]), jf.stack([a, b]))[1]
    captured = jf.jit(lambda b: function(a, b))(b)
    results = [function(a, b), batched, captured]
    results += [jf.jit(function, backend=backend)(a, b) for backend in ("native", "reference")]
    for got in results:
        assert got.dtype == expected.dtype
        np.testing.assert_allclose(got, expected, rtol=1e-12)
    single = function(a.astype(jf.complex64), b.astype(jf.complex64))
    assert single.dtype.itemsize == expected.itemsize // 2
    np.testing.assert_allclose(single, expected, rtol=1e-4)


def check_derivatives(function: Callable[[Any, Any], Any]) -> None:
    """Both modes, and the second order, against differences along one direction."""
    a, b = jf.asarray(A), jf.asarray(B)
    da, db = (jf.asarray(complex_normal(4, 5, seed=seed)) for seed in (2, 3))

    def difference(f: Callable[[Any, Any], Any], step: float = 1e-6) -> Any:
        return (f(a + step * da, b + step * db) - f(a - step * da, b - step * db)) / (2 * step)

    def loss(a: Any, b: Any) -> Any:
        return jf.sum(jf.sin((function(a, b) * (0.3 - 0.2j)).real))

    def along(a: Any, b: Any, f: Callable[[Any, Any], Any] = loss) -> Any:
        ga, gb = jf.grad(f, argnums=(0, 1))(a, b)
        return jf.sum(ga.conj() * da + gb.conj() * db).real

    np.testing.assert_allclose(
        jf.jvp(function, (a, b), (da, db))[1], difference(function), 1e-5, 1e-7
    )
    np.testing.assert_allclose(along(a, b), difference(loss), rtol=1e-5)
    np.testing.assert_allclose(along(a, b, along), difference(along), rtol=1e-4)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives_agree_with_differences(name: str) -> None:
    check_derivatives(lambda a, b: FUNCTIONS[name](jf, a, b))


def scanned(a: Any, b: Any) -> Any:
    last, ys = jf.scan(lambda z, row: (jf.exp(0.1j * z) * row + b[0], z), 0j * b[0], a)
    return last + ys


def repeated(a: Any, b: Any) -> Any:
    def step(carry: Any) -> Any:
        return carry[0] + 1, carry[1] * a[carry[0]] + 1j

    return jf.while_loop(lambda carry: carry[0] < 3, step, (0, b))[1]


def branched(a: Any, b: Any) -> Any:
    return jf.vmap(lambda x, y: jf.cond(x[0].real > 0, lambda: x * y, lambda: x.conj()))(a, b)


def test_loops_and_branches() -> None:
    z, rows = np.zeros(5, complex), []
    for row in A:
        rows.append(z)
        z = np.exp(0.1j * z) * row + B[0]
    expected = {
        scanned: z + np.array(rows),
        repeated: ((B * A[0] + 1j) * A[1] + 1j) * A[2] + 1j,
        branched: np.where(A[:, :1].real > 0, A * B, A.conj()),
        jf.checkpoint(jf.multiply): A * B,
    }
    for function, value in expected.items():
        np.testing.assert_allclose(function(jf.asarray(A), jf.asarray(B)), value, rtol=1e-12)
        np.testing.assert_allclose(jf.jit(function)(A, B), value, rtol=1e-12)
        check_derivatives(function)


def test_a_plain_carry_becomes_complex() -> None:
    assert jf.fori_loop(0, 3, lambda i, z: z * 1j + 1, 1.0).item() == 0
    total = jf.scan(lambda z, x: (z + x, None), 0, jf.asarray([1j, 2]))[0]
    assert (total.dtype, total.item()) == (jf.complex64, 2 + 1j)


def test_gradients_follow_pytorch() -> None:
    assert jf.grad(jf.abs)(jf.asarray(3 + 4j)).item() == pytest.approx(0.6 + 0.8j)
    assert jf.grad(jf.abs)(3 + 4j).item() == pytest.approx(0.6 + 0.8j)
    assert jf.grad(jf.abs)(jf.asarray(0j)).item() == 0
    assert jf.vjp(lambda z: z * (1 + 2j), jf.asarray(1j))[1](jf.asarray(1 + 0j))[0].item() == 1 - 2j
    assert jf.grad(lambda x: jf.exp(1j * x).imag)(jf.asarray(0.0)).item() == 1
    with pytest.raises(TypeError, match="must return a real scalar"):
        jf.grad(jf.exp)(1j)


def test_many_terms_of_a_gradient_are_added_in_a_wider_dtype() -> None:
    places = jf.zeros(100_000, jf.int64)
    gradient = jf.grad(lambda z: jf.sum((z[places] * (0.1 - 0.1j)).real))(jf.asarray([1j]))
    assert gradient.dtype == jf.complex64
    assert gradient.item() == pytest.approx(10_000 + 10_000j, rel=1e-6)


def test_a_running_total_does_not_drift() -> None:
    last = jf.cumulative_sum(jf.full(100_000, 0.1 + 0.1j))[-1]
    assert last.item() == pytest.approx(10_000 + 10_000j, rel=1e-6)


def test_jacobians() -> None:
    x, z = np.array([0.5, 2.0]), np.array([3 + 4j, 1j])
    np.testing.assert_allclose(
        jf.jacobian(lambda x: jf.exp(1j * x))(x), np.diag(1j * np.exp(1j * x))
    )
    np.testing.assert_allclose(jf.jacobian(jf.abs)(z), np.diag(z / abs(z)))
    with pytest.raises(TypeError, match="two derivatives in each complex argument"):
        jf.jacobian(jf.conj)(z)


class Rotor(jf.nn.Module):
    def __init__(self) -> None:
        self.z = jf.asarray(np.arange(3000) + 1j)


def test_jit_updates_complex_state() -> None:
    @jf.jit
    def turn(rotor: Rotor, by: complex) -> None:
        rotor.z = rotor.z * by

    @jf.jit
    def turn_one(rotor: Rotor, at: int) -> None:
        rotor.z[at] = rotor.z[at] * 1j
        rotor.z[:2] = rotor.z[1:3] * 1j

    rotor = Rotor()
    expected = np.array(rotor.z)
    for at in range(3):
        turn(rotor, 1j + at)
        turn_one(rotor, at)
        expected *= 1j + at
        expected[at] *= 1j
        expected[:2] = expected[1:3] * 1j
    np.testing.assert_array_equal(rotor.z, expected)


@pytest.mark.parametrize("make", [jf.optim.SGD, jf.optim.Adam, jf.optim.RMSprop])
def test_optimisers_treat_the_parts_as_real_numbers(make: Any) -> None:
    def trained(model: Any, value: Callable[[Any], Any]) -> Any:
        optimizer = make(model, 0.1)
        for _ in range(3):
            gradient = jf.grad(lambda model: jf.sum(abs(value(model) - B) ** 2))(model)
            optimizer.update(model, jf.optim.clip_by_global_norm(gradient, 3))
        return value(model)

    in_parts = trained([jf.asarray(A.real), jf.asarray(A.imag)], lambda m: jf.make_complex(*m))
    assert abs(in_parts - A).max() > 0.01
    np.testing.assert_allclose(trained([jf.asarray(A)], lambda m: m[0]), in_parts, rtol=1e-12)


def test_promotion() -> None:
    for other, expected in {"bool": 64, "int64": 64, "float16": 64, "float64": 128}.items():
        assert jf.result_type(other, jf.complex64) == jf.result_type(other, 1j)
        assert (jf.zeros(1, other) * 1j).dtype.name == f"complex{expected}"
    assert (jf.asarray(1j) * 0.1).dtype == jf.asarray([1, 2j]).dtype == jf.complex64
    assert jf.stack([1j, jf.float64(1), jf.float32(1)]).dtype == jf.complex128
    assert jf.add(jf.zeros(1, jf.complex128), [0.1j]).item() == 0.1j
    assert jf.can_cast(jf.float32, jf.complex64)
    assert not jf.can_cast(jf.float64, jf.complex64)
    assert jf.finfo(jf.complex128) == jf.finfo(jf.float64)


def test_creation() -> None:
    assert jf.full(2, 1 + 2j).tolist() == [1 + 2j] * 2
    assert jf.eye(2, dtype=jf.complex128).tolist() == [[1, 0], [0, 1]]
    assert jf.ones(1, jf.complex64).tolist() == jf.arange(1, 2, dtype=complex).tolist() == [1]
    assert jf.linspace(0, 2 + 4j, 3).tolist() == [0, 1 + 2j, 2 + 4j]
    assert jf.asarray([jf.asarray(1.0), 2j]).tolist() == [1, 2j]
    assert (jf.zeros((0, 2), jf.complex64) * 1j).sum(axis=0).tolist() == [0, 0]
    assert jf.exp(jf.zeros((0,), jf.complex64)).shape == (0,)
    deep = jf.asarray([1j, 2]).reshape((1,) * 31 + (2,))
    assert (deep * deep).ravel().tolist() == [-1, 4]


def test_unique_and_nonzero() -> None:
    z = np.array([1 + 2j, 1j, 0, 1 + 2j, 1 - 1j, 1j])
    for got, expected in zip(jf.unique_all(z), np.unique(z, True, True, True), strict=True):
        np.testing.assert_array_equal(got, expected)
    assert jf.nonzero(z)[0].tolist() == [0, 1, 3, 4, 5]
    assert (jf.count_nonzero(z).item(), jf.all(z).item()) == (5, False)


@pytest.mark.parametrize(
    "call",
    [
        lambda z: z.astype(jf.float32),
        lambda z: jf.asarray(z, jf.int32),
        lambda z: jf.asarray([np.complex64(1j)], jf.float32),
        lambda z: jf.asarray([1j], jf.float32),
        lambda z: jf.full(2, 1j, jf.float32),
        lambda z: jf.sum(z, dtype=jf.float32),
        lambda z: np.asarray(z, np.float32),
        lambda z: float(z[0]),
        lambda z: int(z[0]),
        lambda z: jf.zeros(2).at[0].set(1j),
        lambda z: jf.zeros(2).at[:].set(np.array([1j, 2])),
        lambda z: z.at[ROWS % 2].max(0),
        lambda z: jf.arange(1j),
        lambda z: jf.linspace(0, 1j, 3, dtype=jf.float32),
        lambda z: jf.isclose(1, 1, rtol=np.complex64(1j)),
        lambda z: jf.sort(z),
        lambda z: jf.searchsorted(z, z),
        lambda z: z[z],
        lambda z: jf.nn.relu(z),
        lambda z: jf.nn.softmax(z),
        lambda z: jf.nn.mse_loss(z.real, z),
        lambda z: jf.Rng(0).normal(2, z),
    ],
)
def test_nothing_drops_an_imaginary_part(call: Callable[[jf.Tensor], Any]) -> None:
    with pytest.raises((TypeError, IndexError), match="complex"):
        call(jf.asarray([1j, 2]))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_exchange_and_files(dtype: Any, tmp_path: Path) -> None:
    array = A.astype(dtype)
    z = jf.asarray(array.T[::-1], copy=False)
    assert np.shares_memory(np.asarray(z.imag), array)
    np.testing.assert_array_equal(z * 1, array.T[::-1])
    np.save(tmp_path / "big.npy", array.astype(array.dtype.newbyteorder(">")))
    copies = [
        np.from_dlpack(jf.asarray(array)),
        jf.from_dlpack(array),
        jf.load(tmp_path / "big.npy"),
    ]
    copies.append(pickle.loads(pickle.dumps(jf.asarray(array))))
    jf.save(tmp_path / "own.npz", {"z": jf.asarray(array)})
    copies += [np.load(tmp_path / "own.npz")["z"], jf.load(tmp_path / "own.npz")["z"]]
    for copy in copies:
        assert copy.dtype == dtype
        np.testing.assert_array_equal(copy, array)


def test_safetensors_holds_only_complex64(tmp_path: Path) -> None:
    path = tmp_path / "z.safetensors"
    jf.save(path, {"z": jf.asarray([1 + 2j])})
    assert b'"C64"' in path.read_bytes()
    assert path.read_bytes().endswith(np.float32([1, 2]).tobytes())
    assert jf.load(path)["z"].tolist() == [1 + 2j]
    with pytest.raises(Exception, match="cannot hold complex128"):
        jf.save(path, {"z": jf.asarray(A)})


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_printing_is_numpys(dtype: Any) -> None:
    arrays = [
        A,
        A * 1e9,
        [1, 2.5j, -30 - 0.25j],
        [complex(np.nan, np.inf), 1.5],
        np.arange(2000) * 1j,
    ]
    for array in [*arrays, 1j, -1.5j, 2, 0.1 - 3j, 1e20 + 1e-7j, complex(np.inf, np.nan)]:
        assert str(jf.asarray(np.array(array, dtype))) == str(np.array(array, dtype))


def test_debug_print_and_kept_values(capsys: pytest.CaptureFixture[str]) -> None:
    def shown(z: jf.Tensor) -> jf.Tensor:
        jf.debug_print("{} and {} and {}", z.real, z, 2j)
        return jf.label(z * 2, "twice", keep=True)

    jf.jit(jf.vmap(shown))(jf.asarray([1 + 2j, 3j]))
    assert capsys.readouterr().out == "[1. 0.] and [1.+2.j 0.+3.j] and 2j\n"
    assert jf.kept("twice").tolist() == [2 + 4j, 6j]
