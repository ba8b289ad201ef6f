"""Real processes, killed, limited and cut off. Each must say why or nothing, and leave earlier output as it was."""

import ctypes
import json
import os
import resource
import signal
import subprocess
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

from tests.running import QADS, lines, started, wait_for

MEMORY = 500 * 2**20


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Under a limit on file size, Python would cache half a module.
    (tmp_path / "in.jsonl").write_bytes(lines(0, 600))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/old.jsonl").write_bytes(b"old")
    return tmp_path / "out"


def untouched(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()} == {"old.jsonl": b"old"}


def run(command, before=None, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "preexec_fn": before, "timeout": 120} | options
    result = subprocess.run([*QADS, *command.split()], text=True, **options)
    assert "Traceback" not in result.stderr and "Exception" not in result.stderr, result.stderr
    return result


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 1)], ids=["KILL", "TERM", "INT"]
)
def test_a_kill_in_mid_write(qads, folder, number, status):
    command = [*QADS, "build-pairs", "-", "--jobs", 2, "-o", "out/old.jsonl"]
    with started(*command, start_new_session=True, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as process:
        process.stdin.write(lines(0, 5000))
        process.stdin.flush()
        wait_for(lambda: any(draft.stat().st_size for draft in folder.glob(".*.part")))
        children = psutil.Process(process.pid).children()
        # A terminal sends Ctrl-C to the workers as well.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait(60) == status
        assert len(children) >= 2 and wait_for(lambda: all(map(is_gone, children)))
        assert process.stderr.read().strip() in (b"", b"Aborted!")
    assert (folder / "old.jsonl").read_bytes() == b"old"
    if number == signal.SIGKILL:  # Nothing can clear up after it but the next run.
        qads("import", "in.jsonl", "-o", "out/old.jsonl")
    assert [path.name for path in folder.iterdir()] == ["old.jsonl"]


@pytest.mark.parametrize(
    "command",
    [
        "import in.jsonl -o out/old.jsonl",
        "build-pairs in.jsonl -o out/new.jsonl.gz",
        "build-pairs in.jsonl -o out/new.parquet",
        "export in.jsonl --to qa -o out/new.xlsx",
        "export in.jsonl --to hf -o out",
        "split in.jsonl -o out",
    ],
)
def test_a_full_disk(folder, command):
    result = run(command, limit(resource.RLIMIT_FSIZE, 2000))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "cannot write" in result.stderr and "File too large" in result.stderr
    assert untouched(folder)


def test_a_full_disk_behind_standard_output(tmp_path):
    with (tmp_path / "redirected").open("wb") as file:
        buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        result = run("import in.jsonl", limit(resource.RLIMIT_FSIZE, 2000), stdout=file, env=buffered)
    assert (result.returncode, result.stderr) == (1, "Error: cannot write standard output: File too large\n")


@pytest.mark.parametrize("command", ["import", "build-pairs --jobs 2", "export --to csv"])
def test_a_closed_pipe(command):
    with started(*QADS, *command.split(), "in.jsonl") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


@pytest.mark.parametrize(
    ("command", "mode"),
    [
        ("import in.jsonl -o out/old.jsonl", 0o555),
        ("export in.jsonl --to hf -o out/hf", 0o555),
        ("export in.jsonl --to hf -o out/hf", 0o000),
        ("import out/old.jsonl", 0o000),
    ],
)
def test_a_folder_that_may_not_be_written_or_entered(folder, command, mode):
    def as_a_plain_user():
        if os.geteuid() == 0:
            for capability in 1, 2:  # Without CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, root obeys modes too.
                ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP

    folder.chmod(mode)
    result = run(command, as_a_plain_user)
    folder.chmod(0o755)
    assert result.returncode == 1 and "permission denied" in result.stderr.lower()
    assert untouched(folder)


def test_input_as_its_own_output(qads, tmp_path):
    qads("import", "in.jsonl", "-o", "in.jsonl")
    assert (tmp_path / "in.jsonl").read_bytes() == lines(0, 600)


def dialogue(turns, text="好", id="s1"):
    """The one with the most pairs for its length."""
    roles, tags = ["PD"[turn * 2 // turns] for turn in range(turns)], ["QO"[turn * 2 // turns] for turn in range(turns)]
    record = {"id": id, "turns": [{"role": role, "text": text} for role in roles], "gold": {"tags": tags}}
    return json.dumps(record, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("command", "line", "message"),
    [
        ("import", lambda: dialogue(2001), "the limit is 2,000"),
        ("import", lambda: dialogue(200_000), "the limit is 2,000"),
        ("build-pairs", lambda: dialogue(2, "字" * 20_001), "the limit is 20,000"),
        ("import", lambda: json.dumps({"id": "p", "clauses": ["好，"] * 501}), "the limit is 500"),
        ("segment", lambda: json.dumps({"id": "p", "description": "好，" * 501}), "500"),
        ("build-pairs", lambda: dialogue(501), "--max-distance"),
    ],
)
def test_past_a_limit_under_a_cap_on_memory(tmp_path, folder, command, line, message):
    (tmp_path / "in.jsonl").write_text(line(), encoding="utf-8")
    result = run(f"{command} in.jsonl -o out/old.jsonl", limit(resource.RLIMIT_DATA, MEMORY))
    assert result.returncode == 1 and message in result.stderr
    assert untouched(folder)


def test_a_line_larger_than_memory_is_refused_unread(tmp_path):
    with (tmp_path / "in.jsonl").open("wb") as file:
        file.write(b'{"id": "')
        file.truncate(4 * MEMORY)
    result = run("import in.jsonl", limit(resource.RLIMIT_DATA, MEMORY))
    assert result.returncode == 1 and "16 MB" in result.stderr


def test_pairs_at_the_limits_fit_under_the_cap(tmp_path):
    (tmp_path / "in.jsonl").write_text(dialogue(500, "字" * 30), encoding="utf-8")  # 1.5 GB of pairs.
    assert run("build-pairs in.jsonl", limit(resource.RLIMIT_DATA, MEMORY)).stderr == "Wrote 62,500 pairs.\n"
    (tmp_path / "in.jsonl").write_text("".join(dialogue(2000, id=id) for id in "abcdefgh"), encoding="utf-8")
    run("build-pairs in.jsonl --no-history -o pairs.parquet", limit(resource.RLIMIT_DATA, 3 * MEMORY))
    assert pq.read_metadata(tmp_path / "pairs.parquet").num_rows == 8_000_000


@pytest.mark.parametrize("command", ["import -o out/old.jsonl", "split -o out"])
def test_a_record_that_no_command_could_read_back_is_not_written(qads, tmp_path, folder, command):
    rows = "".join(f"1,{'PD'[turn % 2]},{'字' * 19_000}\n" for turn in range(300))
    (tmp_path / "long.csv").write_text(f"session,role,text\n{rows}", encoding="utf-8")
    assert "the limit is 16 MB" in qads(*command.split(), "long.csv", status=1).stderr
    assert untouched(folder)


@pytest.mark.parametrize("command", ["import", "build-pairs", "export --to qa --meta x"])
@pytest.mark.parametrize("depth", [260, 5000])
def test_meta_that_nests_too_deeply_is_refused_by_either_parser(qads, command, depth):
    line = dialogue(2).replace('"gold"', '"meta": {"x": ' + "[" * depth + "]" * depth + '}, "gold"')
    assert "too deeply" in qads(*command.split(), "-", input=line, status=1).stderr
