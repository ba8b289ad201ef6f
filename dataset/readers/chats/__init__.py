"""Chats: typed transcripts, logs of timed lines and messages nested in JSON."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name not in ("looks_like_transcript", "session_in_cell"):
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.cells"), name)
