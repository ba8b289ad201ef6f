"""The ratings of a corpus or of a table, gathered in one pass."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qads.annotate.agreement.figures import Subject
from qads.annotate.agreement.link_f1 import Drawn, LinkCountsBuilder
from qads.annotate.disputes import Labeller, by_model, dissent, models_beside, opinions
from qads.annotate.ratings import RatingsBuilder, also_answer_ratings, link_ratings, tag_ratings
from qads.dataset.readers.tables.ratings import Rating
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Record, kind_of

MOST_DISPUTED = 10
MOST_DISPUTED_EACH = 5

Ranked = list[tuple[int, str, int, Record]]  # Most disputed first, then by id.


class Compared(NamedTuple):
    """A record or a session of ratings that two or more labelled. Only a record has `turns`."""

    id: str
    turns: int | None = None
    disputed: int | None = None
    dissent: dict[str, list[int]] | None = None


class Tables:
    """The ratings of some annotators. `units` numbers what is resampled, by name."""

    def __init__(self) -> None:
        self.tags, self.links, self.also_answers = RatingsBuilder(), RatingsBuilder(), RatingsBuilder()
        self.link_counts = LinkCountsBuilder()
        self.units: dict[tuple[str, str], int] = {}
        self.suggested = 0

    def unit(self, name: tuple[str, str]) -> int:
        return self.units.setdefault(name, len(self.units))

    def add(self, unit: int, record: Record, labellings: dict[int, Labelling], copy: int = 0) -> None:
        """Labellings by the number of their annotator. Each `copy` of a record has items of its own."""
        drawn = []
        for annotator, labelling in labellings.items():
            self.suggested += (suggested := bool(meta.SUGGESTION.get(labelling)))
            self.tags.add(unit, annotator, *tag_ratings(labelling), suggested, copy)
            self.links.add(unit, annotator, *link_ratings(record, labelling), suggested, copy)
            self.also_answers.add(unit, annotator, *also_answer_ratings(labelling), suggested, copy)
            drawn.append(Drawn(annotator, labelling.all_links, labelling.tags, suggested))
        self.link_counts.add(unit, sorted(drawn))


class Panel:
    """The annotators of one kind, and each model beside them.

    A model's tables have two annotators, the model and everyone else, with a copy of each item for each who rated it.
    """

    def __init__(self) -> None:
        self.tables = Tables()
        self.models: defaultdict[str, Tables] = defaultdict(Tables)
        self.annotators: dict[str, int] = {}
        self.labelled: Counter[str] = Counter()
        self.has_overlap = False
        self.anonymous = False  # A table of counts does not say who gave which rating.
        self.compared: dict[int, Compared] = {}
        self.disputed: Ranked = []
        self.disputed_by: defaultdict[str, Ranked] = defaultdict(list)

    def add_record(self, record: Record, number: int, labellings: list[Labelling], models: list[Labelling]) -> None:
        numbered = {self._annotator(labelling.by): labelling for labelling in labellings}
        name = record.id, str(number)
        for model in models:
            tables = self.models[model.by]
            for copy, labelling in enumerate(labellings):
                tables.add(tables.unit(name), record, {0: model, 1: labelling}, copy)
        if len(labellings) < 2:
            return
        self.has_overlap = True
        self.tables.add(unit := self.tables.unit(name), record, numbered)
        turns_of = dissent(labellings)
        disputed = len(set().union(*turns_of.values()))
        self.compared[unit] = Compared(record.id, len(record.texts), disputed, dict(sorted(turns_of.items())))
        _keep_most(self.disputed, disputed, number, record, MOST_DISPUTED)
        for annotator, turns in turns_of.items():
            _keep_most(self.disputed_by[annotator], len(turns), number, record, MOST_DISPUTED_EACH)

    def add_item(self, item: int, ratings: Sequence[Rating], models: Sequence[Rating]) -> None:
        session = ratings[0].session
        self.has_overlap |= len(ratings) > 1
        unit = self.tables.unit(name := (session, "" if session else ratings[0].item))
        if session:
            self.compared[unit] = Compared(session)
        for copy, rating in enumerate(ratings):
            self.anonymous |= not rating.annotator
            self.tables.tags.add(unit, self._annotator(rating.annotator or f"#{copy}"), [item], [rating.label])
            for model in models:
                tables = self.models[model.annotator]
                for side, label in enumerate([model.label, rating.label]):
                    tables.tags.add(tables.unit(name), side, [item], [label], copy=copy)

    def _annotator(self, name: str) -> int:
        self.labelled[name] += 1
        return self.annotators.setdefault(name, len(self.annotators))


class Study:
    """`panel` is that of the people or, if no person labelled what anyone else did, of the models."""

    def __init__(self, given: Iterable[Record] | Iterable[Rating]) -> None:
        self.of: Subject = "sessions"
        self.records = self.labellings = self.model_labelled = 0
        self._panels: defaultdict[Labeller, Panel] = defaultdict(Panel)
        items: dict[tuple[str, str], list[Rating]] = {}
        for value in given:
            if isinstance(value, Rating):
                items.setdefault((value.session, value.item), []).append(value)
            else:
                self._add_record(value)
        for ratings in items.values():
            self._add_item(ratings)
        comparing = [kind for kind, panel in self._panels.items() if panel.has_overlap or panel.models]
        self.kind = min(comparing or self._panels, default=Labeller.PERSON)
        self.panel = self._panels[self.kind]

    def _add_record(self, record: Record) -> None:
        if self.records and kind_of(record) != self.of:
            raise DataError(f"record {record.id}: sessions and posts are mixed; give each kind by itself")
        self.of, self.records = kind_of(record), self.records + 1
        record = _with_gold_as_a_check(record)
        if labellings := opinions(record):
            models = models_beside(record)
            self.labellings += len(labellings) + len(models)
            self.model_labelled += sum(map(by_model, labellings)) + len(models)
            self._panels[Labeller.of(labellings[0])].add_record(record, self.records, labellings, models)

    def _add_item(self, ratings: list[Rating]) -> None:
        kinds = [Labeller.named(rating.annotator) for rating in ratings]
        first = min(kinds)
        voters = [rating for rating, kind in zip(ratings, kinds) if kind == first]
        models = [rating for rating, kind in zip(ratings, kinds) if kind != first]
        self._panels[first].add_item(self.records, voters, models)
        self.of, self.records = "ratings", self.records + 1
        self.labellings += len(ratings)
        self.model_labelled += len(ratings) - kinds.count(Labeller.PERSON)


def _with_gold_as_a_check(record: Record) -> Record:
    """Where a language model alone labelled, people's gold is what it can be compared with."""
    gold = record.gold
    kinds = {Labeller.of(labelling) for labelling in [*opinions(record), *models_beside(record)]} if gold else set()
    if not gold or kinds != {Labeller.LLM} or by_model(gold) or meta.METHOD.get(gold):
        return record
    return record.model_copy(update={"annotations": [*record.annotations, gold]})


def _keep_most(ranked: Ranked, disputed: int, number: int, record: Record, most: int) -> None:
    if disputed:
        insort(ranked, (-disputed, record.id, number, record))
        del ranked[most:]
