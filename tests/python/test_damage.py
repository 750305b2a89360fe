"""A model's file with one flipped bit is refused, or reads the same."""

from pathlib import Path

import numpy as np
import pytest
import tenfold

pytestmark = pytest.mark.filterwarnings("ignore::tenfold.TenfoldWarning")
FITS = {
    "cp": lambda X: tenfold.cp(X, 2, standardize=1),
    "complex": lambda X: tenfold.cp((X * (1 + 2j)).astype("complex64"), 2),
    "tucker": lambda X: tenfold.tucker(X, (2, 3, 2), center=0),
    "btd": lambda X: tenfold.btd(X, [(2, 2, 2), (1, 1, 1)], max_iters=2),
    "ll1": lambda X: tenfold.ll1(X, [2, 1], max_iters=2),
    "packed": lambda X: tenfold.tucker(np.where(X > 1, np.nan, X), max_error=0.02, pack=True, standardize=0),
}


@pytest.mark.parametrize("extension", ["npz", "h5", "mat"])
@pytest.mark.parametrize("kind", FITS)
def test_a_flipped_bit_never_changes_a_model(X, rng, kind, extension):
    FITS[kind](X).save(path := Path(f"model.{extension}"))
    meant, content = tenfold.load(path), path.read_bytes()
    ends = [*range(min(140, len(content))), *range(len(content) - 500, len(content))]  # the seal, and a zip's directory
    refusals = 0
    for place in [*ends, *rng.integers(len(content), size=600)]:
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << rng.integers(8)]) + content[place + 1 :])
        try:
            found = tenfold.load(path)
        except ValueError as refusal:
            refusals += path.name in str(refusal)
            continue
        assert (
            np.array_equal(found.to_array(), meant.to_array(), equal_nan=True) and found.summary == meant.summary
        ), place
    assert refusals > 300
