"""The matcher for one script: its lexicon and networks, how they are applied, and how they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qads.baselines.decoding import Probabilities
from qads.baselines.matchers.fast.features import pair_graph, turn_graph
from qads.baselines.matchers.fast.lexicon import Lexicon, ngrams_of
from qads.baselines.matchers.fast.network import Network, ensemble
from qads.baselines.matchers.fast.turns import Gold, Turns
from qads.baselines.model import Arrays
from qads.schemas.records import Session

_QUANTISATION_LEVELS = 64


@dataclass
class Weights:
    script: str
    lexicon: Lexicon
    detectors: list[Network]
    linkers: list[Network]
    learned: frozenset[str]

    def probabilities(self, sessions: Sequence[Session], use_gold: bool) -> Probabilities:
        turns = Turns(sessions, self.script)
        encoding = self.lexicon.encode(ngrams_of(turns.symbols))
        turn_nodes = turn_graph(turns, encoding)
        asks = Gold(sessions).asks.astype(np.float32) if use_gold else ensemble(self.detectors, turn_nodes)
        pairs = pair_graph(turns, encoding, turn_nodes, asks)
        return Probabilities(asks, pairs.answers, pairs.questions, ensemble(self.linkers, pairs.graph))

    def to_arrays(self) -> Arrays:
        """In half precision, and the large tables rounded further, so that they pack well."""
        arrays: Arrays = self.lexicon._asdict()
        arrays |= {
            name: np.round(arrays[name] * _QUANTISATION_LEVELS) / _QUANTISATION_LEVELS + 0
            for name in ("weights", "cues", "vectors")
        }
        for job, networks in ("detectors", self.detectors), ("linkers", self.linkers):
            for i, layers in enumerate(zip(*(network.layers for network in networks))):
                arrays[f"{job}{i}"] = np.array(layers)
        arrays = {
            name: array.astype(np.float16) if array.dtype.kind == "f" else array for name, array in arrays.items()
        }
        return arrays | {"learned": np.array(sorted(int(digest, 16) for digest in self.learned), np.int64)}

    @classmethod
    def from_arrays(cls, script: str, arrays: Arrays) -> Self:
        wide: Arrays = {
            name: array.astype(np.float32) if array.dtype.kind == "f" else array for name, array in arrays.items()
        }

        def networks(job: str) -> list[Network]:
            depth = sum(name.startswith(job) for name in wide)
            return [Network(layers) for layers in zip(*(wide[f"{job}{i}"] for i in range(depth)))]

        lexicon = Lexicon(*(wide[name] for name in Lexicon._fields))
        learned = frozenset(f"{digest:012x}" for digest in arrays["learned"].tolist())
        return cls(script, lexicon, networks("detectors"), networks("linkers"), learned)
