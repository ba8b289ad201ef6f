"""Sessions, posts and the labellings that both carry."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer, model_validator

from qads.schemas.limits import MAX_CLAUSES, MAX_TURNS
from qads.schemas.rules import Link, Tag, post_faults, session_faults
from qads.schemas.values import Meta, Name, Text


class _Part(BaseModel):
    # An unknown key is refused rather than dropped: the user's own fields go under `meta`.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Turn(_Part):
    """One message. `role` is the side that sent it, and `speaker` the person."""

    role: Name
    text: Text
    speaker: str | None = None
    meta: Meta | None = None


class Labelling(_Part):
    """One opinion of a record: a tag for each turn or clause (null if unlabelled), and `[from, question]` links."""

    by: Name = "unknown"
    tags: list[Tag | None]
    links: list[Link] = Field(default_factory=list)
    also_answers: list[Link] = Field(
        default_factory=list, exclude_if=not_, description="In a session: [turn, question] links of turns tagged Q."
    )
    duplicates: list[Link] | None = Field(default=None, description="In a post: [dropped, kept] clauses.")
    scores: list[Annotated[float, Field(ge=0, le=1)]] | None = None
    meta: Meta = Field(default_factory=dict, exclude_if=not_)

    @property
    def complete(self) -> bool:
        return None not in self.tags

    @property
    def all_links(self) -> list[Link]:
        """`links` and `also_answers` together, in the order of their turns."""
        return sorted(self.links + self.also_answers)


class Segment(_Part):
    """A short question cut from a post: its clause, the clauses that it needs, and their text in order."""

    question: int
    context: list[int]
    text: str


class _Record(_Part):
    format: Literal[1, 2] = 1
    id: Name


class _Labelled(_Part):
    annotations: list[Labelling] = Field(default_factory=list, exclude_if=not_)
    gold: Labelling | None = None
    prediction: Labelling | None = None
    meta: Meta = Field(default_factory=dict, exclude_if=not_)

    @property
    @abstractmethod
    def texts(self) -> list[str]:
        """The text of each thing that a labelling tags: the turns or the clauses."""

    @abstractmethod
    def faults(self, labelling: Labelling) -> Iterator[str]:
        """Each way in which the labelling is not a valid one of this record."""

    @property
    def complete_gold(self) -> Labelling | None:
        """The gold, or else the only annotator's labelling, if it has no null tag."""
        gold = self.gold or (self.annotations[0] if len(self.annotations) == 1 else None)
        return gold if gold and gold.complete else None

    @model_validator(mode="after")
    def _check_labellings(self) -> Self:
        named = [(f"annotation by {labelling.by}", labelling) for labelling in self.annotations]
        if len(dict(named)) != len(named):
            raise ValueError("two annotations have the same `by`; keep one labelling for each annotator")
        for name, labelling in [*named, ("gold", self.gold), ("prediction", self.prediction)]:
            if labelling and (fault := next(self.faults(labelling), None)):
                raise ValueError(f"{name}: {fault}")
        return self._set_format()

    def _set_format(self) -> Self:
        self.__dict__["format"] = self._lowest_format()
        return self

    @field_serializer("format", check_fields=False)
    def _write_format(self, stored: int) -> int:
        return self._lowest_format()  # A labelling may have been changed in place.

    def _lowest_format(self) -> int:
        """Format 2 only where it is needed, so that programs that read format 1 can go on reading the rest."""
        labellings = [self.gold, self.prediction, *self.annotations]
        return 2 if any(labelling and labelling.also_answers for labelling in labellings) else 1


def _length_fault(labelling: Labelling, size: int, units: str) -> str | None:
    for name, values in ("tags", labelling.tags), ("scores", labelling.scores):
        if values is not None and len(values) != size:
            return f"{len(values)} {name} for {size} {units}; give one for each"
    return None


# Fields are written in the order of the bases, last first, which puts the text before its labels.
class _Turns(_Record):
    turns: list[Turn] = Field(min_length=1, max_length=MAX_TURNS)


class _Clauses(_Record):
    title: Text = ""
    description: Text = ""
    clauses: list[Text] | None = Field(default=None, max_length=MAX_CLAUSES)


class Session(_Labelled, _Turns):
    """A dialogue."""

    @property
    def texts(self) -> list[str]:
        return [turn.text for turn in self.turns]

    @property
    def roles(self) -> list[str]:
        return [turn.role for turn in self.turns]

    def faults(self, labelling: Labelling) -> Iterator[str]:
        if fault := _length_fault(labelling, len(self.turns), "turns"):
            yield fault
        elif labelling.duplicates:
            yield "only a post's labelling has duplicates"
        else:
            yield from session_faults(self.roles, labelling.tags, labelling.links, labelling.also_answers)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return super().model_copy(update=update, deep=deep)._set_format()


class Post(_Labelled, _Clauses):
    """One multi-sentence question. It has `clauses` once it has been cut."""

    segments: list[Segment] | None = None

    @property
    def texts(self) -> list[str]:
        return self.clauses or []

    def faults(self, labelling: Labelling) -> Iterator[str]:
        if fault := _length_fault(labelling, len(self.texts), "clauses"):
            yield fault
        elif labelling.also_answers:
            yield "only a session's labelling has also_answers"
        else:
            yield from post_faults(labelling.tags, labelling.links, labelling.duplicates or [])

    @model_validator(mode="after")
    def _check_segments(self) -> Self:
        for segment in self.segments or []:
            if not all(0 <= clause < len(self.texts) for clause in [segment.question, *segment.context]):
                raise ValueError(f"the segment of clause {segment.question} names a clause that is not there")
        return self


Record = Session | Post
Kind = Literal["sessions", "posts"]


def kind_of(record: Record) -> Kind:
    return "sessions" if isinstance(record, Session) else "posts"
