"""The files to read at a path: the file itself, or those of a folder or a zip that hold records or chats."""

import logging
import stat
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from qads.dataset.io.input import ZIP_FAULTS, Input, ReadOptions
from qads.dataset.io.output import PathLike, extension
from qads.dataset.io.replacing import restore_folder
from qads.dataset.readers.formats import EXTENSIONS, recipe_asked
from qads.schemas.errors import DataError

if TYPE_CHECKING:
    from qads.dataset.readers.chats.recipes import Recipe

log = logging.getLogger(__name__)

_KNOWN = {*EXTENSIONS, ".zip"} - {""}
_DOUBTFUL = {".log", ".zip"}  # Beside other data, these are a program's log and a backup.
_SPLITS = "train.jsonl", "dev.jsonl", "test.jsonl"
_HEAD_BYTES = 2**16
_ZIP_FOLDERS = WeakKeyDictionary[zipfile.ZipFile, defaultdict[str, list[str]]]()


class _Folder(NamedTuple):
    """A folder on disk or in a zip, with what it holds."""

    files: list[Input]
    folders: list[Input]


def inputs_at(name: PathLike, options: ReadOptions) -> list[Input]:
    if name == "-":
        return [Input(None, options)]
    place = Input(path := Path(name), options)
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            restore_folder(path)
            return _inputs_in(place)
        return _inputs_in(_opened(place)) if path.suffix.lower() == ".zip" else [place]
    except (FileNotFoundError, NotADirectoryError):
        raise DataError(f"{path}: no such file or folder") from None
    except (OSError, ValueError) as error:
        failed = getattr(error, "filename", None) or path
        raise DataError(f"cannot read {failed}: {getattr(error, 'strerror', None) or error}") from None
    except RecursionError:
        raise DataError(f"cannot read {path}: its folders nest too deeply") from None


def _opened(archive: Input) -> Input:
    try:
        return replace(archive, member=zipfile.Path(zipfile.ZipFile(str(archive.path))))
    except ZIP_FAULTS as error:
        raise DataError(f"{archive} is not a zip file, or is truncated or damaged ({error})") from None


def _inputs_in(folder: Input) -> list[Input]:
    if not (found := _search(folder, _KNOWN - _DOUBTFUL) or _search(folder, _KNOWN)):
        holder = "zip" if folder.member else "folder"
        pages = any(file.name.endswith(".html") for file in _listed(folder).files)
        advice = "; if a chat app wrote these pages, export again as JSON" if pages else ""
        raise DataError(f"{folder}: the {holder} holds no file of a known kind ({', '.join(sorted(_KNOWN))}){advice}")
    return found


def _search(place: Input, kinds: Collection[str]) -> list[Input]:
    """An app's export, or else the folder's own files of these kinds, or else those of the folders inside it."""
    folder = _listed(place)
    known = [file for file in folder.files if extension(file.name) in _KNOWN]
    if "manifest.json" in (file.name for file in known):  # A built dataset: its other files repeat its splits.
        known = [file for file in known if file.name in _SPLITS] or known
    known = [file for file in known if Path(file.name).stem.lower() not in ("manifest", "readme", "license")]
    if export := _export_in(folder, known):
        return export
    if files := [file for file in known if extension(file.name) in kinds]:
        _warn_of_rest(known, files)
        return [found for file in files for found in (_inputs_in(_opened(file)) if _is_zip(file) else [file])]
    # In an `hf` export, the folders beside the records' hold rows that were made from them.
    exported = [inner for inner in folder.folders if inner.name in ("sessions", "posts") and _has_parquet(inner)]
    return [file for inner in exported or folder.folders for file in _search(inner, kinds)]


def _listed(place: Input) -> _Folder:
    folder = _Folder([], [])
    for entry in sorted(_entries_in(place), key=lambda entry: entry.name):
        if entry.name.startswith((".", "~$", "__MACOSX")):  # Drafts, Office's locks and Finder's notes.
            continue
        if isinstance(entry, Path):
            inner, is_link = Input(entry, place.options), entry.is_symlink()
        else:
            inner, is_link = Input(place.path, place.options, member=entry), False
        if entry.is_dir():
            folder.folders.extend([] if is_link else [inner])
        elif (entry.is_file() or is_link) and not (inner.member and extension(entry.name) == ".zip"):
            folder.files.append(inner)  # A broken link too, so that reading it names the fault.
    return folder


def _entries_in(place: Input) -> Iterable[Path | zipfile.Path]:
    if not place.member:
        assert place.path
        return place.path.iterdir()
    # `iterdir` would go through all the zip's names for each folder, and a Slack export has thousands of both.
    archive = place.member.root
    if archive not in _ZIP_FOLDERS:
        folders = _ZIP_FOLDERS[archive] = defaultdict[str, list[str]](list)
        for name in dict.fromkeys(archive.namelist()):
            folders[name.rstrip("/").rpartition("/")[0]].append(name)
    names = _ZIP_FOLDERS[archive][place.member.at.rstrip("/")]
    return [zipfile.Path(archive, name) for name in names if name.strip("/")]


def _is_zip(file: Input) -> bool:
    return file.name.lower().endswith(".zip")


def _has_parquet(place: Input) -> bool:
    return any(file.name.endswith(".parquet") for file in _listed(place).files)


def _export_in(folder: _Folder, known: list[Input]) -> list[Input]:
    """The files with the messages, if the folder is laid out as a recipe says."""
    asked = recipe_asked(Input(None, folder.files[0].options)) if folder.files else None
    # No bundled recipe is worth loading for a folder of records or tables.
    if not asked and not any(_matches(file, ["*.json", "*.txt", "utterances.*"]) for file in known):
        return []
    from qads.dataset.readers.chats.recipes import bundled_recipes, load_recipe

    for name, recipe in ({asked: load_recipe(asked)} if asked else bundled_recipes("files")).items():
        rules = recipe.files
        others = [file for file in known if not _matches(file, rules.beside)]
        has_index = len(others) < len(known)
        chats = _chats_in(folder.files, name, recipe)
        # A name such as tickets.json, among other files and with no index, does not make the folder an export.
        if chats and (has_index or rules.joined or not rules.beside):
            _warn_of_rest(others, [part for chat in chats for part in (chat, *chat.continued)])
            return chats
        if has_index and (inside := list(_chats_below(folder, name, recipe))):
            shared = inside[0].shared
            return [replace(chat, shared=shared) for chat in inside]
    return []


def _chats_below(folder: _Folder, name: str, recipe: "Recipe") -> Iterator[Input]:
    """At any depth: an export of several workspaces has a folder for each."""
    for inner in map(_listed, folder.folders):
        yield from _chats_in(inner.files, name, recipe) or _chats_below(inner, name, recipe)


def _chats_in(files: list[Input], name: str, recipe: "Recipe") -> list[Input]:
    rules = recipe.files
    chats = [file for file in files if _matches(file, rules.chats + (rules.chats_in_zip if file.member else []))]
    if not chats or (rules.holding and not any(rules.holding.search(_head(file)) for file in chats[:5])):
        return []
    chats = [replace(file, options=replace(file.options, format=file.options.format or name)) for file in chats]
    return [replace(chats[0], continued=tuple(chats[1:]))] if rules.joined and recipe.nested else chats


def _matches(file: Input, patterns: Iterable[str]) -> bool:
    return any(fnmatch(file.name.lower().removesuffix(".gz"), pattern.lower()) for pattern in patterns)


def _head(file: Input) -> str:
    with file.binary() as content:
        return content.read(_HEAD_BYTES).decode(errors="replace")


def _warn_of_rest(files: list[Input], taken: list[Input]) -> None:
    names = {file.name for file in taken}
    for file in files:
        if file.name not in names:
            log.warning("%s: left out, as it is unlike the files beside it; give it by name to read it", file)
