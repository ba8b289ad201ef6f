"""The questions that customers ask in a session, each made to stand alone and given its answer."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from qads.baselines.model import Model
from qads.baselines.predictions import predict_batch
from qads.dataset.labels.segments import make_segment
from qads.dataset.language import language_of
from qads.exports.faq.stock_phrases import Trimmer, phrases
from qads.exports.faq.words import WORDS, any_of, terms, tokens
from qads.schemas import meta
from qads.schemas.records import Labelling, Post, Segment, Session

_NEEDS_CONTEXT = any_of(WORDS["cues"]["needs_context"])
_ASKS = any_of(WORDS["cues"]["asks"])
_SHORT_TOKENS = 12
_CONTEXT_TURNS = 2
_TOPIC_TERMS = 7
_LONGEST_TO_SPLIT = 500


@dataclass(slots=True)
class Question:
    """One asking. `answer` is empty if there was none, or nothing in it but stock phrases."""

    session: str
    turn: int
    text: str
    answers: tuple[str, ...]
    answer_turns: tuple[int, ...]
    agent: str  # Who answered, where the chat says; else the session.
    position: int  # How many questions the customer had asked before.
    confidence: float = 1.0  # A matcher's, in the least certain of the links.
    group: str = ""
    usability: float = 0.0
    generality: float = 0.0

    @property
    def answer(self) -> str:
        return "\n".join(self.answers)

    @property
    def quality(self) -> float:
        return self.usability * math.sqrt(self.confidence)


def questions_in(
    session: Session, labelling: Labelling, askers: set[str], trimmer: Trimmer, keep_all: bool = False
) -> list[Question]:
    """Rituals are left out, and so is a question of nothing but stock phrases, unless `keep_all` is set."""
    answer_turns: dict[int, list[int]] = defaultdict(list)
    for answer, question in labelling.all_links:
        answer_turns[question].append(answer)
    rituals = meta.RITUALS.get(labelling) or []
    found: dict[int, Question] = {}
    for index, turn in enumerate(session.turns):
        if turn.role not in askers or not (labelling.tags[index] == "Q" or index in answer_turns):
            continue
        linked = answer_turns.get(index, [])
        whole = keep_all and bool(linked)
        text = "" if index in rituals else trimmer.question(turn.text)
        if not (text or whole):
            continue
        if text and _needs_context(text):
            context = _context_turns(session, index, text, found)
            before = (trimmer.question(session.turns[i].text) for i in context)
            text = "".join(map(_punctuated, filter(None, before))) + text
            # A statement that leads up to this question is not a question that went unanswered.
            found = {i: earlier for i, earlier in found.items() if i not in context or earlier.answer_turns}
        answers = {_answer_in(session, labelling, answer, trimmer): answer for answer in linked}
        answers.pop("", None)
        if whole and not answers:
            answers = {session.turns[answer].text: answer for answer in linked}
        agent = (session.turns[linked[0]].speaker if linked else None) or session.id
        turns = tuple(answers.values())
        confidence = min((labelling.scores[answer] for answer in turns), default=1) if labelling.scores else 1
        found[index] = Question(
            session.id, index, text or turn.text, tuple(answers), turns, agent, len(found), confidence
        )
    return list(found.values())


def _needs_context(text: str) -> bool:
    return not terms(text) or (len(tokens(text)) <= _SHORT_TOKENS and bool(_NEEDS_CONTEXT.search(text)))


def _context_turns(session: Session, index: int, text: str, earlier: dict[int, Question]) -> list[int]:
    """What the customer wrote just before; or else their last question, if it says enough.

    Questions in a row that each got an answer are separate ones.
    """
    start, own_terms = index, len(terms(text))
    while start > max(index - _CONTEXT_TURNS, 0) and session.turns[start - 1].role == session.turns[index].role:
        start -= 1
    if start < index:
        return [turn for turn in range(start, index) if not (own_terms and turn in earlier and earlier[turn].answers)]
    last = next(reversed(earlier.values()), None)
    return [last.turn] if last and own_terms <= _TOPIC_TERMS <= len(terms(last.text)) else []


def _punctuated(text: str) -> str:
    """So that another text can follow it."""
    if language_of(text) == "zh":
        return text + "，" * text[-1].isalnum()
    return text + "." * text[-1].isalnum() + " "


def _answer_in(session: Session, labelling: Labelling, index: int, trimmer: Trimmer) -> str:
    """Of a turn that answers and then asks, the answering part."""
    text = trimmer.answer(session.turns[index].text)
    if labelling.tags[index] != "Q":
        return text
    parts = phrases(text)
    while len(parts) > 1 and parts[-1].rstrip().endswith(("?", "？")) and parts[-2].rstrip()[-1] not in ",，":
        parts.pop()
    return "".join(parts).strip()


def split_questions(questions: list[Question], segmenter: Model[Post]) -> Iterator[Question]:
    """Each question that asks several things, as one for each, where the answer's words show what it is about."""
    several = {
        number: Post(id=str(number), description=question.text)
        for number, question in enumerate(questions)
        if question.answers and len(question.text) <= _LONGEST_TO_SPLIT and len(_ASKS.findall(question.text)) > 1
    }
    posts = dict(zip(several, predict_batch(segmenter, False, list(several.values())))) if several else {}
    for number, question in enumerate(questions):
        post = posts.get(number)
        yield from (isinstance(post, Post) and _parts(question, post)) or [question]


def _parts(question: Question, post: Post) -> list[Question]:
    """A turn of the answer goes, whole, to each part that it shares a term with; any other turn goes to them all."""
    segments = post.segments or []
    asked = [set(terms(post.texts[segment.question])) for segment in segments]
    own = [mine.difference(*asked[:number], *asked[number + 1 :]) for number, mine in enumerate(asked)]
    about = [[bool(mine.intersection(terms(answer))) for mine in own] for answer in question.answers]
    if len(segments) < 2 or not all(any(row[number] for row in about) for number in range(len(segments))):
        return []
    parts = []
    for number, segment in enumerate(segments):
        chosen = [place for place, row in enumerate(about) if row[number] or not any(row)]
        answers, turns = (
            tuple(whole[place] for place in chosen) for whole in (question.answers, question.answer_turns)
        )
        parts.append(replace(question, text=_alone(post, segment), answers=answers, answer_turns=turns))  # type: ignore[arg-type]
    return parts


def _alone(post: Post, segment: Segment) -> str:
    """The segment's text without any earlier question that it leans on, since that one has an entry of its own."""
    context = [clause for clause in segment.context if not _ASKS.search(post.texts[clause])]
    text = make_segment(post, segment.question, context).text
    return Trimmer().question(text) or text
