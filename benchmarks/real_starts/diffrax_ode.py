"""A neural differential equation with Diffrax and Equinox, up to its first gradient."""

import diffrax
import equinox
import jax


def loss_of(field: equinox.nn.MLP, starts: jax.Array) -> jax.Array:
    def solve(start: jax.Array) -> jax.Array:
        term = diffrax.ODETerm(lambda time, state, arguments: field(state))
        return diffrax.diffeqsolve(term, diffrax.Tsit5(), 0, 1, 0.1, start).ys

    return (jax.vmap(solve)(starts) ** 2).mean()


network = equinox.nn.MLP(16, 16, 128, 1, key=jax.random.key(0))
with_gradient = equinox.filter_jit(equinox.filter_value_and_grad(loss_of))
loss, gradient = with_gradient(network, jax.random.normal(jax.random.key(1), (256, 16)))
print("ready", float(loss), flush=True)
