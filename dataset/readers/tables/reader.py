"""CSV, TSV, Excel and Parquet: a row for each turn, for each chat or for each post."""

import logging
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.labels.numbered_tags import MistypedLabel
from qads.dataset.readers import ubuntu
from qads.dataset.readers.chats import looks_like_transcript, session_in_cell
from qads.dataset.readers.cutting import cut_session
from qads.dataset.readers.merging.copies import Part, merged
from qads.dataset.readers.merging.owners import Origin
from qads.dataset.readers.tables.columns import Fields, Kind, classify, find_fields, is_header, other_columns
from qads.dataset.readers.tables.exported import ExportedTable, read_nested
from qads.dataset.readers.tables.grouping import Group, group_rows, join_sheets
from qads.dataset.readers.tables.header import Sheet, read_sheets, without_header
from qads.dataset.readers.tables.headerless import guess_columns
from qads.dataset.readers.tables.turns import TurnTable
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.limits import MAX_TURNS

log = logging.getLogger(__name__)

Table = TurnTable | ExportedTable

_MISTYPED_SHOWN = 50


def read_table(source: Input) -> Iterator[Entry]:
    source = source.rereadable()
    if ubuntu.is_dialogue(source):
        return ubuntu.read_file(source)
    sheets = read_sheets(source, partial(is_header, chosen=source.options.columns))
    if len(sheets) == 1 and ubuntu.was_dialogue(sheets[0]):
        return ubuntu.read_sheet(sheets[0])
    if len(sheets) == 1 and not source.options.columns and (guess := guess_columns(sheets[0])) and guess.sure:
        log.warning("%s has no header, so it was read as with %s; give those options to confirm or mend", source, guess)
        source = replace(source, options=replace(source.options, columns=guess.columns))
        sheets = [without_header(sheets[0])]
    return read_entries(sheets, source)


def read_entries(sheets: Sequence[Sheet], source: Input) -> Iterator[Entry]:
    tables: dict[int, Table] = {}
    grouped = []
    for sheet, kind, fields in _classified(sheets, source):
        if kind in ("chats", "posts"):
            yield from _record_a_row(sheet, fields, source)
        elif kind == "nested":
            yield from read_nested(sheet)
        else:
            table = ExportedTable(sheet, source) if kind == "exported" else TurnTable(sheet, fields, source)
            tables[id(sheet)] = table
            grouped.append(group_rows(sheet, fields, table.can_cut))
    skip_invalid = source.options.skip_invalid
    sessions = partial(_sessions, tables=tables, skip_invalid=skip_invalid)
    if len(grouped) == 1:
        yield from sessions(grouped[0])
    elif _one_for_each_annotator(listed := list(map(list, grouped)), tables):
        origins = (Origin((groups[0].rows[0][0].grid.sheet or "",), is_table=True) for groups in listed if groups)
        parts = list(map(Part, origins, map(sessions, filter(None, listed))))
        yield from merged(parts, skip_invalid=skip_invalid)
    else:
        # Every sheet may end in a row `Total`, which must not pass for a session that they share.
        has_turns = partial(_has_turns, tables=tables)
        yield from sessions(group for groups in listed for group in groups if not has_turns(group))
        yield from sessions(join_sheets([list(filter(has_turns, groups)) for groups in listed]))
    for table in tables.values():
        table.labels.warn_of_blanks()


def _sessions(groups: Iterable[Group], tables: Mapping[int, Table], skip_invalid: bool) -> Iterator[Entry]:
    for group in groups:
        sheet, number, _ = group.rows[0]
        try:
            yield from _entries_of(group, tables[id(sheet)])
        except MistypedLabel as error:
            # The run stops at this error, unless it skips the session and goes on to the others' errors.
            rows = {number for _, number, _ in group.rows} if skip_invalid else None
            listed = [tables[id(sheet)]] if rows else tables.values()
            yield Entry(sheet.at(number), _with_all_mistyped(error, listed, rows))
        except DataError as error:
            yield Entry(sheet.at(number), error)


def _has_turns(group: Group, tables: Mapping[int, Table]) -> bool:
    table = tables[id(group.rows[0][0])]
    return not isinstance(table, TurnTable) or table.has_turns(group)


def _one_for_each_annotator(sheets: Sequence[list[Group]], tables: Mapping[int, Table]) -> bool:
    """Whether labelled sheets hold the same sessions, as against other sessions that are numbered alike."""
    if not all(table.labels.in_use for table in tables.values()):
        return False
    texts: dict[str, list[list[str]]] = {}
    for group in chain.from_iterable(sheets):
        if group.id and (column := tables[id(group.rows[0][0])].text_column) is not None:
            texts.setdefault(group.id, []).append(sorted(cells[column].strip() for _, _, cells in group.rows))
    alike = [copy == first for first, *others in texts.values() for copy in others]
    return 2 * sum(alike) > len(alike)


def _classified(sheets: Sequence[Sheet], source: Input) -> list[tuple[Sheet, Kind, Fields]]:
    """The sheets that hold records, as against notes, summaries and lists of codes."""
    tables, faults = [], []
    for sheet in sheets:
        try:
            tables.append((sheet, *_kind_of(sheet, source)))
        except DataError as error:
            faults.append((not sheet.recognised, -len(sheet.columns), str(error)))
    if faults and not tables:
        raise DataError(min(faults)[-1])
    # A sheet of notes with a Description column is not one of posts.
    tables = [table for table in tables if table[1] != "posts"] or tables
    for sheet in sheets:
        if not any(sheet is table[0] for table in tables):
            log.warning(
                "%s: left out, as its columns are not like the others'; --sheet reads it alone", sheet.grid.where
            )
    return tables


def _kind_of(sheet: Sheet, source: Input) -> tuple[Kind, Fields]:
    chosen = source.options.columns
    kind, fields = classify(sheet, chosen)
    if kind not in ("turns", "chats") or "transcript" in chosen or "role" in fields:
        return kind, fields
    # The name 内容 does not say whether a cell holds a turn or a whole chat.
    column = fields.get("transcript", fields.get("text", 0))
    cells = [cells[column] for _, cells in islice(sheet.raw_rows(), 50) if cells[column].strip()]
    named = kind == "chats" and find_fields(sheet.columns, chosen).get("transcript") == column
    count = sum(map(looks_like_transcript, cells))
    if count * 2 > len(cells) or (named and count) or (kind == "chats" and not cells):
        name = next((fields[field] for field in ("id", "session") if field in fields), None)
        return "chats", {"transcript": column} | ({} if name is None else {"id": name})
    if kind == "turns":
        return kind, fields
    raise DataError(
        f"{sheet.grid.where}: no column says who speaks; its columns are {', '.join(sheet.columns[:30])}. Give "
        f"--column role=NAME, or, if each row is a post, --column description={sheet.columns[column]}"
    )


def _entries_of(group: Group, table: Table) -> Iterator[Entry]:
    if len(group.rows) > MAX_TURNS and not table.can_cut:
        raise DataError(
            f"{group.place()}: over the limit of {MAX_TURNS:,} turns; check --column session=NAME, or split it"
        )
    for sheet, number, cells in group.rows:
        if fault := sheet.fault(number, cells):
            raise fault
    return table.entries(group)


def _with_all_mistyped(error: DataError, tables: Iterable[Table], rows: Container[int] | None) -> DataError:
    found = [words for table in tables for row, words in table.labels.mistyped() if rows is None or row in rows]
    if len(found) < 2:
        return error
    more = f"; and {len(found) - _MISTYPED_SHOWN:,} more" * (len(found) > _MISTYPED_SHOWN)
    return DataError(f"{error}. All the mistyped labels: {'; '.join(found[:_MISTYPED_SHOWN])}{more}")


def _answered(cells: dict[str, str]) -> dict[str, Any]:
    """A question and its answer, as a session. A subject that only repeats the question's start is not said twice."""
    title, description = cells.get("title", ""), cells.get("description", "")
    repeats = description and description.startswith(title.rstrip(".…"))
    question = description if repeats else f"{title}\n{description}".strip()
    if not question:
        return {"id": cells.get("id"), "turns": [{"role": "agent", "text": cells["answer"]}]}
    turns = [{"role": "customer", "text": question}]
    turns += [{"role": "agent", "text": cells["answer"]}] if "answer" in cells else []
    gold = {"by": "imported", "tags": ["Q", "A"][: len(turns)], "links": [[1, 0]][: len(turns) - 1]}
    return {"id": cells.get("id"), "turns": turns, "gold": gold}


def _record_a_row(sheet: Sheet, fields: Fields, source: Input) -> Iterator[Entry]:
    others = other_columns(sheet, list(fields.values()))
    for number, cells in sheet.raw_rows():
        where = sheet.at(number)
        record: dict[str, Any] = {field: cell for field, i in fields.items() if (cell := cells[i].strip())}
        about = meta.with_user_fields({name: cell for i, name in others.items() if (cell := cells[i].strip())})
        try:
            if fault := sheet.fault(number, cells):
                raise fault
            if not record.keys() - {"id"}:
                log.warning("%s: left out a row with no text", where)
                continue
            if "answer" in fields:
                yield Entry(where, _answered(record) | {"meta": about})
                continue
            if "transcript" not in record:
                yield Entry(where, record | {"meta": about})
                continue
            record |= session_in_cell(record.pop("transcript"), where, source.options.roles)
            in_cell = record.get("meta", {})
            if prompt := in_cell.get(meta.SYSTEM.name):  # A chat's system message is its prompt; a column is not.
                about = meta.SYSTEM.set_in(about, prompt)
            yield from cut_session(record | {"meta": about | in_cell}, where, source)
        except DataError as error:
            yield Entry(where, error)
