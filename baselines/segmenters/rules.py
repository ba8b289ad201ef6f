"""Find questions, requests and pleasantries by rule. The patterns are in `data/`, a file for each language."""

from collections.abc import Sequence

from qads.baselines.segmenters.clauses import Clause
from qads.schemas.rules import Tag

ASKING = frozenset({"mark", "particle", "question_word", "yes_or_no", "request"})


def rule_tags(clauses: Sequence[Clause], pleasantries: bool = True) -> list[Tag]:
    """Q, C or O for each clause. Without `pleasantries`, none is O."""
    tags: list[Tag] = [
        "O" if pleasantries and is_pleasantry(clause) else "Q" if _asks(clause) else "C" for clause in clauses
    ]
    for index, clause in enumerate(clauses[1:], 1):
        before = clauses[index - 1]
        # In "A, or B?" both halves ask, though only one may show it.
        shows = "Q" in tags[index - 1 : index + 1] or "soft_particle" in clause.cues
        if "alternative" in clause.cues and shows and before.sentence == clause.sentence and tags[index - 1] != "O":
            tags[index - 1] = tags[index] = "Q"
    if "Q" not in tags:
        # "Any ideas?" is an empty plea beside a real question, but alone it is what the post asks.
        pleas = [index for index, clause in enumerate(clauses) if clause.cues & ASKING]
        for index in pleas[-1:]:
            tags[index] = "Q"
    return tags


def is_pleasantry(clause: Clause) -> bool:
    if clause.cues & (ASKING - {"request"}):
        # 有人知道吗 asks nothing, but 要请律师吗 does, though it has only such words as a plea has.
        return "plea" in clause.cues and clause.content_length == 0
    allowed = 0 if clause.lexicon.name == "english" else len(clause.units) // 4
    return "polite" in clause.cues and clause.content_length <= allowed


def _asks(clause: Clause) -> bool:
    if "reported" in clause.cues and not clause.cues & {"mark", "request"}:
        return "particle" in clause.cues
    return bool(clause.cues & ASKING)
