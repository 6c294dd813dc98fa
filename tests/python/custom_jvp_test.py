"""custom_jvp, with JAX's signature."""

import functools

import numpy as np
import pytest
from support import assert_close

import jiffy as jf


@jf.custom_jvp
def softplus(x):
    return jf.log(1 + jf.exp(x))


@softplus.defjvp
def softplus_jvp(primals, tangents):
    (x,), (dx,) = primals, tangents
    y = softplus(x)
    return y, -jf.expm1(-y) * dx


def test_a_rule_may_call_its_function_at_any_order():
    assert_close(jf.grad(softplus)(1000.0), 1)
    assert_close(jf.jvp(softplus, (0.0,), (3.0,))[1], 1.5)
    assert_close(jf.jit(jf.vmap(jf.grad(jf.grad(softplus))))(jf.asarray([0.0, 1000])), [0.25, 0])
    assert_close(jf.grad(jf.grad(jf.grad(jf.grad(softplus))))(0.0), -0.125)


def test_arguments_may_be_static_trees_or_keywords():
    @functools.partial(jf.custom_jvp, nondiff_argnums=(0,))
    def apply(function, point, scale=2.0):
        return {"y": function(point["x"]) * scale, "count": point["count"]}

    @apply.defjvp
    def apply_jvp(function, primals, tangents):
        tangent = 10 * tangents[0]["x"] + 100 * tangents[1]
        return apply(function, *primals), {"y": tangent, "count": None}

    def result(x, scale):
        return apply(jf.floor, scale=scale, point={"x": x, "count": 3})["y"]

    value, slopes = jf.value_and_grad(result, argnums=(0, 1))(1.5, 4.0)
    assert [float(x) for x in (value, *slopes)] == [4, 10, 100]


def test_defjvps_gives_each_argument_a_rule():
    product = jf.custom_jvp(lambda x, y, z: x * y * z)
    product.defjvps(lambda dx, result, x, y, z: result * dx, None, lambda dz, *_: 7 * dz)
    slopes = jf.grad(product, argnums=(0, 1, 2))(2.0, 3.0, 5.0)
    assert [float(x) for x in slopes] == [30, 0, 7]


def test_custom_rules_take_complex_arguments():
    forward, backward = jf.custom_jvp(jf.square), jf.custom_vjp(jf.square)
    forward.defjvp(lambda z, dz: (forward(z[0]), 2 * z[0] * dz[0]))
    backward.defvjp(lambda z: (z * z, z), lambda z, cotangent: (2 * jf.conj(z) * cotangent,))
    z = np.complex128(3 + 4j)
    for square in (forward, backward):
        assert_close(jf.grad(lambda z, square=square: jf.real(square(z)))(z), 6 - 8j)
        assert_close(jf.jvp(square, (z,), (np.complex128(1j),))[1], -8 + 6j)


@pytest.mark.parametrize(
    ("rule", "error", "message"),
    [
        (None, ValueError, "defjvp"),
        (lambda x, dx: dx[0], TypeError, "a pair"),
        (lambda x, dx: (x[0], dx), TypeError, "like the result"),
        (lambda x, dx: (x[0], jf.sin(dx[0])), ValueError, "linear in the tangents.*sin"),
    ],
)
def test_a_wrong_rule_is_refused(rule, error, message):
    function = jf.custom_jvp(lambda x: x)
    if rule:
        function.defjvp(rule)
    with pytest.raises(error, match=f"custom_jvp.*{message}"):
        jf.grad(function)(1.0)
