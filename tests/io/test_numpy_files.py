""".npy, .npz and raw files."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from files import assert_same, computed_type, counting, model_arrays, read, spanning
from program import attempt, complaint, tenfold
from reference import TYPES, distance, model_tensor, noise

WIDE_CODES = "i2 i4 i8 u2 u4 u8 f2 f4 f8 g c8 c16 G".split()


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def npy_with_header(header, values=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + values


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", *(order + code for code in WIDE_CODES for order in "<>")])
def test_every_type_in_both_byte_orders(rng, dtype):
    saved = np.asarray(spanning(rng, dtype), order="F" if dtype.startswith(">") else "C")
    np.save("x.npy", saved)
    assert_same(read("x.npy"), saved, computed_type(dtype))


def test_the_corners_of_half_precision():
    saved = np.array([[6e-8, -6.1e-5, 65504], [np.nan, 0, 1]], "f2")
    np.save("x.npy", saved)
    assert_same(read("x.npy"), saved, float)


@pytest.mark.parametrize("major", [1, 2, 3])
def test_header_versions_under_any_name(major):
    with open("größe 1.dat", "wb") as file:
        np.lib.format.write_array(file, counting(2, 3, 4), (major, 0))
    assert_same(read("größe 1.dat"), counting(2, 3, 4))


def test_a_header_from_python_2_with_its_keys_in_another_order():
    header = """{"shape": (2L,3L), 'fortran_order':True, 'descr' : '<f8'}\n"""
    Path("x.npy").write_bytes(npy_with_header(header, counting(6).tobytes()))
    assert_same(read("x.npy"), counting(3, 2).T)


def test_dtype_chooses_the_type_to_compute_in(rng):
    saved = spanning(rng, ">i2")
    np.save("x.npy", saved)
    np.save("z.npy", saved * 1j)
    assert_same(read("x.npy", "--dtype", "complex64"), saved, np.complex64)
    assert "imaginary" in complaint("info", "z.npy", "--dtype", "float64")


WHOLE = npy_bytes(counting(2, 3, 4))
HUGE = "{'descr': '<f8', 'fortran_order': False, 'shape': (2000000000, 2000000000, 2000000000)}"
BAD_FILES = {
    "is empty": b"",
    "is cut short": WHOLE[:40],
    "takes 192 bytes, but there are 185": WHOLE[:-7],
    "takes 192 bytes, but there are 200": WHOLE + bytes(8),
    "takes 6.4e+28 bytes, but there are 8": npy_with_header(HUGE, bytes(8)),
    "version 4": WHOLE[:6] + b"\4" + WHOLE[7:],
    "header is damaged": WHOLE.replace(b"shape", b"shope"),
    "holds text": npy_bytes(np.array([["a", "b"]])),
    "holds records": npy_bytes(np.zeros((2, 2), "f8,i4")),
    "objects or dates": npy_bytes(np.zeros((2, 2), "M8[s]")),
    "has no entries": npy_bytes(np.zeros((2, 0, 3))),
    "has 17 modes": npy_bytes(np.zeros((1,) * 17)),
    "known format (npy, npz, raw, tns": b"\x89PNG\r\n\x1a\n" + bytes(100),
    "with --shape": bytes(100),
    "NetCDF header is damaged or cut short": b"CDF\1" + bytes(9),
    "gzip": b"\x1f\x8b\x08" + bytes(100),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_cut_and_foreign_files(cause):
    Path("x.npy").write_bytes(BAD_FILES[cause])
    message = complaint("info", "x.npy")
    if "NetCDF" in cause and "netcdf3" not in attempt("--version").stdout:
        cause = "NetCDF"  # which this build says that it lacks
    assert cause in message and message.startswith("tenfold: x.npy: ")


def test_options_that_contradict_the_file():
    np.save("x.npy", counting(2, 3, 4))
    assert "2x3x4, not the 4x3x2 of --shape" in complaint("info", "x.npy", "--shape", "4x3x2")
    assert "--index-base" in complaint("info", "x.npy", "--index-base", 0)
    assert "--dataset" in complaint("info", "x.npy", "--dataset", "X")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_gives_its_only_tensor_or_a_list(rng, save):
    saved = np.asfortranarray(spanning(rng, ">i4"))
    save("one.npz", note="text", axis=counting(5), table=counting(2, 2), counts=saved)
    save("two.npz", before=saved, after=counting(2, 3, 4))
    assert_same(read("one.npz"), saved, float)
    assert_same(read("two.npz", "--dataset", "after"), counting(2, 3, 4))
    assert "--dataset among: before (3x4x5), after (2x3x4)" in complaint("info", "two.npz")
    assert "no array of that name" in complaint("info", "two.npz", "--dataset", "during")


def test_damaged_npz_files():
    np.savez("x.npz", X=counting(2, 3, 4))
    whole = Path("x.npz").read_bytes()
    Path("cut.npz").write_bytes(whole[:-30])
    Path("changed.npz").write_bytes(whole.replace(np.float64(7).tobytes(), np.float64(8).tobytes()))
    with zipfile.ZipFile("short.npz", "w") as file:
        file.writestr("X.npy", WHOLE[:-8])
    with zipfile.ZipFile("sheet.xlsx", "w") as file:
        file.writestr("a.xml", "<a/>")
    assert "cut short" in complaint("info", "cut.npz")
    assert "CRC" in complaint("info", "changed.npz", processes=2)
    assert "takes 192 bytes, but there are 184" in complaint("info", "short.npz")
    assert "a.xml is not a .npy array" in complaint("info", "sheet.xlsx")


@pytest.mark.parametrize("save, dtype", [(np.savez, "float64"), (np.savez_compressed, "complex128")])
@pytest.mark.parametrize("kind", ["cp", "tucker", "btd"])
def test_models_that_users_saved(rng, kind, save, dtype):
    arrays = model_arrays(rng, kind, dtype)
    save("model.npz", **arrays | {"factor_1": np.asfortranarray(arrays["factor_1"]), "notes": "mine"})
    tenfold("reconstruct", "model.npz", "-o", "x.npy")
    assert distance(np.load("x.npy"), model_tensor("model.npz")) < 1e-14


def test_dataset_applies_to_the_file_that_has_it(rng):
    arrays = model_arrays(rng, "cp")
    np.savez("model.npz", **arrays)
    np.savez("x.npz", exact=model_tensor("model.npz"), other=counting(5, 4, 6))
    assert tenfold("compare", "model.npz", "x.npz", "--dataset", "exact")["relative_error"] < 1e-14
    assert_same(read("model.npz", "--dataset", "factor_1"), arrays["factor_1"])
    assert "no array of that name" in complaint("convert", "model.npz", "--dataset", "exact", "-o", "y.npz")


BAD_MODELS = {
    "format_version is 4": {"meta": json.dumps({"format_version": 4, "größe": 1}, ensure_ascii=False)},
    "meta is not JSON": {"meta": "{"},
    "factor_1 has 2 columns, but the weights call for 3": {"factor_1": np.ones((4, 2))},
    "has factor_4 but no factor_3": {"factor_4": np.ones((4, 3))},
    "exactly one of weights, core and core_0": {"core": np.ones((3, 3, 3))},
    "NaN or an infinity": {"weights": np.array([1, np.nan, 1])},
}


@pytest.mark.parametrize("cause", BAD_MODELS)
def test_faulty_models(rng, cause):
    np.savez("model.npz", **model_arrays(rng, "cp") | BAD_MODELS[cause])
    assert cause in complaint("info", "model.npz")


@pytest.mark.parametrize("dtype, order", zip(TYPES, "CFFC", strict=True))
def test_raw_files(rng, dtype, order):
    saved = noise(rng, (3, 4, 5), dtype)
    Path("x.dat").write_bytes(saved.tobytes(order))
    assert_same(read("x.dat", "--shape", "3x4x5", "--dtype", dtype, "--order", order), saved)


@pytest.mark.parametrize("value", [0.1, 0.3, 0.0])
def test_raw_bytes_that_resemble_letters_are_not_text(value):
    np.full(24, value).tofile("x.raw")
    assert_same(read("x.raw", "--shape", "2x3x4"), np.full((2, 3, 4), value))


def test_a_raw_file_of_another_size():
    counting(2, 3, 4).tofile("x.raw")
    assert "takes 96 bytes, but there are 192" in complaint("info", "x.raw", "--shape", "2x3x4", "--dtype", "float32")
