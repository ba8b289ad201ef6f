"""Add what was pulled to what was saved. No saved labelling goes without a word."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from qads.annotate.form.page_tasks import digest
from qads.annotate.gold.adjudicate import outcome
from qads.dataset.readers.label_studio.choices import from_rows, to_rows
from qads.dataset.readers.label_studio.tasks import account_name
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Post, Record, kind_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Merger:
    projects: Collection[int]  # Those that were pulled.
    names: Mapping[int, str]

    def merge(self, saved: Iterable[Record], pulled: Mapping[str, Record], where: object) -> Iterator[Record]:
        """The saved records in their order, then the pulled ones that are new."""
        new = dict(pulled)
        for record in saved:
            yield self._record(record, new.pop(record.id, None), where)
        yield from new.values()

    def _record(self, saved: Record, pulled: Record | None, where: object) -> Record:
        if pulled is None:
            for labelling in [*saved.annotations, saved.gold]:
                self._keep(saved, labelling)
            return saved
        if isinstance(saved, Post) and isinstance(pulled, Post) and saved.clauses is None:
            same = (saved.title, saved.description) == (pulled.title, pulled.description)
            saved = saved.model_copy(update={"clauses": pulled.clauses if same else None})
        if kind_of(saved) != kind_of(pulled) or digest(saved) != digest(pulled):
            advice = "use the corpus that was pushed, or pull to a new file"
            raise DataError(f"{where}: record {saved.id} has other text than was labelled under that id; {advice}")
        old = {labelling.by: labelling for labelling in map(self._named, saved.annotations)}
        new = {labelling.by: labelling for labelling in pulled.annotations}
        annotations = [self._newer(saved, old.get(by), new.get(by)) for by in {**old, **new}]
        if selected_by := meta.SELECTED_BY.get(pulled):
            saved = meta.SELECTED_BY.added_to(saved, selected_by)
        return saved.model_copy(update={"annotations": annotations, "gold": self._gold(saved, pulled)})

    def _gold(self, saved: Record, pulled: Record) -> Labelling | None:
        old, new = saved.gold, pulled.gold
        if new and not meta.REVIEW.get(new):  # A practice or gold task carries the gold that it was pushed with.
            return old or new
        if old and meta.REVIEW.get(old) and (not new or meta.PROJECT.get(old) == meta.PROJECT.get(new)):
            new = self._newer(saved, old, new)
            replaced = meta.REPLACED.get(old)
        elif old and new and (outcome(saved) in ("given", "review") or not saved.annotations):
            # Only gold that `adjudicate` can make again may go.
            replaced = old.model_dump(mode="json", exclude={"scores"}, exclude_none=True)
        else:
            replaced = None
        if not (old and new):
            return new or old
        for key in meta.PROBLEMS, meta.RITUALS:  # No form shows these, so a review cannot have meant to drop them.
            if turns := [turn for turn in key.get(old) or [] if new.tags[turn : turn + 1] == ["Q"]]:
                new = key.added_to(new, turns)
        if verdicts := meta.FAQ.get(old):
            new = meta.FAQ.added_to(new, {t: v for t, v in verdicts.items() if new.tags[int(t) : int(t) + 1] == ["Q"]})
        return meta.REPLACED.added_to(new, replaced) if replaced else new

    def _newer(self, record: Record, old: Labelling | None, new: Labelling | None) -> Labelling | None:
        if not old or not new:
            return new or self._keep(record, old)
        before, after = to_rows(record, old), to_rows(record, new)
        changed = sum(after.get(turn, row) != row for turn, row in before.items())
        if changed and meta.OVERWRITTEN.get(new) and not meta.OVERWRITTEN.get(old):
            log.warning("%s: kept the labelling by %s as it was saved, before it was overwritten", record.id, old.by)
            return old
        if changed:
            log.warning("%s: %s has changed %d turns since they were saved; took the new", record.id, new.by, changed)
        if lost := before.keys() - after.keys():
            log.warning("%s: kept %d turns by %s that are no longer on the server", record.id, len(lost), old.by)
            return from_rows(record, before | after, new.by).model_copy(update={"meta": old.meta | new.meta})
        return new

    def _keep(self, record: Record, labelling: Labelling | None) -> Labelling | None:
        if labelling and self._from_here(labelling):
            log.warning("%s: kept the labelling by %s, which is no longer on the server", record.id, labelling.by)
        return labelling

    def _named(self, labelling: Labelling) -> Labelling:
        """An export file has only the numbers of accounts. Left so, one person would agree with themselves."""
        name = next((name for n, name in self.names.items() if labelling.by == account_name(n)), None)
        return labelling.model_copy(update={"by": name}) if name and self._from_here(labelling) else labelling

    def _from_here(self, labelling: Labelling) -> bool:
        return meta.PROJECT.get(labelling) in self.projects
