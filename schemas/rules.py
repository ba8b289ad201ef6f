"""What makes a labelling valid. Each function yields the faults that it finds, in words."""

from collections.abc import Iterator, Sequence
from typing import Literal

Tag = Literal["Q", "A", "C", "O"]
Link = tuple[int, int]


def is_candidate(roles: Sequence[str], turn: int, question: int) -> bool:
    """The pair rule: a turn can answer only an earlier turn of another role.

    Vectorised forms of it are tested against this one.
    """
    return question < turn and roles[question] != roles[turn]


def candidate_pairs(roles: Sequence[str], is_question: Sequence[bool]) -> Iterator[Link]:
    """The Q-NQ pairs of Jia et al., as `(turn, question)`: each non-question with each question that it can answer."""
    questions: list[int] = []
    for turn, asks in enumerate(is_question):
        if asks:
            questions.append(turn)
        else:
            yield from ((turn, question) for question in questions if is_candidate(roles, turn, question))


def answer_fault(roles: Sequence[str], tags: Sequence[Tag | None], answer: int, question: int) -> str | None:
    """Why turn `answer` cannot answer turn `question`, or None if it can. An untagged turn may be the question."""
    if not (0 <= answer < len(roles) and 0 <= question < len(roles)):
        return f"link [{answer}, {question}] names a turn that is not there; the turns are 0 to {len(roles) - 1}"
    if question >= answer:
        return f"turn {answer} links forward to turn {question}; a link is [answer, earlier question]"
    if not is_candidate(roles, answer, question):
        return f"turn {answer} links to turn {question} of the same role ({roles[answer]}); link to another role's Q"
    if tags[question] not in ("Q", None):
        return f"turn {answer} links to turn {question}, which is tagged {tags[question]}, not Q"
    return None


def session_faults(
    roles: Sequence[str], tags: Sequence[Tag | None], links: Sequence[Link], also_answers: Sequence[Link] = ()
) -> Iterator[str]:
    linked = set()
    for answer, question in links:
        if fault := answer_fault(roles, tags, answer, question):
            yield fault
        elif tags[answer] != "A":
            yield f"turn {answer} has a link but is tagged {tags[answer] or 'null'}; only an A has one"
        elif answer in linked:
            yield f"turn {answer} has two links; an A has exactly one"
        linked.add(answer)
    if "C" in tags:
        yield f"turn {tags.index('C')} is tagged C; a session's tags are Q, A and O"
    if tags.count("A") != len(linked):
        yield from (f"turn {i} is tagged A but has no link" for i, t in enumerate(tags) if t == "A" and i not in linked)
    for turn, question in also_answers:
        if fault := answer_fault(roles, tags, turn, question):
            yield f"also_answers: {fault}"
        elif tags[turn] != "Q":
            yield f"turn {turn} is in also_answers but is tagged {tags[turn] or 'null'}; only a Q is"
        elif turn in linked:
            yield f"turn {turn} is in also_answers twice; a turn answers one question"
        linked.add(turn)


def context_fault(tags: Sequence[Tag | None], clause: int, question: int) -> str | None:
    """Why `question` cannot need `clause`, or None if it can."""
    if not (0 <= clause < len(tags) and 0 <= question < len(tags)):
        return f"link [{clause}, {question}] names a clause that is not there; the clauses are 0 to {len(tags) - 1}"
    if tags[question] not in ("Q", None):
        return f"clause {clause} links to clause {question}, which is tagged {tags[question]}, not Q"
    if tags[clause] not in ("C", "Q"):
        return f"clause {clause} has a link but is tagged {tags[clause] or 'null'}; only a C or a Q has one"
    if tags[clause] == "Q" and question <= clause:
        return f"question {clause} links to question {question}; a question may link only to a later one"
    return None


def post_faults(tags: Sequence[Tag | None], links: Sequence[Link], duplicates: Sequence[Link]) -> Iterator[str]:
    if "A" in tags:
        yield f"clause {tags.index('A')} is tagged A; a post's tags are Q, C and O"
    yield from filter(None, (context_fault(tags, *link) for link in links))
    if len(set(links)) != len(links):
        yield "a link is given twice"
    for dropped, kept in duplicates:
        if dropped == kept or not (0 <= dropped < len(tags) and 0 <= kept < len(tags)):
            yield f"duplicate [{dropped}, {kept}] must name two different clauses from 0 to {len(tags) - 1}"
    if len(dict(duplicates)) != len(duplicates):
        yield "a clause is dropped as a duplicate twice"
