"""Labels as a language model writes them: "Q", "A3" or "Q A3" for a turn; "C >2 >3" or "Q =2" for a clause."""

import re
from collections.abc import Sequence
from typing import Any

from qads.baselines.llm.replies import InvalidReply, json_object
from qads.schemas import meta
from qads.schemas.records import Labelling
from qads.schemas.rules import Link, post_faults, session_faults

_TURN_LABEL = re.compile(r"O|(?P<asks>Q)|(?:(?P<also_asks>Q)[+,]?)?A(?P<question>\d{1,4})")
_CLAUSE_LABEL = re.compile(r"(?P<tag>[QCO])(?:=(?P<kept>\d{1,4}))?(?P<links>(?:,?(?:-?>|→)\d{1,4})*)")
_FAULTS_TOLD = 5


def turn_labels(labelling: Labelling) -> list[str]:
    labels = [str(tag) for tag in labelling.tags]
    for turn, question in labelling.all_links:
        labels[turn] = f"Q A{question}" if labels[turn] == "Q" else f"A{question}"
    return labels


def clause_labels(labelling: Labelling) -> list[str]:
    labels = [str(tag) for tag in labelling.tags]
    for dropped, kept in labelling.duplicates or []:
        labels[dropped] += f" ={kept}"
    for clause, question in sorted(labelling.links):
        labels[clause] += f" >{question}"
    return labels


def read_session_reply(roles: Sequence[str], given: list[int] | None, text: str) -> Labelling:
    """The valid labelling that the reply holds. `given` are the turns that must be its questions."""
    reply, labelling = json_object(text), Labelling(tags=[])
    for turn, label in enumerate(_labels(reply, len(roles), _TURN_LABEL, '"Q", "O", "A3" or "Q A3"')):
        is_question = label["asks"] or label["also_asks"]
        labelling.tags.append("Q" if is_question else "A" if label["question"] else "O")
        if label["question"]:
            (labelling.also_answers if is_question else labelling.links).append((turn, int(label["question"])))
    questions = [turn for turn, tag in enumerate(labelling.tags) if tag == "Q"]
    if given is not None and questions != given:
        raise InvalidReply(f"the Q turns must be exactly {given}")
    _refuse([*session_faults(roles, labelling.tags, labelling.links, labelling.also_answers)])
    for key in meta.PROBLEMS, meta.RITUALS:
        if isinstance(listed := reply.get(key.name), list):
            labelling.meta[key.name] = [turn for turn in questions if turn in listed or str(turn) in listed]
    return labelling


def read_post_reply(size: int, given: Labelling | None, text: str) -> Labelling:
    """The valid labelling that the reply holds. It must have the tags and duplicates of `given`."""
    tags: list[Any] = []
    links: list[Link] = []
    duplicates: list[Link] = []
    for clause, label in enumerate(_labels(json_object(text), size, _CLAUSE_LABEL, '"Q", "O", "C >2 >3" or "Q =2"')):
        tags.append(label["tag"])
        links += sorted({(clause, int(question)) for question in re.findall(r"\d+", label["links"])})
        if label["kept"]:
            duplicates.append((clause, int(label["kept"])))
    if given and (tags != given.tags or duplicates != sorted(given.duplicates or [])):
        raise InvalidReply("the tags and duplicates must be those that were given")
    _refuse([*post_faults(tags, links, duplicates)])
    return Labelling(tags=tags, links=links, duplicates=duplicates)


def _labels(reply: dict[str, Any], size: int, pattern: re.Pattern[str], forms: str) -> list[re.Match[str]]:
    if not isinstance(labels := reply.get("labels"), dict):
        raise InvalidReply('it has no object under "labels"')
    if missing := [number for number in range(size) if str(number) not in labels]:
        raise InvalidReply(
            f'"labels" lacks {len(missing)} of the numbers 0 to {size - 1}, the first being {missing[0]}'
        )
    if len(labels) > size:
        raise InvalidReply(f'"labels" has keys other than the numbers 0 to {size - 1}')
    matches = [pattern.fullmatch("".join(str(labels[str(number)]).upper().split())) for number in range(size)]
    _refuse([f"the label of {number} is not like {forms}" for number, match in enumerate(matches) if not match])
    return [match for match in matches if match]


def _refuse(faults: list[str]) -> None:
    if faults:
        raise InvalidReply("; ".join(faults[:_FAULTS_TOLD]))
