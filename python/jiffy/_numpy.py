"""NumPy's ufuncs and functions, sent on to Jiffy's own.

Where Jiffy lacks the function or an argument, NumPy converts the tensors, which is an error for one
that is traced or differentiated.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._dtypes import is_inexact

_PARAMETERS = {"newshape": "shape"}
# These mean something else in NumPy.
_OTHERS = frozenset({"fill_diagonal", "load", "place", "put", "put_along_axis", "save"})
# These are in submodules of NumPy.
_ELSEWHERE = frozenset({"norm", "sliding_window_view", "vector_norm"})
# These use only a tensor's dtype.
_OF_DTYPES = frozenset({"can_cast", "result_type"})
# For a tensor that is neither traced nor differentiated, these stay NumPy's. Libraries call the
# first few to get an array or a bool. The others take NumPy code, or differ in shape or dtype.
_IF_NEEDED = frozenset(
    {"array_equal", "array_equiv", "atleast_1d", "atleast_2d", "atleast_3d", "copy"}
    | {"apply_along_axis", "piecewise", "poly", "polydiv", "polyfit", "polymul", "roots"}
    | {"histogram2d", "histogramdd"}
)
# These take integers as float64.
_AVERAGES = frozenset(
    {
        "average",
        "corrcoef",
        "cov",
        "gradient",
        "i0",
        "interp",
        "mean",
        "median",
        "norm",
        "percentile",
    }
    | {"nanmean", "nanmedian", "nanpercentile", "nanquantile", "nanstd", "nanvar", "polyint"}
    | {"quantile", "sinc", "std", "trapezoid", "unwrap", "var", "vector_norm"}
    | {"geomspace", "histogram", "histogram_bin_edges", "linspace", "logspace"}
)
_PICKING_METHODS = ("closest_observation", "higher", "inverted_cdf", "lower", "nearest")
_REDUCTIONS = {
    "add": "sum",
    "logical_and": "all",
    "logical_or": "any",
    "maximum": "max",
    "minimum": "min",
    "multiply": "prod",
}


@functools.cache
def _own(name: str) -> Any:
    found = getattr(sys.modules["jiffy"], name, None)
    return found if callable(found) and name not in _OTHERS else None


def _tensors_in(items: Any) -> Iterator[Any]:
    for item in items:
        if isinstance(item, _core.Handle):
            yield item
        elif isinstance(item, list | tuple):
            yield from _tensors_in(item)


def _are_plain(given: Any) -> bool:
    return not any(_core.is_traced(x) or _core.carries_derivative(x) for x in _tensors_in(given))


def _prefer_own(name: str, own: Callable[[], Any], numpys: Callable[[], Any], given: Any) -> Any:
    try:
        return own()
    except (TypeError, ValueError) as error:
        if not _are_plain(given):
            error.add_note(f"numpy.{name} was sent on to Jiffy, to keep the tensor's derivative")
            raise
    return numpys()


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: Any) -> Any:
    """For `__array_ufunc__`."""
    name = ufunc.__name__

    def by_numpy() -> Any:
        if list(_tensors_in([kwargs.get("out", ()), inputs[0] if method == "at" else ()])):
            raise TypeError(f"numpy.{name} cannot write into a tensor; use its result")
        options = {key: _as_array(x) for key, x in kwargs.items()}
        return getattr(ufunc, method)(*map(_as_array, inputs), **options)

    if method == "__call__" and not kwargs and (own := _own(name)):
        operands = inputs if ufunc.nin > 1 else (_widened(ufunc, inputs[0]),)
        return _prefer_own(name, lambda: own(*operands), by_numpy, inputs)
    if method == "reduce" and name in _REDUCTIONS:
        reduce = functools.partial(_own(_REDUCTIONS[name]), *inputs, **{"axis": 0, **kwargs})
        return _prefer_own(name, reduce, by_numpy, inputs)
    return by_numpy()


def _widened(ufunc: np.ufunc, x: Any) -> Any:
    """An integer tensor in the dtype that NumPy would compute in. float32 would round it."""
    if not _core.isdtype(x.dtype, "integral"):
        return x
    return x.astype(ufunc.resolve_dtypes((np.dtype(x.dtype), *[None] * ufunc.nout))[0])


def _as_array(x: object) -> object:
    return np.asarray(x) if isinstance(x, _core.Handle) else x


@functools.cache
def _signature(function: Callable[..., Any]) -> Any:
    import inspect

    try:
        return inspect.signature(function)
    except ValueError:
        return None


def _translated(function: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, Any]:
    """What NumPy requires goes by position, and any option that is given, by Jiffy's name."""
    if (signature := _signature(function)) is None:
        return args, kwargs
    positional, named = [], {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += value
        elif parameter.kind is parameter.VAR_KEYWORD:
            named.update(value)
        elif parameter.default is parameter.empty or parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(value)
        elif value is not parameter.default:
            named[_PARAMETERS.get(name, name)] = value
    return positional, named


def call_function(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """For `__array_function__`."""
    name = function.__name__

    def by_numpy() -> Any:
        inputs = tuple(map(_as_array, args)) if _are_plain(args) else args
        # An array's own method runs NumPy's implementation.
        return np.empty(0).__array_function__(function, (np.ndarray,), inputs, kwargs)

    def by_jiffy() -> Any:
        positional, named = _translated(function, args, kwargs)
        is_transform = name.endswith(("fft", "fft2", "fftn"))
        averages = name in _AVERAGES and named.get("method") not in _PICKING_METHODS
        if name.startswith("histogram") and isinstance(rule := named.get("bins"), str):
            # For integers, NumPy's rules make no bin narrower than 1.
            samples = np.asarray(_core.stop_gradient(positional[0]))
            named["bins"] = len(np.histogram_bin_edges(samples, rule, named.get("range"))) - 1
        if (averages or is_transform) and not is_inexact(_core.dtype(positional[0])):
            positional = [_core.astype(positional[0], float), *positional[1:]]
        return own(*positional, **named)

    if name in _OF_DTYPES:
        return function(
            *(_core.dtype(x) if isinstance(x, _core.Handle) else x for x in args), **kwargs
        )
    # `numpy.emath.sqrt` and `numpy.linalg.trace` are not the functions of those names.
    own: Any = _own(name) if getattr(np, name, None) is function or name in _ELSEWHERE else None
    if function.__module__ == "numpy.fft":
        own = getattr(sys.modules["jiffy.fft"], name, None)
    given = [args, list(kwargs.values())]
    if own is None or (name in _IF_NEEDED and _are_plain(given)):
        return by_numpy()
    return _prefer_own(name, by_jiffy, by_numpy, given)
