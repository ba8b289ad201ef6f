"""Training the matcher for one language, from nothing or by fine-tuning other weights.

This is stacking: the networks are trained on out-of-fold encodings, so that they do not overrate the lexicon. They are
also trained on variants of the sessions, and with word dropout, so that they transfer to other domains.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from qads.baselines.matchers.fast.lexicon import Encoding, Lexicon, ngrams_of
from qads.baselines.matchers.fast.lexicon_training import fit_lexicon
from qads.baselines.matchers.fast.network import Batch, Graph, Network, ensemble
from qads.baselines.matchers.fast.pair_features import Candidates, pair_graph
from qads.baselines.matchers.fast.turn_features import narrow_convention, turn_graph
from qads.baselines.matchers.fast.turns import Conventions, Gold, Turns
from qads.baselines.matchers.fast.variants import variant
from qads.baselines.matchers.fast.weights import Weights
from qads.baselines.model import fingerprint
from qads.baselines.ngrams import Codes, Symbols, mix
from qads.dataset.arrays import Floats32
from qads.dataset.io.progress import progress
from qads.schemas.errors import DataError
from qads.schemas.records import Session


class Hyperparameters(NamedTuple):
    networks: int
    width: int
    rounds: int
    epochs: float


class _Schedule(NamedTuple):
    learning_rate: float
    share_of_epochs: float
    min_steps: int


DETECTORS = Hyperparameters(networks=2, width=32, rounds=2, epochs=8)
LINKERS = Hyperparameters(networks=2, width=32, rounds=2, epochs=6)

_FOLDS = 4
_TURNS_PER_BATCH = 300
_FROM_NOTHING = _Schedule(learning_rate=0.004, share_of_epochs=1, min_steps=400)
_FINE_TUNING = _Schedule(learning_rate=0.002, share_of_epochs=1, min_steps=0)
_TRANSFER = _Schedule(learning_rate=0.0015, share_of_epochs=0.4, min_steps=400)
_COMMON_SYMBOLS = 60
_WORD_DROPOUT = 0.7
_STOCK_PHRASE = 10
# The lexicon is also trained on the variant of one session in so many. English has less data, and gains from more.
_VARIANT_EVERY = {"chinese": 3, "english": 1}


class _View(NamedTuple):
    """A few sessions as a lexicon that was not trained on them encodes them."""

    turns: Turns
    gold: Gold
    encoding: Encoding
    turn_nodes: Graph


def train_weights(script: str, sessions: Sequence[Session], start: Weights | None, seed: int) -> Weights:
    """The networks see no words, so a `start` of another language still gives them; the lexicon is then new."""
    own = start if start and start.script == script else None
    schedule = _FINE_TUNING if own else _TRANSFER if start else _FROM_NOTHING
    random = np.random.default_rng(seed)
    ordered = sorted(sessions, key=fingerprint)
    sessions = [ordered[i] for i in random.permutation(len(ordered))]
    with progress(f"Training on {script.capitalize()}", _FOLDS + 1 + DETECTORS.networks + LINKERS.networks) as advance:
        folds = _Folds(script, sessions, own.lexicon if own else None, seed)
        views = []
        for fold in range(min(_FOLDS, len(sessions))):
            views += folds.views(fold, folds.lexicon(fold), random)
            advance(1)
        lexicon = folds.lexicon(None)
        advance(1)
        batches = _detector_batches(views)
        detectors = _networks(DETECTORS, batches, start.detectors if start else [], schedule, random, advance)
        limits = Candidates()
        if not (Conventions.of(sessions).link_questions or (own and own.candidates.of_question)):
            limits = limits._replace(of_question=0)
        batches = _linker_batches(views, detectors, limits)
        if not own and not any(batch.targets.any() for batch in batches):
            raise DataError("the gold has no link to learn from")
        linkers = _networks(LINKERS, batches, start.linkers if start else [], schedule, random, advance)

    learned = frozenset(map(fingerprint, sessions)) | (start.learned if start else frozenset())
    weights = Weights(script, _rounded(lexicon), detectors, linkers, limits, learned)
    # Through its stored form, so that the model gives the same links before and after it is saved.
    return Weights.from_arrays(script, weights.to_arrays())


class _Folds:
    def __init__(self, script: str, sessions: Sequence[Session], start: Lexicon | None, seed: int) -> None:
        draw = Random(seed)
        self._script, self._sessions, self._start = script, sessions, start
        self._conventions = Conventions.of(sessions)
        self._variants = [variant(session, script, draw) for session in sessions]
        every = _VARIANT_EVERY[script]
        both = [*sessions, *self._variants[::every]]
        self._turns, self._gold = Turns(both, script), Gold(both, self._conventions)
        self._fold = np.r_[: len(sessions), : len(sessions) : every][self._turns.session] % _FOLDS
        self._ngrams = ngrams_of(self._turns.symbols)
        codes, counts = np.unique(self._turns.symbols.codes, return_counts=True)
        self._common = codes[np.argsort(-counts, kind="stable")[:_COMMON_SYMBOLS]]

    def lexicon(self, held_out: int | None) -> Lexicon:
        symbols, held = self._turns.symbols, self._fold == held_out
        # Overlapping chats share turns, which would leak across the folds.
        digests = np.add.reduceat(mix(symbols.codes), symbols.bounds[:-1])
        chosen = ~held & ~np.isin(digests, digests[held & (symbols.lengths > _STOCK_PHRASE)])
        return fit_lexicon(self._ngrams, self._turns, self._gold, chosen, self._start)

    def views(self, fold: int, lexicon: Lexicon, random: np.random.Generator) -> list[_View]:
        """The fold's sessions in batches: as they are, as variants, and with word dropout."""
        held, variants = self._sessions[fold::_FOLDS], self._variants[fold::_FOLDS]
        batch_of = np.cumsum([len(session.turns) for session in held]) // _TURNS_PER_BATCH
        views = []
        for batch in np.unique(batch_of):
            for source, dropout in (held, False), (variants, False), (held, True):
                sessions = [source[i] for i in np.flatnonzero(batch_of == batch)]
                turns, gold = Turns(sessions, self._script), Gold(sessions, self._conventions)
                symbols = _drop_words(turns.symbols, self._common, random) if dropout else turns.symbols
                encoding = lexicon.encode(ngrams_of(symbols))
                narrow = ~gold.problems_known & bool(self._conventions.list_problems)
                if self._start:
                    narrow = narrow_convention(turns, encoding)
                views.append(_View(turns, gold, encoding, turn_graph(turns, encoding, narrow)))
        return views


def _rounded(lexicon: Lexicon) -> Lexicon:
    """With few distinct values in the large tables, so that they pack well."""

    def rounded(table: Floats32, steps: int) -> Floats32:
        # Adding zero turns -0 into 0.
        return (np.round(table * steps) / steps + 0).astype(np.float32)

    cues = lexicon.cues._replace(table=rounded(lexicon.cues.table, 16))
    return replace(lexicon, weights=rounded(lexicon.weights, 32), cues=cues, vectors=rounded(lexicon.vectors, 8))


def _drop_words(symbols: Symbols, common: Codes, random: np.random.Generator) -> Symbols:
    """Replace most kinds of uncommon symbol, each by one unknown symbol throughout, so that overlaps stay."""
    codes = symbols.codes
    unknown = mix(codes + random.integers(2**32, dtype=np.uint32))
    hidden = (unknown < _WORD_DROPOUT * 2**32) & (codes > 127) & ~np.isin(codes, common)
    return Symbols(np.where(hidden, unknown | np.uint32(2**31), codes))


def _detector_batches(views: list[_View]) -> list[Batch]:
    batches = []
    for _, gold, _, turn_nodes in views:
        kind_known = gold.asks & gold.problems_known
        targets = np.column_stack([gold.asks, gold.problems, gold.rituals])
        batches.append(Batch(turn_nodes, targets, np.column_stack([np.ones_like(kind_known), kind_known, kind_known])))
    # Questions are found by their words, so the sessions as they are count twice.
    return batches + batches[::3]


def _linker_batches(views: list[_View], detectors: list[Network], limits: Candidates) -> list[Batch]:
    batches = []
    for turns, gold, encoding, turn_nodes in views:
        for asks in gold.asks.astype(np.float32), ensemble(detectors, turn_nodes)[:, 0]:
            pairs = pair_graph(turns, encoding, turn_nodes, asks, limits)
            answers, questions = pairs.ends
            if len(answers):
                targets = gold.answers[answers] == questions
                batches.append(Batch(pairs, targets[:, None], gold.link_known[answers, None]))
    return batches


def _networks(
    settings: Hyperparameters,
    batches: list[Batch],
    start: list[Network],
    schedule: _Schedule,
    random: np.random.Generator,
    advance: Callable[[int], None],
) -> list[Network]:
    steps = max(int(settings.epochs * schedule.share_of_epochs * len(batches)), schedule.min_steps)
    networks = [Network(network.layers) for network in start] or [
        Network.untrained(batches[0], settings.width, settings.rounds, random) for _ in range(settings.networks)
    ]
    for network in networks if batches else []:
        network.fit(batches, steps, schedule.learning_rate, random)
        advance(1)
    return networks
