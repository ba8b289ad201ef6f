"""Training the matcher for one script, from nothing or on from other weights.

The networks learn from what a lexicon makes of sessions that it has not seen, so that they trust it only as far as
it deserves. They also learn from copies with the subject's words disguised, so that they cope with other subjects.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qads.baselines.matchers.fast.features import pair_rows, turn_rows
from qads.baselines.matchers.fast.lexicon import Lexicon, Reading, grams_of
from qads.baselines.matchers.fast.lexicon_training import learn_lexicon
from qads.baselines.matchers.fast.network import Lesson, Network, Rows, consensus
from qads.baselines.matchers.fast.turns import Truth, Turns
from qads.baselines.matchers.fast.weights import Weights
from qads.baselines.model import fingerprint
from qads.baselines.ngrams import Codes, Symbols, mix
from qads.dataset.io.progress import progress
from qads.schemas.errors import DataError
from qads.schemas.records import Session


class Plan(NamedTuple):
    networks: int
    width: int
    rounds: int
    epochs: float


DETECTORS = Plan(networks=2, width=32, rounds=2, epochs=12)
LINKERS = Plan(networks=3, width=36, rounds=2, epochs=16)

_FOLDS = 5
_TURNS_A_LESSON = 300
_RATE, _ADAPTING_RATE = 0.004, 0.0007
_FEWEST_STEPS = 400
_COMMON_SYMBOLS = 60
_DISGUISED = 0.7
_STOCK_PHRASE = 10


class _View(NamedTuple):
    """A few sessions as one lexicon reads them, plain or disguised."""

    turns: Turns
    truth: Truth
    reading: Reading
    described: Rows


def train_weights(script: str, sessions: Sequence[Session], start: Weights | None, seed: int) -> Weights:
    random = np.random.default_rng(seed)
    ordered = sorted(sessions, key=fingerprint)
    sessions = [ordered[i] for i in random.permutation(len(ordered))]
    with progress(f"Training on {script.capitalize()}", _FOLDS + 1 + DETECTORS.networks + LINKERS.networks) as advance:
        lexicon, views = _lexicon_and_views(script, sessions, start.lexicon if start else None, random, advance)

        lessons = [Lesson(view.described, view.truth.asks, np.ones_like(view.truth.asks)) for view in views]
        lessons += lessons[::2]  # Questions are found by their words, so the plain views count twice.
        detectors = _networks(DETECTORS, lessons, len(views), start.detectors if start else None, random, advance)

        lessons = []
        for turns, truth, reading, described in views:
            for asks in truth.asks.astype(np.float32), consensus(detectors, described):
                a, q, rows = pair_rows(turns, reading, described, asks)
                lessons.append(Lesson(rows, truth.answers[a] == q, ~truth.asks[a]))
        if not start and not any(lesson.true.any() for lesson in lessons):
            raise DataError("the gold has no link to learn from")
        lessons = [lesson for lesson in lessons if len(lesson.true)]
        linkers = _networks(LINKERS, lessons, len(views), start.linkers if start else None, random, advance)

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
    turns, truth = Turns(sessions, script), Truth(sessions)
    grams = grams_of(turns.symbols)
    codes, counts = np.unique(turns.symbols.codes, return_counts=True)
    common = codes[np.argsort(-counts, kind="stable")[:_COMMON_SYMBOLS]]
    sums = np.add.reduceat(mix(turns.symbols.codes), turns.symbols.bounds[:-1])
    views = []
    for fold in range(min(_FOLDS, len(sessions))):
        # Overlapping chats share turns, which a lexicon must not know by heart when it meets them.
        in_fold = turns.session % _FOLDS == fold
        unseen = ~in_fold & ~np.isin(sums, sums[in_fold & (turns.symbols.lengths > _STOCK_PHRASE)])
        lexicon = learn_lexicon(grams, turns, truth, unseen, start)
        held = sessions[fold::_FOLDS]
        lesson_of = np.cumsum([len(session.turns) for session in held]) // _TURNS_A_LESSON
        for lesson in np.unique(lesson_of):
            some = [held[i] for i in np.flatnonzero(lesson_of == lesson)]
            few, wanted = Turns(some, script), Truth(some)
            for symbols in few.symbols, _disguise(few.symbols, common, random):
                reading = lexicon.read(grams_of(symbols))
                views.append(_View(few, wanted, reading, turn_rows(few, reading)))
        advance(1)
    lexicon = learn_lexicon(grams, turns, truth, np.ones(turns.count, bool), start)
    advance(1)
    return lexicon, views


def _disguise(symbols: Symbols, common: Codes, random: np.random.Generator) -> Symbols:
    """Replace most kinds of uncommon symbol, each by one unknown symbol throughout, so that overlaps stay."""
    codes = symbols.codes
    unknown = mix(codes + random.integers(2**32, dtype=np.uint32))
    hidden = (unknown < _DISGUISED * 2**32) & (codes > 127) & ~np.isin(codes, common)
    return Symbols(np.where(hidden, unknown | np.uint32(2**31), codes))


def _networks(
    plan: Plan,
    lessons: list[Lesson],
    views: int,
    start: list[Network] | None,
    random: np.random.Generator,
    advance: Callable[[int], None],
) -> list[Network]:
    steps = int(plan.epochs * views / 2)
    if start:
        networks, rate = [Network(network.layers) for network in start], _ADAPTING_RATE
    else:
        networks = [Network.untrained(lessons[0].rows, plan.width, plan.rounds, random) for _ in range(plan.networks)]
        steps, rate = max(steps, _FEWEST_STEPS), _RATE
    for network in networks if lessons else []:
        network.learn(lessons, steps, rate, random)
        advance(1)
    return networks
