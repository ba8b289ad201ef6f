"""The figures of a corpus, as Jia et al. (2020) give them for theirs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from qads.dataset.io.reports import Table
from qads.schemas import meta
from qads.schemas.records import Labelling, Record, Session
from qads.schemas.rules import Link

DISTANCES = ("1", "2", "3", "4", "5+")

# Each count, its name for people, and the count that it is averaged over.
_ROWS = [
    ("sessions", "Sessions", None),
    ("turns", "Turns", "sessions"),
    ("longest_session", "Turns in the longest session", None),
    ("posts", "Posts", None),
    ("clauses", "Clauses", "posts"),
    ("characters", "Characters, without spaces", "records"),
    ("annotated", "Records with annotations", None),
    ("labelled", "Records with complete gold", None),
    ("questions", "Questions", "labelled"),
    ("problems", "Questions that state a problem", "labelled"),
    ("rituals", "Ritual questions", "labelled"),
    ("answered_questions", "Questions with an answer", "labelled"),
    ("split_answers", "Questions answered in several turns", "labelled"),
    ("links", "Links", "labelled"),
    ("also_answers", "Further links, from turns that also ask", "labelled"),
    ("duplicates", "Duplicate clauses", "labelled"),
    ("pairs", "Q-NQ pairs", "labelled"),
]
_AVERAGES = {"sessions": "a session", "posts": "a post", "records": "a record", "labelled": "a labelled record"}


def distance_group(link: Link) -> str:
    return DISTANCES[min(link[0] - link[1], len(DISTANCES)) - 1]


@dataclass
class CorpusStats:
    """Counts of labels are of the complete gold only."""

    counts: Counter[str] = field(default_factory=Counter)
    roles: Counter[str] = field(default_factory=Counter)
    distances: dict[str, int] = field(default_factory=lambda: dict.fromkeys(DISTANCES, 0))

    def to_json(self) -> dict[str, Any]:
        counts = {key: self.counts[key] for key in ["records", *(row[0] for row in _ROWS)]}
        return {**counts, "roles": dict(self.roles.most_common()), "distances": self.distances}

    def tables(self) -> list[Table]:
        counts = self.counts
        rows = [
            [name, f"{counts[key]:,}", f"{counts[key] / counts[over]:.2f} {_AVERAGES[over]}" if over else ""]
            for key, name, over in _ROWS
            if counts[key]
        ]
        tables = [Table("Corpus", ["", "Count", "Mean"], rows, "" if rows else "There are no records.")]
        if self.roles:
            shown = [[role, f"{n:,}", f"{n / counts['turns']:.1%}"] for role, n in self.roles.most_common(6)]
            note = f"And {len(self.roles) - len(shown):,} more." if len(self.roles) > len(shown) else ""
            tables.append(Table("Roles", ["Role", "Turns", "Share"], shown, note))
        if links := sum(self.distances.values()):
            numbers = self.distances.values()
            rows = [["Links", *(f"{n:,}" for n in numbers)], ["Share", *(f"{n / links:.1%}" for n in numbers)]]
            tables.append(Table("Links by distance", ["Distance", *DISTANCES], rows))
        return tables


def corpus_stats(records: Iterable[Record]) -> CorpusStats:
    """Count the records' turns, characters, questions, links and pairs."""
    stats = CorpusStats()
    counts = stats.counts
    for record in records:
        texts, gold = record.texts, record.complete_gold
        counts.update(records=1, annotated=bool(record.annotations))
        if isinstance(record, Session):
            counts.update(sessions=1, turns=len(texts))
            counts["longest_session"] = max(counts["longest_session"], len(texts))
            stats.roles.update(record.roles)
            if gold:
                _count_answers(stats, record.roles, gold)
        else:
            counts.update(posts=1, clauses=len(texts))
            texts = texts or [record.title, record.description]
        counts["characters"] += sum(map(len, "".join(texts).split()))
        if gold:
            counts.update(labelled=1, questions=gold.tags.count("Q"), links=len(gold.links))
            counts["duplicates"] += len(gold.duplicates or [])
    return stats


def _count_answers(stats: CorpusStats, roles: list[str], gold: Labelling) -> None:
    answers = Counter(question for _, question in gold.all_links)
    stats.counts.update(answered_questions=len(answers), split_answers=sum(n > 1 for n in answers.values()))
    stats.counts.update(problems=len(meta.PROBLEMS.get(gold) or ()), rituals=len(meta.RITUALS.get(gold) or ()))
    stats.counts["also_answers"] += len(gold.also_answers)
    for link in gold.links:
        stats.distances[distance_group(link)] += 1
    asked: Counter[str] = Counter()  # Counts `candidate_pairs` without listing them.
    for role, tag in zip(roles, gold.tags):
        if tag == "Q":
            asked[role] += 1
        else:
            stats.counts["pairs"] += asked.total() - asked[role]
