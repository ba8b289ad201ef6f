"""The matcher for one script: its lexicon and networks, how they are applied, and how they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qads.baselines.decoding import Beliefs
from qads.baselines.matchers.fast.features import pair_rows, turn_rows
from qads.baselines.matchers.fast.lexicon import Lexicon, grams_of
from qads.baselines.matchers.fast.network import Network, consensus
from qads.baselines.matchers.fast.turns import Truth, Turns
from qads.baselines.model import Arrays
from qads.schemas.records import Session

_STEPS = 64


@dataclass
class Weights:
    script: str
    lexicon: Lexicon
    detectors: list[Network]
    linkers: list[Network]
    learned: frozenset[str]

    def beliefs(self, sessions: Sequence[Session], use_gold: bool) -> Beliefs:
        turns = Turns(sessions, self.script)
        reading = self.lexicon.read(grams_of(turns.symbols))
        described = turn_rows(turns, reading)
        asks = Truth(sessions).asks.astype(np.float32) if use_gold else consensus(self.detectors, described)
        pairs = pair_rows(turns, reading, described, asks)
        return Beliefs(asks, pairs.answers, pairs.questions, consensus(self.linkers, pairs.rows))

    def to_arrays(self) -> Arrays:
        """In half precision, and the large tables rounded further, so that they pack well."""
        arrays: Arrays = self.lexicon._asdict()
        arrays |= {name: np.round(arrays[name] * _STEPS) / _STEPS + 0 for name in ("weights", "cues", "vectors")}
        for job, networks in ("detectors", self.detectors), ("linkers", self.linkers):
            for i, layers in enumerate(zip(*(network.layers for network in networks))):
                arrays[f"{job}{i}"] = np.array(layers)
        arrays = {name: each.astype(np.float16) if each.dtype.kind == "f" else each for name, each in arrays.items()}
        return arrays | {"learned": np.array(sorted(int(each, 16) for each in self.learned), np.int64)}

    @classmethod
    def from_arrays(cls, script: str, arrays: Arrays) -> Self:
        wide: Arrays = {
            name: each.astype(np.float32) if each.dtype.kind == "f" else each for name, each in arrays.items()
        }

        def networks(job: str) -> list[Network]:
            depth = sum(name.startswith(job) for name in wide)
            return [Network(layers) for layers in zip(*(wide[f"{job}{i}"] for i in range(depth)))]

        lexicon = Lexicon(*(wide[name] for name in Lexicon._fields))
        learned = frozenset(f"{each:012x}" for each in arrays["learned"].tolist())
        return cls(script, lexicon, networks("detectors"), networks("linkers"), learned)
