"""The trees in fixtures/trees_v1, which commit 535063a wrote by running this file."""

import collections
import dataclasses
import pickle
import sys
from pathlib import Path

import jiffy as jf
from jiffy import nn

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Settings:
    rate: object
    name: str = dataclasses.field(default="plain", metadata={"static": True})


class Net(nn.Module):
    def __init__(self, rng):
        self.body = nn.Sequential(nn.Linear(2, 3, rng), nn.BatchNorm1d(3), nn.relu, nn.Dropout(0.5))
        self.cell = nn.GRUCell(3, 2, rng)
        self.heads = {"second": nn.Linear(2, 1, rng), "first": jf.Frozen(nn.Linear(2, 1, rng))}

    def __call__(self, x, rng=None):
        state = self.cell(self.body(x, rng))
        return self.heads["first"](state) + 2 * self.heads["second"](state)


def untrained(seed):
    net, weights = Net(jf.Rng(seed)), {"z": jf.ones(2), "a": jf.full(2, 3.0)}
    return {
        "net": net,
        "adam": jf.optim.Adam(net, 0.1),
        # Its state is a list, in the order of the dict's leaves.
        "weights": weights,
        "sgd": jf.optim.SGD(weights, 0.1, momentum=0.9),
        "rng": jf.Rng(seed),
        "others": [Pair(jf.arange(3), jf.ones(2, jf.bfloat16)), Settings(jf.asarray(0.5))],
    }


def step(run):
    """Trains for a step, and returns what shows the state of everything."""
    x, net, weights = jf.arange(8.0).reshape(4, 2) / 4, run["net"], run["weights"]
    run["adam"].update(net, jf.grad(lambda net: (net(x, run["rng"]) ** 2).mean())(net))
    run["sgd"].update(weights, jf.grad(lambda w: (w["z"] ** 2 + w["a"] ** 3).sum())(weights))
    return jf.concat([net(x, run["rng"]).ravel(), weights["z"], weights["a"]])


if __name__ == "__main__":
    import stored_trees

    folder, run = Path(sys.argv[1]), stored_trees.untrained(0)
    step(run)
    jf.save(folder / "run.safetensors", run)
    jf.save(folder / "net.npz", run["net"])
    (folder / "run.pickle").write_bytes(pickle.dumps((run, jf.optim.cosine_schedule(1, 0, 4))))
    jf.save(folder / "next_step.npy", step(run))
