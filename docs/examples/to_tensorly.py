"""A CP or Tucker model in TensorLy: `load("model.npz").to_tensor()`."""

import warnings

import numpy as np
from tensorly.cp_tensor import CPTensor
from tensorly.tucker_tensor import TuckerTensor


def load(path: str) -> CPTensor | TuckerTensor:
    with np.load(path) as model:
        if "scale" in model:
            warnings.warn("the data are offset + scale * this model, with those arrays of its file", stacklevel=2)
        order = sum(name.startswith("factor_") for name in model)
        factors = [model[f"factor_{mode}"] for mode in range(order)]
        if "weights" in model:
            return CPTensor((model["weights"], factors))
        return TuckerTensor((model["core"], factors))
