"""A least-squares fit with Optimistix, up to its solution."""

import jax
import optimistix

times = jax.numpy.linspace(0, 4, 2000)


def residuals(weights: jax.Array, measured: jax.Array) -> jax.Array:
    return weights[0] * jax.numpy.exp(-weights[1] * times) + weights[2] - measured


solver = optimistix.LevenbergMarquardt(rtol=1e-4, atol=1e-4)
fit = optimistix.least_squares(residuals, solver, jax.numpy.ones(3), 2 / (1 + times), throw=False)
print("ready", fit.value.tolist(), flush=True)
