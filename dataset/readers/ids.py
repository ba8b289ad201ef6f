"""The id of a record that came without one. Users store these ids, so the way they are made must not change."""

import hashlib
import unicodedata
from typing import Any


def id_from_text(data: dict[str, Any]) -> str:
    """An id that stays the same when the file is renamed, reordered or added to."""
    listed = data["turns"] if isinstance(data.get("turns"), list) else []
    turns = [(_composed(turn.get("role")), _composed(turn.get("text"))) for turn in listed if isinstance(turn, dict)]
    post = _composed(data.get("title") or ""), _composed(data.get("description") or "")
    text = ascii(turns or (post if any(post) else data.get("clauses")))
    return ("s" if turns else "p") + hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def _composed(text: Any) -> Any:
    """macOS may store é as e and an accent."""
    return unicodedata.normalize("NFC", text) if isinstance(text, str) else text
