"""Operators with random settings and opsets give what ONNX Runtime gives."""

import numpy as np
import onnxruntime
import pytest

import jiffy as jf
from onnx import helper, numpy_helper

ROUNDS = 60
onnxruntime.set_default_logger_severity(4)


class Draw:
    """Each public method draws a node: its operator, opset, inputs, attributes and output count."""

    def __init__(self, seed):
        self._rng = np.random.default_rng(seed)

    def _one(self, *choices):
        return choices[self._rng.integers(len(choices))]

    def _ints(self, low, high, count=None):
        return self._rng.integers(low, high + 1, count).tolist()

    def _floats(self, *shape):
        return self._rng.normal(size=shape).astype(np.float32)

    def _sliding(self, dilates=True):
        rank = self._ints(1, 3)
        kernel = self._ints(2, 3, rank)
        settings = {"kernel_shape": kernel, "strides": self._ints(1, 2, rank)}
        if self._one(True, True, False):
            settings["pads"] = self._ints(0, 1, 2 * rank)
            settings |= {"dilations": self._ints(1, 2, rank)} if dilates else {}
        else:
            settings["auto_pad"] = self._one("SAME_UPPER", "SAME_LOWER", "VALID")
        return self._floats(2, 4, *self._ints(5, 8, rank)), kernel, settings

    def convolution(self):
        x, kernel, settings = self._sliding()
        group = self._one(1, 2, 4)
        op = self._one("Conv", "ConvTranspose")
        if op == "ConvTranspose" and "pads" in settings:
            settings["output_padding"] = [self._ints(0, n - 1) for n in settings["strides"]]
        inputs = [x, self._floats(4, 4 // group, *kernel), self._one(None, self._floats(4))]
        return op, self._one(9, 11, 22), inputs, {**settings, "group": group}, 1

    def pooling(self):
        op = self._one("MaxPool", "AveragePool", "LpPool")
        x, _, settings = self._sliding(dilates=op != "AveragePool")
        settings |= {"ceil_mode": self._ints(0, 1)} if "pads" in settings else {}
        own = {"MaxPool": "storage_order", "AveragePool": "count_include_pad", "LpPool": "p"}[op]
        settings[own] = self._ints(1, 3) if op == "LpPool" else self._ints(0, 1)
        return op, self._one(19, 22), [x], settings, 2 if op == "MaxPool" else 1

    def recurrent(self):
        op, gates, functions = self._one(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
        direction = self._one("forward", "reverse", "bidirectional")
        ways, length = 1 + (direction == "bidirectional"), self._ints(1, 4)
        settings = {"direction": direction, "hidden_size": 3} | self._one({}, {"clip": 0.8})
        if self._one(True, False):
            names = [self._one("Sigmoid", "Tanh", "Softsign") for _ in range(ways * functions)]
            settings["activations"] = names
        own = {"GRU": "linear_before_reset", "LSTM": "input_forget"}.get(op)
        settings |= {own: self._ints(0, 1)} if own else {}
        optional = [self._floats(ways, 6 * gates), np.int32(self._ints(1, length, 2))]
        optional += [self._floats(ways, 2, 3)]
        optional += [self._floats(ways, 2, 3), self._floats(ways, 9)] if op == "LSTM" else []
        inputs = [self._floats(length, 2, 5), *(self._floats(ways, 3 * gates, n) for n in (5, 3))]
        inputs += [self._one(x, None) for x in optional]
        return op, self._one(9, 14, 22), inputs, settings, 3 if op == "LSTM" else 2

    def resize(self):
        x = self._floats(1, 2, *self._ints(3, 7, 2))
        scales = np.float32([1, 1, *(self._one(0.75, 1.5, 2, 3, 2.25) for _ in "hw")])
        settings = {"mode": self._one("nearest", "linear")}
        if self._one(True, False, False):
            op, opset = self._one(("Upsample", 9), ("Resize", 10))
            return op, opset, [x, np.maximum(scales, op == "Upsample")], settings, 1
        settings["mode"] = self._one("nearest", "linear", "cubic")
        places = "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"
        settings["coordinate_transformation_mode"] = self._one(*places)
        settings["nearest_mode"] = self._one(
            "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"
        )
        sizes = np.int64([1, 2, *(n * self._one(1, 2, 4) // 2 + 1 for n in x.shape[2:])])
        # With these, no position lies within rounding error of a tie.
        extents = [scales] if settings["mode"] == "nearest" else self._one([scales], [None, sizes])
        return "Resize", self._one(13, 19), [x, None, *extents], settings, 1

    def grid_sample(self):
        settings = {
            "mode": self._one("linear", "nearest", "cubic"),
            "align_corners": self._ints(0, 1),
        }
        settings["padding_mode"] = self._one("zeros", "border", "reflection")
        return "GridSample", 20, [self._floats(2, 3, 4, 5), self._floats(2, 3, 3, 2)], settings, 1

    def reduction(self):
        kinds = "Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"
        x, axes = self._floats(2, 3, 4), self._one(None, [0], [-1, 1], [2])
        settings = self._one({}, {"keepdims": 0})
        if self._one(True, False):
            settings |= {"axes": axes} if axes else {}
            return f"Reduce{self._one(*kinds)}", 11, [x], settings, 1
        return f"Reduce{self._one(*kinds)}", 18, [x, axes and np.int64(axes)], settings, 1

    def defaults(self):
        ops = "Softmax", "LogSoftmax", "Hardmax", "Flatten", "ArgMax", "Squeeze", "Transpose", "Elu"
        op = self._one(*ops, "Selu", "HardSigmoid", "LeakyRelu", "Shrink", "LpNormalization")
        return op, self._one(9, 11, 12, 13, 22), [self._floats(2, 1, 3, 4)], {}, 1

    def slicing(self):
        ends = [self._one(self._ints(-8, 8), -(2**63) + 1, 2**62) for _ in "ab"]
        lists = self._ints(-8, 8, 2), ends, [-1, 0], [self._one(-2, -1, 1, 3) for _ in "ab"]
        return "Slice", self._one(11, 13), [self._floats(5, 2, 6), *map(np.int64, lists)], {}, 1

    def padding(self):
        settings = {"mode": self._one("constant", "edge", "reflect")}
        pads = np.int64([0, *self._ints(-1, 2, 2), 0, *self._ints(-1, 2, 2)])
        return "Pad", self._one(11, 19), [self._floats(2, 5, 6), pads], settings, 1

    def quantized(self):
        dtype, scale = self._one(np.int8, np.uint8), np.float32([0.5, 0.25, 0.125])
        x, zero = (self._rng.integers(0, 100, shape).astype(dtype) for shape in ((3, 3, 3), 3))
        axis = {"axis": self._ints(-1, 2)}
        return self._one(
            ("QuantizeLinear", 13, [40 * self._floats(3, 3, 3), scale, zero], axis, 1),
            ("DequantizeLinear", 13, [x, scale, zero], axis, 1),
            ("MatMulInteger", 10, [x, x[0], zero[0], zero], {}, 1),
        )


def model_of(op, opset, inputs, settings, output_count):
    """The first input is the model's, and the others are initializers."""
    names = [f"x{at}" if x is not None else "" for at, x in enumerate(inputs)]
    outputs = [f"y{at}" for at in range(output_count)]
    dtype = helper.np_dtype_to_tensor_dtype(inputs[0].dtype)
    stored = zip(map(np.asarray, inputs[1:]), names[1:], strict=True)
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **settings)],
        op,
        [helper.make_tensor_value_info("x0", dtype, inputs[0].shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(x, name) for x, name in stored if name],
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


@pytest.mark.parametrize("family", [name for name in vars(Draw) if not name.startswith("_")])
def test_random_nodes(family):
    draw, options = Draw(0), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for _ in range(ROUNDS):
        op, opset, inputs, settings, _ = node = getattr(draw, family)()
        file = model_of(*node)
        expected = onnxruntime.InferenceSession(file, options).run(None, {"x0": inputs[0]})
        actual = jf.tree.leaves(jf.onnx.load(file)(inputs[0]))
        for x, y in zip(actual, expected, strict=True):
            about = f"{op} {opset} {settings} {[np.shape(x) for x in inputs]}"
            np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-4, strict=True, err_msg=about)
