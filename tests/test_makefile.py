import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("minor", [10, 14])
def test_the_demo_names_an_unsupported_python_before_installing_anything(minor, tmp_path):
    for name in "Makefile", "setup.cfg":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "other.py").write_text(
        f"import sys\nsys.version_info = (3, {minor}, 0)\n"
        f"exec(sys.argv[2]) if sys.argv[1] == '-c' else print('Python 3.{minor}.0')\n"
    )
    command = ["make", "demo", f"PYTHON={sys.executable} other.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode != 0
    assert "needs Python 3.11, 3.12 or 3.13" in run.stderr and f"is Python 3.{minor}.0" in run.stderr
    assert not (tmp_path / ".venv").exists()
