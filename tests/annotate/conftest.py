"""One real Label Studio for the whole run, and one with the stock form for the tests that need that.

QADS_TEST_STUDIO_DIR names a folder to keep the first one's database in, which saves later runs the first start.
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.annotate.browser import chromium
from tests.annotate.servers import RunningServer, unique

RELEASED_FOLDER = Path(__file__).parents[1] / "released/bb80a11-server.zip"


def found_by_commands(running, monkeypatch):
    """As they find a user's own: through its credentials file."""
    monkeypatch.setenv("QADS_STUDIO_DIR", str(running.folder))
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)
    return running


def in_released_folder(scratch):
    shutil.unpack_archive(RELEASED_FOLDER, scratch / "data")
    return RunningServer(scratch / "data", scratch)


def running(server, *options):
    try:
        server.start(*options)
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("studio")
    yield from running(RunningServer(Path(os.environ.get("QADS_TEST_STUDIO_DIR") or scratch / "data"), scratch))


@pytest.fixture(scope="session")
def running_stock_server(tmp_path_factory):
    yield from running(in_released_folder(tmp_path_factory.mktemp("stock")), "--stock-form")


@pytest.fixture
def server(running_server, monkeypatch):
    return found_by_commands(running_server, monkeypatch)


@pytest.fixture
def stock_server(running_stock_server, monkeypatch):
    return found_by_commands(running_stock_server, monkeypatch)


@pytest.fixture
def upgraded_server(tmp_path, monkeypatch):
    yield from running(found_by_commands(in_released_folder(tmp_path), monkeypatch))


@pytest.fixture(scope="session")
def people(running_server):
    """Three annotators, each signed up through the invitation."""
    return [running_server.sign_up() for _ in range(3)]


@pytest.fixture
def project():
    return unique("test")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
