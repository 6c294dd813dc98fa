"""Optimisers, schedules for their rates, and the clipping of gradients."""

from jiffy.optim._clipping import *
from jiffy.optim._optimizers import *
from jiffy.optim._schedules import *
