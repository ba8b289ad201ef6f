"""What every reader is given, and what it gives back."""

import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import product
from numbers import Real
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, NamedTuple, TextIO, TypeVar, cast

from pydantic import BaseModel, ValidationError

from qads.dataset.io.output import PathLike
from qads.schemas.errors import DataError, UsageError
from qads.schemas.limits import MAX_LINE_BYTES
from qads.schemas.parsing import load_json

ZIP_FAULTS = zipfile.BadZipFile, lzma.LZMAError, NotImplementedError, RuntimeError, UnicodeError


class _NotChosen(str):
    """An encoding that the user did not name: the default, or a recipe's."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read input, where its extension and shape do not say enough."""

    encoding: str = _NotChosen("utf-8")
    skip_invalid: bool = False
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    gap: float | None = None  # Hours of silence that end a session.

    def __post_init__(self) -> None:
        if self.gap is not None and not (isinstance(self.gap, Real) and self.gap > 0):
            raise UsageError(f"--gap is a number of hours above 0, such as 6 or 0.5, not {self.gap}")


@dataclass
class Findings:
    """What a reader learned of an input in its latest pass: the format, what it left out and where it cut."""

    format: str = ""
    left_out: Counter[str] = field(default_factory=Counter)  # By reason, a plural such as "system lines".
    cuts: set[str] = field(default_factory=set)
    has_times: bool = False  # Known only where gaps were looked for.

    def restart(self, format: str) -> None:
        self.format, self.left_out, self.cuts, self.has_times = format, Counter(), set(), False


class Entry(NamedTuple):
    """One record before it is checked: a line of our own JSON, a dict of that shape, or why it cannot be read.

    A dict without `id` is given one, made from its text.
    """

    where: str
    data: str | dict[str, Any] | DataError


@dataclass(frozen=True)
class Input:
    """One file, a `member` of the zip at `path`, or standard input where `path` is None."""

    path: Path | None
    options: ReadOptions
    content: bytes | None = field(default=None, repr=False)
    findings: Findings = field(default_factory=Findings, repr=False, compare=False, kw_only=True)
    member: zipfile.Path | None = field(default=None, kw_only=True)
    continued: tuple["Input", ...] = field(default=(), repr=False, kw_only=True)  # Further files of the same chat.
    # What a reader keeps for the other files of the same export, such as its users.
    shared: dict[str, Any] = field(default_factory=dict, repr=False, compare=False, kw_only=True)

    def __str__(self) -> str:
        return f"{self.path}/{self.member.at}".rstrip("/") if self.member else str(self.path or "standard input")

    @property
    def name(self) -> str:
        file = self.member or self.path
        return file.name if file else ""

    def with_usual_encoding(self, encoding: str) -> "Input":
        """This input in the encoding of its format, unless the user has named one."""
        if not encoding or not isinstance(self.options.encoding, _NotChosen):
            return self
        return replace(self, options=replace(self.options, encoding=_NotChosen(encoding)))

    def nearby(self, names: Sequence[str]) -> Iterator["Input"]:
        """The files by these names in this file's folder and in the one above it or, in a zip, in any above it."""
        if self.member:
            for folder, name in product(PurePosixPath(self.member.at).parents, names):
                if (member := zipfile.Path(self.member.root, str(folder / name))).exists():
                    yield Input(self.path, self.options, member=member)
        elif self.path:
            for path in (folder / name for name in names for folder in self.path.absolute().parents[:2]):
                with suppress(OSError):
                    if path.is_file():
                        yield Input(path, self.options)

    def rereadable(self) -> "Input":
        """This input, held in memory if it is a pipe, which can be read only once."""
        if self.path and self.path.is_file():
            return self
        with self.binary() as file:
            return replace(self, content=file.read())

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        try:
            if self.content is not None:
                yield io.BytesIO(self.content)
            elif self.path is None:
                if sys.stdin is None:
                    raise DataError("standard input is closed; name a file to read")
                yield sys.stdin.buffer
            else:
                with ExitStack() as stack:
                    file = stack.enter_context(self._open_member() if self.member else self.path.open("rb"))
                    packed = self.name.lower().endswith(".gz")
                    yield cast(BinaryIO, stack.enter_context(gzip.open(file)) if packed else file)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, lzma.LZMAError) as error:
            kind = "zip" if self.member else "gzip"
            raise DataError(f"{self}: the {kind} file is truncated or damaged ({error})") from None
        except OSError as error:
            raise DataError(f"cannot read {self}: {error.strerror or error}") from None

    def _open_member(self) -> IO[bytes]:
        assert self.member
        try:
            return self.member.open("rb")
        except (*ZIP_FAULTS, KeyError, ValueError):
            raise DataError(f"cannot read {self}: the zip is damaged or has a password; unpack it first") from None

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = self.options.encoding
        with self.binary() as file:
            try:
                text = io.TextIOWrapper(
                    file, "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding, newline=newline
                )
            except LookupError:
                raise UsageError(f"--encoding {encoding} is not a text encoding; try utf-8 or gb18030") from None
            try:
                yield text
            except UnicodeError:
                advice = "give its encoding, as in --encoding gb18030 (what Excel writes in China) or --encoding utf-16"
                if isinstance(encoding, _NotChosen) and encoding != "utf-8":
                    advice = "its format usually is, but if it has been saved again, give --encoding utf-8"
                elif self.name.lower().endswith(".txt") and not self.options.format:
                    advice += "; for a Qianniu export, --from qianniu"
                raise DataError(f"{self} is not {encoding} text, or is truncated; {advice}") from None
            finally:
                if not file.closed:
                    text.detach()

    def lines(self, newline: str | None = None) -> Iterator[tuple[int, str]]:
        """Each line with its number. One past the limit is refused without being read whole."""
        with self.text(newline) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 2), ""), 1):
                if len(line) * 4 > MAX_LINE_BYTES and len(line.rstrip("\r\n").encode()) > MAX_LINE_BYTES:
                    raise DataError(f"{self}, line {number}: over the limit of 16 MB a line; write one record a line")
                yield number, line


Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: PathLike, shape: type[Stored], otherwise: str) -> Stored:
    """The default of the shape's `format` is the newest that is read. `otherwise` ends the message of a misfit."""
    with Input(Path(path), ReadOptions()).text() as file:
        data = load_json(file.read(), str(path))
    newest = shape.model_fields["format"].default
    if isinstance(data, dict) and isinstance(version := data.get("format"), int) and version > newest:
        raise DataError(f"{path}: format {version} is newer than this qads reads ({newest}); upgrade qads")
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise DataError(f"{path} {otherwise}") from None
