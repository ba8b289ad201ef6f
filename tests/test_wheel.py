import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ["schemas", "dataset", "baselines", "annotate", "exports", "cli"]

WITHOUT_EXTRAS = """
import sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        hidden = {"label_studio", "scrapy", "parsel", "torch", "transformers", "gensim", "distributed", "dask"}
        return None if name in hidden else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
import qads.cli.main
assert qads.cli.main.__file__.startswith(sys.argv.pop(1))
qads.cli.main.main()
"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The wheel, built from a copy so that nothing stale in the checkout's build folder can get into it."""
    folder = tmp_path_factory.mktemp("wheel")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "setup.cfg", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder / "source")
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, folder / "source"]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def run_without_extras(site, folder, *arguments):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, str(site), *arguments]
    environment = {**os.environ, "PYTHONPATH": str(site), "QADS_STUDIO_DIR": str(folder / "studio")}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")


def test_the_wheel_has_every_module_and_data_file_under_one_name(unpacked):
    def files(root):
        found = (file for name in PACKAGES for file in (root / name).rglob("*") if file.is_file())
        return {file.relative_to(root) for file in found if "__pycache__" not in file.parts}

    assert files(unpacked / "qads") == files(ROOT)
    assert {path.name.partition("-")[0] for path in unpacked.iterdir()} == {"qads"}


def test_the_demo_runs_from_the_wheel_with_no_extra(unpacked, tmp_path):
    run = run_without_extras(unpacked, tmp_path, "demo")
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "qads-demo/report.html").exists()


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("studio", ["annotate", "serve"]),
        ("scrape", ["scrape", "http://127.0.0.1:9/", "--site", "phpbb", "-o", "out.jsonl"]),
        ("neural", ["train", "hdm", "in.jsonl", "-o", "model"]),
        ("cluster", ["match", "in.jsonl", "--model", "gd1", "--scheduler", "127.0.0.1:9"]),
    ],
)
def test_a_missing_extra_is_a_message_with_the_install_command(unpacked, tmp_path, extra, arguments):
    (tmp_path / "in.jsonl").write_text('{"id": "s", "turns": [{"role": "P", "text": "hi"}]}')
    run = run_without_extras(unpacked, tmp_path, *arguments)
    assert run.returncode == 1
    assert f'pip install ".[{extra}]"' in run.stderr
