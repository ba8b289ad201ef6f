"""Which reader takes a JSON file. Its first items decide, unless `--from` names a recipe."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from qads.dataset.io.input import Entry, Input
from qads.dataset.readers.chats.keys import MESSAGE_FIELDS, holds_messages, is_own_session, message_keys, usual_key
from qads.dataset.readers.formats import recipe_asked

log = logging.getLogger(__name__)

ShapeReader = Callable[[Iterable[tuple[str, Any]], Input], Iterator[Entry]]

# The first shape whose keys the item has is taken: the keys, the format's name and its reader.
SHAPES = [
    ({"annotation_id", "annotator"}, "Label Studio export", "label_studio.export_file:refuse_json_min"),
    ({"sent", "role"}, "Jia et al. corpus", "jia:read_items"),
    ({"edus"}, "discourse corpus", "discourse_relations:read_items"),
    ({"data"}, "Label Studio export", "label_studio.export_file:read_items"),
]
_CHATS = "chat JSON", "chats.messages:read_items"
_ROWS = "JSON rows", "tables.json_rows:read_items"
_OURS = {"format", "turns", "clauses", "annotations", "segments", "meta"}
_POST = {"id", "title", "description", "gold", "prediction"}


def reader_for(head: Sequence[Any], source: Input) -> ShapeReader | None:
    """None for our own records."""
    if recipe := _recipe_for(head, source):
        return partial(_resolve("chats.nested:read_items"), recipe)
    source.findings.format, name = _shape_of(head[0] if head else None, source) or ("records", "")
    return _resolve(name) if name else None


def chats_inside(value: Any, source: Input) -> list[Any]:
    """The chats of an object that holds them by id, or in lists such as `train` and `test`; else its items."""
    if not isinstance(value, dict) or _is_ours(value) or _listed_shape(value, source) or _is_chat(value, source):
        return []
    if _recipe_for([value], source):
        return []
    chats, others = [], 0
    for key, inner in value.items():
        if _is_chat(inner, source):
            chats.append({"id": key} | (inner if isinstance(inner, dict) else {"messages": inner}))
        elif isinstance(inner, list) and inner and (_is_chat(inner[0], source) or _is_lines(inner[0])):
            chats.extend(inner)
        else:
            others += 1
            if isinstance(inner, dict | list) and len(chats) > others:  # Among chats, it is a faulty one.
                chats.append({"id": key})
    if len(chats) < others and _table_fields(value, source):
        return []
    # A page of an API has one list of items, beside such things as their count.
    lists = [inner for inner in value.values() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
    is_page = len(lists) == 1 and not value.keys() & set(source.options.columns.values())
    return chats or (lists[0] if is_page else [])


def _resolve(name: str) -> Any:
    """Readers are imported when they are needed, so that a command loads only the libraries that its input needs."""
    return resolve_name(f"qads.dataset.readers.{name}")


def _recipe_for(head: Sequence[Any], source: Input) -> Any:
    if name := recipe_asked(source):
        return _resolve("chats.recipes:load_recipe")(name)
    if not head or (isinstance(head[0], dict) and (_is_ours(head[0]) or _listed_shape(head[0], source))):
        return None
    return _resolve("chats.nested:detect_recipe")(head)


def _shape_of(item: Any, source: Input) -> tuple[str, str] | None:
    if not isinstance(item, dict):
        return _CHATS if isinstance(item, list) else None
    if shape := _listed_shape(item, source):
        return shape
    if _is_ours(item):
        return None
    if _is_chat(item, source) or (message_keys(item) and not _table_fields(item, source)):
        return _CHATS
    if (item.keys() & _OURS and not usual_key("text", item)) or isinstance(item.get("gold"), dict):
        return None
    if (keys := message_keys(item)) and "transcript" not in _table_fields(item, source):
        log.warning(
            "%s: `%s` holds messages; to read them as a chat, give --column transcript=%s", source, *keys[:1] * 2
        )
    return _ROWS


def _listed_shape(item: Mapping[str, Any], source: Input) -> tuple[str, str] | None:
    # `data` is also a usual name for anything, such as a chat's messages.
    chosen = source.options.columns.get("transcript", "").partition(".")[0]
    known = item.keys() - {"data"} if chosen == "data" or holds_messages(item.get("data")) else item.keys()
    return next(((name, reader) for keys, name, reader in SHAPES if keys <= known), None)


def _is_ours(item: Mapping[str, Any]) -> bool:
    return is_own_session(item) if "turns" in item else item.keys() <= _OURS | _POST


def _is_chat(value: Any, source: Input) -> bool:
    """Whether it is a list of messages, or has one under a usual key or under the one that `--column` names."""
    if not isinstance(value, dict):
        return holds_messages(value)
    columns = source.options.columns
    if (chosen := columns.get("transcript")) and isinstance(value.get(chosen.partition(".")[0]), list | dict):
        # Alone, the option names a table's column, whose cell may be a list.
        return "." in chosen or bool(columns.keys() & MESSAGE_FIELDS) or chosen == usual_key("transcript", value)
    if not (keys := message_keys(value)):
        return False
    if usual_key("transcript", {keys[0]: None}):
        return not _holds_chats(value[keys[0]])
    # Several lists of messages are chats by their ids, and a post's list of comments is not its text.
    alone = len(keys) == 1 and len(value) > 1
    return alone and (not _table_fields(value, source) or bool(columns.keys() & MESSAGE_FIELDS))


def _holds_chats(listed: list[Any]) -> bool:
    first = listed[0] if listed else None
    if not isinstance(first, dict):
        return holds_messages(first)
    is_window = _is_lines(first.get("utterances"))  # As in the MIE corpus, where a list of them is one chat.
    return bool(message_keys(first)) and not is_window and not usual_key("text", first)


def _is_lines(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _table_fields(item: Mapping[str, Any], source: Input) -> set[str]:
    """The fields with text that the table reader would find among these keys."""
    chosen = {field: name for field, name in source.options.columns.items() if field == "transcript"}
    fields = _resolve("tables.columns:find_fields")(list(item), chosen)
    values = list(item.values())
    found = {
        field for field in fields.keys() & {"text", "title", "description"} if isinstance(values[fields[field]], str)
    }
    has_transcript = "transcript" in fields and isinstance(values[fields["transcript"]], str | list)
    return found | {"transcript"} if has_transcript else found
