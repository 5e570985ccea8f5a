"""A convolutional network with Flax and Optax, up to its first training step."""

import jax
import optax
from flax import linen

blocks = [[linen.Conv(width, (3, 3), 2), linen.relu] for width in (32, 64, 128)]
network = linen.Sequential([*sum(blocks, []), lambda x: x.mean((1, 2)), linen.Dense(10)])
images = jax.random.normal(jax.random.key(0), (64, 64, 64, 3))
weights = network.init(jax.random.key(1), images)
optimizer = optax.adam(1e-3)


def step(weights: optax.Params, images: jax.Array) -> optax.Params:
    gradient = jax.grad(lambda each: (network.apply(each, images) ** 2).mean())(weights)
    return optax.apply_updates(weights, optimizer.update(gradient, optimizer.init(weights))[0])


jax.block_until_ready(jax.jit(step)(weights, images))
print("ready", flush=True)
