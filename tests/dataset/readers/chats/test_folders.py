import errno
import json
import os
from pathlib import Path

import pytest

from qads.dataset import read_records
from qads.dataset.io.replacing import JOURNAL
from qads.schemas.errors import DataError

CHAT = "14/03/2024, 09:00 - Ann: a\n14/03/2024, 09:01 - Bo: b\n"


@pytest.mark.parametrize(
    ("name", "chat"), [("a.zip", "_chat.txt"), ("a.zip", "与 Bo 的 WhatsApp 聊天记录.txt"), ("a/", "_chat.txt")]
)
def test_a_whatsapp_export_gives_its_chat_and_not_its_attachments(chats, caplog, name, chat):
    files = {chat: CHAT, "IMG-1.jpg": b"\xff\xd8", "prices.csv": "a,b", "__MACOSX/._chat.txt": b"\xff"}
    assert chats(files, name).texts == [["a", "b"]]
    assert ["prices.csv: left out" in message for message in caplog.messages] == [True]


def test_any_other_zip_is_a_folder(chats):
    assert chats({"in/a.csv": "session,role,text\n1,P,x", "in/b.txt": CHAT}, "a.zip").texts == [["x"], ["a", "b"]]
    with pytest.raises(DataError, match=r"a\.zip/b\.txt, line 1: no line starts"):
        chats({"b.txt": "notes"}, "a.zip")
    with pytest.raises(DataError, match="the zip holds no file of a known kind"):
        chats({"a.png": ""}, "a.zip")
    with pytest.raises(DataError, match="not a zip file, or is truncated"):
        chats(b"PK\x03\x04", "a.zip")


def test_logs_and_zips_in_a_folder_are_read_only_where_there_is_nothing_else(chats, tmp_path, caplog):
    chats({"_chat.txt": CHAT}, "a.zip")
    assert len(chats({"a.zip": (tmp_path / "a.zip").read_bytes(), "b.log": CHAT}, "all/")) == 2
    assert chats({"c.txt": "Ann: c"}, "all/").texts == [["c"]]
    assert len(caplog.messages) == 2


def test_files_named_by_day_that_are_not_slacks_are_read_each_by_itself(chats):
    day = {"messages": [{"role": "user", "content": "a"}]}
    assert len(chats({"2024-03-14.json": day, "2024-03-15.json": day}, "days/")) == 2


def test_a_rebuild_that_was_killed_halfway_is_undone_before_reading(tmp_path, caplog):
    (tmp_path / ".a.txt.qads-old").write_text("Ann: a")
    (tmp_path / "b.txt").write_text("Ann: b")
    (tmp_path / JOURNAL).write_text(json.dumps({"a.txt": None, "b.txt": None}))
    assert [session.texts for session in read_records(tmp_path)] == [["a"], ["b"]]
    assert "the earlier ones are back" in caplog.text


def test_a_path_that_cannot_be_opened_is_named(tmp_path):
    (tmp_path / "loop.txt").symlink_to("loop.txt")
    for path, words in (
        (tmp_path / ("x" * 300), "too long"),
        (tmp_path / "loop.txt", "symbolic"),
        (tmp_path, "symbolic"),
    ):
        with pytest.raises(DataError, match=f"cannot read .*{words}"):
            list(read_records(path))
    with pytest.raises(DataError, match="null byte"):
        read_records("a\0b")


@pytest.mark.parametrize("given", ["", "closed", "closed/a.txt"])
def test_a_folder_that_may_not_be_entered(tmp_path, monkeypatch, given):
    (closed := tmp_path / "closed").mkdir()
    (closed / "a.txt").write_text(CHAT)
    closed.chmod(0o400)
    if os.access(closed / "a.txt", os.R_OK):  # Nothing is closed to root.
        stat = Path.stat

        def forbidden(path, **options):
            if path.parent == closed:
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return stat(path, **options)

        monkeypatch.setattr(Path, "stat", forbidden)
    with pytest.raises(DataError, match=r"cannot read .*closed.*Permission denied"):
        list(read_records(tmp_path / given))
    closed.chmod(0o700)


@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [("", "messages.html", "as JSON"), ({"messages.html": ""}, "ChatExport/", "as JSON"), ("", "a.mht", r"as \.txt")],
)
def test_an_export_of_the_wrong_kind_is_told_the_right_one(chats, content, name, advice):
    with pytest.raises(DataError, match=advice):
        chats(content, name)
