"""Where the local Label Studio keeps its data, and the account that qads made on it."""

import json
import os
import secrets
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import click

from qads.schemas.errors import ServiceError

FILE_NAME = "credentials.json"


@dataclass(frozen=True, kw_only=True)
class Credentials:
    format: int = 1
    url: str = ""
    public_url: str = ""  # As annotators reach it.
    email: str = "admin@example.org"
    password: str = field(default_factory=lambda: secrets.token_urlsafe(12), repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)


def studio_folder() -> Path:
    return Path(os.environ.get("QADS_STUDIO_DIR") or Path(click.get_app_dir("qads"), "label-studio")).expanduser()


def read_credentials(folder: Path) -> Credentials | None:
    path = folder / FILE_NAME
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        return Credentials(**{name: stored[name] for name in Credentials.__dataclass_fields__})
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ServiceError(
            f"cannot read {path} ({error}); restore it, or set QADS_STUDIO_DIR to a new folder"
        ) from None


def write_credentials(folder: Path, credentials: Credentials) -> None:
    # A temporary file is private from its first moment, which one made by `output_file` is not.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="\n", dir=folder, delete=False) as draft:
        draft.write(json.dumps(asdict(credentials), indent=2) + "\n")
    Path(draft.name).replace(folder / FILE_NAME)
