import os
import signal

import pytest

from qads.dataset.io.output import output_file, output_folder
from qads.dataset.io.temp_files import uninterrupted
from qads.schemas import OutputError


def test_two_runs_to_one_file_leave_each_others_drafts_alone(tmp_path):
    with output_file(tmp_path / "out") as first:
        first.write(b"first")
        with output_file(tmp_path / "out") as second:
            second.write(b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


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


def test_ctrl_c_waits_for_the_moves():
    done = False
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        os.kill(os.getpid(), signal.SIGINT)
        done = True
    assert done
