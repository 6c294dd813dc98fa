"""SciPy's interface to the ODE solvers. tests/integrate holds their accuracy."""

import math

import numpy as np
import pytest
from support import assert_close

import jiffy as jf
from jiffy.integrate import solve_ivp

TIGHT = {"rtol": 1e-9, "atol": 1e-9}


def spring(t, y, stiffness):
    position, speed = y
    return [speed, -stiffness * position]


@pytest.mark.parametrize("method", ["RK45", "DOP853", "Radau"])
def test_a_program_for_scipy_runs_in_float64_and_has_a_gradient(method):
    times = np.linspace(0, 2, 5)

    def solved(stiffness):
        return solve_ivp(spring, [0, 2], [1, 0], method, times, args=(stiffness,), **TIGHT)

    solution = jf.jit(solved)(np.float64(4))
    assert solution.y.dtype == jf.float64
    assert_close(solution.t, times)
    assert_close(solution.y, [np.cos(2 * times), -2 * np.sin(2 * times)], 1e-6)
    assert solution.success and solution.status == 0 and "reached" in solution.message
    assert solution.t_events is None and solution.y_events is None
    slope = jf.grad(lambda stiffness: solved(stiffness).y[0, -1])(4.0)
    assert_close(slope, -math.sin(4) / 2, 1e-6)


def test_an_event_gets_the_args_and_its_time_has_a_derivative():
    def centre(t, y, stiffness):
        return y[0]

    centre.terminal, centre.direction = True, 1

    def solved(stiffness):
        return solve_ivp(spring, (0, 9), [1.0, 0.0], events=centre, args=(stiffness,), **TIGHT)

    solution = solved(4.0)
    assert solution.status == 1
    assert_close(solution.t_events[0], [0.75 * math.pi], 1e-8)
    assert_close(solution.y_events[0], [[0, 2]], 1e-7)
    assert_close(jf.grad(lambda k: solved(k).t_events[0][0])(4.0), -0.75 * math.pi / 8, 1e-6)


def test_a_module_that_the_function_uses_gets_its_gradient():
    net = jf.nn.Linear(1, 1, jf.Rng(0), bias=False)
    rate = float(net.weight[0, 0])
    gradient = jf.grad(lambda net: solve_ivp(lambda t, y: net(y), (0, 1), jf.ones(1)).y[0, 1])(net)
    assert_close(gradient.weight, [[math.exp(rate)]], 1e-3)


@pytest.mark.parametrize("method", ["RK45", "DOP853"])
def test_a_state_may_be_complex(method):
    def turned(rate):
        return solve_ivp(lambda t, y: 1j * rate * y, (0, 2), [1 + 0j], method, [1.0], **TIGHT).y

    assert_close(turned(3.0), [[np.exp(3j)]], 1e-7)
    assert_close(jf.grad(lambda rate: jf.imag(turned(rate))[0, 0])(3.0), math.cos(3), 1e-6)


def test_scipys_other_options_are_taken():
    def columns(t, y):
        return -y[:, :1]

    options = {"vectorized": True, "jac": [[-1, 0], [0, -1]], "atol": [1e-9, 1e-8], "rtol": 1e-8}
    solution = solve_ivp(columns, jf.asarray([0, 1]), [1, 2], "Radau", max_step=0.01, **options)
    assert_close(solution.y[:, 1], np.array([1, 2]) / math.e, 1e-8)
    assert solution.nfev > 400


def test_a_failure_is_an_error_or_nan():
    def blow_up(**options):
        return solve_ivp(lambda t, y: y * y, (0, 2), [1.0], **options)

    with pytest.raises(ValueError, match=r"solve_ivp.*blows up"):
        blow_up().y.tolist()
    solution = blow_up(on_failure="nan")
    assert_close(solution.y, [[1, math.nan]])
    assert_close(solution.t, [0, 1], 1e-3)
    assert not solution.success


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "LSODA"}, ValueError, "'RK45', 'DOP853' or 'Radau'"),
        ({"dense_output": True}, ValueError, "give t_eval"),
        ({"events": lambda t, y: y[0]}, ValueError, "terminal = True"),
        ({"args": 3.0}, TypeError, "args must be a tuple"),
        ({"t_span": (0, 1, 2)}, ValueError, "a start and an end"),
        ({"y0": [1j], "method": "Radau"}, TypeError, "real state"),
        ({"fun": lambda t, y: 1j * y}, TypeError, "y0 must be too"),
    ],
)
def test_what_it_cannot_do_is_refused(options, error, message):
    with pytest.raises(error, match=f"solve_ivp.*{message}"):
        solve_ivp(**{"fun": lambda t, y: -y, "t_span": (0, 1), "y0": [1.0]} | options)
