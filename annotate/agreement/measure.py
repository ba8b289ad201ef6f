"""Measure agreement: gather the ratings of a corpus or of a table in one pass, then score them."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from qads.annotate.agreement.breakdowns import Coefficients, LinkF1
from qads.annotate.agreement.report import Agreement, Figures, standing
from qads.annotate.agreement.resampling import Resampling
from qads.annotate.disputes import by_model, disputed_turns, opinions
from qads.annotate.ratings import Ratings, RatingsBuilder, link_ratings, tag_ratings
from qads.dataset.metrics.bootstrap import RESAMPLES
from qads.dataset.metrics.statistics import DISTANCES
from qads.dataset.readers.tables.ratings import Rating
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record, kind_of

_DISPUTED = 10
_FAR = len(DISTANCES)
_NOTHING = {"fleiss": None, "alpha": None, "cohen": None}
_NO_PAIR = {"cohen": None, "interval": None, "items": 0}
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
    for each in records:
        study.add_rating(each) if isinstance(each, Rating) else study.add_record(each)
    disputed = [record for *_, record in study.disputed]
    return Agreement(study.figures(Resampling(resamples, seed)), disputed)


class _Study:
    def __init__(self) -> None:
        self.of, self.records = "sessions", 0
        self.tags, self.links = RatingsBuilder(), RatingsBuilder()
        self.annotators: dict[str, int] = {}
        self.labelled: Counter[str] = Counter()
        self.suggested = self.model_labelled = 0
        self.sessions: dict[int, Figures] = {}
        self.disputed: list[tuple[int, str, int, Record]] = []
        self.f1_rows: list[tuple[int, int, int, int]] = []
        self.f1_counts: list[list[int]] = []
        self.items: dict[tuple[str, str], int] = {}
        self.units: dict[tuple[str, str], int] = {}  # What is resampled, by name.

    def add_rating(self, rating: Rating) -> None:
        self.of = "ratings"
        unit = self.units.setdefault((rating.session, "" if rating.session else rating.item), len(self.units))
        item = self.items.setdefault((rating.session, rating.item), len(self.items))
        self.tags.add(unit, self._annotator(rating.annotator), [item], [rating.label])
        self.records = len(self.items)
        if rating.session:
            self.sessions[unit] = {"id": rating.session}

    def add_record(self, record: Record) -> None:
        of = kind_of(record)
        if self.records and of != self.of:
            raise DataError(f"record {record.id}: sessions and posts are mixed; give each kind by itself")
        self.of, self.records = of, self.records + 1
        labellings = {self._annotator(each.by): each for each in opinions(record)}
        self.model_labelled += sum(map(by_model, labellings.values()))
        if len(labellings) < 2:
            return
        number = self.units[record.id, str(self.records)] = len(self.units)
        saw = {annotator: bool(each.meta.get("suggestion")) for annotator, each in labellings.items()}
        self.suggested += sum(saw.values())
        for annotator, each in labellings.items():
            self.tags.add(number, annotator, *tag_ratings(each), saw[annotator])
            self.links.add(number, annotator, *link_ratings(record, each), saw[annotator])
        for one, other in combinations(sorted(labellings), 2):
            self.f1_rows.append((number, one, other, saw[one] + saw[other]))
            self.f1_counts.append(_f1_counts(labellings[one], labellings[other]))
        disputed = len(disputed_turns(record))
        self.sessions[number] = {"id": record.id, "turns": len(record.texts), "disputed": disputed}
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
        tag_table, link_table = (replace(each, record=rank[each.record]) for each in built)
        labels = sorted(tag_table.labels, key=_label_order if self.of == "ratings" else "QACO".index)
        distances = {name: [d for d in link_table.labels if DISTANCES[min(d, _FAR) - 1] == name] for name in DISTANCES}
        tags = Coefficients(tag_table, resampling, {label: [label] for label in labels})
        links = Coefficients(link_table, resampling, distances if self.of == "sessions" else {})
        rows = np.array(self.f1_rows, np.int64).reshape(-1, 4)
        rows[:, 0] = rank[rows[:, 0]]
        counts = np.array(self.f1_counts, float).reshape(-1, len(DISTANCES), 2)
        f1 = LinkF1(rows, counts, resampling)

        def group(saw: bool) -> Figures:
            on_tags, on_links = (
                Coefficients(each.where(each.suggested == saw), resampling, {}) for each in (tag_table, link_table)
            )
            within = rows[:, 3] == 2 * saw
            return self._headline(on_tags, on_links, LinkF1(rows[within], counts[within], resampling))

        by_distance, order = links.by_set(), [tag_table.labels.index(label) for label in labels]
        by_annotator = self._by_annotator(tags, links, f1)
        return {
            **self._headline(tags, links, f1),
            "of": self.of,
            "records": self.records,
            "labellings": self.labelled.total(),
            "model_labelled": self.model_labelled,
            "resampled": self.of if self.of != "ratings" else "sessions" if self.sessions else "items",
            "by_suggestion": {"unaided": group(False), "suggested": group(True)} if self.suggested else None,
            "by_tag": tags.by_set(),
            "by_distance": {
                name: by_distance.get(name, _NOTHING) | {"link_f1": value}
                for name, value in zip(DISTANCES if self.of != "ratings" else (), f1.by_distance())
            },
            "confusion": {"labels": labels, "counts": tags.confusion()[np.ix_(order, order)].tolist()},
            "by_annotator": by_annotator,
            "worst_annotator": _worst(by_annotator),
            "pairs": self._pairs(tags, links, f1),
            "by_session": self._by_session(rank.tolist(), tags, links, f1),
            "resamples": resampling.resamples,
            "seed": resampling.seed,
        }

    def _headline(self, tags: Coefficients, links: Coefficients, f1: LinkF1) -> Figures:
        tag_table, link_table = tags.ratings, links.ratings
        nobody = "nothing was labelled by two annotators"
        no_links = _NO_LINKS[self.of] if len(tag_table.item) or self.of == "ratings" else nobody
        same_links = (
            "every answer is at distance {}" if self.of == "sessions" else "every possible link got one verdict"
        )
        return {
            "tags": tags.overall() | {"undefined": _why_undefined(tag_table, nobody, "every rating is {}")},
            "links": links.overall() | {"undefined": _why_undefined(link_table, no_links, same_links)},
            **f1.overall(),
            "compared": len(tag_table.raters if self.of == "ratings" else np.unique(tag_table.record)),
        }

    def _by_annotator(self, tags: Coefficients, links: Coefficients, f1: LinkF1) -> dict[str, Figures]:
        on_tags, on_links, f1s = (each.by_annotator(len(self.annotators)) for each in (tags, links, f1))
        return {
            name: {"labelled": self.labelled[name], "tags": on_tags[i], "links": on_links[i], "link_f1": f1s[i]}
            for name, i in sorted(self.annotators.items())
        }

    def _pairs(self, tags: Coefficients, links: Coefficients, f1: LinkF1) -> list[Figures]:
        names, on_links, f1s = list(self.annotators), links.by_pair(), f1.by_pair()
        pairs = [
            {
                "annotators": sorted(names[each] for each in pair),
                "tags": figures,
                "links": on_links.get(pair, _NO_PAIR),
                "link_f1": f1s.get(pair),
            }
            for pair, figures in tags.by_pair().items()
        ]
        return sorted(pairs, key=lambda pair: pair["annotators"])

    def _by_session(self, rank: list[int], tags: Coefficients, links: Coefficients, f1: LinkF1) -> list[Figures]:
        if not self.sessions:
            return []
        on_tags, on_links, f1s = tags.by_record(), links.by_record(), f1.by_record()
        return [
            about | {"tags": on_tags[i], "links": on_links.get(i, _NOTHING), "link_f1": f1s.get(i)}
            for number, about in self.sessions.items()
            if (i := rank[number]) in on_tags
        ]


def _f1_counts(one: Labelling, other: Labelling) -> list[int]:
    """For each group of distances, twice the links that both drew, and all the links of the two."""
    counts = [0] * (2 * _FAR)
    for mine, theirs in (one, other), (other, one):
        shared, tags = set(theirs.links), theirs.tags
        for link in mine.links:
            if tags[link[0]]:
                distance = abs(link[0] - link[1])
                slot = 2 * (distance if distance < _FAR else _FAR) - 2
                counts[slot] += link in shared
                counts[slot + 1] += 1
    return counts


def _why_undefined(ratings: Ratings, if_empty: str, if_single: str) -> str | None:
    if not len(ratings.label):
        return if_empty
    if np.ptp(ratings.label):
        return None
    return if_single.format(ratings.labels[ratings.label[0]]) + ", and on a single category chance agrees too"


def _label_order(label: str) -> tuple[Any, ...]:
    return (0, len(label), label) if label.isdecimal() else (1, label.casefold())


def _worst(by_annotator: dict[str, Figures]) -> str | None:
    """Of two annotators, or two who tie, neither can be told to be the worse."""
    ranked = sorted((standing(each), name) for name, each in by_annotator.items() if standing(each) <= 1)
    return ranked[0][1] if len(ranked) > 2 and ranked[0][0] < ranked[1][0] else None
