"""Tensor Toolbox text and FROSTT coordinates. tests/io/test_text.c has the spellings and the faults."""

from pathlib import Path

import numpy as np
from files import assert_same, counting, notes, read
from program import complaint, tenfold
from reference import cp_tensor, distance


def test_coordinates_as_numpy_saves_them(rng):
    saved = rng.normal(size=(3, 4, 5))
    np.savetxt("x.tns", [(*index, value) for index, value in np.ndenumerate(saved)], header="i j k value")
    assert_same(read("x.tns"), saved)
    assert_same(
        read("x.tns", "--shape", "3x4x6", "--dtype", "complex64"), np.pad(saved, [(0, 0), (0, 0), (0, 1)]), "c8"
    )


def test_files_of_several_pieces():
    saved = counting(81, 82, 83)
    Path("dense.tns").write_text("tensor\n3\n81 82 83\n" + "\n".join(map(str, saved.astype(int).ravel("F").tolist())))
    Path("repeats.tns").write_text("1 1 1 1\n2 3 1 0.5\n" * 150_000)
    assert_same(read("dense.tns", processes=2), saved)
    assert_same(read("repeats.tns", processes=2), np.array([[[150_000], [0], [0]], [[0], [0], [75_000.0]]]))


def test_a_ktensor_is_a_cp_model():
    factors = [counting(rows, 2) + rows for rows in (4, 2, 3)]
    with open("k.tns", "w") as file:
        file.write("ktensor\n3\n4 2 3\n2\n3 -0.5\n")
        for factor in factors:
            np.savetxt(file, factor, header=f"matrix\n2\n{len(factor)} 2", comments="")
    tenfold("reconstruct", "k.tns", "-o", "x.npy", processes=2)
    assert distance(np.load("x.npy"), cp_tensor(factors, np.array([3, -0.5]))) < 1e-15
    assert "holds a model" in complaint("cp", "k.tns", "--rank", 1)


def test_utf16_is_named():
    Path("x.tns").write_text("1 1 1 2.5\n", "utf-16")
    assert "UTF-16" in complaint("info", "x.tns")


def test_doubtful_coordinates_get_a_note():
    np.savetxt("grid.txt", counting(6, 4), "%d")
    assert "21x22x23 tensor with 6 entries listed, and 48 empty slices" in notes("grid.txt")
    assert not notes("grid.txt", "--shape", "21x22x23")
    for name, is_doubtful in ("x.txt", True), ("x.tns", False):
        Path(name).write_text("1 2 1 5\n2 1 1 3\n")
        assert bool(notes(name)) == is_doubtful
    Path("x.tns").write_text("sptensor\n2\n3 3\n1\n1 2 5\n")
    assert "from 0 or 1" in notes("x.tns")


def test_matrix_market_is_named():
    Path("x.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 4 1\n1 1 1.5\n")
    assert "Matrix Market" in complaint("info", "x.mtx")
