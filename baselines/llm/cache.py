"""Replies on disk. Each is committed as it arrives, so a run that is killed loses none that it had."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import click

from qads.baselines.llm.replies import Reply
from qads.dataset.io.output import PathLike
from qads.schemas.errors import OutputError

_SECONDS_TO_WAIT_FOR_OTHER_RUNS = 60
_TABLE = "CREATE TABLE IF NOT EXISTS replies (server, id, reply, PRIMARY KEY (server, id)) WITHOUT ROWID"


class ReplyCache:
    """The replies of one server, by request id. Two servers may give one name to different models."""

    def __init__(self, folder: PathLike | None, server: str) -> None:
        folder = folder or os.environ.get("QADS_CACHE_DIR") or click.get_app_dir("qads")
        self.path, self._server = Path(folder).expanduser() / "llm-replies.sqlite", server
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, request_id: str) -> Reply | None:
        with self._database() as database:
            query = "SELECT reply FROM replies WHERE server = ? AND id = ?"
            row = database.execute(query, (self._server, request_id)).fetchone()
        return Reply(*json.loads(row[0])) if row else None

    def put(self, replies: Iterable[tuple[str, Reply]]) -> None:
        rows = ((self._server, request_id, json.dumps(astuple(reply))) for request_id, reply in replies)
        with self._database() as database:
            database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._lock:
            try:
                if self._connection is None:
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    connection = sqlite3.connect(self.path, _SECONDS_TO_WAIT_FOR_OTHER_RUNS, check_same_thread=False)
                    connection.execute(_TABLE)
                    self._connection = connection
                with self._connection:
                    yield self._connection
            except (OSError, sqlite3.Error) as error:
                reason = getattr(error, "strerror", None) or error
                raise OutputError(f"cannot use the cache {self.path} ({reason}); choose another with --cache") from None
