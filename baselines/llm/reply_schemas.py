"""JSON Schemas of the replies in `notation.py`, for servers that can constrain a small model's decoding."""

from collections.abc import Sequence

from qads.baselines.llm.request import Body
from qads.schemas import meta


def session_schema(roles: Sequence[str], given: list[int] | None) -> Body:
    """A turn may link only to an earlier turn of another role. `given` are the turns that must be the questions."""
    patterns = []
    for turn, role in enumerate(roles):
        may_ask = range(turn) if given is None else [question for question in given if question < turn]
        targets = "|".join(str(question) for question in may_ask if roles[question] != role)
        question_labels = ["Q", f"Q A({targets})"] if targets else ["Q"]
        other_labels = ["O", f"A({targets})"] if targets else ["O"]
        if given is None:
            patterns.append("|".join(question_labels + other_labels))
        else:
            patterns.append("|".join(question_labels if turn in given else other_labels))
    turns = {"type": "array", "items": {"type": "integer"}, "maxItems": len(roles)}
    return _object({"labels": _labels(patterns), meta.PROBLEMS.name: turns, meta.RITUALS.name: turns})


def post_schema(size: int) -> Body:
    """A clause may repeat or link to any other."""
    targets = ("|".join(str(other) for other in range(size) if other != clause) for clause in range(size))
    patterns = [f"O|[QC] =({others})|[QC]( >({others}))*" if others else "[QCO]" for others in targets]
    return _object({"labels": _labels(patterns)})


def _labels(patterns: list[str]) -> Body:
    return _object({str(n): {"type": "string", "pattern": f"^({pattern})$"} for n, pattern in enumerate(patterns)})


def _object(properties: Body) -> Body:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
