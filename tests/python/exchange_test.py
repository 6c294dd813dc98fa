import array
import copy
import ctypes
import gc
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, arrays, assert_same, shapes

import jiffy as jf


def address(x):
    return np.asarray(x).ctypes.data


def layouts(a):
    packed = np.zeros(a.shape, [("pad", "u1"), ("value", a.dtype)])
    packed["value"] = a
    yield from (a, np.array(a, order="F"), np.flip(a), a.T, packed["value"])
    yield from (np.broadcast_to(a, (2, *a.shape)), a.astype(a.dtype.newbyteorder()))


@pytest.mark.parametrize("dtype", DTYPES)
@given(data=st.data())
def test_arrays_of_any_layout_go_in_and_come_out(dtype, data):
    for a in layouts(data.draw(arrays(dtype, shapes()))):
        expected = a.astype(dtype)
        x = jf.asarray(a)
        for each in (x, jf.flip(jf.flip(a)), pickle.loads(pickle.dumps(x))):
            assert_same(each, expected)
        np.testing.assert_array_equal(np.from_dlpack(x.T), expected.T, strict=True)
        assert_same(jf.from_dlpack(np.asarray(expected)), expected)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (1.5, np.float32(1.5)),
        (True, np.True_),
        (2**63, np.uint64(2**63)),
        (np.float64(0.1), np.float64(0.1)),
        ([], np.zeros(0, np.float32)),
        ([[1, 2], (3, 4)], np.array([[1, 2], [3, 4]])),
        ([1, 2.5, True], np.array([1, 2.5, 1], np.float32)),
        ([True, False], np.array([True, False])),
        ([np.array([0.1]), np.array([0.2])], np.array([[0.1], [0.2]])),
        (range(3), np.arange(3)),
        (array.array("h", [1, 2]), np.array([1, 2], np.int16)),
    ],
)
def test_asarray_chooses_the_dtype(given, expected):
    assert_same(jf.asarray(given), expected)


def test_a_given_dtype_keeps_every_digit():
    assert jf.asarray([0.1], jf.float64).item() == jf.asarray(0.1, jf.float64).item() == 0.1
    assert jf.asarray([2**64 - 1], np.uint64).item() == 2**64 - 1


def test_lists_of_traced_tensors_keep_their_gradients():
    slope = jf.jit(jf.grad(lambda x: jf.asarray([[x, 1.0], [x * x, 2.0]]).sum()))
    assert slope(jf.asarray(3.0)).item() == 7


def test_data_is_copied_unless_asked_otherwise():
    a = np.zeros(4)
    copies = [
        jf.asarray(a),
        jf.from_dlpack(a),
        a + jf.zeros(4),
        jf.asarray(jf.asarray(a, copy=False), copy=True),
    ]
    a[0] = 1
    assert [x.tolist() for x in copies] == [[0, 0, 0, 0]] * 4
    x = copies[0]
    assert address(np.from_dlpack(x)) != address(x)
    np.array(x)[0] = 5
    assert x[0].item() == 0


def test_copy_false_shares_both_ways():
    a = np.arange(12.0).reshape(3, 4)[::-1, 1::2]
    for x in (jf.asarray(a, copy=False), jf.from_dlpack(a, copy=False)):
        assert address(x) == address(np.from_dlpack(x, copy=False)) == address(a)
        assert_same(x * 2, a * 2)
        x[0, 0] = -1
        assert (x[0, 0].item(), a[0, 0]) == (-1, 9)


@pytest.mark.parametrize(
    "given", [1.0, [1.0], np.ones(2, ">f4"), np.ones(9, np.uint8)[1:].view(np.float32)]
)
def test_copy_false_refuses_what_needs_a_copy(given):
    with pytest.raises(ValueError, match="cannot be shared"):
        jf.asarray(given, copy=False)


def test_shared_memory_lives_as_long_as_the_tensor_and_no_longer():
    a = np.arange(3.0)
    alive, x = weakref.ref(a), jf.asarray(a, copy=False)[1:]
    del a
    assert alive() is not None
    assert x.tolist() == [1, 2]
    del x
    gc.collect()
    assert alive() is None


def test_numpy_gets_a_read_only_view_that_outlives_the_tensor():
    x = jf.arange(1000.0)
    view = np.asarray(x)
    assert not view.flags.writeable
    assert address(x) == view.ctypes.data
    del x
    jf.eval(jf.arange(1000.0) * 7)
    np.testing.assert_array_equal(view, np.arange(1000))


def test_bfloat16_converts_although_numpy_lacks_it():
    x = jf.asarray([1.0, 1.00390625, 3.0], jf.bfloat16)
    assert x.tolist() == pickle.loads(pickle.dumps(x)).tolist() == [1, 1, 3]
    assert np.asarray(x, np.float64).tolist() == [1, 1, 3]


def test_dtypes_pass_for_numpys():
    assert jf.float32 == np.float32
    assert jf.float32 != np.float64
    assert np.zeros(1, jf.int16).dtype == np.int16
    assert {np.dtype("int8"): "found"}[jf.int8] == "found"
    assert copy.deepcopy(jf.bfloat16) is jf.bfloat16


def test_conversions_to_numbers_and_text():
    assert (float(jf.ones(())), int(jf.asarray(2.7)), "abc"[jf.asarray(1)]) == (1.0, 2, "b")
    assert f"{jf.asarray(0.25):.1e}" == "2.5e-01"
    assert repr(jf.arange(4).reshape(2, 2)) == "Tensor([[0, 1],\n        [2, 3]], dtype=int64)"
    assert repr(jf.zeros((0, 2))) == "Tensor([], shape=(0, 2), dtype=float32)"
    assert str(jf.asarray([0.5, 2.0])) == str(np.array([0.5, 2.0]))
    assert jf.jit(repr)(jf.ones(2)) == "<traced float32[2]>"


def test_a_copy_does_not_share_memory():
    a = np.zeros(2)
    x = jf.asarray(a, copy=False)
    copies = [copy.deepcopy(x), copy.deepcopy(x + 0), copy.copy(x), x.copy(), jf.array(x[::-1])]
    copies += [jf.reshape(x, 2, copy=True), jf.astype(x, x.dtype), x.astype(x.dtype)]
    a[0] = 5
    assert [each.tolist() for each in copies] == [[0, 0]] * 8


def test_a_ctypes_array_is_read():
    given = (ctypes.c_float * 3)(1, 2, 3)
    assert_same(jf.asarray(given), np.array([1, 2, 3], np.float32))
    assert (jf.ones(3) + given).tolist() == [2, 3, 4]


def test_a_masked_array_is_refused_rather_than_unmasked():
    with pytest.raises(TypeError, match="masked array"):
        jf.ones(2) + np.ma.array([1.0, 99.0], mask=[False, True])
    assert jf.asarray(np.ma.array([1.0, 2.0])).tolist() == [1, 2]


class Managed(ctypes.Structure):
    """The start of DLPack's DLManagedTensorVersioned."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
    )


def inside(capsule):
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Managed.from_address(pointer(capsule, b"dltensor_versioned"))


class Producer:
    def __init__(self, device_type):
        self.device_type, self.options = device_type, None

    def __dlpack__(self, **options):
        self.options = options
        capsule = np.arange(3.0).__dlpack__(max_version=(1, 0))
        inside(capsule).device_type = options.get("dl_device", (self.device_type,))[0]
        return capsule


def test_dlpack_reads_pinned_memory_and_asks_for_the_cpu():
    cuda, cuda_host, rocm_host = 2, 3, 11
    for pinned in (cuda_host, rocm_host):
        assert jf.asarray(Producer(pinned)).tolist() == [0, 1, 2]
    remote = Producer(cuda)
    with pytest.raises(BufferError, match="not in the CPU's memory"):
        jf.from_dlpack(remote)
    assert jf.from_dlpack(remote, device="cpu").tolist() == [0, 1, 2]
    assert remote.options["dl_device"] == (1, 0)


def test_dlpack_says_when_it_has_copied():
    capsules = [jf.ones(2).__dlpack__(max_version=(1, 0), copy=each) for each in (True, False)]
    assert [inside(capsule).flags & 2 for capsule in capsules] == [2, 0]
