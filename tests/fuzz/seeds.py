"""Usage: seeds.py FOLDER. Writes the files that the fuzzer starts from, in a folder for each parser."""

import json
import os
import sys
from pathlib import Path

import netCDF4
import numpy as np
import scipy.io
from archived import frame, tiles_of, windows

for parser in ("npy", "npz", "text", "mat", "table", "netcdf", "packed", "tile", "archive"):
    Path(sys.argv[1], parser).mkdir(parents=True, exist_ok=True)
RELEASED = Path(__file__).resolve().parents[1] / "released" / "format-2"
os.chdir(sys.argv[1])

for path in RELEASED.glob("packed*.npz"):
    entries = dict(np.load(path))
    scipy.io.savemat(f"mat/{path.stem}", {**entries, "meta": str(entries["meta"])}, appendmat=False, oned_as="column")
    for name, words in entries.items():
        if words.dtype == np.uint32:
            words.tofile(f"packed/{path.stem}-{name}")

TYPES = ["float32", "float64", "int16", "uint8", "int64", "char", "string"]
for folder in RELEASED.with_name("format-3").glob("*.tenfold"):
    index = frame((folder / "index").read_bytes()) | {"catalogue": "0", "records": []}
    for first, steps, record, contents in windows(folder):
        index["records"].append(record | {"file": "0", "first": first, "steps": steps})
        for name, own in record.get("variables", {}).items():
            kind, tiles = index["schema"]["variables"][name]["type"], list(tiles_of(own, contents))
            if kind in TYPES and tiles:
                head = bytes([TYPES.index(kind), *(own["tile"] + [1] * 6)[:6]])
                Path(f"tile/{folder.stem}-{first}-{name.replace('/', '-')}").write_bytes(head + tiles[0])
            own["tiles"] = [tile.hex() for tile in tiles]
    Path("archive", folder.stem).write_text(json.dumps(index, separators=(",", ":")))

tensor = np.arange(12.0).reshape(2, 3, 2)
for number, dtype in enumerate(["<f8", ">f2", "?", ">i2", "<u8", ">c8", "G", "U2", "f8,i4"]):
    with open(f"npy/{number}", "wb") as file:
        np.lib.format.write_array(file, tensor.astype(dtype, order="CF"[number % 2]), (1 + number % 3, 0))

factors = {"factor_0": tensor[0], "factor_1": tensor[:, 0]}
np.savez("npz/tensor", X=tensor, axis=np.arange(3))
np.savez("npz/cp", weights=[1, 2j], meta='{"format_version": 1}', **factors)
np.savez("npz/btd", core_0=[[1]], core_1=[[[2]]], **factors)
np.savez_compressed("npz/tucker", core=np.eye(2), meta=b"{}", **factors)

for compress in (False, True):
    scipy.io.savemat(f"mat/{compress}", {"X": tensor * 1j, "n": np.int8(1), "S": {"a": "b"}}, do_compression=compress)
    fields = np.array([[(tensor, "text")]], [("data", object), ("name", object)])
    objects = {"T": scipy.io.matlab.MatlabObject(fields, "tensor"), "meta": "{}"}
    scipy.io.savemat(f"mat/object-{compress}", objects, appendmat=False, do_compression=compress)

for form in ("CLASSIC", "64BIT_OFFSET", "64BIT_DATA"):
    with netCDF4.Dataset(f"netcdf/{form}", "w", format=f"NETCDF3_{form}") as climate:
        for name, length in ("t", None), ("y", 3), ("x", 2):
            climate.createDimension(name, length)
        climate.createVariable("field", "i2", ("t", "y", "x"), fill_value=-1)[:] = tensor
        climate.createVariable("y", "f8", ("y",)).units = "m"

Path("table/commas").write_bytes(b'Title\r\n,site,day,level\r\n0,"A, b",1,2.5\r\n1,C,1.0,NA\r\n2,C,2,\r\n')
Path("table/semicolons").write_bytes("\ufeff# note\nrow;größe;v\na;1,5;2,5\nb;2;-1e3".encode())
Path("table/tabs").write_bytes(b"a\tb\tv\rx\t1\t1,234\rx\t2\t0,5\r")

TEXTS = {
    "coordinates": "\ufeff# note\r\n1 1 1 2.5\r\n2\t3 1.0 -1.5D+03 % more\r\n0 1 2 0.1+100\r\n1 1 1 nan",
    "tensor": "tensor\n3\n2 1 2\n1 2\n3e0\n4\n",
    "sptensor": "// run\nsptensor\n2\n2 3\n2\n1 1 5\n2 3 6\n",
    "ktensor": "ktensor\n2\n2 1\n2\n3 4\nmatrix\n2\n2 2\n1 2\n3 4\nmatrix\n2\n1 2\n5 6\n",
}
for name, text in TEXTS.items():
    Path("text", name).write_bytes(text.encode())
