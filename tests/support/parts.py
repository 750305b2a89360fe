"""Data of several parts, and naive fits of them."""

import json

import numpy as np
from program import tenfold
from reference import cp_tensor, read_model


def save(arrays, stem="part"):
    for n, array in enumerate(arrays):
        np.save(f"{stem}{n}.npy", array)
    return [f"{stem}{n}.npy" for n in range(len(arrays))]


def save_coordinates(arrays):
    for n, array in enumerate(arrays):
        places = np.argwhere(array != 0)
        lines = [" ".join(map(str, [*place + 1, array[tuple(place)]])) for place in places]
        header = f"{array.ndim}\n{' '.join(map(str, array.shape))}\n{len(places)}\n"
        with open(f"part{n}.tns", "w") as file:
            file.write("sptensor\n" + header + "\n".join(lines) + "\n")
    return [f"part{n}.tns" for n in range(len(arrays))]


def values_of_part(path, number):
    tenfold("reconstruct", path, "--part", number, "-o", "values.npy")
    return np.load("values.npy")


def joint_distance(found, arrays):
    pairs = list(zip(found, arrays, strict=True))
    return np.sqrt(sum(np.nansum((a - b) ** 2) for a, b in pairs) / sum(np.nansum(b**2) for _, b in pairs))


def slices_of(path):
    """What docs/formats.md says that a PARAFAC2 file stands for; with C, the profiles and A."""
    model = read_model(path)
    meta = json.loads(np.load(path)["meta"].item())
    c, stacked, a = model["factors"]
    starts = np.cumsum(meta["structure"]["lengths"])[:-1]
    values = np.concatenate(
        [b * own * model["weights"] @ a.T for b, own in zip(np.split(stacked, starts), c, strict=True)]
    )
    values = values * model.get("part_0_scale", 1) + model.get("part_0_offset", 0)
    return np.split(values, starts), c, np.split(stacked, starts), a


def coupled_parts_of(path):
    """The same for a coupled file, before any link."""
    model = read_model(path)
    meta = json.loads(np.load(path)["meta"].item())
    structure = meta["structure"]
    modes = np.split(model["factors"][1], np.cumsum([mode["length"] for mode in structure["modes"]])[:-1])
    for k, part in enumerate(structure["parts"]):
        factors = [
            modes[n][slice(None) if rows is None else rows] for n, rows in zip(part["modes"], part["rows"], strict=True)
        ]
        terms = cp_tensor(factors, part["unit"] * model["weights"] * model["factors"][0][k])
        yield terms * model.get(f"part_{k}_scale", 1) + model.get(f"part_{k}_offset", 0)


def drifting(rng, count=11, columns=13, noise=0.02):
    """Three peaks that shift together, in runs of different lengths."""
    spectra, clean = 0.05 + rng.random((columns, 3)) ** 3, []
    for amounts in rng.random((count, 3)) + 0.2:
        times = np.arange(50 + rng.integers(10))[:, None] - rng.uniform(-4, 4)
        clean.append(amounts * np.exp(-(((times - [17, 24, 31]) / 4) ** 2)) @ spectra.T)
    size = np.sqrt(np.mean(np.concatenate(clean) ** 2))
    return [run + noise * size * rng.standard_normal(run.shape) for run in clean], clean, spectra


def naive_parafac2(slices, rank, rng, sweeps=300):
    """Kiers, ten Berge and Bro's direct fit. Gives its error."""
    a, h, c = rng.random((slices[0].shape[1], rank)), np.eye(rank), np.ones((len(slices), rank))
    for _ in range(sweeps):
        decompositions = [
            np.linalg.svd(x @ a * own @ h.T, full_matrices=False) for x, own in zip(slices, c, strict=True)
        ]
        p = [u @ vt for u, _, vt in decompositions]
        y = np.stack([own.T @ x for own, x in zip(p, slices, strict=True)])
        h = np.einsum("ksj,kr,jr->sr", y, c, a) @ np.linalg.pinv(c.T @ c * (a.T @ a))
        a = np.einsum("ksj,kr,sr->jr", y, c, h) @ np.linalg.pinv(c.T @ c * (h.T @ h))
        c = np.einsum("ksj,jr,sr->kr", y, a, h) @ np.linalg.pinv(a.T @ a * (h.T @ h))
    return joint_distance([own @ h * row @ a.T for own, row in zip(p, c, strict=True)], slices)


def naive_coupled(x, y, weight, rank, rng, sweeps=500):
    """The least ‖X − [A, B, C]‖² + weight ‖Y − A Dᵀ‖² by ALS."""
    a, b, c = (rng.random((n, rank)) for n in x.shape)
    for _ in range(sweeps):
        d = y.T @ a @ np.linalg.pinv(a.T @ a)
        b = np.einsum("ijk,ir,kr->jr", x, a, c) @ np.linalg.pinv(a.T @ a * (c.T @ c))
        c = np.einsum("ijk,ir,jr->kr", x, a, b) @ np.linalg.pinv(a.T @ a * (b.T @ b))
        right = np.einsum("ijk,jr,kr->ir", x, b, c) + weight * y @ d
        a = right @ np.linalg.pinv(b.T @ b * (c.T @ c) + weight * d.T @ d)
    return np.sum((x - cp_tensor([a, b, c])) ** 2) + weight * np.sum((y - a @ d.T) ** 2)
