"""The gold labels most likely wrong: those that `fast` finds least probable when it has not learned from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from qads.baselines.decoding import Probabilities
from qads.baselines.matchers.fast.matcher import FastMatcher
from qads.baselines.matchers.fast.turns import Conventions, Gold
from qads.baselines.model import Training, fingerprint
from qads.baselines.predictions import predict_batch
from qads.dataset.io.reports import Table
from qads.dataset.readers.corpus import as_records, only_sessions
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record, Session

_FOLDS = 3
# The matcher weighs only the last few questions. A link past them is rare, but that is no evidence against it.
_UNWEIGHED_LINK = 0.005
_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Doubt:
    """`probability` is what the model gives to the gold's label.

    A label reads Q, O, A3 for an answer to turn 3, or Q A3 for a question that also answers turn 3.
    """

    session: str
    turn: int
    gold: str
    suggested: str
    probability: float
    text: str


@dataclass
class Audit:
    """`sessions` are those with a doubt: `meta.audit.turns` names the turns, and `prediction` is the model's view."""

    doubts: list[Doubt]
    sessions: list[Session]
    audited: int
    left_out: int

    def to_json(self) -> dict[str, Any]:
        return {"audited": self.audited, "left_out": self.left_out, "doubts": list(map(asdict, self.doubts))}

    def tables(self) -> list[Table]:
        rows = [
            [
                d.session,
                str(d.turn),
                d.gold,
                d.suggested,
                f"{d.probability:.2%}",
                " ".join(d.text.split())[:_SHOWN_CHARACTERS],
            ]
            for d in self.doubts
        ]
        columns = ["Session", "Turn", "Gold", "Model", "Probability of the gold", "Text"]
        note = f"Turns in doubt: {len(rows):,}, in {self.audited:,} sessions. A3 is an answer to turn 3."
        left_out = f" Left out {self.left_out:,} sessions without complete gold." if self.left_out else ""
        return [Table("Gold labels most likely wrong", columns, rows, note + left_out)]


def audit(records: Iterable[Record], *, top: int = 100, seed: int = 0) -> Audit:
    """The `top` most doubtful turns, by cross-validation. Gold that a reviewer has settled is not doubted again."""
    sessions, left_out = [], 0
    for session in only_sessions(as_records(records), "audit"):
        if session.complete_gold:
            sessions.append(session)
        else:
            left_out += 1
    if len(sessions) < _FOLDS:
        raise DataError(f"audit needs at least {_FOLDS} sessions with complete gold; run `qads adjudicate` first")
    sessions.sort(key=lambda session: (fingerprint(session), session.id))
    conventions = Conventions.of(sessions)

    doubts: list[Doubt] = []
    predicted: dict[str, Record] = {}
    for fold in range(_FOLDS):
        others = [session for i, session in enumerate(sessions) if i % _FOLDS != fold]
        model = FastMatcher.fit("fast", others, [], Training(seed=seed))
        held = [session for session in sessions[fold::_FOLDS] if not meta.REVIEW.get(session.gold)]
        predicted.update((record.id, record) for record in predict_batch(model, False, held))
        for (group, linking), (_, detecting) in zip(model.probabilities(held, True), model.probabilities(held, False)):
            output = linking._replace(is_question=detecting.is_question)
            doubts += _doubts([held[i] for i in group], conventions, output, predicted)

    doubts = sorted(doubts, key=lambda doubt: (doubt.probability, doubt.session, doubt.turn))[:top]
    turns: dict[str, list[int]] = {}
    for doubt in doubts:
        turns.setdefault(doubt.session, []).append(doubt.turn)
    marked = [meta.AUDIT.added_to(predicted[id], {"turns": sorted(doubted)}) for id, doubted in turns.items()]
    return Audit(doubts, list(only_sessions(marked, "audit")), len(sessions), left_out)


def _doubts(
    sessions: Sequence[Session], conventions: Conventions, output: Probabilities, predicted: dict[str, Record]
) -> Iterator[Doubt]:
    """The turns where the model disagrees. `output` has detected questions, and links given the gold questions."""
    targets, asks = Gold(sessions, conventions), output.is_question
    linked = np.where(targets.answers < 0, 1 - np.bincount(output.answers, output.links, len(asks)), _UNWEIGHED_LINK)
    right = targets.answers[output.answers] == output.questions
    linked[output.answers[right]] = output.links[right]
    tagged = np.where(targets.asks, asks, 1 - asks)
    probabilities = iter((tagged * np.where(targets.link_known, linked, 1)).clip(0).tolist())
    for session in sessions:
        gold, prediction = session.complete_gold, predicted[session.id].prediction
        assert gold and prediction
        # Gold in which no question ever answers was labelled without that choice, and is not wrong for it.
        also_answers = gold.by in conventions.link_questions
        labels = zip(_labels(gold, also_answers), _labels(prediction, also_answers), probabilities)
        for turn, (ours, theirs, probability) in enumerate(labels):
            if ours != theirs:
                yield Doubt(session.id, turn, ours, theirs, round(probability, 6), session.turns[turn].text)


def _labels(labelling: Labelling, also_answers: bool) -> list[str]:
    labels = list(map(str, labelling.tags))
    for turn, question in labelling.all_links if also_answers else labelling.links:
        labels[turn] = f"Q A{question}" if labels[turn] == "Q" else f"A{question}"
    return labels
