"""Each loss from its textbook formula, and data that suit it but are not of a low rank."""

import numpy as np
from reference import cp_tensor
from scipy.special import expit, xlogy

LOSSES = ("poisson", "bernoulli", "gamma", "negative-binomial=2", "huber=0.5")


def deviances(loss, x, terms):
    """Of each entry. `terms` is what the model's terms add up to."""
    name, _, parameter = loss.partition("=")
    k, m, r = float(parameter or 0), terms, abs(x - terms)
    return {
        "squares": lambda: r**2,
        "huber": lambda: np.where(r <= k, r**2, 2 * k * r - k**2),
        "poisson": lambda: 2 * (xlogy(x, x) - xlogy(x, m) - x + m),
        "negative-binomial": lambda: 2 * (xlogy(x, x) - xlogy(x, m) - (x + k) * np.log((x + k) / (m + k))),
        "gamma": lambda: 2 * (x / m - 1 - np.log(x / m)),
        "bernoulli": lambda: 2 * np.log1p(np.exp((1 - 2 * x) * m)),
    }[name]()


def draw(rng, loss, shape=(11, 7, 13)):
    means = 4 * cp_tensor([rng.random((n, 3)) ** 2 for n in shape], [3, 2, 0.5]) + 0.1
    if loss == "bernoulli":
        return 1.0 * (rng.random(shape) < expit(np.log(means)))
    if loss == "gamma":
        return rng.gamma(4, means / 4)
    if loss.startswith(("huber", "squares")):
        return means + 0.3 * rng.standard_t(3, shape)
    return 1.0 * rng.poisson(means)
