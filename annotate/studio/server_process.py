"""Label Studio's own command, with a database whose writes wait their turn.

By default SQLite fails a write at once while someone else is saving. Label Studio then runs the whole request again,
though part of it is stored, which doubles a project or its tasks. It has no setting for this.
"""

import sys
from typing import Any


def _wait_for_writers(connection: Any, **_: Any) -> None:
    """The first connection is made at start-up, and those of all requests take their options from the same dict."""
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"].update(transaction_mode="IMMEDIATE", timeout=60)


if __name__ == "__main__":
    from django.db.backends.signals import connection_created  # type: ignore[import-untyped]
    from label_studio.server import main  # type: ignore[import-untyped]

    connection_created.connect(_wait_for_writers)
    sys.exit(main())
