"""MATLAB's files, versions 5, 7 and 7.3."""

import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from files import assert_same, computed_type, counting, model_arrays, notes, read, spanning
from program import complaint, tenfold
from reference import distance, model_tensor, noise


def element(order, kind, content):
    return struct.pack(order + "II", kind, len(content)) + content + bytes(-len(content) % 8)


def variable(order, class_number, *elements):
    return element(order, 14, element(order, 6, struct.pack(order + "II", class_number, 0)) + b"".join(elements))


def doubles_as_int16(order, shape, count):
    """MATLAB stores whole numbers in the narrowest type that holds them."""
    sizes = element(order, 5, np.array(shape, order + "i4").tobytes())
    values = element(order, 3, counting(count).astype(order + "i2").tobytes())
    return variable(order, 6, sizes, element(order, 1, b"X"), values)


def compressed(content):
    packed = zlib.compress(content)
    return struct.pack("<II", 15, len(packed)) + packed


def save_variables(path, order, *variables):
    Path(path).write_bytes(b"MATLAB 5.0".ljust(124) + struct.pack(order + "HH", 0x100, 0x4D49) + b"".join(variables))


@pytest.mark.parametrize("dtype, compress", [("?", 0), ("i1", 1), ("u2", 0), ("i8", 1), ("f4", 1), ("c8", 0)])
def test_types(rng, dtype, compress):
    saved = spanning(rng, dtype)
    scipy.io.savemat("x.mat", {"note": "text", "X": saved, "axis": counting(3)}, do_compression=compress)
    assert_same(read("x.mat"), saved, computed_type(dtype))


@pytest.mark.parametrize("compress", [False, True])
def test_a_variable_of_several_tiles(compress):
    saved = counting(61, 71, 67) % 251 + 1j * (counting(61, 71, 67) % 241)
    scipy.io.savemat("x.mat", {"X": saved}, do_compression=compress)
    assert_same(read("x.mat", processes=2), saved)


@pytest.mark.parametrize("order", "<>")
def test_narrow_storage_in_both_byte_orders(order):
    save_variables("x.mat", order, doubles_as_int16(order, (2, 3, 4), 24))
    assert_same(read("x.mat"), counting(4, 3, 2).T)


@pytest.mark.parametrize("compress", [False, True])
def test_fields_of_structures(rng, compress):
    large = noise(rng, (20, 30, 40))
    fields = {"name": "run", "none": [], "small": counting(2, 3) * 1j, "inner": {"data": large}}
    scipy.io.savemat("x.mat", {"S": fields, "sparse": scipy.sparse.eye(3)}, do_compression=compress)
    assert_same(read("x.mat"), large)
    assert_same(read("x.mat", "--dataset", "S/small"), counting(2, 3) * 1j)
    assert "save full(sparse)" in complaint("info", "x.mat", "--dataset", "sparse")


@pytest.mark.parametrize("pack", [bytes, compressed])
def test_objects_of_classdef_classes_are_explained(pack):
    names = [element("<", 1, name) for name in (b"T", b"MCOS", b"tensor")]
    handle = variable("<", 17, *names, doubles_as_int16("<", (6, 1), 6))
    save_variables("x.mat", "<", pack(handle), pack(doubles_as_int16("<", (2, 3, 4), 24)))
    assert "save double(T)" in complaint("info", "x.mat", "--dataset", "T")
    assert_same(read("x.mat"), counting(4, 3, 2).T)
    assert "taken to be X (2x3x4), and not T" in notes("x.mat") and not notes("x.mat", "--dataset", "X")


@pytest.mark.parametrize("kind, compress", [("tensor", False), ("dataset", True)])
def test_objects_that_wrap_an_array(kind, compress):
    fields = np.array([[("run", counting(2, 3, 4))]], [("name", object), ("data", object)])
    saved = {"X": scipy.io.matlab.MatlabObject(fields, kind), "note": "text"}
    scipy.io.savemat("x.mat", saved, do_compression=compress)
    assert_same(read("x.mat"), counting(2, 3, 4))
    scipy.io.savemat("x.mat", saved | {"mask": counting(2, 3, 4) > 3}, do_compression=compress)
    assert "X/data (2x3x4), mask (2x3x4)" in complaint("info", "x.mat").replace(
        "note (holds text, not plain numbers), ", ""
    )
    assert_same(read("x.mat", "--dataset", "X"), counting(2, 3, 4))


def test_a_mask_beside_what_could_be_the_tensor_gets_a_note():
    other = scipy.io.matlab.MatlabObject(np.array([[(counting(2, 3, 4),)]], [("core", object)]), "ttensor")
    for rival in other, counting(2, 12):
        scipy.io.savemat("x.mat", {"X": rival, "mask": counting(2, 3, 4) > 3})
        assert "taken to be mask (2x3x4), and not X" in notes("x.mat")


def test_a_name_in_utf8():
    sizes = element("<", 5, np.array([2, 3, 4], "<i4").tobytes())
    save_variables(
        "x.mat",
        "<",
        variable("<", 6, sizes, element("<", 16, "größe".encode()), element("<", 9, counting(24).tobytes())),
    )
    assert_same(read("x.mat", "--dataset", "größe"), counting(4, 3, 2).T)


def test_version_4_and_octaves_text_are_named():
    scipy.io.savemat("x.mat", {"X": counting(2, 3)}, format="4")
    assert "version 4" in complaint("info", "x.mat")
    Path("x.mat").write_text(
        "# Created by Octave\n# name: X\n# type: matrix\n# rows: 2\n# columns: 3\n 1 2 3\n 4 5 6\n"
    )
    assert "Octave" in complaint("info", "x.mat")


def test_damaged_files(rng):
    scipy.io.savemat("plain.mat", {"X": counting(2, 3, 4)})
    scipy.io.savemat("packed.mat", {"X": noise(rng, (9, 9, 9))}, do_compression=True)
    packed = bytearray(Path("packed.mat").read_bytes())
    packed[-500] ^= 1
    Path("changed.mat").write_bytes(packed)
    Path("cut.mat").write_bytes(Path("plain.mat").read_bytes()[:-8])
    save_variables("boastful.mat", "<", doubles_as_int16("<", (2, 3, 5), 24), doubles_as_int16("<", (1, 9), 9))
    save_variables("short.mat", "<", compressed(doubles_as_int16("<", (2, 3, 4), 24)[:-8]))
    assert "take 384 bytes or more, but there are 376" in complaint("info", "cut.mat")
    assert "is damaged" in complaint("info", "changed.mat", processes=2)
    assert "takes 60 bytes, but there are 48" in complaint("info", "boastful.mat")
    assert "takes 120 bytes, but it inflates to 112" in complaint("info", "short.mat")


def test_a_model_as_matlab_saves_it(rng):
    arrays = model_arrays(rng, "tucker")
    arrays |= {"core": arrays["core"][:, :, :1], "factor_2": arrays["factor_2"][:, :1]}
    np.savez("m.npz", **arrays)
    scipy.io.savemat("m.mat", arrays | {"core": arrays["core"][:, :, 0], "meta": "{}"}, do_compression=True)
    tenfold("reconstruct", "m.mat", "-o", "x.npy")
    assert distance(np.load("x.npy"), model_tensor("m.npz")) < 1e-14


def save_v73(path, members):
    """Each member is its values, or None for a group, and its attributes without the prefix."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, (values, attributes) in members.items():
            made = file.create_group(name) if values is None else file.create_dataset(name, data=values.T, chunks=True)
            for key, value in attributes.items():
                made.attrs["MATLAB_" + key] = np.bytes_(value) if isinstance(value, str) else value
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def test_v73_has_its_axes_reversed(rng):
    saved = noise(rng, (3, 4, 5), "complex64")
    members = {
        "X": (np.rec.fromarrays([saved.real, saved.imag], names="real,imag"), {"class": "single"}),
        "#refs#/a": (counting(2, 2, 2), {"class": "double"}),
        "note": (np.array([[104, 105]], "u2"), {"class": "char"}),
        "none": (np.array([0, 3], "u8"), {"class": "double", "empty": 1}),
    }
    save_v73("x.mat", members)
    assert_same(read("x.mat", processes=2), saved)
    assert "none (is empty), note (holds text" in complaint("info", "x.mat", "--dataset", "Y")


def test_v73_objects():
    members = {
        "H": (np.ones((6, 1), "u4"), {"class": "tensor", "object_decode": 3}),
        "T": (None, {"class": "ttensor", "object_decode": 2}),
        "T/core": (counting(2, 2, 2), {"class": "double"}),
        "X": (None, {"class": "tensor", "object_decode": 2}),
        "X/data": (counting(2, 3, 4), {"class": "double"}),
    }
    save_v73("x.mat", members)
    assert_same(read("x.mat"), counting(2, 3, 4))
    assert "save double(H)" in complaint("info", "x.mat", "--dataset", "H")


@pytest.mark.parametrize("names", ["A,B", "B,A"])
def test_any_compressed_variable_rules_out_streaming(rng, names):
    """As MATLAB leaves a file when a compressed variable is appended to a plain one."""
    scipy.io.savemat("a.mat", {"A": rng.random((30, 20, 10))})
    scipy.io.savemat("b.mat", {"B": rng.random((30, 20, 10))}, do_compression=True)
    Path("both.mat").write_bytes(Path("a.mat").read_bytes() + Path("b.mat").read_bytes()[128:])
    assert "cannot be streamed" in complaint("cp", "both.mat", "--dataset", names, "--rank", 1, "--storage", "stream")
