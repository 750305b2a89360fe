"""The match of two CP models."""

from itertools import permutations

import numpy as np
import pytest
from program import complaint, tenfold
from reference import noise, write_cp

SHAPE = (4, 5, 3)


def congruences(these, those):
    def unit(factor):
        return factor / np.linalg.norm(factor, axis=0)

    return np.prod([np.abs(unit(a).conj().T @ unit(b)) for a, b in zip(these, those, strict=True)], axis=0)


@pytest.mark.parametrize(("dtype", "processes"), [("float64", 1), ("complex128", 3)])
def test_order_sign_and_scale_do_not_count(rng, dtype, processes):
    factors = [noise(rng, (length, 4), dtype) for length in SHAPE]
    order = [2, 0, 3, 1]
    write_cp("a.npz", [factor[:, order] * noise(rng, (4,), dtype) * 1e60 for factor in factors])
    write_cp("b.npz", factors, np.array([-1e-200, 2, 3, 4]))
    summary = tenfold("compare", "a.npz", "b.npz", processes=processes)
    assert summary["match_score"] == pytest.approx(1) and summary["permutation"] == order


@pytest.mark.parametrize("ranks", [(6, 6), (3, 5), (5, 3)])
def test_the_permutation_is_the_best_of_all(rng, ranks):
    these, those = ([noise(rng, (length, rank)) for length in SHAPE] for rank in ranks)
    write_cp("a.npz", these)
    write_cp("b.npz", those)
    table = np.zeros((max(ranks),) * 2)
    table[: ranks[0], : ranks[1]] = congruences(these, those)
    best = max(table[range(len(table)), order].sum() for order in permutations(range(len(table))))
    summary = tenfold("compare", "a.npz", "b.npz")
    assert summary["match_score"] == pytest.approx(best / min(ranks))
    assert ("warnings" in summary) == (ranks[0] != ranks[1])
    assert sum(table[r, s] for r, s in enumerate(summary["permutation"]) if s >= 0) == pytest.approx(best)


def test_a_collapsed_component_matches_nothing(rng):
    factors = [noise(rng, (length, 2)) for length in SHAPE]
    write_cp("a.npz", factors, np.array([1.0, 0]))
    write_cp("b.npz", factors)
    assert tenfold("compare", "a.npz", "b.npz")["match_score"] == pytest.approx(0.5)


def test_models_of_other_shapes_are_refused(rng):
    write_cp("a.npz", [noise(rng, (length, 2)) for length in SHAPE])
    write_cp("b.npz", [noise(rng, (length, 2)) for length in SHAPE[::-1]])
    assert "3x5x4" in complaint("compare", "a.npz", "b.npz")
