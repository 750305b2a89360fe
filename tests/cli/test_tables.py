"""Long tables, as spreadsheets, R, NumPy and pandas save them."""

import json
from pathlib import Path

import numpy as np
import pytest
from files import assert_same, counting, notes, read
from program import complaint, tenfold

MEANT = np.array([[1.5, np.nan], [-250, 4]])
SPELLINGS = {
    "plain": "site,nm,level\na,95,1.5\nb,95,-250\nb,100,4\n",
    "excel": "\ufeffSurvey,,\r\n,,\r\nsite,nm,level\r\nb,100,4\r\na,100,#N/A\r\na,95,1.5\r\nb,95,-250\r\n,,\r\n",
    "semicolons": "Results, March\nsite;größe;level\na;9,5;1,5\na;10;\nb;9,5;-250\nb;10,0;4",
    "pandas": ",Unnamed: 0,site,nm,level\n0,0,a,95,1.5\n1,1,b,95.0,-250\n2,2,b,100,4\n",
    "r": '"","site","nm","level"\n"1","a, ""x""\ny",95,1.5\n"2","b",95,-250\n"3","b",100,4\n"4","a, ""x""\ny",100,NA\n',
    "tabs": "# by hand\rsite\tnm\tlevel\ra, b, c, d\t95\t1.5\rb \t95\t-2.5E2\rb\t100\t4\r\x1a",
    "savetxt": "# site,nm,level\n1,95,1.5\n2,95,-250\n2,100,4\n",
    "trailing": "site, nm, level,\na, 95, 1.5,\nb, 95, -250,\nb, 100, 4,\n",
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings_of_one_table(kind):
    Path("x.csv").write_bytes(SPELLINGS[kind].encode())
    assert_same(read("x.csv"), MEANT)


FAULTS = {
    "line 5 repeats the combination of line 2 (a x, b 1.0)": b"a,b,v\nx,1,5\n\ny,1,6\nx,1.0,7\n",
    "no header names": b"x,1,5\ny,1,6\n",
    "must be made long": b"sample,400,410\nx,1,5\ny,1,6\n",
    "line 2: 'n.d.' in the column v": b"a,b,v\nx,1,n.d.\ny,1,6\n",
    "line 3: has 4 cells": b"a,b,v\nx,1,5\ny,1,6,5\n",
    "line 3: has 1 cell": b'a,b,v\nx,1,5\n"y,1,6\nz,1,7\n',
    "line 3: in the column a, the label is empty": b"a,b,v\nx,1,5\n,2,6\n",
    "not UTF-8": b"a,b,v\nk\xf6ln,1,5\n",
    "thousands or decimals": b"a\tb\tv\nx\t1\t1,234\nx\t2\t12\n",
    "no rows": b"a,b,v\n",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults(cause):
    Path("x.csv").write_bytes(FAULTS[cause])
    assert cause in complaint("info", "x.csv", processes=2 if "repeats" in cause else 1)


def test_dataset_names_the_values():
    Path("x.csv").write_text("site,level,nm\na,1.5,95\nb,-250,95\nb,4,100\n")
    assert_same(read("x.csv", "--dataset", "level"), MEANT)
    assert "2x3 tensor; its 3 rows" in notes("x.csv")
    assert "among: site, level, nm" in complaint("info", "x.csv", "--dataset", "depth")


def test_a_shuffled_table_on_several_processes_and_its_model(rng):
    saved = counting(3, 59, 61)
    sites = ["$a$", "Zürich", "b"]
    rows = [f"{sites[i]},{5 * j},{k / 4},{saved[i, j, k]}" for i, j, k in np.ndindex(saved.shape)]
    Path("x.csv").write_text("\n".join(["site,day,depth,level", *rng.permutation(rows)]), "utf-8")
    assert_same(read("x.csv", processes=3), saved)
    assert not tenfold("cp", "x.csv", "--rank", 1, "-o", "m.h5", processes=2).get("warnings")
    tenfold("convert", "m.h5", "-o", "m.npz")
    assert json.loads(np.load("m.npz")["meta"].item())["modes"] == [
        {"name": "site", "labels": sites},
        {"name": "day", "labels": list(range(0, 295, 5))},
        {"name": "depth", "labels": [k / 4 for k in range(61)]},
    ]


def test_raw_numbers_that_look_like_cells_stay_raw():
    saved = np.full((20, 30), 0.005, "f4")
    saved.tofile("x.raw")
    assert_same(read("x.raw", "--shape", "20x30", "--dtype", "float32"), saved)
