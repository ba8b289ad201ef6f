"""What the learned segmenter looks at: in a clause, in two clauses that may repeat each other, and in a link."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qads.baselines.segmenters.clauses import KINDS_OF_QUESTION, Clause
from qads.baselines.segmenters.languages import PARTS_OF_SPEECH, language
from qads.baselines.segmenters.rules import rule_tags
from qads.baselines.segmenters.similarity import Floats, bigrams, common_lengths, cosines, coverage
from qads.schemas.rules import Tag

Indices = NDArray[np.intp]

CUES = list(language("chinese").cues)
_OF_CONTEXT = """runs_on stops first_person other_party condition contrast addition consequence cause now past wish
negation feeling opinion example amount digit bracket refers unsure fact background intensity done"""
_OF_QUESTION = """runs_on why what_to_do refers first_person condition addition consequence alternative question_word
how_much"""
_OF_REPEAT = "question_word yes_or_no particle why what_to_do refers addition alternative condition"


class PostFeatures:
    """A post's clauses, measured once for all three steps."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses
        self.place = np.arange(len(clauses))
        self.sentence = np.array([clause.sentence for clause in clauses])
        self.title = np.array([clause.in_title for clause in clauses])
        self.length = np.array([clause.length for clause in clauses])
        self.topic = np.array([sum(clause.topic.values()) for clause in clauses])
        self.cues = np.array([[cue in clause.cues for cue in CUES] for clause in clauses], float)
        self.word_cover = coverage([clause.topic for clause in clauses])
        self.unit_cover = coverage([clause.topic_units for clause in clauses])
        self.cosine = cosines([clause.topic_units for clause in clauses])
        self.others = 1 - np.eye(len(clauses))

    def cue(self, names: str) -> Floats:
        return self.cues[:, [CUES.index(name) for name in names.split()]]

    def of_tags(self) -> Floats:
        rules = np.array(rule_tags(self.clauses))
        substance = np.array([clause.substance for clause in self.clauses])
        own = np.column_stack([rules == "Q", self.cue("mark question_word yes_or_no alternative soft_particle why")])
        goes_on = np.append(np.diff(self.sentence) == 0, False)[:, None]
        asks_in_sentence = np.bincount(self.sentence, self.cue("mark")[:, 0])[self.sentence] > 0
        return np.column_stack(
            [
                self.cues,
                rules == "Q",
                rules == "O",
                np.roll(own, -1, axis=0) * goes_on,
                np.roll(own * goes_on, 1, axis=0),
                asks_in_sentence,
                (rules == "Q") & asks_in_sentence,
                goes_on,
                self.title,
                self.place == self.place[-1],
                np.log(self.length),
                np.log1p(self.topic),
                substance / self.length,
                substance == 0,
                (self.cosine * self.others * (rules == "Q")).max(axis=1),
            ]
        )

    def of_repeats(self, tags: Sequence[Tag | None], first: Indices, second: Indices) -> Floats:
        """A row for each pair of clauses with one tag, the first before the second."""
        labels = np.array(tags)
        asks, alike = labels == "Q", (labels[:, None] == labels) * self.others
        sizes = np.array([len(clause.units) or 1 for clause in self.clauses])
        common = common_lengths([clause.units for clause in self.clauses])
        pair_cover = coverage([bigrams(clause) for clause in self.clauses])
        likeness = (self.cosine + common / np.sqrt(np.outer(sizes, sizes))) * alike / 2
        across = likeness * (self.title[:, None] != self.title)
        kinds = self.cue(" ".join(sorted(KINDS_OF_QUESTION)) + " what_to_do")
        open_ended = self.cue("question_word")[:, 0]
        both_ways = [
            np.sort([matrix[first, second], matrix[second, first]], axis=0).T
            for matrix in (
                self.word_cover,
                self.unit_cover,
                pair_cover,
                common / sizes[:, None],
                np.log1p((1 - self.unit_cover) * self.topic[:, None]),
            )
        ]
        from_title = self.title[first] & ~self.title[second]
        asked_before = np.cumsum(asks & ~self.title)
        neighbours = np.pad(likeness, 1)
        return np.column_stack(
            [
                *both_ways,
                self.cosine[first, second],
                likeness[first, second] - likeness.max(axis=1)[first],
                likeness[first, second] - likeness.max(axis=1)[second],
                likeness[first, second] - across.max(axis=1)[first],
                np.maximum(neighbours[first, second], neighbours[first + 2, second + 2]),
                asks[first],
                from_title,
                from_title & asks[first],
                (from_title & asks[first]) / np.maximum(1, asked_before[second]),
                (from_title & asks[first]) / max(1, asked_before[-1]),
                asks[first] / max(1, asks.sum()),
                self.sentence[first] == self.sentence[second],
                np.log(second - first),
                (kinds[first] * kinds[second]).any(axis=1),
                (kinds[first] != kinds[second]).any(axis=1),
                open_ended[first] != open_ended[second],
                np.log1p(self.topic[first]),
                np.log1p(self.topic[second]),
                self.cue(_OF_REPEAT)[second] * asks[second, None],
            ]
        )

    def of_keeping(self, tags: Sequence[Tag | None]) -> Floats:
        """A row for each clause. Of two that repeat each other, the difference of their rows says which stays."""
        asks = np.array(tags) == "Q"
        own = [np.log(self.length), np.log1p(self.topic), self.title, self.title & asks, self.place / len(asks)]
        return np.column_stack([*own, self.cue("mark refers")])

    def of_links(self, tags: Sequence[Tag | None], kept: Indices, source: Indices, target: Indices) -> Floats:
        """A row for each clause that a question may need. A clause also stands wherever a repeat of it stood."""
        labels, stays = np.array(tags), kept == self.place
        asks, states = (labels == "Q") & stays, (labels == "C") & stays
        repeats = np.bincount(kept, minlength=len(kept)) > 1
        asked, stated = np.cumsum(labels == "Q"), np.cumsum(labels == "C")
        ahead = self.place - self.place[:, None]

        def best(matrix: NDArray[Any]) -> Floats:
            """For each link, the highest value between any repeat of the clause and any repeat of the question."""
            merged = np.array(matrix, float)
            for clause in np.flatnonzero(~stays):
                merged[kept[clause]] = np.maximum(merged[kept[clause]], merged[clause])
            for clause in np.flatnonzero(~stays):
                merged[:, kept[clause]] = np.maximum(merged[:, kept[clause]], merged[:, clause])
            return merged[source, target]

        def nearness(steps: NDArray[Any]) -> Floats:
            return np.where(steps > 0, 1 / np.maximum(steps, 1), 0)

        related = self.cosine * self.others
        rare = np.array([max(clause.topic.values(), default=0) for clause in self.clauses])
        nouns = np.array([sum(word.weight for word in clause.words if word.noun) for clause in self.clauses])
        parts = np.array([[any(w.part == p for w in c.words) for p in PARTS_OF_SPEECH] for c in self.clauses])
        opens = np.append(True, np.diff(self.sentence) > 0)
        rank = np.cumsum(states)
        told_before = (self.unit_cover * (ahead < 0) * stays).max(axis=1)
        of_clause = np.column_stack(
            [
                np.log(self.length),
                np.log1p(self.topic),
                np.log1p(nouns),
                self.topic / self.length,
                self.topic - self.topic[states].mean() if states.any() else self.topic,
                rare,
                self.title,
                self.title & (self.title.sum() == 1),
                repeats,
                opens,
                states & (rank == 1),
                states & ~self.title & (np.cumsum(states & ~self.title) == 1),
                rank / max(1, rank[-1]),
                related.sum(axis=1) / max(1, len(kept) - 1),
                related.max(axis=1),
                told_before,
                (related * self.title).max(axis=1),
                (related * (labels == "Q")).max(axis=1),
                parts,
                self.cue(_OF_CONTEXT),
            ]
        )
        of_question = np.column_stack(
            [
                np.log(self.length),
                np.log1p(self.topic),
                np.log1p(nouns),
                self.title,
                repeats,
                opens,
                np.cumsum(asks) == 1,
                np.cumsum(asks) == asks.sum(),
                (self.word_cover[self.title].max(axis=0, initial=0)) * ~self.title,
                self.cue(_OF_QUESTION),
            ]
        )
        # The counts are capped, or a very long post would be far outside anything that was learned.
        of_post = [np.log1p(min(states.sum(), 30)), np.log1p(min(asks.sum(), 8))]
        of_post += [self.cue("first_person").mean(), self.cue("why").max()]
        questions_on = asked - asked[:, None]
        return np.column_stack(
            [
                asks[source],
                source < target,
                nearness(target - source),
                best(nearness(ahead)),
                best(nearness(-ahead)),
                best(nearness(questions_on)),
                best((ahead < 0) * nearness(1 - questions_on)),
                best((ahead > 0) * nearness(1 + stated - stated[:, None])),
                best(nearness(self.sentence - self.sentence[:, None] + 1)),
                self.sentence[source] == self.sentence[target],
                best(self.sentence == self.sentence[:, None]),
                self.word_cover[source, target],
                self.word_cover[target, source],
                self.unit_cover[source, target],
                self.unit_cover[target, source],
                best(self.cosine),
                self.cosine[source, target] - (related * asks).max(axis=1)[source],
                self.cosine[source, target] - (related * states).max(axis=1)[target],
                np.log1p((1 - self.unit_cover[source, target]) * self.topic[source]),
                of_clause[source],
                of_question[target],
                np.tile(of_post, (len(source), 1)),
            ]
        )
