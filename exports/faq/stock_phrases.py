"""Greetings, signatures, handles and holding lines: the bundled ones, and those that a corpus itself repeats.

Trimming only ever removes whole phrases or the ends of a message. It adds no word and changes none.
"""

import html
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from qads.dataset.cleaning.lexicon import english_frequency
from qads.exports.faq.words import WORDS, any_of, terms, wording
from qads.schemas import meta
from qads.schemas.records import Labelling, Session

_LEADING = any_of(WORDS["trim"]["leading"], r"^(?:{})[\s,，.。!！?？~～:：、–—-]*")
_TRAILING = any_of(WORDS["trim"]["trailing"], r"(?:{})\s*$")
# Chinese chat ends almost any phrase in a few particles.
_STOCK = any_of(WORDS["trim"]["phrases"], r"\W*(?:{})[哦哈呢呀啦哟噢啊哒的了亲]{{0,4}}(?-i: [A-Z]{{2,3}}$)?\W*")
_FACT = any_of(WORDS["trim"]["facts"])
_PROTECTED = any_of(WORDS["trim"]["protected"])
# A phrase ends at a sentence's end. In Chinese, which has no spaces of its own, it also ends at a comma or a space.
_PHRASE_END = re.compile(
    r"(?:https?://\S+|<LINK>)\s+(?=[A-Z])|"
    r"[，。！？；～\n]+\s*|[.!?]+\s+|\s[–—]\s|(?<=[^\x00-\u2e7f])[,;!?~]+\s*|(?<=[\u2e80-\uffff\]])\s+(?=[\u2e80-\uffff\[])"
)
_AND = re.compile(r",? (?:and|&) |, ")
# Without its @, a handle is known by its shape, or as a name that stands before the start of a sentence.
_HANDLE = re.compile(r"(?=\w*(?:[a-z][A-Z]|[A-Z]{2}[a-z]|_))[A-Za-z]\w{3,}(?= )")
_ADDRESSEE = re.compile(rf"[A-Za-z]\w+(?= (?i:{'|'.join(WORDS['trim']['openers'])})\b)", re.ASCII)
_COMMON_WORD = 3000  # By `english_frequency`.
_SIGNATURE = re.compile(r"(?<=[.!?>]) +(?P<name>[A-Z][A-Za-z]{1,11}(?: [A-Z]{1,2})?|[a-z]{2})$")
# A reply in several messages numbers them before or after its initials: "1 JL", "2/2 JL", "JL 22".
_PART = r"[1-3]/?[23]?"
_NUMBERED_SIGNATURE = re.compile(rf" (?:{_PART} (?=[A-Z]+$)|(?=[A-Z]+ {_PART}$))(?P<name>[A-Z]{{2,3}})(?: {_PART})?$")
_UNITS = frozenset(WORDS["trim"]["units"].split())
_END_CHARACTERS = 80  # No signature is longer, and searching only these keeps a long message quick.
_LONGEST_PHRASE = 160

_MIN_SESSIONS = 4
_MIN_SHARE_OUTSIDE = 0.5
_MIN_SESSIONS_IN_ANSWERS = 8
_MAX_SHARE_ALONE = 0.1
_MAX_TOPIC_SHARE = 0.3
_MIN_SHARE_OPENING = 0.7
_MIN_SIGNERS = 8


def phrases(text: str) -> list[str]:
    """The text in pieces that join to give it back."""
    ends = [match.end() for match in _PHRASE_END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)]) if start < end]


@dataclass(frozen=True)
class Trimmer:
    """What a corpus taught: the wordings of its staff's `stock` phrases, their `signatures`, and `handles`."""

    stock: frozenset[str] = frozenset()
    signatures: frozenset[str] = frozenset()
    handles: frozenset[str] = frozenset()
    addressees: frozenset[str] = frozenset()  # Such as Delta, which is a handle only where a sentence follows it.

    def question(self, text: str) -> str:
        text = self._ends_trimmed(html.unescape(text).strip() if ";" in text else text.strip())
        return self._tidied(phrase for phrase in phrases(text) if not _is_bundled(phrase))

    def answer(self, text: str) -> str:
        """Learned phrases go only from the ends: in the middle of an answer, one may be a step of it."""
        parts = phrases(self.question(self._unsigned(text)))
        for end in 0, -1:
            while parts and wording(parts[end]) in self.stock:
                parts.pop(end)
        return self._tidied(parts)

    def _unsigned(self, text: str) -> str:
        """Where many agents sign with initials, those of one who wrote only once are a signature too."""
        end = max(len(text) - _END_CHARACTERS, 0)
        if signature := _NUMBERED_SIGNATURE.search(text, end) or _SIGNATURE.search(text, end):
            name = signature["name"]
            if name in self.signatures or (_are_initials(name) and self._sign_with_initials):
                return text[: signature.start()]
        before, _, last = text.rpartition(" ")
        return before if last in self.signatures and _are_initials(last) else text

    @cached_property
    def _sign_with_initials(self) -> bool:
        return sum(map(_are_initials, self.signatures)) >= _MIN_SIGNERS

    def _tidied(self, parts: Iterable[str]) -> str:
        text = self._ends_trimmed("".join(parts).strip().lstrip("。，, ")).rstrip(",，、 –—")
        return text if any(character.isalnum() for character in text) else ""

    def _ends_trimmed(self, text: str) -> str:
        while True:
            first, _, rest = text.partition(" ")
            if first in self.handles or (first in self.addressees and _ADDRESSEE.match(text)):
                text = rest
            elif match := _LEADING.match(text):
                text = text[match.end() :]
            elif match := _TRAILING.search(text, max(len(text) - _END_CHARACTERS, 0)):
                text = text[: match.start()].rstrip()
            else:
                return text


def _are_initials(name: str) -> bool:
    return len(name) <= 3 and name.isupper() and name not in _UNITS


def _is_bundled(phrase: str) -> bool:
    phrase = phrase.replace("’", "'")
    if len(phrase) > _LONGEST_PHRASE:
        return False
    is_stock = _STOCK.fullmatch(phrase) or (_AND.search(phrase) and all(map(_STOCK.fullmatch, _AND.split(phrase))))
    return bool(is_stock) and not _FACT.search(phrase)


@dataclass
class _Use:
    """How the answering side uses one phrase. Each count is of sessions."""

    outside: int = 0  # In a turn that answers nothing.
    alone: int = 0  # As a whole answer.
    questions: list[str] = field(default_factory=list)  # What it was part of the answer to.

    def is_stock(self, trimmer: Trimmer) -> bool:
        """It is mostly said when nothing is answered, or is tacked onto the answers to unrelated questions."""
        sessions = self.outside + len(self.questions)
        if sessions >= _MIN_SESSIONS and self.outside >= _MIN_SHARE_OUTSIDE * sessions:
            return True
        if len(self.questions) < _MIN_SESSIONS_IN_ANSWERS or self.alone > _MAX_SHARE_ALONE * sessions:
            return False
        topics = Counter(term for question in self.questions for term in set(terms(trimmer.question(question))))
        return max(topics.values(), default=0) <= math.ceil(_MAX_TOPIC_SHARE * len(self.questions))


def learn_trimmer(sample: Iterable[tuple[Session, Labelling, set[str]]]) -> Trimmer:
    """From sessions, each with its labelling and the roles that ask in it."""
    bundled = Trimmer()
    uses: dict[str, _Use] = defaultdict(_Use)
    opening: Counter[str] = Counter()
    addressed: Counter[str] = Counter()
    anywhere: Counter[str] = Counter()
    signed: Counter[str] = Counter()
    for session, labelling, askers in sample:
        answered, rituals, seen = dict(labelling.all_links), meta.RITUALS.get(labelling) or [], set()
        for index, turn in enumerate(session.turns):
            if handle := _HANDLE.match(turn.text):
                opening[handle[0]] += 1
            if not index and (addressee := _ADDRESSEE.match(turn.text)):
                addressed[addressee[0]] += 1
            anywhere.update(turn.text.split())
            if turn.role in askers:
                continue
            if (signature := _SIGNATURE.search(turn.text)) and not _PROTECTED.search(signature["name"]):
                signed[signature["name"]] += 1
            parts = phrases(bundled.answer(turn.text))
            question = answered.get(index)
            for phrase in parts:
                if _PROTECTED.search(phrase) or (key := wording(phrase)) in seen:
                    continue
                seen.add(key)
                if question is None or question in rituals:
                    uses[key].outside += 1
                else:
                    uses[key].alone += len(parts) == 1
                    uses[key].questions.append(session.turns[question].text)
    handles = frozenset(name for name, count in opening.items() if count >= max(2, _MIN_SHARE_OPENING * anywhere[name]))
    # A word that is also written in lower case is an ordinary one.
    signatures = (
        name
        for name, count in signed.items()
        if count >= 2 and count > anywhere[name.lower()] - count * name.islower() and name.upper() not in _UNITS
    )
    addressees = (name for name, count in addressed.items() if count >= 3 and english_frequency(name) < _COMMON_WORD)
    stock = (key for key, use in uses.items() if use.is_stock(Trimmer(handles=handles)))
    return Trimmer(frozenset(stock), frozenset(signatures), handles, frozenset(addressees))
