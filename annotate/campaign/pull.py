"""Fetch labellings from Label Studio."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from qads.annotate.campaign.merge import Merger
from qads.annotate.studio.client import Project, Studio
from qads.annotate.studio.projects import projects_of
from qads.dataset.io.input import Entry, Input, ReadOptions
from qads.dataset.io.output import PathLike, extension, write_records
from qads.dataset.io.progress import progress
from qads.dataset.readers.corpus import check_entry, read_records
from qads.dataset.readers.label_studio.export_file import by_record, join_windows, task_or_error
from qads.dataset.readers.label_studio.tasks import Task
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Record, kind_of

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class PullResult:
    """What the server holds. What the output kept from earlier is not counted."""

    projects: list[str]
    records: int
    labelled: int
    labellings: int
    reviewed: int
    skipped: int
    empty: int


def pull(
    output: PathLike | None = None,
    *,
    project: str | None = None,
    into: PathLike | None = None,
    options: ReadOptions | None = None,
    studio: Studio | None = None,
) -> PullResult:
    """Write the project's records, with a labelling for each annotator and a reviewer's as gold.

    With `into`, they are merged into that corpus, which is read with `options` and rewritten unless there is an
    `output`. Labellings that `output` holds from an earlier pull are kept.
    """
    options = options or ReadOptions()
    corpus = read_records(into, options) if into is not None else None
    if into is None and options != ReadOptions():
        raise UsageError("the options that say how to read a file are for the corpus of --into")
    if into is not None and (output is None or Path(output).resolve() == Path(into).resolve()):
        output = _in_place(into, options)
    studio = studio or Studio()
    first = next(iter(corpus), None) if corpus and corpus.paths and project is None else None
    projects = projects_of(studio.projects(), project, kind_of(first) if first else None)
    if projects[0].form and projects[0].form.purpose == "rating":
        raise UsageError(
            f"project {projects[0].title} is a blind rating; `qads annotate ratings --json` gives its scores"
        )
    names = studio.names()
    pulled: dict[str, Record] = {}
    skipped = empty = 0
    for source in projects:
        groups = by_record(read_tasks(studio, source, names))
        blank = [work for group in groups for task in group for work in task.works if not work.rows]
        skipped, empty = skipped + sum(w.skipped for w in blank), empty + sum(not w.skipped for w in blank)
        records = _by_id(groups, source)
        pulled = _keyed(Merger((), {}).merge(pulled.values(), records, f"project {projects[0].title}"))
    result = PullResult(
        projects=[source.title for source in projects],
        records=len(pulled),
        labelled=sum(bool(record.annotations) for record in pulled.values()),
        labellings=sum(len(record.annotations) for record in pulled.values()),
        reviewed=sum(bool(meta.REVIEW.get(record.gold)) for record in pulled.values()),
        skipped=skipped,
        empty=empty,
    )
    merger = Merger([source.id for source in projects], names)
    if corpus is None:
        write_records(merger.merge(_saved(output), pulled, output), output)
        return result
    if output is not None and Path(output).resolve() not in [path.resolve() for path in corpus.paths]:
        pulled = _keyed(merger.merge(_pulled_before(output), pulled, output))
    write_records(merger.merge(_noting_absent(corpus, pulled, projects[0]), pulled, into), output)
    if corpus.skipped:
        log.warning("invalid records skipped in %s: %d", into, corpus.skipped)
    return result


def read_tasks(studio: Studio, project: Project, names: dict[int, str]) -> Iterator[Task]:
    """A task that someone added by hand, and qads cannot read, costs only itself."""
    unread: list[DataError] = []
    any_read = False
    with progress("Fetching tasks") as advance:
        for item in studio.tasks(project):
            task = task_or_error(item, f"project {project.title}, task {item['id']}", names)
            if isinstance(task, DataError):
                unread.append(task)
            else:
                any_read = True
                yield task
            advance(1)
    if unread and not any_read:
        raise unread[0]
    for error in unread:
        log.warning("left out %s", error)


def _by_id(groups: list[list[Task]], project: Project) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for record in map(join_windows, groups):
        if records.setdefault(record.id, record) is not record:
            raise DataError(f"project {project.title}: the id {record.id} stands for two texts; delete one's tasks")
    return records


def _keyed(records: Iterator[Record]) -> dict[str, Record]:
    return {record.id: record for record in records}


def _in_place(corpus: PathLike, options: ReadOptions) -> PathLike:
    """Only a file of our own records, read as it is, is rewritten: another format or a skipped record would be lost."""
    if options != ReadOptions():
        raise UsageError(f"{corpus} is read with options, so it is left as it is; add -o OUT")
    if Path(corpus).is_file() and extension(corpus) in (".jsonl", ".ndjson"):
        first = next((line for _, line in Input(Path(corpus), ReadOptions()).lines() if line.strip()), None)
        if first is None or not isinstance(check_entry(Entry("", first)), DataError):
            return corpus
    raise UsageError(f"{corpus} is not a JSON Lines file of records, so it is left as it is; add -o OUT")


def _saved(output: PathLike | None) -> Iterator[Record]:
    if output is not None and output != "-" and Path(output).is_file():
        try:
            for entry in read_records(output, ReadOptions(format="jsonl")).reading().entries():
                if isinstance(record := check_entry(entry), DataError):
                    raise record
                yield record
        except DataError as error:
            advice = "It may hold labellings of an earlier pull, so move it or give another -o"
            raise DataError(f"{error}. {advice}") from None


def _pulled_before(output: PathLike) -> Iterator[Record]:
    """Just what a pull put there. The rest of the file came from the corpus, which is read again."""
    for record in _saved(output):
        annotations = [labelling for labelling in record.annotations if meta.PROJECT.get(labelling)]
        gold = record.gold if meta.REVIEW.get(record.gold) else None
        if annotations or gold:
            yield record.model_copy(update={"annotations": annotations, "gold": gold})


def _noting_absent(corpus: Iterable[Record], pulled: Mapping[str, Record], project: Project) -> Iterator[Record]:
    absent, record = set(pulled), None
    for record in corpus:
        absent.discard(record.id)
        yield record
    if record and absent and len(absent) == len(pulled):
        advice = "name its own project with --project, or pull to a new file with -o alone"
        raise DataError(f"the corpus has none of the records of project {project.title}; {advice}")
    if absent:
        log.warning("added %d records that the corpus lacked, such as %s", len(absent), min(absent))
