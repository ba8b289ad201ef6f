import json
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from qads.cli.main import main
from qads.dataset import read_records

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests and their processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def train_700(shared):
    return list(read_records(shared / "data/consultations/train-700.json"))


@pytest.fixture(scope="session")
def dev_100(shared):
    return list(read_records(shared / "data/consultations/dev-100.json"))


@pytest.fixture
def qads():
    """Runs a command in this process and checks its exit status. `.json` is its output, parsed."""

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, [str(each) for each in arguments], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return run
