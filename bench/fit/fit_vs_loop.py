"""Times a step of `jiffy.train.fit` beside one of a hand-written loop over a jitted step.

    taskset -c 1 python bench/fit/fit_vs_loop.py

Both shuffle each epoch, gather the batch inside the step, and read every loss. Compiling is
included, and the best of five rounds counts.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import jiffy as jf
from jiffy import nn

# The layers' widths, the batch and the epochs.
CASES = [((2, 16, 16, 2), 32, 100), ((64, 128, 10), 64, 20), ((784, 256, 10), 128, 2)]
ROWS = 6400


def loss(model: Any, x: jf.Tensor, y: jf.Tensor) -> jf.Tensor:
    return nn.cross_entropy(model(x), y)


def by_hand(model: Any, adam: Any, examples: Any, batch: int, epochs: int) -> None:
    x, y = map(jf.asarray, examples)

    @jf.jit
    def step(model: Any, adam: Any, rows: jf.Tensor) -> Any:
        value, gradients = jf.value_and_grad(loss)(model, x[rows], y[rows])
        adam.update(model, gradients)
        return value

    orders = np.random.default_rng(0)
    for _ in range(epochs):
        for rows in orders.permutation(ROWS).reshape(-1, batch):
            step(model, adam, rows).item()


def by_fit(**options: Any) -> Callable[..., None]:
    def run(model: Any, adam: Any, examples: Any, batch: int, epochs: int) -> None:
        jf.train.fit(
            model, adam, loss, examples, batch=batch, epochs=epochs, progress_bar=False, **options
        )

    return run


def main() -> None:
    loops = {"fit": by_fit(), "with on_batch": by_fit(on_batch=id), "by hand": by_hand}
    for widths, batch, epochs in CASES:
        source = np.random.default_rng(0)
        examples = source.random((ROWS, widths[0]), np.float32), source.integers(0, 2, ROWS)
        best = dict.fromkeys(loops, np.inf)
        for _ in range(5):
            for name, loop in loops.items():
                model = nn.MLP(widths, jf.Rng(0))
                start = time.thread_time()
                loop(model, jf.optim.Adam(model), examples, batch, epochs)
                best[name] = min(best[name], time.thread_time() - start)
        steps = epochs * ROWS // batch
        print(widths, *(f"{name} {1e6 * best[name] / steps:.1f} µs" for name in loops), sep="; ")


if __name__ == "__main__":
    main()
