"""One real Label Studio for the whole run, started by `qads annotate serve` as a user would start it.

QADS_TEST_STUDIO_DIR names a folder to keep its database in, which saves later runs the first start.
"""

import os
import signal
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pytest

from qads.annotate.studio.client import Studio
from qads.annotate.studio.credentials import read_credentials
from qads.dataset import write_records
from qads.dataset.readers.label_studio.choices import to_rows
from tests.annotate.browser import Annotator, chromium
from tests.builders import session


def unique(name):
    return f"{name}-{uuid.uuid4().hex[:6]}"


class RunningServer:
    def __init__(self, folder, scratch):
        self.folder, self.project = folder, unique("served")
        self.messages, self.file = scratch / "messages.txt", scratch / "served.jsonl"
        write_records([session("PD", id="one"), session("PDP", id="two")], self.file)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = ["annotate", "serve", self.file, "--project", self.project, "--port", str(self.port)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LABEL_STUDIO_")}
        with self.messages.open("wb") as messages:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "qads.cli", *command],
                env={**environment, "QADS_STUDIO_DIR": str(self.folder)},
                stdout=subprocess.PIPE,
                stderr=messages,
                text=True,
            )
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.messages.read_text()
        self.token = read_credentials(self.folder).token

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def api(self, method, path, **request):
        headers = {"Authorization": f"Token {self.token}"}
        response = httpx.request(method, self.url + path, headers=headers, timeout=120, trust_env=False, **request)
        assert response.is_success, response.text[:300]
        return response.json() if response.content else None

    def project_named(self, title):
        return next(
            each for each in self.api("GET", "/api/projects/?page_size=1000")["results"] if each["title"] == title
        )

    def tasks(self, title):
        query = {"project": self.project_named(title)["id"], "fields": "all", "page_size": 1000}
        return self.api("GET", "/api/tasks/", params=query)["tasks"]

    def annotate(self, task, record, labelling, **fields):
        """What the form would submit, without the time that a browser takes."""
        rows, about = to_rows(record, labelling), task["meta"]["qads"]
        choices = [{"choices": [rows[turn].tag]} for turn in range(about["start"], about["end"])]
        result = [
            {"from_name": f"tag_{place}", "to_name": "doc", "type": "choices", "value": value}
            for place, value in enumerate(choices)
        ]
        return self.api("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": result, **fields})


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("studio")
    running = RunningServer(Path(os.environ.get("QADS_TEST_STUDIO_DIR") or scratch / "data"), scratch)
    try:
        running.start()
        yield running
    finally:
        running.stop()


@pytest.fixture
def server(running_server, monkeypatch):
    """Commands find it as they find a user's own: through its credentials file."""
    monkeypatch.setenv("QADS_STUDIO_DIR", str(running_server.folder))
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)
    return running_server


@pytest.fixture
def project():
    return unique("test")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def team(running_server, browser):
    """Three people, each signed up through the invitation."""
    invitation = Studio(running_server.url, api_key=running_server.token).invite()
    return [Annotator(browser, invitation, f"{unique(name)}@example.org") for name in ("a1", "a2", "a3")]
