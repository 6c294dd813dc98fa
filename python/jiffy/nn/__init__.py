"""Layers, activations and losses, with PyTorch's names and layouts.

A layer's constructor takes an `Rng` after its sizes.
"""

from jiffy._elementwise import tanh as tanh
from jiffy.nn import init as init
from jiffy.nn._activation_layers import *
from jiffy.nn._activations import *
from jiffy.nn._attention import *
from jiffy.nn._convolution import *
from jiffy.nn._dense import *
from jiffy.nn._dropout import *
from jiffy.nn._losses import *
from jiffy.nn._module import *
from jiffy.nn._normalization import *
from jiffy.nn._pooling import *
from jiffy.nn._recurrent import *
from jiffy.nn._sequential import *
from jiffy.nn._windows import *
