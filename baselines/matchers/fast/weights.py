"""The matcher for one language: its lexicon and networks, how they are applied, and how they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qads.baselines.decoding import Probabilities
from qads.baselines.matchers.fast.cues import Cues
from qads.baselines.matchers.fast.lexicon import Lexicon, ngrams_of
from qads.baselines.matchers.fast.network import Network, ensemble
from qads.baselines.matchers.fast.pair_features import Candidates, pair_graph
from qads.baselines.matchers.fast.turn_features import narrow_convention, turn_graph
from qads.baselines.matchers.fast.turns import Conventions, Gold, Turns
from qads.baselines.model import Arrays
from qads.dataset.arrays import Floats32
from qads.schemas.records import Session

_LARGE_TABLES = "weights", "cue_table", "rarity", "vectors"


@dataclass
class Weights:
    """The detectors' outputs are whether a turn is a question, and if so whether it is a problem, and a ritual."""

    script: str
    lexicon: Lexicon
    detectors: list[Network]
    linkers: list[Network]
    candidates: Candidates
    learned: frozenset[str]

    def probabilities(self, sessions: Sequence[Session], use_gold: bool) -> Probabilities:
        turns = Turns(sessions, self.script)
        encoding = self.lexicon.encode(ngrams_of(turns.symbols))
        turn_nodes = turn_graph(turns, encoding, narrow_convention(turns, encoding))
        asks, problems, rituals = ensemble(self.detectors, turn_nodes).T
        if use_gold:
            asks = Gold(sessions, Conventions()).asks.astype(np.float32)
        pairs = pair_graph(turns, encoding, turn_nodes, asks, self.candidates)
        answers, questions = pairs.ends
        return Probabilities(asks, answers, questions, ensemble(self.linkers, pairs)[:, 0], problems, rituals)

    def to_arrays(self) -> Arrays:
        lexicon = self.lexicon
        arrays: Arrays = {name: getattr(lexicon, name) for name in ("weights", "biases", "rarity", "vectors")}
        arrays |= {f"cue_{name}": array for name, array in lexicon.cues._asdict().items()}
        for job, networks in ("detectors", self.detectors), ("linkers", self.linkers):
            for i, layers in enumerate(zip(*(network.layers for network in networks))):
                arrays[f"{job}{i}"] = np.array(layers)
        arrays |= {name: arrays[name].astype(np.float16) for name in _LARGE_TABLES}
        return arrays | {
            "known": np.packbits(lexicon.known),
            "frequent": lexicon.frequent.astype(np.int32),
            "candidates": np.array(self.candidates, np.int32),
            "learned": np.array(sorted(int(digest, 16) for digest in self.learned), np.int64),
        }

    @classmethod
    def from_arrays(cls, script: str, arrays: Arrays) -> Self:
        def floats(name: str) -> Floats32:
            return arrays[name].astype(np.float32)

        def networks(job: str) -> list[Network]:
            depth = sum(name.startswith(job) for name in arrays)
            return [Network(layers) for layers in zip(*(arrays[f"{job}{i}"] for i in range(depth)))]

        lexicon = Lexicon(
            known=np.unpackbits(arrays["known"]).astype(bool),
            weights=floats("weights"),
            biases=floats("biases"),
            cues=Cues(*(floats(f"cue_{name}") for name in Cues._fields)),
            rarity=floats("rarity"),
            frequent=arrays["frequent"].astype(int),
            vectors=floats("vectors"),
        )
        learned = frozenset(f"{digest:012x}" for digest in arrays["learned"].tolist())
        limits = Candidates(*arrays["candidates"].tolist())
        return cls(script, lexicon, networks("detectors"), networks("linkers"), limits, learned)
