"""One row for each question, with its answers joined in order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from qads.dataset.pairs.session_view import SessionView
from qads.schemas import meta
from qads.schemas.errors import UsageError

COLUMNS = ("session", "question", "answer", "asker", "question_turn", "answer_turns", "source", "score")

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class QaRows:
    """Which questions get a row, and which fields of `meta` go with them. `dropped` counts the others by reason."""

    asker: str | None = None
    min_score: float = 0
    keep_unanswered: bool = False
    rituals: bool = True
    meta: tuple[str, ...] = ()
    dropped: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"--min-score must be from 0 to 1, not {self.min_score}")

    @property
    def meta_columns(self) -> dict[str, str]:
        """The field that each further column holds. One that shares a name with a column of ours keeps `meta.`."""
        fields = [name.removeprefix("meta.") for name in self.meta]
        return {f"meta.{name}" if name in COLUMNS else name: name for name in fields}

    def of(self, session: SessionView) -> Iterator[Row]:
        """A row's score is the lowest among its question and the answers that it keeps. Gold has none."""
        labelling, roles, texts = session.labelling, session.roles, session.texts
        if labelling is None:
            return
        scores = labelling.scores if session.source == "prediction" else None
        unwanted = () if self.rituals else meta.RITUALS.get(labelling) or ()
        further = self.meta_columns if self.meta else {}
        answers: dict[int, list[int]] = {turn: [] for turn, tag in enumerate(labelling.tags) if tag == "Q"}
        for answer, question in labelling.all_links:
            answers.setdefault(question, []).append(answer)
        for question, linked in sorted(answers.items()):
            sure = [turn for turn in linked if scores[turn] >= self.min_score] if scores and self.min_score else linked
            if self.asker is not None and roles[question] != self.asker:
                self.dropped["questions of other roles"] += 1
            elif question in unwanted:
                self.dropped["ritual questions"] += 1
            elif not linked and not self.keep_unanswered:
                self.dropped["unanswered questions"] += 1
            elif (scores and scores[question] < self.min_score) or not (sure or self.keep_unanswered):
                self.dropped["questions under the score"] += 1
            else:
                if len(sure) < len(linked):
                    self.dropped["answers under the score"] += len(linked) - len(sure)
                row = {
                    "session": session.id,
                    "question": texts[question],
                    "answer": "\n".join([texts[turn] for turn in sure]),
                    "asker": roles[question],
                    "question_turn": question,
                    "answer_turns": sure,
                    "source": session.source,
                    "score": min([scores[turn] for turn in (question, *sure)]) if scores else None,
                }
                for column, name in further.items():
                    row[column] = session.meta.get(name, (session.turns[question].meta or {}).get(name))
                yield row
