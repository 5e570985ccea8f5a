"""A Bayesian logistic regression with NumPyro's NUTS, up to its first samples."""

import jax
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS


def model(features: jax.Array, labels: jax.Array) -> None:
    weights = numpyro.sample("weights", dist.Normal(0, 1).expand([features.shape[1]]))
    numpyro.sample("labels", dist.Bernoulli(logits=features @ weights), obs=labels)


features = jax.random.normal(jax.random.key(0), (20000, 50))
chain = MCMC(NUTS(model, max_tree_depth=5), num_warmup=20, num_samples=20, progress_bar=False)
chain.run(jax.random.key(1), features, features[:, 0] > 0)
print("ready", chain.get_samples()["weights"].mean(), flush=True)
