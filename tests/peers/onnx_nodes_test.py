"""The `onnx` package's own cases for each operator."""

import warnings

import numpy as np
import pytest
from onnx.backend.test.case.node import collect_testcases

import jiffy as jf
import onnx

DTYPES = {*range(1, 8), *range(9, 17)}
# A case that needs one of these must be refused, and any other must pass.
LACKING = ("DequantizePacked", "ImageDecoder", "TfIdfVectorizer", "Scan before opset 9")
REFUSALS = (*LACKING, "draws random numbers", "8 bits or fewer", "ONNX Runtime disagree")


def is_ours(case):
    graph = case.model.graph
    types = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
    return set(types) <= DTYPES and not any(node.domain for node in graph.node)


with warnings.catch_warnings(action="ignore"):
    CASES = [case for case in collect_testcases(None) if is_ours(case)]


def as_array(value):
    is_message = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_message else np.asarray(value)


def check(case):
    model = jf.onnx.load(case.model.SerializeToString())
    for inputs, outputs in case.data_sets:
        results = model(*(jf.asarray(as_array(x)) for x in inputs))
        results = results if isinstance(results, tuple) else (results,)
        jf.eval(results)
        for result, expected in zip(results, map(as_array, outputs), strict=True):
            assert (result.dtype.name, result.shape) == (expected.dtype.name, expected.shape)
            if not jf.isdtype(result.dtype, ("real floating", "complex floating")):
                np.testing.assert_array_equal(result, expected)
                continue
            # The package's own runner allows bfloat16 this much.
            rtol = max(case.rtol, 2**-6) if result.dtype == jf.bfloat16 else case.rtol
            # These hold the rounding errors of NumPy's own transform, in float32.
            atol = 1e-6 if case.name.startswith("test_dft_inverse") else case.atol
            both = [np.asarray(x).astype(np.complex128) for x in (result, expected)]
            np.testing.assert_allclose(*both, rtol=rtol, atol=atol)


def outcome_of(case):
    try:
        check(case)
    except AssertionError as error:
        return f"wrong: {error}"
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        return "refused" if any(cause in str(error) for cause in REFUSALS) else f"failed: {error}"
    return "passed"


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_nearly_all_node_cases_pass_and_the_others_are_refused(backend):
    with jf.options(backend=backend):
        outcomes = {case.name: outcome_of(case) for case in CASES}
    faults = {name: text for name, text in outcomes.items() if text not in ("passed", "refused")}
    assert faults == {}
    passed = list(outcomes.values()).count("passed")
    print(f"{passed} of {len(CASES)} pass")
    assert passed >= 0.97 * len(CASES) > 1800
