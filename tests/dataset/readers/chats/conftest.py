import json
import zipfile
from collections import Counter

import pytest

from qads.dataset import ReadOptions, read_records


class Imported(list):
    """Sessions, with the `format` that they were read as and what was `left_out`."""

    @property
    def spoken(self):
        return [list(zip(session.roles, session.texts)) for session in self]

    @property
    def texts(self):
        return [session.texts for session in self]


@pytest.fixture
def chats(tmp_path):
    """chats("text", "a.txt"), chats(json_value, "a.json"), or chats({name: content}, "folder/" or "a.zip")."""

    def encoded(content):
        return content if isinstance(content, bytes) else (content if isinstance(content, str) else json.dumps(content))

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content := encoded(content), bytes) else content.encode())

    def imported(content, name="chat.txt", **options):
        if name.endswith("/"):
            for inner, held in content.items():
                write(tmp_path / name / inner, held)
        elif name.endswith(".zip") and isinstance(content, dict):
            with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
                for inner, held in content.items():
                    archive.writestr(inner, encoded(held))
        else:
            write(tmp_path / name, content)
        corpus = read_records(tmp_path / name, ReadOptions(**options))
        sessions = Imported(corpus)
        sessions.format = corpus.inputs[0].findings.format
        sessions.left_out = sum((source.findings.left_out for source in corpus.inputs), Counter())
        return sessions

    return imported
