"""A decoder of format version 2, written from docs/packing.md in Python's own integers."""

import itertools
import json
import math
import zlib

import numpy as np
from reference import model_tensor, tucker_tensor


class Bits:
    def __init__(self, words):
        self.words = itertools.chain(map(int, words), itertools.repeat(0))
        self.range, self.code = 2**64 - 1, next(self.words) << 32 | next(self.words)
        self.contexts = {}

    def refill(self):
        if self.range < 2**32:
            self.range, self.code = self.range << 32, self.code << 32 | next(self.words)

    def adaptive(self, *context):
        chance, seen = self.contexts.get(context, (32768, 0))
        bound = (self.range >> 16) * chance
        bit = self.code >= bound
        self.code, self.range = (self.code - bound, self.range - bound) if bit else (self.code, bound)
        step = 2 ** int(math.log2(seen + 2))
        chance += -math.ceil((chance - 16) / step) if bit else math.ceil((65520 - chance) / step)
        self.contexts[context] = chance, min(seen + 1, 510)
        self.refill()
        return bit

    def plain(self, count):
        value = 0
        for _ in range(count):
            self.range >>= 1
            bit = self.code >= self.range
            self.code -= bit * self.range
            value = 2 * value + bit
            self.refill()
        return value


def class_of(mean):
    mean = mean + 16 if mean < 16 else mean
    octave = mean.bit_length() - 1
    return (min(octave, 14), mean >> (octave - 1) & 1), max(0, octave - 13)


def read_magnitude(bits, places, mean):
    kind, shift = class_of(mean)
    high = 0
    while high < 14 and bits.adaptive(*(("promised", places) if places and not high else ("more", kind, high))):
        high += 1
    if high == 14:
        length = 0
        while length < 62 and bits.adaptive("escape", length):
            length += 1
        high += 2**length + bits.plain(length) - 1
    return (high << shift) + bits.plain(shift)


def read_row(bits, predictions, skipped):
    """Its levels, and the magnitudes that later rows go by."""
    length = len(skipped)
    known = len(predictions)
    expected = [sum(means[k] for means in predictions) for k in range(length)]
    weight = 192 // (3 * known + 2) if known else 0
    running = expected[0] // known if known else 4096
    row, magnitudes = [0] * length, [0] * length
    for first in range(0, length, 16):
        group = range(first, min(first + 16, length))
        total = sum(weight * expected[k] + (64 - known * weight) * running for k in group) >> 6
        promised = total < 4096
        if promised and not bits.adaptive("occupied", class_of(total)[0]):
            running >>= 1
            continue
        for k in group:
            mean = (weight * expected[k] + (64 - known * weight) * running) >> 6
            if skipped[k]:
                magnitudes[k] = mean
                continue
            size = read_magnitude(bits, promised * (group.stop - k), mean)
            row[k] = -size if size and bits.plain(1) else size
            promised = promised and size == 0
            magnitudes[k] = min(size, 2**44) << 12
            running = (3 * running + magnitudes[k]) >> 2
    return row, magnitudes


def read_bits(bits, rows):
    def before(place, axis):
        return (
            place[axis] > 0
            and place[-1] < rows.shape[-1]
            and rows[(*place[:axis], place[axis] - 1, *place[axis + 1 :])] == 1
        )

    nearest = [axis for axis in reversed(range(rows.ndim - 1)) if rows.shape[axis] > 1][:4]
    for place in np.ndindex(rows.shape):
        *index, k = place
        in_row = [k >= back and rows[(*index, k - back)] == 1 for back in (1, 2)]
        ahead = [before((*index, k + 1), axis) for axis in nearest[:1]]
        rows[place] = bits.adaptive(*in_row, *ahead, *(before(place, axis) for axis in nearest))


def read_levels(bits, shape, is_real, skipped=False):
    long = [mode for mode, length in enumerate(shape) if length >= 32]
    row_mode = long[-1] if long else max(range(len(shape)), key=lambda mode: (shape[mode], mode))
    levels = np.zeros(shape)
    rows = np.moveaxis(levels, row_mode, -1)
    skips = np.moveaxis(np.broadcast_to(skipped, shape), row_mode, -1)
    if is_real and bits.plain(1):
        read_bits(bits, rows)
        return levels
    means = {}
    for index in np.ndindex(rows.shape[:-1]):
        keys = [(axis, index[axis + 1 :]) for axis in range(len(index))]
        rows[index], row = read_row(bits, [means[key] for key in keys if index[key[0]]], skips[index])
        m = [row[0], *row, row[-1]]
        smooth = [(m[k] + 2 * m[k + 1] + m[k + 2]) >> 2 for k in range(len(row))]
        for key in keys:
            memory = min(index[key[0]], 2)
            earlier = means.get(key, smooth)
            means[key] = [((2**memory - 1) * a + b) >> memory for a, b in zip(earlier, smooth, strict=True)]
    return levels


def coded_tensor(words):
    """Its values, and its flags."""
    words = words.astype("<u4")
    order, dtype, flags, count = map(int, words[:4])
    step, one, shift = np.frombuffer(words[4:10].tobytes(), "<f8")
    at = 10 + order + count * (2 * order + 2)
    assert zlib.crc32(words[:at]) == words[at]
    result = np.zeros(words[10 : 10 + order], complex if dtype >= 2 else float)
    for *box, length, checksum in words[10 + order : at].reshape(count, 2 * order + 2).tolist():
        piece, at = words[at + 1 : at + 1 + length], at + length
        assert zlib.crc32(piece) == checksum
        bits, place = Bits(piece), tuple(slice(a, a + n) for a, n in zip(box[::2], box[1::2], strict=True))
        for unit in (1, 1j)[: 1 + (dtype >= 2)]:
            levels = read_levels(bits, box[1::2], dtype < 2)
            result[place] += unit * step * np.where(abs(levels) > 1, levels + shift * np.sign(levels), one * levels)
    assert at + 1 == len(words)
    return result, flags


def cosines(length):
    """A row for each wave."""
    k, i = np.ogrid[:length, :length]
    return np.sqrt((2 - (k == 0)) / length) * np.cos(np.pi * k * (2 * i + 1) / (2 * length))


def packed_factor(levels, flags):
    rank, length = levels.shape
    vectors = np.eye(rank, length, dtype=levels.dtype)
    for j in reversed(range(rank)):
        normal = np.concatenate([np.zeros(j), levels[j, : length - j]])
        if normal.any():
            normal[j] += np.linalg.norm(normal) * (normal[j] / abs(normal[j]) if normal[j] else 1)
            normal /= np.linalg.norm(normal)
            vectors -= 2 * np.outer(vectors @ normal.conj(), normal)
    return (vectors @ cosines(length) if flags else vectors).T


def decoded(path):
    with np.load(path) as file:
        parts = json.loads(str(file["meta"]))["parts"]
        if "packed" in parts:
            core = coded_tensor(file["packed_core"])[0]
            factors = [packed_factor(*coded_tensor(file[f"packed_factor_{n}"])) for n in range(core.ndim)]
            values = tucker_tensor(core, factors)
        else:
            values = model_tensor(path)
        if "scaling" in parts:
            values = file["offset"] + file["scale"] * values
        if "corrections" in parts:
            values = values + coded_tensor(file["corrections"])[0]
        return np.where(coded_tensor(file["mask"])[0] != 0, np.nan, values) if "mask" in parts else values
