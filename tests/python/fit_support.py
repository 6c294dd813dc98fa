"""A run with every kind of state. As a program it is one rank of `fit_ranks_test`."""

import json
import signal
import sys
from pathlib import Path

import numpy as np
from support import randn

import jiffy as jf
from jiffy import nn, train


class Net(nn.Module):
    def __init__(self, noisy):
        rng = jf.Rng(0)
        self.first, self.last = nn.Linear(2, 4, rng), nn.Linear(4, 1, rng)
        self.middle = nn.Sequential(*([nn.BatchNorm1d(4), nn.Dropout(0.25)] * noisy), jf.tanh)

    def __call__(self, x, rng=None):
        return self.last(self.middle(self.first(x), rng))[:, 0]


def squared_error(net, x, y, rng=None):
    return ((net(x, rng) - y) ** 2).mean()


class Run:
    """28 examples, which make batches of 12, 12 and 4."""

    def __init__(self, noisy=True, loss=squared_error):
        self.x = randn(28, 2)
        self.y = np.sin(self.x[:, 0])
        self.net, self.loss = Net(noisy), loss
        self.adam = jf.optim.Adam(self.net, 0.05)

    def score(self):
        return squared_error(self.net, self.x, self.y)

    def fit(self, **options):
        options = {"epochs": 4, "batch": 12, "validate": self.score, **options}
        return train.fit(self.net, self.adam, self.loss, (self.x, self.y), **options)

    def outcome(self, **options):
        """Every number in the histories, the model and the optimiser."""
        result = self.fit(**options)
        tensors = [x.tolist() for x in jf.tree.leaves((self.net, self.adam))]
        return [result.batch_losses, result.epoch_losses, result.scores, result.best_epoch, tensors]


def at_step(step, action):
    """A callback."""
    return lambda progress: action() if progress.step == step else None


def fail():
    raise LookupError("out of tea")


def one_rank(folder):
    last = train.rank() == train.world_size() - 1
    found = {"word": train.broadcast(b"\0rank %d" % train.rank()).decode()}
    found["quiet"] = Run(noisy=False).outcome()[0]
    found["unbroken"] = Run().outcome()
    path = folder / "run.safetensors"
    for name, step, action in [
        ("failure", 3, fail),
        ("interrupt", 5, lambda: signal.raise_signal(signal.SIGINT)),
    ]:
        try:
            result = Run().fit(checkpoint=path, on_batch=at_step(step, action) if last else None)
            found[name] = f"stopped after {len(result.rates)}"
        except (Exception, train.Interrupted) as error:
            found[name] = f"{type(error).__name__}: {error}"
    found["resumed"] = Run().outcome(checkpoint=path)
    (folder / f"{train.rank()}.json").write_text(json.dumps(found))


if __name__ == "__main__":
    one_rank(Path(sys.argv[1]))
