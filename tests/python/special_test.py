"""Special functions and distributions. tests/special and tests/sampling hold their accuracy."""

import math
from statistics import NormalDist

import numpy as np
import pytest
from support import assert_close

import jiffy as jf
from jiffy import special

X = np.array([0.125, 0.5, 0.875])
NORMAL = NormalDist()
CLOSED_FORMS = {
    "gammaln": ((X,), math.lgamma),
    "digamma": ((np.array([1.0]),), lambda x: -np.euler_gamma),
    "polygamma": ((1, np.array([1.0])), lambda n, x: math.pi**2 / 6),
    "betaln": ((X, 2), lambda a, b: -math.log(a * (a + 1))),
    "gammainc": ((0.5, X), lambda a, x: math.erf(math.sqrt(x))),
    "gammaincc": ((2, X), lambda a, x: (1 + x) * math.exp(-x)),
    "betainc": ((1, 3, X), lambda a, b, x: 1 - (1 - x) ** 3),
    "xlogy": ((3, X), lambda x, y: x * math.log(y)),
    "xlog1py": ((3, X), lambda x, y: x * math.log1p(y)),
    "expit": ((X,), lambda x: 1 / (1 + math.exp(-x))),
    "logit": ((X,), lambda p: math.log(p / (1 - p))),
    "ndtr": ((X,), NORMAL.cdf),
    "log_ndtr": ((X,), lambda x: math.log(NORMAL.cdf(x))),
    "ndtri": ((X,), NORMAL.inv_cdf),
    "i0e": ((X,), lambda x: np.i0(x) * math.exp(-x)),
    "i1e": ((np.array([1.0]),), lambda x: 0.565159103992485 / math.e),
}


@pytest.mark.parametrize("name", special.__all__)
def test_each_function_takes_scipys_arguments(name):
    arguments, exact = CLOSED_FORMS[name]
    assert_close(getattr(special, name)(*arguments), np.vectorize(exact)(*arguments), 1e-13, 0)


def test_a_function_composes_with_transforms_and_refuses_complex_numbers():
    trigamma = jf.jit(jf.vmap(jf.grad(jf.grad(special.gammaln))))
    assert_close(trigamma(np.array([0.5, 1])), np.pi**2 / np.array([2, 6]), 1e-13)
    with pytest.raises(TypeError, match=r"ndtr.*complex"):
        special.ndtr(1j)
    with pytest.raises(TypeError, match="polygamma: the order must be one integer"):
        special.polygamma(np.array([1, 2]), 1.0)


@pytest.mark.parametrize(
    ("name", "parameters", "mean", "variance"),
    [
        ("exponential", (3,), 3, 9),
        ("gamma", (2, 3), 6, 18),
        ("beta", (1, 3), 0.25, 3 / 80),
        ("standard_t", (10,), 0, 1.25),
        ("dirichlet", ([1, 3],), [0.25, 0.75], [3 / 80] * 2),
        ("multivariate_normal", ([1, 2], [[4, 1], [1, 1]]), [1, 2], [4, 1]),
        ("poisson", (30,), 30, 30),
        ("binomial", (100, 0.25), 25, 18.75),
    ],
)
def test_each_distribution_has_its_moments_and_moves_on_under_jit(name, parameters, mean, variance):
    draw = jf.jit(lambda rng: getattr(rng, name)((50_000,), *parameters))
    rng = jf.Rng(0)
    draws = np.asarray(draw(rng)).astype("f8")
    np.testing.assert_allclose(draws.mean(0), mean, rtol=0.02, atol=0.02)
    np.testing.assert_allclose(draws.var(0), variance, rtol=0.05)
    assert not np.array_equal(draws, np.asarray(draw(rng)))


def test_choice_takes_numpys_order():
    rng = jf.Rng(0)
    assert sorted(rng.choice(5, 5, False).tolist()) == [0, 1, 2, 3, 4]
    assert rng.choice([[1, 2], [3, 4]], 3, p=[0, 1], axis=1).tolist() == [[2, 2, 2], [4, 4, 4]]
    assert rng.choice(3).shape == ()


@pytest.mark.parametrize(
    ("name", "arguments"), [("exponential", (2,)), ("gamma", (2, 1.0)), ("poisson", (5, 100))]
)
def test_numpys_order_of_arguments_is_refused(name, arguments):
    with pytest.raises(TypeError, match="the shape comes first"):
        getattr(jf.Rng(0), name)(*arguments)
