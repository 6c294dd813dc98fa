import json

import numpy as np
import pytest

import jiffy as jf

X = np.ones((8, 8), np.float32)


def test_options_reach_jit_and_a_block():
    assert jf.jit(jf.exp, backend="reference").lower(X).report().backend == "reference"
    default = jf.selected_options()["backend"]
    with jf.options(backend="reference"), jf.record_compiles() as reports:
        jf.eval(jf.tan(X) * jf.cosh(X))
    assert [report.backend for report in reports] == ["reference"]
    assert jf.selected_options()["backend"] == jf.describe_backend().name == default
    assert ("reference", True) in [(each.name, each.usable) for each in jf.backends()]


def test_check_nan_names_the_operation():
    with pytest.raises(ValueError, match="log"):
        jf.jit(lambda x: jf.log(x) + 1, check_nan=True)(-X)


def test_a_program_is_reported_listed_and_profiled():
    program = jf.jit(lambda x, *, w: jf.label(x @ w, "product")).lower(X, w=X)
    assert program.report().phases[0].name == "trace"
    assert "trace" in str(program.report())
    assert "product" in program.listing("traced")
    profile = jf.profile(jf.matmul, X, X, samples=3)
    assert (profile.samples, sum(each.flops for each in profile.instructions)) == (3, 2 * 8**3)
    assert json.loads(profile.to_chrome_trace())
    assert "contraction" in str(profile)


def test_memory_in_use_follows_tensors():
    before = jf.memory_stats().bytes_in_use
    x = jf.asarray(np.zeros(2**20, np.uint8))
    assert jf.memory_stats().bytes_in_use - before > 2**19
    del x
    assert jf.memory_stats().bytes_in_use - before < 2**19


def test_debug_print_goes_to_pythons_stdout_at_each_step(capsys):
    jf.jit(lambda: jf.fori_loop(0, 2, lambda i, _: jf.debug_print("step {}", i), None))()
    assert capsys.readouterr().out == "step 0\nstep 1\n"


def test_labels_are_kept_and_shown(capsys):
    jf.jit(lambda x: jf.label({"twice": 2 * x}, "inner", keep=True)["twice"] + 1)(3.0)
    assert jf.kept("inner.twice").item() == 6
    jf.clear_kept()
    with pytest.raises(ValueError, match="keep=True"):
        jf.kept("inner.twice")
    jf.print_tree(jf.label(jf.exp(jf.asarray(np.float32(0))), "one") * 2)
    assert "one" in capsys.readouterr().out
