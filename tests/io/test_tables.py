"""Long tables, as spreadsheets, R, NumPy and pandas save them."""

import csv
import datetime
import json
from pathlib import Path

import numpy as np
import pytest
from files import assert_same, counting, notes, read
from program import attempt, complaint, tenfold

MEANT = np.array([[1.5, np.nan], [-250, 4]])
SPELLINGS = {
    "plain": "site,nm,level\na,95,1.5\nb,95,-250\nb,100,4\n",
    "excel": "\ufeffSurvey,,\r\n,,\r\nsite,nm,level\r\nb,100,4\r\na,100,#N/A\r\na,95,1.5\r\nb,95,-250\r\n,,\r\n",
    "semicolons": "Results, March\nsite;größe;level\na;9,5;1,5\na;10;\nb;9,5;-250\nb;10,0;4",
    "pandas": ",Unnamed: 0,site,nm,level\n0,0,a,95,1.5\n1,1,b,95.0,-250\n2,2,b,100,4\n",
    "r": '"","site","nm","level"\n"1","a, ""x""\ny",95,1.5\n"2","b",95,-250\n"3","b",100,4\n"4","a, ""x""\ny",100,NA\n',
    "tabs": "# by hand\rsite\tnm\tlevel\ra, b, c, d\t95\t1.5\rb \t95\t-2.5E2\rb\t100\t4\r\x1a",
    "savetxt": "# site,nm,level\n1,95,1.5\n2,95,-250\n2,100,4\n",
    "row names": '"site"\t"nm"\t"level"\n"1"\t"a"\t95\t1.5\n"2"\t"b"\t95\t-250\n"3"\t"b"\t100\t4\n',
    "default names of R": '"","X1","X2","X3"\n"1",1,95,1.5\n"2",2,95,-250\n"3",2,100,4\n',
    "blanks": '"site" "nm" "level"\n"1" "a z" 95 1.5\n"2" "b" 95 -250\n"3" "b" 100 4\n',
    "taxa": "site,nm,level\nk;p;c;o;a,95,1.5\nk;p;c;o;b,95,-250\nk;p;c;o;b,100,4\n",
    "matrix": ",95,100\na,1.5,\nb,-250,4\n",
    "matrix with a title": "Scan;3\n\nnm;9,5;10\n7;1,5;NA\n8;-250;4\n",
    "matrix between tabs": "\t95\t100\n7\t1.5\tnan\n8\t-250\t4\n",
    "matrix of write.table": '"X95" "X100"\n"7" 1.5 NA\n"8" -250 4\n',
    "matrix of bare numbers": "95\t100\n7\t1.5\tnan\n8\t-250\t4\n",
    "trailing": "site, nm, level,\na, 95, 1.5,\nb, 95, -250,\nb, 100, 4,\n",
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings_of_one_table(kind):
    Path("x.csv").write_bytes(SPELLINGS[kind].encode())
    assert_same(read("x.csv"), MEANT)


FAULTS = {
    "line 5 repeats the combination of line 2 (a x, b 1.0)": b"a,b,v\nx,1,5\n\ny,1,6\nx,1.0,7\n",
    "no header names": b"1,1,5\n2,1,6\n",
    "must be made long": b"sample,day,400,410\nx,1,1,5\ny,1,1,6\n",
    "line 3: repeats the label 'x' of a matrix": b"a,1,5\nx,2,6\nx,3,7\n",
    "line 2: 'nm' in cell 2": b",400,410\nunit,nm,nm\n300,1,2\n",
    "line 2: has 4 cells": b"a,b,v\nx,1,5,25\nx,2,6,5\n",
    "could have the day first or the month before": b"day,v\n01/02/2023,1\n02/01/2023,2\n",
    "'13/14/2023' is no date": b"day,v\n13/01/2023,1\n13/14/2023,2\n",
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


def save_column(labels, path="x.csv"):
    """The values count the rows, so the tensor shows the order that the labels are put in."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("key", "unit", "v"), *((label, 0, row) for row, label in enumerate(labels))])


def labels_read(*options):
    tenfold("cp", "x.csv", *options, "--rank", 1, "-o", "m.npz")
    return json.loads(np.load("m.npz")["meta"].item())["modes"][0]["labels"]


@pytest.mark.parametrize(
    "written, kept",
    [
        ("002 010 9", ["002", "9", "010"]),
        ("317.1 317.10 317.2", ["317.1", "317.10", "317.2"]),
        ("12E3 5", ["5", "12E3"]),
        ("+44 +1", ["+1", "+44"]),
        ("9007199254740993 9007199254740992", ["9007199254740992", "9007199254740993"]),
        ("250.50 250.00 1000.25", [250, 250.5, 1000.25]),
        ("1e-05 0.1 -3", [-3, 1e-5, 0.1]),
        ("1-1 1-10 1-2 1001-13-2", ["1-1", "1-10", "1-2", "1001-13-2"]),
    ],
)
def test_labels_keep_their_spelling(written, kept):
    save_column(written.split())
    assert labels_read() == kept


def test_a_slice_goes_by_code_and_refuses_a_doubt():
    save_column(["001", "002", "003", "1000", "2"])
    tenfold("cp", "x.csv", "--rank", 1, "-o", "m.npz")
    for word, row in ("002", 1), ("1000", 3), ("=2", 4), ("+3", 2), ("0", 0), ("2", 4):
        tenfold("reconstruct", "m.npz", "--slice", word, "-o", "part.npy")
        assert np.load("part.npy") == pytest.approx([row])
    assert "no label 004" in complaint("reconstruct", "m.npz", "--slice", "004", "-o", "part.npy")
    save_column(["1", "2", "blank"])
    tenfold("cp", "x.csv", "--rank", 1, "-o", "m.npz")
    assert "both a label of key and an index" in complaint("reconstruct", "m.npz", "--slice", "1", "-o", "part.npy")


DATE_SPELLINGS = (
    "%Y-%m-%d|%Y/%-m/%-d|%d.%m.%Y|%-m/%-d/%Y|%d/%m/%y|%-m/%-d/%y|%d-%b-%y|%d %B %Y|%b %-d, %Y|%a, %d %b %Y|%d%b%Y|"
    "%Y%m%d|%y-%m-%d|%Y-%m-%dT%H:%M:%SZ|%-m/%-d/%Y %-I:%M %p|%d.%m.%Y %H:%M|%a %b %d %H:%M:%S %Y"
).split("|")


@pytest.mark.parametrize("spelling", DATE_SPELLINGS)
def test_dates_are_in_the_order_of_time_or_get_a_message(spelling, rng):
    read_rightly = 0
    for step, count in (1, 5), (7, 9), (29, 14), (400, 6):
        first = datetime.datetime(1998, 1, 1) + datetime.timedelta(hours=int(rng.integers(24 * 9000)))
        order = rng.permutation(count)
        save_column([(first + datetime.timedelta(int(step * n))).strftime(spelling) for n in order])
        result = attempt("convert", "x.csv", "-o", "read.npy")
        if result.returncode == 0:
            assert np.array_equal(order[np.load("read.npy")[:, 0].astype(int)], np.arange(count))
        assert result.returncode == 0 or "--dates" in result.stderr
        read_rightly += result.returncode == 0
    assert read_rightly > 0 or spelling == "%y-%m-%d"


@pytest.mark.parametrize(
    "in_order",
    [
        "January|February|April|December",
        "Jan|Mär|Mai|Okt|Dez",
        "Nov-23|Dec-23|Jan-24|Feb-24",
        "Sep 2023|Oct 2023|Jan 2024",
        "9/2023|10/2023|1/2024",
        "Q4 2022|Q1 2023|Q2 2023",
        "14-Sep|21-Sep|5-Oct",
        "Mon|Tue|Fri|Sun",
        "9:00|10:30|1:00 PM",
        "2023-02-29|2023-02-30|2023-10-01",
        "2023-10-29T02:30+02:00|2023-10-29T02:10+01:00",
        "30.9.2023|1.10.2023|2023-10-02|Total",
    ],
)
def test_other_times_are_in_order(in_order):
    save_column(in_order.split("|")[::-1])
    assert labels_read() == in_order.split("|")


def test_an_option_settles_dates_that_read_two_ways():
    save_column(["01/02/2023", "02/01/2023"])
    assert labels_read("--dates", "dmy") == ["02/01/2023", "01/02/2023"]
    assert labels_read("--dates", "mdy") == labels_read("--dates", "none") == ["01/02/2023", "02/01/2023"]
    save_column(["01/02/2023", "01/03/2023"])
    assert "Their order is the same" in notes("x.csv")


@pytest.mark.parametrize(
    "twins", ["Ann|ann", "IL 6|IL6", "Z\u00fcrich|Zu\u0308rich", "a\u00a0b|a b", "1.1|1.10", "95|95.0"]
)
def test_labels_that_look_alike_are_named(twins):
    save_column(twins.split("|"))
    assert all(f"'{label}'" in notes("x.csv", "--unlisted", "zero") for label in twins.split("|"))


def test_columns_are_picked_by_name():
    means = counting(2, 3)
    filler = ",".join(["x"] * 100)
    rows = "".join(f"{j},s{i},{filler},{means[i, j]},{-means[i, j]}\n" for i, j in np.ndindex(2, 3))
    Path("x.csv").write_text(f"day,site,{filler},mean,sd\n{rows}")
    assert_same(read("x.csv", "--modes", "site,day", "--dataset", "mean", processes=2), means)
    assert_same(
        read("x.csv", "--modes", "day, site", "--dataset", "sd,mean", processes=3), np.stack([-means.T, means.T])
    )
    assert_same(read("x.csv", "x.csv", "--modes", "site,day", "--dataset", "mean,sd")[1], np.stack([means, -means]))
    assert "column sd, and not from mean" in notes("x.csv", "--modes", "site,day")
    assert "--modes picks some" in complaint("info", "x.csv")
    assert "twice" in complaint("info", "x.csv", "--modes", "site,mean", "--dataset", "mean")
    np.save("x.npy", means)
    assert "--modes does not apply" in complaint("info", "x.npy", "--modes", "site")


def test_matrices_keep_their_order_and_stack():
    saved = counting(3, 4, 700)
    for sample, matrix in enumerate(saved):
        rows = [["", *range(900, 200, -1)], *([300 + 2 * row, *values] for row, values in enumerate(matrix))]
        Path(f"s{sample}.dat").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    assert_same(read("s0.dat", processes=3), saved[0])
    assert_same(read("s0.dat", "s1.dat", "s2.dat", processes=2), saved)
    assert [mode["first"] for mode in tenfold("info", "s0.dat", "s1.dat")["modes"]] == ["s0.dat", 300, 900]
    Path("s2.dat").write_text(Path("s2.dat").read_text().replace("\n300\t", "\n301\t"))
    assert "s2.dat: its coordinate mode 0 differs" in complaint("info", "s0.dat", "s2.dat")


def test_coordinates_below_an_order_and_a_shape():
    Path("x.tns").write_text("3\n2 3 2\n1 1 1 5\n2 2 1 -1\n")
    meant = np.zeros((2, 3, 2))
    meant[0, 0, 0], meant[1, 1, 0] = 5, -1
    assert_same(read("x.tns", processes=2), meant)
