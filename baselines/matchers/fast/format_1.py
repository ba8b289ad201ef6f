"""Reading the weights of model format 1: they are those of format 2 with zeros for every later head and feature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.baselines.matchers.fast.lexicon import Head
from qads.baselines.model import Arrays

_HEADS = 10
_TURN_COLUMNS, _PAIR_COLUMNS, _SUMMARY_COLUMNS = 33, 43, 9
_LATER_TURN_COLUMNS, _LATER_PAIR_COLUMNS = 37, 13
_CUE_WEIGHTS, _CUE_BIAS = [0.4] * 12 + [-0.4] * 4, -3
_CANDIDATES = 6, 0


def upgraded(old: Arrays) -> Arrays:
    known = np.count_nonzero(np.hstack([old["weights"], old["cues"]]), axis=1) > 0
    known[0] = False
    rows = np.r_[0, np.flatnonzero(known)]
    later_heads = len(Head) - _HEADS
    is_asks = np.array([head is Head.ASKS for head in Head])
    *_, output_weights, output_biases = (f"detectors{i}" for i in range(sum("detectors" in name for name in old)))

    # The linker's inputs are a pair's columns, then those of its answer and of its question.
    pair, *turns = np.split(old["linkers0"], np.cumsum([_PAIR_COLUMNS, _TURN_COLUMNS + _SUMMARY_COLUMNS]), axis=1)
    inputs = [_padded(pair, _LATER_PAIR_COLUMNS, 1)]
    inputs += [_padded(np.roll(turn, _SUMMARY_COLUMNS, axis=1), _LATER_TURN_COLUMNS, 1) for turn in turns]
    return old | {
        "known": np.packbits(known),
        "weights": _padded(old["weights"][rows], later_heads, 1),
        "biases": _padded(old["biases"], later_heads, 0),
        "cue_table": old["cues"][rows],
        "cue_weights": np.outer(_CUE_WEIGHTS, is_asks),
        "cue_biases": _CUE_BIAS * is_asks,
        "candidates": np.array(_CANDIDATES),
        "detectors0": _padded(old["detectors0"], _LATER_TURN_COLUMNS, 1),
        output_weights: _padded(old[output_weights], 2, 2),
        output_biases: _padded(old[output_biases], 2, 1),
        "linkers0": np.concatenate(inputs, axis=1),
    }


def _padded(array: NDArray[Any], zeros: int, axis: int) -> NDArray[Any]:
    return np.pad(array, [(0, zeros * (i == axis)) for i in range(array.ndim)])
