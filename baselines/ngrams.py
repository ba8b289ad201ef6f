"""Hashed n-grams of many texts at once, over arrays of code points.

Stored weights are indexed by these hashes: a change here is a change of the model format.
"""

import string
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qads.dataset.arrays import Bools, Ints

Codes = NDArray[np.uint32]

_START, _END, _SPACE = 2, 3, 32
_FIRST_CJK = 0x2E80
_MULTIPLIER = np.uint32(0x9E3779B1)


class Symbols:
    """Texts as one run of characters or words. Each opens with a start mark and closes with an end mark."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self.bounds: Ints = np.append(np.flatnonzero(codes == _START), len(codes))
        self.lengths: Ints = np.diff(self.bounds)

    @cached_property
    def owners(self) -> Ints:
        """The text that each symbol belongs to."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def hashes(self, longest: int, bits: int) -> NDArray[np.int32]:
        """For each symbol, the buckets of the 1- to `longest`-grams that start there; bucket 0 past a text's end."""
        buckets = np.zeros((len(self.codes), longest), np.int32)
        state = np.zeros_like(self.codes)
        for n in range(longest):
            later = self.codes[n:]
            state = mix(state[: len(later)] + later)
            buckets[: len(later), n] = state >> np.uint32(32 - bits)
        for n in range(1, longest):
            buckets[self.bounds[1:] - n, n:] = 0
        return buckets

    def counts(self, longest: int = 3, bits: int = 18, damping: float = 0.5) -> csr_array:
        """A row of n-gram counts for each text, divided by its length to the power `damping`.

        A bucket may stand twice in a row, which is right for products; `sum_duplicates` merges them.
        """
        buckets = self.hashes(longest, bits).ravel()
        values = np.repeat(self.lengths.astype(np.float32) ** -damping, self.lengths * longest)
        values[buckets == 0] = 0
        bounds = (self.bounds * longest).astype(np.int32)
        return csr_array((values, buckets, bounds), shape=(len(self.lengths), 2**bits))


def characters(texts: Sequence[str]) -> Symbols:
    """Characters without spaces, case or width, with digits in Chinese, and with a run of one mark as one mark."""
    codes = _fold(texts)
    codes = codes[codes != _SPACE]
    digits = (codes >= ord("0")) & (codes <= ord("9"))
    codes[digits] = _code_points("零一二三四五六七八九")[codes[digits] - ord("0")]
    return Symbols(_without_repeated_marks(codes))


def words(texts: Sequence[str]) -> Symbols:
    """Runs of letters and digits, in lower case. Each mark, and each Chinese character, is a symbol of its own."""
    codes = _without_repeated_marks(_fold([text.lower().replace(" n't", "n't") for text in texts]))
    letter = _letters().take(codes, mode="clip")
    starts = np.flatnonzero(~(letter & np.roll(letter, 1)))
    place = np.arange(len(codes), dtype=np.uint32)
    place -= np.repeat(place[starts], np.diff(starts, append=len(codes)))
    # Each letter is hashed with its place in the word. The sums may wrap around, and their differences are still right.
    sums = np.cumsum(mix(codes + (place << np.uint32(16))), dtype=np.uint32)
    hashes = np.diff(sums[starts - 1], append=sums[-1:]) | np.uint32(2**31)  # No word can then be taken for a mark.
    symbols = np.where(letter[starts], hashes, codes[starts])
    return Symbols(symbols[symbols != _SPACE])


def mix(values: Codes) -> Codes:
    """Scramble 32-bit numbers, so that their top bits serve as a hash."""
    values = values * _MULTIPLIER
    values ^= values >> np.uint32(15)
    return values * _MULTIPLIER


def _code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _fold(texts: Sequence[str]) -> Codes:
    codes = _code_points("  ".join(["", *texts, ""]))[1:-1]
    codes = np.where(codes < 2**16, _folding().take(codes, mode="clip"), codes)
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) + 2
    ends = np.cumsum(sizes)
    codes[ends - sizes], codes[ends - 1] = _START, _END
    return codes


@cache
def _folding() -> Codes:
    table = np.arange(2**16, dtype=np.uint32)
    table[0xFF01:0xFF5F] -= 0xFF01 - ord("!")
    table[[*range(_SPACE), 0x85, 0xA0, *range(0x2000, 0x2010), 0x2028, 0x2029, 0x202F, 0x3000, 0xFEFF]] = _SPACE
    table[_code_points("。｡…、“”‘’【】—〜﹖")] = _code_points("...,\"\"''[]-~?")
    table[(table >= ord("A")) & (table <= ord("Z"))] += 32
    return table


def _is_mark(codes: Codes) -> Bools:
    marks = np.zeros(129, bool)
    marks[_code_points(string.punctuation)] = True
    return marks.take(codes, mode="clip")


@cache
def _letters() -> Bools:
    """Whether each code point can be part of a word. The last entry stands for all higher ones."""
    codes = np.arange(_FIRST_CJK + 1, dtype=np.uint32)
    return (codes < _FIRST_CJK) & (codes > _SPACE) & ~_is_mark(codes)


def _without_repeated_marks(codes: Codes) -> Codes:
    repeats = np.flatnonzero(codes == np.roll(codes, 1))
    return np.delete(codes, repeats[_is_mark(codes[repeats])])
