"""A real server, started by `qads annotate serve` as a user would start it, and people with accounts on it."""

import os
import signal
import socket
import subprocess
import sys
import uuid

import httpx

from qads.annotate.studio.client import Studio
from qads.annotate.studio.credentials import read_credentials
from qads.dataset import write_records
from qads.dataset.readers.label_studio.choices import STOCK_FORM, to_rows
from qads.dataset.readers.label_studio.page_results import rows_result
from tests.builders import labelling, session

PASSWORD = "a long enough password"


def unique(name):
    return f"{name}-{uuid.uuid4().hex[:6]}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class RunningServer:
    def __init__(self, folder, scratch):
        self.folder, self.project, self.port = folder, unique("served"), free_port()
        self.messages, self.file = scratch / "messages.txt", scratch / "served.jsonl"
        write_records([session("PD", id="one"), session("PDP", id="two")], self.file)
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, *options):
        command = ["annotate", "serve", self.file, "--project", self.project, "--port", str(self.port), *options]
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
        self.studio = Studio(self.url, api_key=self.token)
        self.owner = http_client(self.url, Authorization=f"Token {self.token}")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def api(self, method, path, **request):
        response = self.owner.request(method, path, **request)
        assert response.is_success, response.text[:300]
        return response.json() if response.content else None

    def projects(self):
        query = {"page_size": 1000, "include": "id,title,expert_instruction,model_version"}
        return self.api("GET", "/api/projects/", params=query)["results"]

    def project_named(self, title):
        return next(project for project in self.projects() if project["title"] == title)

    def tasks(self, title):
        query = {"project": self.project_named(title)["id"], "fields": "all", "page_size": 1000}
        return self.api("GET", "/api/tasks/", params=query)["tasks"]

    def annotate(self, task, record, wanted, **fields):
        """What the task's form would submit, by the owner and through Label Studio's own API."""
        rows, about = to_rows(record, wanted), task["meta"]["qads"]
        result = rows_result(rows)
        if about["form"] == STOCK_FORM:
            choices = [{"choices": [rows[turn].tag]} for turn in range(about["start"], about["end"])]
            result = [
                {"from_name": f"tag_{place}", "to_name": "doc", "type": "choices", "value": value}
                for place, value in enumerate(choices)
            ]
        return self.api("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": result, **fields})

    def sign_up(self, role="annotator"):
        person = Person(self.url, f"{unique(role)}@example.org")
        assert person.send_form(self.studio.invite(role)).status_code == 302
        return person


def http_client(url, **headers):
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)


class Person:
    """Asks of the server what the page would, with a browser's cookies."""

    def __init__(self, url, email):
        self.email, self.http = email, http_client(url)

    def send_form(self, address, password=PASSWORD):
        self.http.get(address)
        form = {"email": self.email, "password": password, "csrfmiddlewaretoken": self.http.cookies.get("csrftoken")}
        return self.http.post(address, data=form)

    def api(self, method, path, status=200, **request):
        response = self.http.request(method, f"/qads/api/{path}", **request)
        assert response.status_code == status, response.text[:300]
        return response.json()

    def projects(self):
        return {project["title"]: project for project in self.api("GET", "projects")["projects"]}

    def next(self, link):
        """The next task of the project that `push` gave this link to."""
        return self.api("POST", f"projects/{link.strip().rpartition('=')[2]}/next")["task"]

    def open(self, task):
        return self.api("GET", f"tasks/{task['ticket']}")["task"]

    def save(self, task, written=None, status=200, **fields):
        if written:
            fields["labelling"] = labelling(written).model_dump(include={"tags", "links", "also_answers"})
        return self.api("PUT", f"tasks/{task['ticket']}", status, json=fields)
