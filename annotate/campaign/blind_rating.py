"""The report on a blind rating of segmenters, on the four criteria of the segmenting paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from qads.annotate.campaign.pull import read_tasks
from qads.annotate.studio.client import Studio
from qads.annotate.studio.projects import rating_project
from qads.dataset.io.reports import Table
from qads.dataset.metrics.bootstrap import interval, resampled_sums
from qads.dataset.readers.label_studio.page_results import BEST_RATING, Rating
from qads.dataset.readers.label_studio.tasks import Task

SCORES = *Rating._fields, "total"
_HEADINGS = [f"{name.replace('_', ' ').capitalize()} /{best}" for name, best in zip(SCORES, [*BEST_RATING, 6])]


class Rated(NamedTuple):
    post: str
    model: str
    rater: str
    scores: tuple[int, ...]  # In the order of SCORES.


@dataclass(frozen=True)
class ModelScores:
    model: str
    rater: str | None  # None for all raters together.
    posts: int
    means: dict[str, float]
    intervals: dict[str, list[float] | None]


@dataclass(frozen=True)
class RatingReport:
    project: str
    posts: int
    ratings: list[Rated]
    models: list[ModelScores]
    by_rater: list[ModelScores]
    alpha: dict[str, float | None]

    def to_json(self) -> dict[str, Any]:
        return {
            "project": self.project,
            "posts": self.posts,
            "models": [asdict(scores) for scores in self.models],
            "by_rater": [asdict(scores) for scores in self.by_rater],
            "alpha": self.alpha,
            "ratings": [
                {"post": post, "model": model, "rater": rater, **dict(zip(SCORES, scores))}
                for post, model, rater, scores in self.ratings
            ],
        }

    def tables(self) -> list[Table]:
        title, rated = f"Blind rating: {self.project}", len({rating.post for rating in self.ratings})
        if not rated:
            return [Table(title, [], [], f"Nobody has rated any of its {self.posts:,} posts yet.")]
        note = f"{rated:,} of {self.posts:,} posts are rated. Means over posts, with 95% bootstrap intervals."
        by_rater = [[scores.rater or "", *_cells(scores, SCORES[-1:])] for scores in self.by_rater]
        alphas = ["undefined" if alpha is None else f"{alpha:.2f}" for alpha in self.alpha.values()]
        agreement = "On the versions that two or more people rated; undefined if there is none, or no score varies."
        return [
            Table(title, ["Model", "Posts", *_HEADINGS], [_cells(scores, SCORES) for scores in self.models], note),
            Table("By rater", ["Rater", "Model", "Posts", *_HEADINGS], by_rater),
            Table(
                "Agreement between raters", ["", *_HEADINGS], [["Krippendorff's alpha, interval", *alphas]], agreement
            ),
        ]


def blind_ratings(*, project: str | None = None, studio: Studio | None = None) -> RatingReport:
    """Each model's mean scores in a blind rating, overall and by rater, and how far the raters agree."""
    studio = studio or Studio()
    rated = rating_project(studio.projects(), project)
    return rating_report(rated.title, read_tasks(studio, rated, studio.names()))


def rating_report(title: str, tasks: Iterable[Task]) -> RatingReport:
    tasks = list(tasks)
    rated = [
        Rated(task.record.id, model, work.by, (*work.ratings[place], sum(work.ratings[place])))
        for task in tasks
        for work in task.works
        for place, model in enumerate(task.models)
        if place in work.ratings
    ]
    groups: dict[tuple[str, str | None], list[Rated]] = defaultdict(list)
    versions = defaultdict(list)
    for rating in rated:
        groups[rating.model, None].append(rating)
        groups[rating.model, rating.rater].append(rating)
        versions[rating.post, rating.model].append(rating.scores)
    scores = [_scores(model, rater, group) for (model, rater), group in groups.items()]
    scores.sort(key=lambda row: (row.rater or "", -row.means["total"], row.model))
    alpha = {
        name: interval_alpha([[given[column] for given in version] for version in versions.values()])
        for column, name in enumerate(SCORES)
    }
    models, by_rater = [row for row in scores if not row.rater], [row for row in scores if row.rater]
    return RatingReport(title, len(tasks), rated, models, by_rater, alpha)


def interval_alpha(items: Iterable[Sequence[float]]) -> float | None:
    """Krippendorff's alpha with squared differences, from the scores that each item was given."""
    paired = [np.array(scores, float) for scores in items if len(scores) > 1]
    if not paired or not (expected := np.concatenate(paired).var(ddof=1)):
        return None
    observed = np.average([scores.var(ddof=1) for scores in paired], weights=[len(scores) for scores in paired])
    return round(float(1 - observed / expected), 6)


def _scores(model: str, rater: str | None, group: Sequence[Rated]) -> ModelScores:
    """A post counts once however many rated it, and the bootstrap resamples posts."""
    by_post = defaultdict(list)
    for rating in group:
        by_post[rating.post].append(rating.scores)
    posts = np.array([np.mean(scores, axis=0) for scores in by_post.values()])
    resampled, weights = resampled_sums(posts) / len(posts), np.ones(len(posts))
    means = dict(zip(SCORES, posts.mean(axis=0).round(6).tolist()))
    intervals = {name: interval(resampled[:, column], weights) for column, name in enumerate(SCORES)}
    return ModelScores(model, rater, len(posts), means, intervals)


def _cells(scores: ModelScores, with_interval: Sequence[str]) -> list[str]:
    def cell(name: str) -> str:
        ends = scores.intervals[name] if name in with_interval else None
        return f"{scores.means[name]:.2f}" + (f" ({ends[0]:.2f}–{ends[1]:.2f})" if ends else "")

    return [scores.model, f"{scores.posts:,}", *map(cell, SCORES)]
