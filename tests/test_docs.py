"""The `sh` and `python` examples of each page run, in order, in a folder where `qads demo` has run.

A `text` block straight after an example is what it must print.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest

from qads.exports.release.demo import build_demo
from tests.cli.test_main import leaves

ROOT = Path(__file__).resolve().parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```$(?:\s*^```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


def shows(printed, expected):
    """Whether the expected text is among what was printed, spacing aside. `...` stands for anything."""
    parts = (re.escape(" ".join(part.split())) for part in expected.split("..."))
    return bool(re.search(".*?".join(parts), " ".join(printed.split())))


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "qads-demo"
    build_demo(folder)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(PAGES[page])], ids=lambda page: page.name)
def test_the_examples_run(page, demo_folder, tmp_path):
    shutil.copytree(demo_folder, tmp_path / "qads-demo")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code, expected in EXAMPLE.findall(PAGES[page]):
        command = ["bash", "-euo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
        run = subprocess.run(command, cwd=tmp_path, env=environment, stdout=PIPE, stderr=STDOUT, encoding="utf-8")
        assert run.returncode == 0, f"{code}\n{run.stdout}"
        assert "Traceback" not in run.stdout and shows(run.stdout, expected), f"{code}\n{run.stdout}"


def test_other_output_than_the_page_shows_is_noticed():
    assert shows("Wrote 30  sessions\nin 2 s.", "Wrote 30 sessions ... s.")
    assert not shows("Wrote 29 sessions in 2 s.", "Wrote 30 sessions ... s.")


def test_every_command_is_in_the_manual():
    manual = "".join(text for page, text in PAGES.items() if page.name != "README.md")
    assert [command for command in leaves() if f"qads {' '.join(command)}" not in manual] == []


@pytest.mark.parametrize("package", ["schemas", "dataset", "baselines", "annotate", "exports"])
def test_every_public_name_is_on_the_api_page(package):
    page = PAGES[ROOT / "docs/api.md"]
    assert [name for name in import_module(f"qads.{package}").__all__ if not re.search(rf"`{name}\b", page)] == []


def test_every_link_leads_somewhere_and_every_page_is_listed():
    links = {page: re.findall(r"\]\((?!https?:)([^)#]+)", text) for page, text in PAGES.items()}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert {ROOT / link for link in links[ROOT / "README.md"]} >= set(ROOT.glob("docs/*.md"))
