import errno
import os
import threading
from itertools import count
from pathlib import Path

import pytest

from qads.dataset.io.output import output_file, output_folder, written_together
from qads.dataset.io.replacing import restore_folder
from qads.schemas import OutputError, UsageError

OLD = {"train": "old", "pairs/train": "old", "data/dev": "old", "notes": "mine"}
NEW = {"train": "new", "pairs/train": "new", "test": "new", "notes": "mine"}


def contents(folder):
    files = (Path(root, name) for root, _, names in os.walk(folder, followlinks=True) for name in names)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def fill(folder, files):
    for name, text in files.items():
        with output_file(folder / name) as file:
            file.write(text.encode())


def rebuild(folder, text="new"):
    with output_folder(folder, stale=["data/dev", "data/test"]) as draft:
        fill(draft, dict.fromkeys(["train", "pairs/train", "test"], text))


def at_rename(patch, number, fault):
    replace, calls = Path.replace, count()
    patch.setattr(Path, "replace", lambda path, target: fault() if next(calls) == number else replace(path, target))


def test_two_runs_to_one_file_leave_each_others_drafts_alone(tmp_path):
    with output_file(tmp_path / "out") as first:
        first.write(b"first")
        with output_file(tmp_path / "out") as second:
            second.write(b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_one_blocked_file_leaves_the_whole_folder_as_it_was(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(OutputError, match=f"{tmp_path.name}.b: "), output_folder(tmp_path) as draft:
        for name in "ab":
            (draft / name).write_text("new")
    assert (sorted(path.name for path in tmp_path.iterdir()), (tmp_path / "a").read_text()) == (["a", "b"], "old")


def test_a_file_in_a_draft_folder_is_named_by_where_it_was_to_go(tmp_path):
    with (
        pytest.raises(OutputError, match=r"cannot write \S+out.train\.jsonl: No space"),
        output_folder(tmp_path / "out") as draft,
        output_file(draft / "train.jsonl"),
    ):
        raise OSError(28, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_way_of_a_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="is a file"), output_file(tmp_path / "file/out"):
        pass


def test_stale_files_go_and_the_users_stay(tmp_path):
    fill(tmp_path, OLD)
    rebuild(tmp_path)
    assert contents(tmp_path) == NEW and not (tmp_path / "data").exists()


def test_a_subfolder_may_be_a_link_to_another_disk(tmp_path, monkeypatch):
    (tmp_path / "disk").mkdir()
    (folder := tmp_path / "out").mkdir()
    (folder / "pairs").symlink_to(tmp_path / "disk")
    fill(folder, OLD)

    def within_a_disk(source, target, rename=os.rename):
        if len({Path(path).resolve().parent.name == "disk" for path in (source, target)}) == 2:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", within_a_disk)
    monkeypatch.setattr(os, "replace", within_a_disk)
    rebuild(folder)
    assert contents(folder) == NEW and contents(tmp_path / "disk") == {"train": "new"}


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Input/output error"), KeyboardInterrupt()], ids=["EIO", "INT"])
@pytest.mark.parametrize("step", range(7))
def test_a_fault_at_any_step_leaves_the_folder_as_it_was(tmp_path, monkeypatch, step, error):
    def fault():
        raise error

    fill(tmp_path, OLD)
    at_rename(monkeypatch, step, fault)
    with pytest.raises((OutputError, KeyboardInterrupt)):
        rebuild(tmp_path)
    assert contents(tmp_path) == OLD


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("step", range(7))
def test_a_kill_at_any_step_never_mixes_old_and_new_and_is_undone(tmp_path, step):
    def visible():
        return {name: text for name, text in contents(tmp_path).items() if "/." not in f"/{name}"}

    fill(tmp_path, OLD)
    if not (child := os.fork()):
        try:
            at_rename(pytest.MonkeyPatch(), step, lambda: os._exit(9))
            rebuild(tmp_path)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert not {"old", "new"} <= set(visible().values())
    restore_folder(tmp_path)
    assert visible() == OLD
    rebuild(tmp_path)
    assert contents(tmp_path) == NEW


@pytest.mark.parametrize("existing", [True, False])
def test_two_writers_of_a_folder_do_not_mix_their_files(tmp_path, existing):
    folder = tmp_path / "out"
    fill(folder, OLD if existing else {})
    other = threading.Thread(target=rebuild, args=[folder, "second"])
    with output_folder(folder) as draft:
        other.start()
        other.join(0.2 if existing else 60)
        assert other.is_alive() == existing
        fill(draft, dict.fromkeys(["train", "pairs/train", "test"], "first"))
    other.join()
    assert set(contents(folder).values()) == ({"second", "mine"} if existing else {"first"})


@pytest.mark.parametrize("step", range(10))
def test_files_and_a_folder_together_change_all_or_not_at_all(tmp_path, monkeypatch, step):
    def fault():
        raise OSError(errno.ENOSPC, "No space left on device")

    def write_all():
        with written_together():
            fill(tmp_path, {"report": "new", "rejects": "new"})
            rebuild(tmp_path / "out")
            fill(tmp_path, {"page": "new"})

    fill(tmp_path, before := {"report": "old", "page": "old", **{f"out/{name}": text for name, text in OLD.items()}})
    at_rename(monkeypatch, step, fault)
    with pytest.raises(OutputError, match="No space"):
        write_all()
    assert contents(tmp_path) == before
    write_all()
    assert set(contents(tmp_path).values()) == {"new", "mine"} and len(contents(tmp_path)) == 7


def test_bad_names_fail_before_the_work(tmp_path):
    with pytest.raises(UsageError, match="two outputs"), written_together(tmp_path / "a", None, f"{tmp_path}/./a"):
        pytest.fail("the work began")
    with pytest.raises(OutputError, match="too long"), written_together(tmp_path / ("a" * 300)):
        pytest.fail("the work began")
