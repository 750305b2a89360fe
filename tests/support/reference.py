"""Tensors and models in NumPy, straight from their definitions."""

import numpy as np

TYPES = ("float32", "float64", "complex64", "complex128")


def noise(rng, shape, dtype="float64"):
    real, imaginary = rng.normal(size=(2, *shape))
    return (real + 1j * imaginary if dtype.startswith("complex") else real).astype(dtype)


def unfolded(tensor, mode):
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def cp_tensor(factors, weights=None):
    order = len(factors)
    operands = [np.ones(factors[0].shape[1]) if weights is None else weights, [order]]
    for mode, factor in enumerate(factors):
        operands += [factor, [mode, order]]
    return np.einsum(*operands, list(range(order)))


def tucker_tensor(core, factors):
    for factor in factors:
        core = np.tensordot(core, factor, (0, 1))  # each product sends its mode to the back
    return core


def read_model(path):
    """The entries by name, with "factors" and "cores" as lists."""
    with np.load(path) as file:
        model = dict(file)
    for stem in ("factor", "core"):
        model[stem + "s"] = []
        while (name := f"{stem}_{len(model[stem + 's'])}") in model:
            model[stem + "s"].append(model[name].astype(np.result_type(model[name], np.float64)))
    return model


def write_cp(path, factors, weights=None):
    entries = {f"factor_{mode}": factor for mode, factor in enumerate(factors)}
    np.savez(path, weights=np.ones(factors[0].shape[1]) if weights is None else weights, **entries)


def model_tensor(path):
    model = read_model(path)
    if "weights" in model:
        return cp_tensor(model["factors"], model["weights"])
    cores = model["cores"] or [model["core"]]
    ends = np.cumsum([core.shape for core in cores], axis=0)
    by_mode = [np.split(factor, ends[:-1, mode], axis=1) for mode, factor in enumerate(model["factors"])]
    return sum(tucker_tensor(core, factors) for core, *factors in zip(cores, *by_mode, strict=True))


def distance(approximation, tensor):
    """Relative to `tensor`, over its observed entries."""
    exact = np.asarray(tensor, np.result_type(tensor, np.float64))
    unit = np.nanmax(np.abs(exact))
    gaps = np.where(np.isnan(exact), 0, exact - approximation) / unit
    return np.linalg.norm(gaps) / np.linalg.norm(np.nan_to_num(exact) / unit)
