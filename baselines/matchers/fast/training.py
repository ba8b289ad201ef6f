"""Training the matcher for one script, from nothing or on from other weights.

This is stacking: the networks are trained on out-of-fold encodings, so that they do not overrate the lexicon. They are
also trained on copies with the uncommon words replaced by unknown ones, so that they transfer to other domains.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qads.baselines.matchers.fast.features import pair_graph, turn_graph
from qads.baselines.matchers.fast.lexicon import Encoding, Lexicon, ngrams_of
from qads.baselines.matchers.fast.lexicon_training import fit_lexicon
from qads.baselines.matchers.fast.network import Batch, Graph, Network, ensemble
from qads.baselines.matchers.fast.turns import Gold, Turns
from qads.baselines.matchers.fast.weights import Weights
from qads.baselines.model import fingerprint
from qads.baselines.ngrams import Codes, Symbols, mix
from qads.dataset.io.progress import progress
from qads.schemas.errors import DataError
from qads.schemas.records import Session


class Hyperparameters(NamedTuple):
    networks: int
    width: int
    rounds: int
    epochs: float


DETECTORS = Hyperparameters(networks=2, width=32, rounds=2, epochs=12)
LINKERS = Hyperparameters(networks=3, width=36, rounds=2, epochs=16)

_FOLDS = 5
_TURNS_PER_BATCH = 300
_LEARNING_RATE, _FINE_TUNING_RATE = 0.004, 0.0007
_MIN_STEPS = 400
_COMMON_SYMBOLS = 60
_WORD_DROPOUT = 0.7
_STOCK_PHRASE = 10


class _View(NamedTuple):
    """A few sessions as one lexicon encodes them, with or without word dropout."""

    turns: Turns
    gold: Gold
    encoding: Encoding
    turn_nodes: Graph


def train_weights(script: str, sessions: Sequence[Session], start: Weights | None, seed: int) -> Weights:
    random = np.random.default_rng(seed)
    ordered = sorted(sessions, key=fingerprint)
    sessions = [ordered[i] for i in random.permutation(len(ordered))]
    with progress(f"Training on {script.capitalize()}", _FOLDS + 1 + DETECTORS.networks + LINKERS.networks) as advance:
        lexicon, views = _lexicon_and_views(script, sessions, start.lexicon if start else None, random, advance)

        batches = [Batch(view.turn_nodes, view.gold.asks, np.ones_like(view.gold.asks)) for view in views]
        batches += batches[::2]  # Questions are found by their words, so the plain views count twice.
        detectors = _networks(DETECTORS, batches, len(views), start.detectors if start else None, random, advance)

        batches = []
        for turns, gold, encoding, turn_nodes in views:
            for asks in gold.asks.astype(np.float32), ensemble(detectors, turn_nodes):
                a, q, graph = pair_graph(turns, encoding, turn_nodes, asks)
                batches.append(Batch(graph, gold.answers[a] == q, ~gold.asks[a]))
        if not start and not any(batch.targets.any() for batch in batches):
            raise DataError("the gold has no link to learn from")
        batches = [batch for batch in batches if len(batch.targets)]
        linkers = _networks(LINKERS, batches, len(views), start.linkers if start else None, random, advance)

    learned = frozenset(map(fingerprint, sessions)) | (start.learned if start else frozenset())
    # Through its stored form, so that the model gives the same links before and after it is saved.
    return Weights.from_arrays(script, Weights(script, lexicon, detectors, linkers, learned).to_arrays())


def _lexicon_and_views(
    script: str,
    sessions: Sequence[Session],
    start: Lexicon | None,
    random: np.random.Generator,
    advance: Callable[[int], None],
) -> tuple[Lexicon, list[_View]]:
    turns, gold = Turns(sessions, script), Gold(sessions)
    ngrams = ngrams_of(turns.symbols)
    codes, counts = np.unique(turns.symbols.codes, return_counts=True)
    common = codes[np.argsort(-counts, kind="stable")[:_COMMON_SYMBOLS]]
    sums = np.add.reduceat(mix(turns.symbols.codes), turns.symbols.bounds[:-1])
    views = []
    for fold in range(min(_FOLDS, len(sessions))):
        # Overlapping chats share turns, which would leak across the folds.
        in_fold = turns.session % _FOLDS == fold
        unseen = ~in_fold & ~np.isin(sums, sums[in_fold & (turns.symbols.lengths > _STOCK_PHRASE)])
        lexicon = fit_lexicon(ngrams, turns, gold, unseen, start)
        held = sessions[fold::_FOLDS]
        batch_of = np.cumsum([len(session.turns) for session in held]) // _TURNS_PER_BATCH
        for batch in np.unique(batch_of):
            some = [held[i] for i in np.flatnonzero(batch_of == batch)]
            few, wanted = Turns(some, script), Gold(some)
            for symbols in few.symbols, _drop_words(few.symbols, common, random):
                encoding = lexicon.encode(ngrams_of(symbols))
                views.append(_View(few, wanted, encoding, turn_graph(few, encoding)))
        advance(1)
    lexicon = fit_lexicon(ngrams, turns, gold, np.ones(turns.count, bool), start)
    advance(1)
    return lexicon, views


def _drop_words(symbols: Symbols, common: Codes, random: np.random.Generator) -> Symbols:
    """Replace most kinds of uncommon symbol, each by one unknown symbol throughout, so that overlaps stay."""
    codes = symbols.codes
    unknown = mix(codes + random.integers(2**32, dtype=np.uint32))
    hidden = (unknown < _WORD_DROPOUT * 2**32) & (codes > 127) & ~np.isin(codes, common)
    return Symbols(np.where(hidden, unknown | np.uint32(2**31), codes))


def _networks(
    settings: Hyperparameters,
    batches: list[Batch],
    views: int,
    start: list[Network] | None,
    random: np.random.Generator,
    advance: Callable[[int], None],
) -> list[Network]:
    steps = int(settings.epochs * views / 2)
    if start:
        networks, rate = [Network(network.layers) for network in start], _FINE_TUNING_RATE
    else:
        networks = [
            Network.untrained(batches[0].graph, settings.width, settings.rounds, random)
            for _ in range(settings.networks)
        ]
        steps, rate = max(steps, _MIN_STEPS), _LEARNING_RATE
    for network in networks if batches else []:
        network.fit(batches, steps, rate, random)
        advance(1)
    return networks
