"""A decoder of archives, written from docs/archive-format.md in Python's own integers."""

import itertools
import json
import math
import struct
import zlib
from pathlib import Path

import numpy as np
from packed import Bits, cosines, packed_factor, read_levels
from reference import tucker_tensor

LIFTS = [-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971]
GAIN = 1.149604398860241


class Code:
    def __init__(self, data, seen=None):
        self.data, self.at, self.seen = data, 0, set() if seen is None else seen

    def take(self, length):
        self.at += length
        return self.data[self.at - length : self.at]

    def count(self):
        digit = self.take(1)[0]
        return digit if digit < 128 else digit - 128 + 128 * self.count()

    def reals(self, count):
        return struct.unpack(f"<{count}d", self.take(8 * count))

    def deflated(self, dtype):
        length, planes = self.count(), zlib.decompress(self.take(self.count()))
        assert len(planes) == length
        return np.frombuffer(np.frombuffer(planes, "u1").reshape(np.dtype(dtype).itemsize, -1).T.tobytes(), dtype)

    def levels(self, shape, skipped=False):
        bits = Bits(np.frombuffer(self.take(4 * self.count()), "<u4"))
        return read_levels(bits, shape, True, skipped) if math.prod(shape) else np.zeros(shape)

    def mask(self, shape):
        form = self.count()
        collapsed = [1 if (form - 1) >> mode & 1 else length for mode, length in enumerate(shape)]
        return np.broadcast_to(form and self.levels(collapsed) != 0, shape).astype(bool)

    def marked(self, values, mask):
        if mask.any():
            values[mask] = (
                self.deflated(values.dtype) if self.count() else np.frombuffer(self.take(values.itemsize), values.dtype)
            )


def stencil(order, edge):
    offsets = [offset for offset in itertools.product(range(-3, 4), repeat=order) if offset < (0,) * order]
    near = [offset for offset in offsets if sum(step**2 for step in offset) <= (9, 10, 6, 4, 2)[order - 1]]
    return [offset for offset in near if all(step >= 0 or not edge >> n & 1 for n, step in enumerate(offset))][::-1]


def predicted(code, known, free):
    (origin, unit), top, shape = code.reals(2), code.count(), known.shape
    stencils = [stencil(len(shape), edge) for edge in range(2 ** len(shape))]
    listed = iter(code.levels([sum(max(0, len(taps) - 1) for taps in stencils)]))
    weights = [[int(next(listed)) for _ in taps[1:]] for taps in stencils]
    levels, units = code.levels(shape, known | free), np.zeros(shape, object)
    for index in np.ndindex(shape):
        edge = sum((i == 0) << n for n, i in enumerate(index))
        taps = [units[tuple(np.clip(np.add(index, step), 0, np.subtract(shape, 1)))] for step in stencils[edge]]
        change = sum(weight * (tap - taps[0]) for weight, tap in zip(weights[edge], taps[1:], strict=True))
        units[index] = min(max(0, taps[0] + (change + 2048 >> 12)), top) if taps else top // 2
        behind = [n for n in reversed(range(len(shape))) if index[n]]
        fillers = behind[:2] if behind[:2] == [len(shape) - 1, len(shape) - 2] else behind[:1]
        if free[index] and fillers:
            units[index] = sum(units[(*index[:n], index[n] - 1, *index[n + 1 :])] for n in fillers) // len(fillers)
        moved = math.floor(-origin / unit + 0.5) if known[index] else units[index] + 256 * int(levels[index])
        units[index] = min(max(0, moved), top)
    return origin + unit * units.astype(float)


def wavelets(length):
    """A column for each."""
    if length < 8:
        return np.eye(length)
    half, x = (length + 1) // 2, np.zeros((length, length))
    x[::2, :half], x[1::2, half:] = wavelets(half) / GAIN, GAIN * np.eye(length - half)
    for k in reversed(range(4)):
        padded = np.concatenate([x[1:2], x, x[-2:-1]])
        x[1 - k % 2 :: 2] -= LIFTS[k] * (padded[:-2] + padded[2:])[1 - k % 2 :: 2]
    return x


def basis(code, length):
    kind = code.count()
    code.seen.add(("wavelets" if length >= 8 else "plain", "cosines", "learnt")[kind])
    if kind < 2:
        return cosines(length).T if kind else wavelets(length)
    flags, rank = code.count(), code.count() + 1
    return packed_factor(code.levels([rank, length]), flags)


def transformed(code, known, free):
    mean, step, one, shift = code.reals(4)
    bases = [basis(code, length) for length in known.shape]
    levels = code.levels([own.shape[1] for own in bases])
    values = mean + tucker_tensor(
        step * np.where(abs(levels) > 1, levels + shift * np.sign(levels), one * levels), bases
    )
    (correction,) = code.reals(1)
    code.seen |= {"corrections"} if correction else set()
    return values + correction * code.levels(known.shape, known | free) if correction else values


def tile(code, extents, dtype):
    method = code.count()
    code.seen.add(("exact", "linear", "logarithmic")[method])
    if method == 0 and dtype.kind == "O":
        flat = Code(code.deflated("u1").tobytes())
        return np.array([flat.take(flat.count()).decode() for _ in range(math.prod(extents))], object).reshape(extents)
    if method == 0:
        return code.deflated(dtype).reshape(extents)
    shape = [length for length in extents if length > 1] or [1]
    shape = [math.prod(shape[:-4]), *shape[-4:]] if len(shape) > 5 else shape
    unit, least, most, scale, offset = code.reals(5)
    gaps, zeros = code.mask(shape), code.mask(shape)
    negative = method == 2 and code.mask(shape)
    field = np.full(shape, least)
    if least < most:
        decode = (predicted, transformed)[code.count()]
        code.seen.add(decode.__name__)
        field = np.clip(decode(code, zeros & (method == 1), gaps | zeros & (method == 2)), least, most)
    values = unit * np.where(zeros, 0, np.where(negative, -1, 1) * np.exp(field) if method == 2 else field)
    stored = (values - offset) / scale
    stored = stored.astype(dtype) if dtype.kind == "f" else np.floor(stored + 0.5).astype("i8").astype(dtype)
    code.marked(stored, gaps)
    code.marked(stored, code.mask(shape))
    assert code.at == len(code.data)
    return stored.reshape(extents)


def frame(data):
    assert data[:8] == b"Tenfold\n" and zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
    return json.loads(Code(data[8:]).deflated("u1").tobytes())


def windows(folder):
    index = frame((folder / "index").read_bytes())
    catalogue = Code((folder / f"{index['catalogue']}.catalogue").read_bytes())
    for _ in range(index["windows"]):
        head = catalogue.take(40)
        number, first, steps, length, checksum = struct.unpack("<Q4q", head)
        assert zlib.crc32(head[:32]) == checksum
        yield first, steps, frame(catalogue.take(length)), (folder / f"{number:016x}.window").read_bytes()


def tiles_of(entry, contents):
    file = Code(contents[entry.get("offset", 0) :])
    for place in entry["tiles"]:
        data = bytes.fromhex(place) if isinstance(place, str) else file.take(place[0])
        assert isinstance(place, str) or zlib.crc32(data) == place[1]
        yield data


def unpacked(items, entry):
    """As far as the tests' files need the conventions."""
    own = {
        name: np.array(typed["values"], typed["type"])[0]
        for name, typed in entry.get("attributes", {}).items()
        if "values" in typed
    }
    return np.where(
        items == own.get("_FillValue"), np.nan, items * own.get("scale_factor", 1) + own.get("add_offset", 0)
    )


def decoded(path, seen=None):
    """The stored items of each variable of NetCDF's own types. `seen` gains the kinds of code that were met."""
    index = frame(Path(path, "index").read_bytes())
    schema, result = index["schema"], {}
    for number, (first, steps, record, contents) in enumerate(windows(Path(path))):
        for name, own in record.get("variables", {}).items():
            entry = schema["variables"][name]
            if entry["type"] in schema["types"]:
                continue
            dtype = np.dtype({"char": "S1", "string": "O"}.get(entry["type"], entry["type"]))
            shape = [schema["dimensions"][dimension]["length"] for dimension in entry["dimensions"]]
            values = result.setdefault(name, np.zeros(shape, dtype)).reshape(shape or [1])
            is_time = [dimension == index.get("time") for dimension in entry["dimensions"]] or [False]
            spans = [
                (first, first + steps) if on else (0, length) for on, length in zip(is_time, values.shape, strict=True)
            ]
            cuts = [
                [(i, min(i + n, end)) for i in range(start, end, n)]
                for (start, end), n in zip(spans, own["tile"], strict=True)
            ]
            for box, data in zip(itertools.product(*cuts), tiles_of(own, contents), strict=True):
                target = values[tuple(slice(*ends) for ends in box)]
                extents, earlier = [end - start for start, end in box], index.get("earlier", {}).get(name, {})
                form = earlier["variable"] if number < earlier.get("windows", 0) else None
                items = tile(Code(data, seen), extents, np.dtype(form["type"]) if form else dtype)
                target[...] = (earlier["factor"] * unpacked(items, form) if form else items)[
                    tuple(map(slice, target.shape))
                ]
    return result
