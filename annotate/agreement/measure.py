"""Measure agreement: score the ratings of a corpus or of a table."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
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
    ModelFigures,
    Overall,
    PairFigures,
    PostDistance,
    RecordFigures,
    SessionDistance,
    Subject,
)
from qads.annotate.agreement.link_f1 import LinkCounts, LinkF1
from qads.annotate.agreement.report import Agreement
from qads.annotate.agreement.resampling import Resampling
from qads.annotate.agreement.study import Panel, Study, Tables
from qads.annotate.disputes import Labeller
from qads.annotate.ratings import Ratings
from qads.dataset.metrics.bootstrap import RESAMPLES
from qads.dataset.metrics.statistics import DISTANCES
from qads.dataset.readers.corpus import as_records
from qads.dataset.readers.tables.ratings import Rating
from qads.schemas.records import Record

_NOBODY = "nothing was labelled by two annotators"
_NO_LINKS = {
    "sessions": "no turn was tagged A by two annotators",
    "posts": "no link was possible under the tags of two annotators",
    "ratings": "a ratings table has no links",
}


def measure_agreement(
    records: Iterable[Record] | Iterable[Rating], *, resamples: int = RESAMPLES, seed: int = 0
) -> Agreement:
    """How far the annotators of sessions, of posts or of a ratings table agree. Reviews and gold are not counted.

    Models are compared with the people, in `by_model`, and are left out of every other figure.
    """
    resampling = Resampling(resamples, seed)
    study = Study(_ratings_or_records(records))
    disputed_by = {name: [record for *_, record in ranked] for name, ranked in study.panel.disputed_by.items()}
    return Agreement(_figures(study, resampling), [record for *_, record in study.panel.disputed], disputed_by)


def _ratings_or_records(given: Any) -> Iterable[Record] | Iterable[Rating]:
    if isinstance(given, Iterator):
        head = list(islice(given, 1))
        given = chain(head, given)
    else:
        head = list(islice(given, 1)) if isinstance(given, Collection) else []
    return given if head and isinstance(head[0], Rating) else as_records(given)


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


class _Built(NamedTuple):
    """Records are renumbered by `rank`, the order of their ids, so that the order of the input changes no interval."""

    rank: list[int]
    tags: Ratings
    links: Ratings
    also_answers: Ratings
    link_counts: LinkCounts

    @classmethod
    def of(cls, tables: Tables) -> "_Built":
        rank = np.argsort([tables.units[name] for name in sorted(tables.units)])
        built = (builder.build() for builder in (tables.tags, tables.links, tables.also_answers))
        tags, links, also_answers = (replace(ratings, record=rank[ratings.record]) for ratings in built)
        return cls(rank.tolist(), tags, links, also_answers, tables.link_counts.build(rank))

    def among(self, suggested: bool) -> "_Built":
        return self._replace(
            tags=self.tags.where(self.tags.suggested == suggested),
            links=self.links.where(self.links.suggested == suggested),
            link_counts=self.link_counts.where(self.link_counts.suggested == 2 * suggested),
        )

    def headline(self, of: Subject, resampling: Resampling) -> Headline:
        tags, links = (Coefficients(ratings, resampling, {}) for ratings in (self.tags, self.links))
        return _Scores(tags, links, LinkF1(self.link_counts, resampling)).headline(of)


def _figures(study: Study, resampling: Resampling) -> Figures:
    of, panel = study.of, study.panel
    built = _Built.of(panel.tables)
    labels = sorted(built.tags.labels, key=_label_order if of == "ratings" else "QACO".index)
    scores = _Scores(
        Coefficients(built.tags, resampling, {label: [label] for label in labels}),
        Coefficients(built.links, resampling, _distance_groups(built.links.labels) if of == "sessions" else {}),
        LinkF1(built.link_counts, resampling),
    )
    by_suggestion = None
    if panel.tables.suggested:
        by_suggestion = BySuggestion(*(built.among(suggested).headline(of, resampling) for suggested in (False, True)))
    order, by_annotator = [built.tags.labels.index(label) for label in labels], _by_annotator(panel, scores)
    figures = Figures(
        **vars(scores.headline(of)),
        also_answers=_also_answers(built.also_answers, resampling),
        of=of,
        between="people" if study.kind == Labeller.PERSON else "models",
        records=study.records,
        labellings=study.labellings,
        model_labelled=study.model_labelled,
        resampled=of if of != "ratings" else "sessions" if panel.compared else "items",
        by_suggestion=by_suggestion,
        by_model={name: _of_model(tables, of, resampling) for name, tables in sorted(panel.models.items())},
        by_tag=scores.tags.by_set(),
        by_distance=_by_distance(of, scores),
        confusion=Confusion(labels, scores.tags.confusion()[np.ix_(order, order)].tolist()),
        by_annotator=by_annotator,
        worst_annotator=_worst(by_annotator),
        pairs=_pairs(panel, scores),
        by_session=_by_session(panel, built.rank, scores),
        resamples=resampling.resamples,
        seed=resampling.seed,
    )
    return _without_annotators(figures) if panel.anonymous else figures


def _without_annotators(figures: Figures) -> Figures:
    """Cohen's kappa, and every figure of one annotator, needs to know who gave each rating."""
    return replace(
        figures,
        tags=replace(figures.tags, cohen=None),
        by_tag={tag: replace(found, cohen=None) for tag, found in figures.by_tag.items()},
        by_session=[replace(found, tags=replace(found.tags, cohen=None)) for found in figures.by_session],
        by_annotator={},
        worst_annotator=None,
        pairs=[],
    )


def _also_answers(ratings: Ratings, resampling: Resampling) -> Overall | None:
    if True not in ratings.labels:
        return None
    return Coefficients(ratings, resampling, {}).overall("no turn was tagged Q by two", "every verdict is {}")


def _of_model(tables: Tables, of: Subject, resampling: Resampling) -> ModelFigures:
    built = _Built.of(tables)
    headline = built.headline(of, resampling)
    if of == "ratings":  # An item is there once for each person who rated it.
        headline = replace(headline, compared=tables.tags.distinct_items())
    return ModelFigures(**vars(headline), suggested=tables.suggested)


def _by_distance(of: Subject, scores: _Scores) -> dict[str, SessionDistance | PostDistance]:
    f1s = dict(zip(DISTANCES, scores.f1.by_distance()))
    if of == "posts":
        return {name: PostDistance(link_f1=f1) for name, f1 in f1s.items()}
    return {name: SessionDistance(**vars(found), link_f1=f1s[name]) for name, found in scores.links.by_set().items()}


def _by_annotator(panel: Panel, scores: _Scores) -> dict[str, AnnotatorFigures]:
    count = len(panel.annotators)
    tags, links, f1s = scores.tags.by_annotator(count), scores.links.by_annotator(count), scores.f1.by_annotator(count)
    return {
        name: AnnotatorFigures(panel.labelled[name], tags[number], links[number], f1s[number])
        for name, number in sorted(panel.annotators.items())
    }


def _pairs(panel: Panel, scores: _Scores) -> list[PairFigures]:
    names, links, f1s = list(panel.annotators), scores.links.by_pair(), scores.f1.by_pair()
    pairs = [
        PairFigures(sorted(names[number] for number in pair), tags, links.get(pair, Cohen()), f1s.get(pair))
        for pair, tags in scores.tags.by_pair().items()
    ]
    return sorted(pairs, key=lambda pair: pair.annotators)


def _by_session(panel: Panel, rank: list[int], scores: _Scores) -> list[RecordFigures]:
    if not panel.compared:
        return []
    tags, links, f1s = scores.tags.by_record(), scores.links.by_record(), scores.f1.by_record()
    return [
        RecordFigures(tags=tags[unit], links=links.get(unit, Kappas()), link_f1=f1s.get(unit), **compared._asdict())
        for number, compared in panel.compared.items()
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
