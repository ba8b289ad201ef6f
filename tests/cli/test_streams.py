"""Standard streams that are closed, full or in another encoding, and paths that the system refuses."""

import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from qads.cli.main import main
from tests.cli.test_main import leaves
from tests.running import QADS, lines


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_bytes(lines(0, 3).replace(b'"P"', '"患者😀"'.encode()))
    Path("bad.csv").write_text("item,a,b\n1,x,y\n2,y,x\n3,x,x\n")


def shell(line, **environment):
    script = f'qads() {{ "$0" {" ".join(QADS[1:])} "$@"; }}; set -o pipefail; {line}'
    return subprocess.run(["bash", "-c", script, QADS[0]], capture_output=True, env=os.environ | environment)


@pytest.mark.parametrize(("command", "status"), [("kappa bad.csv --min 0.9 --json", 1), ("stats in.jsonl", 0)])
def test_a_reader_that_has_gone_does_not_change_the_status(command, status):
    result = shell(f"qads {command} | true")
    assert (result.returncode, result.stderr.count(b"\n")) == (status, status), result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stats in.jsonl >/dev/full", b"No space left"),
        ("--help >/dev/full", b"No space left"),
        ("show in.jsonl >&-", b"cannot write standard output"),
        ("import in.jsonl >&-", b"cannot write standard output"),
        ("import - <&-", b"cannot read standard input"),
    ],
)
def test_a_full_or_closed_stream_is_one_line(line, cause):
    result = shell(f"qads {line}")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1) and cause in result.stderr, result.stderr


def test_work_goes_on_without_standard_error():
    assert shell("qads import in.jsonl -o out.jsonl >&- 2>&-").returncode == 0
    assert Path("out.jsonl").read_bytes() == Path("in.jsonl").read_bytes()


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", r"\u60a3\u8005"), ("gbk", "患者")])
def test_text_in_a_narrow_encoding_is_escaped_and_records_stay_utf8(encoding, shown):
    def run(*arguments):
        return CliRunner(charset=encoding).invoke(main, arguments, env={"PYTHONIOENCODING": encoding})

    for command in "stats", "show":
        assert shown + r"\U0001f600" in run(command, "in.jsonl").stdout
    assert run("import", "in.jsonl").stdout_bytes == Path("in.jsonl").read_bytes()
    assert [command for command in leaves() if run(*command, "--help").exit_code] == []


def test_redirected_text_is_utf8_whatever_the_locale():
    result = shell("qads show in.jsonl", LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert "患者😀" in result.stdout.decode()


@pytest.mark.parametrize(
    "command",
    [
        "import {}",
        "import in.jsonl -o {}.jsonl",
        "stats in.jsonl --html {}.html",
        "split in.jsonl -o {}",
        "split in.jsonl -o out --keep {}",
        "export in.jsonl --to hf -o {}",
        "build in.jsonl -o {}",
        "clean in.jsonl --config {}",
        "match in.jsonl --model {}",
        "demo {}",
    ],
)
@pytest.mark.parametrize("name", ["n" * 300, "loop/x"], ids=["long", "loop"])
def test_a_path_that_the_system_refuses_is_named(command, name):
    Path("loop").symlink_to("loop")
    result = CliRunner().invoke(main, command.format(name).split(), catch_exceptions=False)
    assert result.exit_code in (1, 2) and name in result.stderr.partition("Error: ")[2]
