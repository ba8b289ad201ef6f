"""What the page at /qads/ saves: Label Studio text results, a line for each row, note or rated model.

Every line starts with a number, as in `4 Q A1`, so that the results read well in any of Label Studio's exports.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from qads.dataset.readers.label_studio.choices import Row

Results = list[dict[str, Any]]

LABELLING, NOTES, RATINGS = "labelling", "notes", "ratings"
_LINE = re.compile(r"([0-9]{1,6}) (.+)")


class Rating(NamedTuple):
    """One rater's scores for one model's segments of a post."""

    no_redundancy: int
    all_questions: int
    nothing_unrelated: int
    complete_segments: int


BEST_RATING = Rating(1, 1, 2, 2)


def rows_result(rows: Mapping[int, Row]) -> Results:
    return _result(LABELLING, {number: str(row) for number, row in rows.items()})


def notes_result(notes: Mapping[int, str]) -> Results:
    return _result(NOTES, {number: " ".join(note.split()) for number, note in notes.items() if note.strip()})


def ratings_result(ratings: Mapping[int, Rating]) -> Results:
    return _result(RATINGS, {number: " ".join(map(str, rating)) for number, rating in ratings.items()})


def read_rows(results: Results, window: range) -> dict[int, Row]:
    words = {number: line.split() for number, line in _lines(results, LABELLING).items() if number in window}
    return {number: Row(tag, frozenset(links)) for number, (tag, *links) in words.items()}


def read_notes(results: Results) -> dict[int, str]:
    return _lines(results, NOTES)


def read_ratings(results: Results) -> dict[int, Rating]:
    scores = {number: line.split() for number, line in _lines(results, RATINGS).items()}
    numbers = {number: list(map(int, words)) for number, words in scores.items() if all(map(str.isdecimal, words))}
    return {number: Rating(*values) for number, values in numbers.items() if is_rating(values)}


def is_rating(scores: Sequence[int]) -> bool:
    return len(scores) == len(BEST_RATING) and all(0 <= score <= best for score, best in zip(scores, BEST_RATING))


def _result(name: str, lines: Mapping[int, str]) -> Results:
    text = "\n".join(f"{number} {line}" for number, line in sorted(lines.items()))
    result = {"id": name, "from_name": name, "to_name": "doc", "type": "textarea", "value": {"text": [text]}}
    return [result] if lines else []


def _lines(results: Iterable[Mapping[str, Any]], name: str) -> dict[int, str]:
    values = [result.get("value") or {} for result in results if result.get("from_name") == name]
    lines = [line.strip() for value in values for text in value.get("text") or [] for line in text.split("\n")]
    return {int(match[1]): match[2] for line in lines if (match := _LINE.fullmatch(line))}
