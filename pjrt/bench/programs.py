"""Programs in the style of some JAX libraries' manuals. Each returns a function and its argument.

Usage: JAX_PLATFORMS=cpu|jiffy programs.py NAME, which prints its times and a checksum as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Program = tuple[Callable[[Any], Any], Any]
PROGRAMS: dict[str, Callable[[], Program]] = {}


def program(build: Callable[[], Program]) -> Callable[[], Program]:
    PROGRAMS[build.__name__] = build
    return build


def normal(*shape: int) -> Any:
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def adam_steps(model: Any, example: Any, loss: Callable[[Any, Any], Any], count: int) -> Program:
    """Trains a Flax module, with a jitted step in a Python loop."""
    import optax

    adam = optax.adam(1e-3)
    start = jax.jit(model.init)(jax.random.key(0), example)

    def step(weights: Any, state: Any, x: Any) -> Any:
        value, gradient = jax.value_and_grad(lambda w: loss(model.apply(w, x), x))(weights)
        change, state = adam.update(gradient, state)
        return optax.apply_updates(weights, change), state, value

    jitted = jax.jit(step)

    def train(x: Any) -> Any:
        weights, state = start, adam.init(start)
        for _ in range(count):
            weights, state, value = jitted(weights, state, x)
        return value

    return train, example


@program
def flax_cnn() -> Program:
    import optax
    from flax import linen as nn

    model = nn.Sequential(
        [
            *(nn.Conv(16, (3, 3)), nn.relu, lambda x: nn.avg_pool(x, (2, 2), (2, 2))),
            *(nn.Conv(32, (3, 3)), nn.relu, lambda x: nn.max_pool(x, (2, 2), (2, 2))),
            *(lambda x: x.reshape(len(x), -1), nn.Dense(64), nn.relu, nn.Dense(10)),
        ]
    )

    def loss(logits: Any, x: Any) -> Any:
        labels = jnp.arange(len(x)) % 10
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    return adam_steps(model, normal(32, 28, 28, 1), loss, 3)


@program
def flax_lstm() -> Program:
    from flax import linen as nn

    model = nn.Sequential([nn.RNN(nn.OptimizedLSTMCell(32)), nn.Dense(4)])
    return adam_steps(
        model, normal(16, 50, 4), lambda y, x: jnp.mean((y[:, :-1] - x[:, 1:]) ** 2), 5
    )


@program
def flax_attention() -> Program:
    import optax
    from flax import linen as nn

    tokens = np.random.default_rng(0).integers(0, 100, (8, 32), np.int32)
    mask = np.tril(np.ones((32, 32), bool))
    model = nn.Sequential(
        [
            *(nn.Embed(100, 64), nn.LayerNorm(), lambda x: {"inputs_q": x, "mask": mask}),
            *(nn.MultiHeadDotProductAttention(4), nn.Dense(128), nn.gelu, nn.Dense(100)),
        ]
    )

    def loss(logits: Any, x: Any) -> Any:
        return optax.softmax_cross_entropy_with_integer_labels(logits[:, :-1], x[:, 1:]).mean()

    return adam_steps(model, tokens, loss, 5)


@program
def blackjax_nuts() -> Program:
    """Logistic regression, with a warm-up that adapts the step and the metric."""
    import blackjax

    x = normal(200, 5)
    y = x @ np.arange(-2, 3) + np.random.default_rng(1).logistic(size=200) > 0

    def log_density(w: Any) -> Any:
        return jnp.sum(jax.nn.log_sigmoid(jnp.where(y, x @ w, -(x @ w)))) - w @ w / 20

    def sample(key: Any) -> Any:
        warm_up = blackjax.window_adaptation(blackjax.nuts, log_density)
        (state, settings), _ = warm_up.run(key, jnp.zeros(5), num_steps=300)
        kernel = blackjax.nuts(log_density, **settings)

        def step(state: Any, key: Any) -> Any:
            state, _ = kernel.step(key, state)
            return state, state.position

        return jax.lax.scan(step, state, jax.random.split(key, 1000))[1].mean(0)

    return jax.jit(sample), jax.random.PRNGKey(0)


@program
def dynamax_hmm() -> Program:
    from dynamax.hidden_markov_model import GaussianHMM

    model = GaussianHMM(4, 2)
    start, properties = model.initialize(jax.random.PRNGKey(0))

    def fit(y: Any) -> Any:
        return model.fit_em(start, properties, y, num_iters=10, verbose=False)[1][-1]

    return jax.jit(fit), normal(500, 2) + np.arange(500)[:, None] // 50 % 3 * np.float32(2)


@program
def dynamax_kalman() -> Program:
    from dynamax.linear_gaussian_ssm import LinearGaussianSSM

    model = LinearGaussianSSM(4, 2)
    settings, _ = model.initialize(jax.random.PRNGKey(0))
    return jax.jit(lambda y: model.smoother(settings, y).smoothed_means), normal(500, 2)


@program
def numpyro_svi() -> Program:
    """A regression with an effect for each group."""
    import numpyro
    from numpyro import distributions as dist
    from numpyro.infer import SVI, Trace_ELBO, autoguide

    x, groups = normal(1000, 3), np.arange(1000) * 7 % 40

    def model(y: Any) -> None:
        spread = numpyro.sample("spread", dist.Gamma(2.0, 2.0))
        effects = numpyro.sample("effects", dist.Normal(0, spread).expand([40]))
        slopes = numpyro.sample("slopes", dist.Normal(0, 1).expand([3]))
        numpyro.sample("y", dist.Poisson(jnp.exp(x @ slopes + effects[groups])), obs=y)

    def fit(y: Any) -> Any:
        svi = SVI(model, autoguide.AutoNormal(model), numpyro.optim.Adam(0.02), Trace_ELBO())
        return svi.run(jax.random.PRNGKey(0), 500, y, progress_bar=False).losses[-20:].mean()

    return jax.jit(fit), np.random.default_rng(0).poisson(np.exp(x[:, 0] / 2)).astype(np.int32)


@program
def diffrax_ensemble() -> Program:
    """Many damped pendulums, each with its own steps."""
    import diffrax

    def solve(angle: Any) -> Any:
        term = diffrax.ODETerm(lambda t, y, _: jnp.stack([y[1], -jnp.sin(y[0]) - 0.1 * y[1]]))
        return diffrax.diffeqsolve(
            *(term, diffrax.Dopri5(), 0, 20, 0.1, jnp.stack([angle, 0])),
            stepsize_controller=diffrax.PIDController(1e-5, 1e-5),
            saveat=diffrax.SaveAt(ts=jnp.linspace(0, 20, 40)),
        ).ys

    return jax.jit(jax.vmap(solve)), np.linspace(0.1, 3, 64, dtype=np.float32)


@program
def gaussian_process() -> Program:
    """The gradient of a dense likelihood, in plain JAX."""
    x = normal(300, 2)

    def log_likelihood(p: Any) -> Any:
        squares = jnp.sum((x[:, None] - x[None]) ** 2, -1)
        covariance = p[0] * jnp.exp(-squares / p[1]) + p[2] * jnp.eye(300)
        return jax.scipy.stats.multivariate_normal.logpdf(np.sin(x[:, 0]), 0 * x[:, 0], covariance)

    return jax.jit(jax.grad(log_likelihood)), np.array([1, 2, 0.1], np.float32)


def main(name: str) -> None:
    function, argument = PROGRAMS[name]()
    argument = jnp.asarray(argument)
    seconds: list[float] = []
    while len(seconds) < 6 or sum(seconds[1:]) < 0.3:
        start = time.perf_counter()
        result = np.asarray(function(argument))
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"first": seconds[0], "warm": min(seconds), "sum": float(abs(result).sum())}))


if __name__ == "__main__":
    main(sys.argv[1])
