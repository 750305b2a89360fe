"""A real CP or Tucker model in pyttb, which takes double precision: `load("model.npz").full()`."""

import warnings

import numpy as np
import pyttb


def load(path: str) -> pyttb.ktensor | pyttb.ttensor:
    with np.load(path) as model:
        if "scale" in model:
            warnings.warn("the data are offset + scale * this model, with those arrays of its file", stacklevel=2)
        order = sum(name.startswith("factor_") for name in model)
        factors = [model[f"factor_{mode}"].astype(float, casting="safe") for mode in range(order)]
        if "weights" in model:
            return pyttb.ktensor(factors, model["weights"])
        return pyttb.ttensor(pyttb.tensor(model["core"].astype(float)), factors)
