"""What two records are compared by: their shingles, and a hash and a MinHash signature that stand for them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.schemas.records import Record, Session

PERMUTATIONS = 120
# In bytes of UTF-8: 33 Han characters or 100 letters. In less, one changed word makes another question.
_SHORTEST_NEAR = 100
_FIRST_WIDE = 0x2E80
_PADDING = "\0" * 4
_ODD = np.uint64(0x9E3779B97F4A7C15)
# Not from numpy's generators, whose streams may change: a split must come out the same in later years.
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"qads").digest(4 * PERMUTATIONS), "<u4") | 1

FINGERPRINT = np.dtype([("exact", "<u8"), ("long", "?"), ("signature", "<u2", PERMUTATIONS)])
Fingerprints = NDArray[np.void]

_FOLDED = np.arange(0x10000, dtype=np.uint32)
_FOLDED[0xFF01:0xFF5F] -= 0xFEE0  # Full-width letters, digits and punctuation.
_FOLDED[ord("。")] = ord(".")
_FOLDED[[*b"\t\n\r", 0xA0, 0x3000]] = ord(" ")


class Shingles(NamedTuple):
    """Sorted hashes of all that a record says, and of what is said by all but its most talkative role."""

    whole: NDArray[np.uint32]
    quieter: NDArray[np.uint32]


def fingerprints(texts: Sequence[str]) -> Fingerprints:
    """One for the `whole_text` of each record."""
    prints = np.zeros(len(texts), FINGERPRINT)
    if not texts:
        return prints
    codes, starts = _characters(texts)
    ends = [*starts[1:], len(codes)]
    digests = (hashlib.blake2b(codes[a:b].tobytes(), digest_size=8).digest() for a, b in zip(starts, ends))
    prints["exact"] = np.frombuffer(b"".join(digests), "<u8")
    prints["long"] = np.add.reduceat((codes > 1) + 2 * (codes >= _FIRST_WIDE), starts) >= _SHORTEST_NEAR
    hashes = _hashes(codes)
    # Padding takes the hash of its text's first shingle, which changes no minimum.
    hashes = np.where(codes == 0, np.repeat(hashes[starts], ends - starts), hashes)
    permuted = np.empty_like(hashes)
    for column, multiplier in enumerate(_MULTIPLIERS):
        least = np.minimum.reduceat(np.multiply(hashes, multiplier, out=permuted), starts)
        prints["signature"][:, column] = least & 0xFFFF
    return prints


def shingles(record: Record) -> Shingles:
    codes, starts = _characters([whole_text(record), _quieter_text(record)])
    hashes, cut = _hashes(codes), starts[1]
    return Shingles(np.unique(hashes[:cut][codes[:cut] > 0]), np.unique(hashes[cut:][codes[cut:] > 0]))


def overlap(one: Shingles, other: Shingles) -> float:
    """The Jaccard index, or less if either's quieter side is not in the other.

    Two customers who were sent the same long canned answer share most of their text, and are not duplicates.
    """
    shared = len(np.intersect1d(one.whole, other.whole, assume_unique=True))
    shares = [shared / (len(one.whole) + len(other.whole) - shared)]
    for this, that in (one, other), (other, one):
        if len(this.quieter):
            shares.append(len(np.intersect1d(this.quieter, np.concatenate(that))) / len(this.quieter))
    return min(shares)


def whole_text(record: Record) -> str:
    """The turns, or the title and description, with U+0001 between them."""
    if isinstance(record, Session):
        return "\1".join(record.texts)
    return f"{record.title}\1{record.description}" if record.title or record.description else "".join(record.texts)


def _quieter_text(record: Record) -> str:
    if not isinstance(record, Session):
        return ""
    said: Counter[str] = Counter()
    for turn in record.turns:
        said[turn.role] += len(turn.text)
    talker = said.most_common(1)[0][0]
    return "\1".join(turn.text for turn in record.turns if turn.role != talker)


def _characters(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The code points of all the texts, without case, width or spaces, each padded with zeros; and their starts."""
    joined = "".join(text.replace("\0", "") + _PADDING for text in texts).lower()
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
    codes = np.where(codes < len(_FOLDED), _FOLDED.take(codes, mode="clip"), codes)
    codes = codes[codes != ord(" ")]
    last_pads = np.flatnonzero(codes == 0)[len(_PADDING) - 1 :: len(_PADDING)]
    return codes, np.concatenate([[0], last_pads[:-1] + 1])


def _hashes(codes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The shingle that starts at each character: three long in Chinese, and five in an alphabet, which says less."""
    padded = np.concatenate([codes, np.zeros(len(_PADDING), np.uint32)]).astype(np.uint64)
    first, second, third, fourth, fifth = (padded[i : i + len(codes)] for i in range(5))
    three = (first << 42 | second << 21 | third) * _ODD
    mixed = np.where(first >= _FIRST_WIDE, three, (three ^ (fourth << 21 | fifth)) * _ODD)
    return ((mixed ^ mixed >> 32) * _ODD >> 32).astype(np.uint32)
