"""Linear algebra, Fourier transforms and special functions."""

import numpy as np
from loops import leapfrog
from program import Array, Library, Program, integers, normal, positive_definite


def kalman(lib: Library) -> Program:
    xp = lib.xp

    def log_likelihood(noise: Array, move: Array, see: Array, observations: Array) -> Array:
        def step(state: Array, y: Array) -> Array:
            mean, cov = move @ state[0], move @ state[1] @ move.T
            cov = cov + noise[0] * xp.eye(6, dtype=xp.float64)
            root = xp.linalg.cholesky(see @ cov @ see.T + noise[1] * xp.eye(3, dtype=xp.float64))
            gain = lib.solve_triangular(root, see @ cov, lower=True)
            miss = lib.solve_triangular(root, y - see @ mean, lower=True)
            score = 0.5 * xp.sum(miss**2) + xp.sum(xp.log(xp.linalg.diagonal(root)))
            return (mean + miss @ gain, cov - gain.T @ gain), score

        start = (xp.zeros(6, dtype=xp.float64), xp.eye(6, dtype=xp.float64))
        return -xp.sum(lib.scan(step, start, observations)[1])

    model = [np.ones(2), np.eye(6) + 0.1 * np.eye(6, k=3), np.eye(3, 6)]
    return Program(lib.grad(log_likelihood), [*model, normal(2000, 3)], 2000)


def gaussian_process(lib: Library) -> Program:
    xp = lib.xp

    def log_likelihood(p: Array, x: Array, y: Array) -> Array:
        cov = p[0] * xp.exp(-((x[:, None] - x) ** 2) / p[1]) + p[2] * xp.eye(256, dtype=xp.float64)
        root = xp.linalg.cholesky(cov)
        white = lib.solve_triangular(root, y, lower=True)
        return -0.5 * xp.sum(white**2) - xp.sum(xp.log(xp.linalg.diagonal(root)))

    return Program(
        lib.grad(log_likelihood), [np.array([1, 1, 0.1]), normal(256), normal(256, seed=1)]
    )


def many_solves(lib: Library) -> Program:
    return Program(lambda a, b: lib.xp.linalg.solve(a, b), [normal(4096, 6, 6), normal(4096, 6, 1)])


def many_eigenvalues(lib: Library) -> Program:
    return Program(lambda a: lib.xp.linalg.eigvalsh(a), [positive_definite(4096, 3)])


def cholesky1024(lib: Library) -> Program:
    return Program(lambda a: lib.xp.linalg.cholesky(a), [positive_definite(1024)])


def svd128(lib: Library) -> Program:
    def run(a: Array) -> Array:
        u, _, vt = lib.xp.linalg.svd(a, full_matrices=False)
        return u @ vt

    return Program(run, [normal(128, 128)])


def spectral(lib: Library) -> Program:
    """Kuramoto-Sivashinsky on 128 points, by exponential Euler steps."""
    xp = lib.xp

    def run(u: Array, k: Array) -> Array:
        decay = xp.exp(0.01 * (k**2 - k**4))

        def step(modes: Array, _: Array) -> Array:
            return decay * (modes - 0.005j * k * xp.fft.rfft(xp.fft.irfft(modes) ** 2)), None

        return xp.fft.irfft(lib.scan(step, xp.fft.rfft(u), None, length=1000)[0])

    return Program(run, [np.cos(np.arange(128) * np.pi / 64), np.arange(65) / 16], 1000)


def many_ffts(lib: Library) -> Program:
    signals = normal(64, 1024, dtype="f4") + 1j * normal(64, 1024, dtype="f4", seed=1)
    return Program(lambda x: lib.xp.fft.fft(x), [signals])


def counts(lib: Library) -> Program:
    """A negative binomial regression."""
    xp, gammaln = lib.xp, lib.gammaln

    def log_likelihood(p: Array, x: Array, y: Array) -> Array:
        mean, shape = xp.exp(x @ p[1:]), xp.exp(p[0])
        odds = shape * xp.log(shape / (shape + mean)) + y * xp.log(mean / (shape + mean))
        return xp.sum(gammaln(y + shape) - gammaln(shape) + odds)

    data = [normal(1000, 5), integers(20, 1000).astype("f8")]
    return Program(leapfrog(lib, log_likelihood, 100), [normal(6, scale=0.1), *data], 100)
