import os
import socket
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from qads.annotate.campaign.push import push
from qads.annotate.studio.credentials import read_credentials
from qads.dataset import read_records
from tests.annotate.servers import Person
from tests.builders import session


def test_serve_loads_the_file_and_keeps_its_secrets(server):
    assert server.link == f"{server.url}/qads/?project={server.project_named(server.project)['id']}"
    assert server.owner.get("/health/").headers["server"] == "waitress"
    assert [task["data"]["heading"] for task in server.tasks(server.project)] == ["one", "two"]
    account = read_credentials(server.folder)
    assert account.email in (told := server.messages.read_text())
    assert account.password not in told and account.token not in told
    assert os.name == "nt" or (server.folder / "credentials.json").stat().st_mode & 0o077 == 0


def test_a_push_while_others_are_saving_doubles_nothing(server, project):
    done = threading.Event()

    def save_often():
        with closing(sqlite3.connect(server.folder / "label_studio.sqlite3", 60, isolation_level=None)) as database:
            while not done.wait(0.01):
                database.execute("BEGIN IMMEDIATE")
                done.wait(0.02)
                database.execute("ROLLBACK")

    others, titles = threading.Thread(target=save_often), [f"{project}-{n}" for n in range(3)]
    others.start()
    try:
        for title in titles:
            push([session("PD")], project=title)
    finally:
        done.set()
        others.join()
    made = [made["title"] for made in server.projects()]
    assert [(made.count(title), len(server.tasks(title))) for title in titles] == [(1, 1)] * 3
    assert b"database is locked" not in (server.folder / "server.log").read_bytes()


def test_a_released_folder_upgrades_whole_and_survives_ctrl_c(qads, upgraded_server, tmp_path):
    server, output = upgraded_server, tmp_path / "pulled.jsonl"
    assert "keep all their rights, as leads: ann@example.org, bo@example.org" in server.messages.read_text()
    for project, name in ("qads", "pulled.jsonl"), ("qads posts", "pulled-posts.jsonl"):
        assert qads("annotate", "pull", "--project", project).stdout_bytes == (server.folder / name).read_bytes()
    bo, newcomer = Person(server.url, "bo@example.org"), server.sign_up()
    assert bo.send_form("/user/login/").status_code == 302
    assert [person.http.get("/api/projects/").status_code for person in (bo, newcomer)] == [200, 403]
    qads("annotate", "accounts", bo.email, "--role", "annotator")
    assert bo.http.get("/api/projects/").status_code == 403

    # The project goes on, on the page, in the windows that it was cut into.
    window = bo.next(link := f"?project={bo.projects()['qads']['id']}")
    size = window["window"][1]
    assert (window["id"], len(window["texts"]), size < 60) == ("long", 60, True)
    bo.save(window, "Q Q>0 " + "O " * (size - 2) + "- " * (60 - size))
    assert bo.next(link)["window"][0] == size
    qads("annotate", "pull", "--project", "qads", "-o", output)
    assert [given.all_links for given in list(read_records(output))[1].annotations] == [[(5, 2)], [(1, 0)]]

    before, token = output.read_bytes(), server.token
    assert server.stop() == 0 and "Stopped Label Studio" in server.messages.read_text()
    for command in ("pull", "-o", output), ("push", server.file), ("status",), ("invite",):
        message = qads("annotate", *command, status=1).stderr
        assert f"cannot reach Label Studio at {server.url}" in message and "qads annotate serve" in message
    assert output.read_bytes() == before
    server.start()
    assert "Pushed 0 sessions" in (told := server.messages.read_text()) and server.token == token
    assert "as leads: ann@example.org. " in told
    assert qads("annotate", "pull", "--project", "qads").stdout_bytes == before


def test_the_stock_form_turns_roles_off_and_says_so(qads, stock_server):
    assert "turns roles off" in stock_server.messages.read_text() and stock_server.link.endswith("/data?labeling=1")
    assert Person(stock_server.url, "bo@example.org").send_form("/user/login/").headers["location"] == "/projects/"
    assert "needs roles" in qads("annotate", "invite", "--role", "lead", status=2).stderr
    assert "without --stock-form" in qads("annotate", "push", stock_server.file, "--gold", status=2).stderr


def test_a_wrong_token_is_named_and_output_is_untouched(qads, server, tmp_path, monkeypatch):
    (output := tmp_path / "pulled.jsonl").write_bytes(server.file.read_bytes())
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    message = qads("annotate", "pull", "-o", output, status=1).stderr
    assert "refused the token" in message and "LABEL_STUDIO_API_KEY" in message
    assert output.read_bytes() == server.file.read_bytes()


def test_a_personal_token_works_until_it_is_revoked(qads, server, monkeypatch, tmp_path):
    token = server.api("POST", "/api/token/")["token"]
    monkeypatch.setenv("QADS_STUDIO_DIR", str(tmp_path))
    monkeypatch.setenv("LABEL_STUDIO_URL", server.link.removeprefix("http://"))  # As copied from the browser.
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token + "\n")
    try:
        assert qads("annotate", "status", "--project", server.project, "--json").json["tasks"] == 2
    finally:
        server.api("POST", "/api/token/blacklist/", json={"refresh": token})
    assert "refused the token" in qads("annotate", "status", status=1).stderr


def test_the_local_token_goes_to_no_other_address(qads, server, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setenv("LABEL_STUDIO_URL", f"http://127.0.0.1:{other.getsockname()[1]}")
        assert "set LABEL_STUDIO_API_KEY" in qads("annotate", "status", status=1).stderr


def test_with_no_server_the_way_to_one_is_told(qads, monkeypatch, tmp_path):
    monkeypatch.setenv("QADS_STUDIO_DIR", str(tmp_path))
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    assert "qads annotate serve" in qads("annotate", "pull", status=1).stderr


@pytest.mark.parametrize(("content", "cause"), [('{"id": "s1", "tur', "truncated"), (None, "cannot listen on")])
def test_serve_refuses_before_the_long_start(qads, monkeypatch, tmp_path, content, cause):
    monkeypatch.setenv("QADS_STUDIO_DIR", str(tmp_path / "studio"))
    (file := tmp_path / "in.jsonl").write_text(content or "")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert cause in qads("annotate", "serve", file, "--port", busy.getsockname()[1], status=1).stderr
    assert not (tmp_path / "studio").exists()


def test_serve_names_the_pythons_that_label_studio_runs_on(qads, monkeypatch):
    monkeypatch.setattr("qads.annotate.studio.server.sys", SimpleNamespace(version_info=(3, 14, 0)))
    assert "cannot start on Python 3.14; install qads under Python 3.11" in qads("annotate", "serve", status=1).stderr
