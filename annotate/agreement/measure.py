"""Measure agreement: gather the ratings of a corpus or of a table in one pass, then score them."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qads.annotate.agreement.breakdowns import Coefficients
from qads.annotate.agreement.figures import (
    AnnotatorFigures,
    BySuggestion,
    Cohen,
    Confusion,
    Figures,
    Headline,
    Kappas,
    PairFigures,
    PostDistance,
    RecordFigures,
    SessionDistance,
    Subject,
)
from qads.annotate.agreement.link_f1 import Drawn, LinkCountsBuilder, LinkF1
from qads.annotate.agreement.report import Agreement
from qads.annotate.agreement.resampling import Resampling
from qads.annotate.disputes import by_model, disputed_turns, opinions
from qads.annotate.ratings import RatingsBuilder, link_ratings, tag_ratings
from qads.dataset.metrics.bootstrap import RESAMPLES
from qads.dataset.metrics.statistics import DISTANCES
from qads.dataset.readers.tables.ratings import Rating
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Record, kind_of

_DISPUTED = 10
_NOBODY = "nothing was labelled by two annotators"
_NO_LINKS = {
    "sessions": "no turn was tagged A by two annotators",
    "posts": "no link was possible under the tags of two annotators",
    "ratings": "a ratings table has no links",
}


def measure_agreement(
    records: Iterable[Record] | Iterable[Rating], *, resamples: int = RESAMPLES, seed: int = 0
) -> Agreement:
    """How far the annotators of sessions, of posts or of a ratings table agree. Reviews and gold are not counted."""
    study = _Study()
    for given in records:
        study.add_rating(given) if isinstance(given, Rating) else study.add_record(given)
    disputed = [record for *_, record in study.disputed]
    return Agreement(study.figures(Resampling(resamples, seed)), disputed)


class _Scores(NamedTuple):
    tags: Coefficients
    links: Coefficients
    f1: LinkF1

    def headline(self, of: Subject) -> Headline:
        rated = self.tags.ratings
        no_links = _NO_LINKS[of] if len(rated.item) or of == "ratings" else _NOBODY
        same_links = "every answer is at distance {}" if of == "sessions" else "every possible link got one verdict"
        return Headline(
            tags=self.tags.overall(_NOBODY, "every rating is {}"),
            links=self.links.overall(no_links, same_links),
            link_f1=self.f1.overall(),
            link_f1_interval=self.f1.interval(),
            compared=len(rated.raters if of == "ratings" else np.unique(rated.record)),
        )


class _Study:
    def __init__(self) -> None:
        self.of: Subject = "sessions"
        self.records = self.suggested = self.model_labelled = 0
        self.tags, self.links, self.link_counts = RatingsBuilder(), RatingsBuilder(), LinkCountsBuilder()
        self.annotators: dict[str, int] = {}
        self.labelled: Counter[str] = Counter()
        self.sessions: dict[int, tuple[str, int | None, int | None]] = {}  # The id, turns and disputed turns.
        self.disputed: list[tuple[int, str, int, Record]] = []
        self.items: dict[tuple[str, str], int] = {}
        self.units: dict[tuple[str, str], int] = {}  # What is resampled, by name.

    def add_rating(self, rating: Rating) -> None:
        self.of = "ratings"
        unit = self.units.setdefault((rating.session, "" if rating.session else rating.item), len(self.units))
        item = self.items.setdefault((rating.session, rating.item), len(self.items))
        self.tags.add(unit, self._annotator(rating.annotator), [item], [rating.label])
        self.records = len(self.items)
        if rating.session:
            self.sessions[unit] = rating.session, None, None

    def add_record(self, record: Record) -> None:
        of = kind_of(record)
        if self.records and of != self.of:
            raise DataError(f"record {record.id}: sessions and posts are mixed; give each kind by itself")
        self.of, self.records = of, self.records + 1
        labellings = {self._annotator(labelling.by): labelling for labelling in opinions(record)}
        self.model_labelled += sum(map(by_model, labellings.values()))
        if len(labellings) < 2:
            return
        number = self.units[record.id, str(self.records)] = len(self.units)
        drawn = []
        for annotator, labelling in labellings.items():
            self.suggested += (suggested := bool(meta.SUGGESTION.get(labelling)))
            self.tags.add(number, annotator, *tag_ratings(labelling), suggested)
            self.links.add(number, annotator, *link_ratings(record, labelling), suggested)
            drawn.append(Drawn(annotator, labelling.links, labelling.tags, suggested))
        self.link_counts.add(number, sorted(drawn))
        disputed = len(disputed_turns(record))
        self.sessions[number] = record.id, len(record.texts), disputed
        if disputed:
            insort(self.disputed, (-disputed, record.id, number, record))
            del self.disputed[_DISPUTED:]

    def _annotator(self, name: str) -> int:
        self.labelled[name] += 1
        return self.annotators.setdefault(name, len(self.annotators))

    def figures(self, resampling: Resampling) -> Figures:
        # Records are resampled in the order of their ids, so that the order of the input changes no interval.
        rank = np.argsort([self.units[name] for name in sorted(self.units)])
        built = self.tags.build(), self.links.build()
        tags, links = (replace(ratings, record=rank[ratings.record]) for ratings in built)
        link_counts = self.link_counts.build(rank)
        labels = sorted(tags.labels, key=_label_order if self.of == "ratings" else "QACO".index)
        scores = _Scores(
            Coefficients(tags, resampling, {label: [label] for label in labels}),
            Coefficients(links, resampling, _distance_groups(links.labels) if self.of == "sessions" else {}),
            LinkF1(link_counts, resampling),
        )

        def among(suggested: bool) -> Headline:
            return _Scores(
                Coefficients(tags.where(tags.suggested == suggested), resampling, {}),
                Coefficients(links.where(links.suggested == suggested), resampling, {}),
                LinkF1(link_counts.where(link_counts.suggested == 2 * suggested), resampling),
            ).headline(self.of)

        order, by_annotator = [tags.labels.index(label) for label in labels], self._by_annotator(scores)
        return Figures(
            **vars(scores.headline(self.of)),
            of=self.of,
            records=self.records,
            labellings=self.labelled.total(),
            model_labelled=self.model_labelled,
            resampled=self.of if self.of != "ratings" else "sessions" if self.sessions else "items",
            by_suggestion=BySuggestion(among(False), among(True)) if self.suggested else None,
            by_tag=scores.tags.by_set(),
            by_distance=self._by_distance(scores),
            confusion=Confusion(labels, scores.tags.confusion()[np.ix_(order, order)].tolist()),
            by_annotator=by_annotator,
            worst_annotator=_worst(by_annotator),
            pairs=self._pairs(scores),
            by_session=self._by_session(rank.tolist(), scores),
            resamples=resampling.resamples,
            seed=resampling.seed,
        )

    def _by_distance(self, scores: _Scores) -> dict[str, SessionDistance | PostDistance]:
        f1s = dict(zip(DISTANCES, scores.f1.by_distance()))
        if self.of == "posts":
            return {name: PostDistance(link_f1=f1) for name, f1 in f1s.items()}
        return {
            name: SessionDistance(**vars(found), link_f1=f1s[name]) for name, found in scores.links.by_set().items()
        }

    def _by_annotator(self, scores: _Scores) -> dict[str, AnnotatorFigures]:
        count = len(self.annotators)
        tags, links, f1s = (
            scores.tags.by_annotator(count),
            scores.links.by_annotator(count),
            scores.f1.by_annotator(count),
        )
        return {
            name: AnnotatorFigures(self.labelled[name], tags[number], links[number], f1s[number])
            for name, number in sorted(self.annotators.items())
        }

    def _pairs(self, scores: _Scores) -> list[PairFigures]:
        names, links, f1s = list(self.annotators), scores.links.by_pair(), scores.f1.by_pair()
        pairs = [
            PairFigures(sorted(names[number] for number in pair), tags, links.get(pair, Cohen()), f1s.get(pair))
            for pair, tags in scores.tags.by_pair().items()
        ]
        return sorted(pairs, key=lambda pair: pair.annotators)

    def _by_session(self, rank: list[int], scores: _Scores) -> list[RecordFigures]:
        if not self.sessions:
            return []
        tags, links, f1s = scores.tags.by_record(), scores.links.by_record(), scores.f1.by_record()
        return [
            RecordFigures(name, tags[unit], links.get(unit, Kappas()), f1s.get(unit), turns=turns, disputed=disputed)
            for number, (name, turns, disputed) in self.sessions.items()
            if (unit := rank[number]) in tags
        ]


def _distance_groups(distances: list[int]) -> dict[str, list[int]]:
    return {name: [d for d in distances if DISTANCES[min(d, len(DISTANCES)) - 1] == name] for name in DISTANCES}


def _label_order(label: str) -> tuple[Any, ...]:
    return (0, len(label), label) if label.isdecimal() else (1, label.casefold())


def _worst(by_annotator: dict[str, AnnotatorFigures]) -> str | None:
    """Of two annotators, or two who tie, neither can be told to be the worse."""
    ranked = sorted((figures.standing, name) for name, figures in by_annotator.items() if figures.standing <= 1)
    return ranked[0][1] if len(ranked) > 2 and ranked[0][0] < ranked[1][0] else None
