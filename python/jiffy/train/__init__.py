"""The training loop: validation, checkpoints, mixed precision, streams and MPI."""

from jiffy.train._checkpoints import *
from jiffy.train._fit import *
from jiffy.train._options import *
from jiffy.train._ranks import *
from jiffy.train._result import *
