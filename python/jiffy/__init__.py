"""Tensors and automatic differentiation, with a millisecond JIT compiler.

This module is an array API namespace, and holds the transforms, with JAX's signatures. Layers are
in `jiffy.nn`, optimisers in `jiffy.optim`, and functions over trees in `jiffy.tree`.
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from jiffy import _core, _dtypes
from jiffy import fft as fft
from jiffy import integrate as integrate
from jiffy import linalg as linalg
from jiffy import nn as nn
from jiffy import onnx as onnx
from jiffy import optim as optim
from jiffy import special as special
from jiffy import train as train
from jiffy import tree as tree
from jiffy._applying import *
from jiffy._arranging import *
from jiffy._backends import *
from jiffy._batching import *
from jiffy._calculus import *
from jiffy._control_flow import *
from jiffy._creation import *
from jiffy._custom_jvp import *
from jiffy._custom_vjp import *
from jiffy._debug import *
from jiffy._derivatives import *
from jiffy._dtypes import *
from jiffy._elementwise import *
from jiffy._exchange import *
from jiffy._export import *
from jiffy._files import *
from jiffy._grids import *
from jiffy._histograms import *
from jiffy._indexing import *
from jiffy._inquiry import *
from jiffy._jit import *
from jiffy._linalg import *
from jiffy._manipulation import *
from jiffy._math import *
from jiffy._namespace_info import __array_api_version__ as __array_api_version__
from jiffy._namespace_info import __array_namespace_info__ as __array_namespace_info__
from jiffy._programs import *
from jiffy._random import *
from jiffy._record import *
from jiffy._reductions import *
from jiffy._selection import *
from jiffy._sets import *
from jiffy._sorting import *
from jiffy._statistics import *
from jiffy._tensor import *

__version__ = _core.version()
bool = _dtypes.bool_
newaxis = None

_core.link()
