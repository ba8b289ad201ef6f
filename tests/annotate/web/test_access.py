import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

from qads.annotate.campaign.push import push
from tests.annotate.servers import Person, http_client, unique
from tests.builders import session

PUBLIC = {"/health/", "/logout", "/api/token/refresh/", "/user/login/", "/user/signup/", "/qads"}
FOR_ACCOUNTS = "/qads/static/", "/qads/api/projects", "/qads/api/tasks/", "/qads/api//"


@pytest.fixture
def routes(tmp_path):
    settings = {"BASE_DATA_DIR": str(tmp_path), "SENTRY_DSN": "", "LATEST_VERSION_CHECK": "false"}
    environment = os.environ | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
    script = Path(__file__).with_name("routes.py")
    run = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return [line.split()[1] for line in run.stdout.splitlines() if line.startswith("route ")]


def with_tokens(server, role):
    """An account's cookie, and its tokens in each way that they can be sent. Only a lead can make tokens."""
    person = server.sign_up("lead")
    legacy = person.http.get("/api/current-user/token").json()["token"]
    refresh = person.http.post("/api/token/").json()["token"]
    server.studio.set_role(person.email, role)
    access = http_client(server.url).post("/api/token/refresh/", json={"refresh": refresh}).json()["access"]
    headers = {"Authorization": f"Token {legacy}"}, {"X-Api-Key": legacy}, {"Authorization": f"Bearer {access}"}
    return person, [http_client(server.url, **header) for header in headers]


def test_every_route_is_closed_to_an_annotator_by_cookie_and_by_token(server, routes):
    person, tokens = with_tokens(server, "annotator")
    assert {"/api/projects/1/export", "/api/tasks/1/", "/api/invite", "/admin/", "/qads/api/accounts"} <= set(routes)
    closed = [route for route in routes if route not in {*PUBLIC, "/qads/"} and not route.startswith(FOR_ACCOUNTS)]
    # The rule looks at no method, so five methods and three tokens take turns rather than multiply.
    for route, method, token in zip(closed, cycle(["GET", "POST", "PUT", "PATCH", "DELETE"]), cycle(tokens)):
        for response in person.http.get(route), token.request(method, route):
            assert (response.status_code, "needs a lead" in response.text) == (403, True), route
    assert [client.get("/qads/api/projects").status_code for client in [person.http, *tokens]] == [200] * 4
    assert person.http.get("/api/projects").status_code == 403  # Label Studio adds the slash, and asks itself again.

    server.studio.set_role(person.email, None)
    assert [client.get("/qads/api/projects").status_code for client in [person.http, *tokens]] == [401] * 4


def test_a_visitor_is_sent_to_sign_in_and_then_back(server, people):
    visitor = Person(server.url, people[0].email.upper())
    assert [visitor.http.get(path).status_code for path in ("/qads/api/projects", "/api/projects/")] == [401, 401]
    login = visitor.http.get("/qads/?project=1", headers={"Accept": "text/html"}).headers["location"]
    assert 'role="alert"' in visitor.send_form(login, "not the password").text
    assert visitor.send_form(login).headers["location"] == "/qads/?project=1"
    for path, page in ("/projects/", "/qads/"), ("/projects/7/data?labeling=1", "/qads/?project=7"):
        assert (
            visitor.http.get(path, headers={"Accept": "text/html"}, follow_redirects=True).url.raw_path == page.encode()
        )
    assert visitor.send_form("/user/login/?next=//example.invalid/").headers["location"] == "/qads/"


def test_an_invitation_gives_its_role_until_it_is_reset(qads, server, people):
    link = qads("annotate", "invite", "--role", "reviewer").stdout.strip()
    reviewer, late = (Person(server.url, f"{unique(name)}@example.org") for name in ("reviewer", "late"))
    assert 'role="alert"' in reviewer.send_form(link, "short").text
    assert 'role="alert"' in Person(server.url, people[0].email).send_form(link).text
    assert reviewer.send_form(link).headers["location"] == "/qads/"
    assert qads("annotate", "invite", "--reset").stdout.startswith(f"{server.url}/user/signup/?token=")
    assert [late.send_form(address).status_code for address in (link, "/user/signup/")] == [403, 403]
    roles = {account["email"]: account["role"] for account in qads("annotate", "accounts", "--json").json["accounts"]}
    assert (roles[reviewer.email], roles[people[0].email], roles.get(late.email)) == ("reviewer", "annotator", None)


def test_a_lead_changes_removes_and_restores_an_account(qads, server, project):
    person = server.sign_up()
    link = push([session("PD"), session("PD", id="s2")], project=project).link
    push([session("PD", a1="Q A0", a2="O O")], project=project, review=True)
    person.save(person.next(link), "Q A0")
    assert f"{project} review" not in person.projects()
    qads("annotate", "accounts", person.email.upper(), "--role", "reviewer")
    assert f"{project} review" in person.projects() and person.http.get("/api/projects/").status_code == 403
    qads("annotate", "accounts", person.email, "--role", "lead")
    assert person.http.get("/api/projects/?page_size=1").status_code == 200

    qads("annotate", "accounts", person.email, "--remove")
    person.api("GET", "projects", 401)
    assert person.send_form("/user/login/").status_code == 200
    assert person.email in qads("annotate", "pull", "--project", project).stdout
    password = qads("annotate", "accounts", person.email, "--role", "annotator", "--new-password").stdout.strip()
    assert person.send_form("/user/login/", password).status_code == 302
    assert person.projects()[project]["done"] == 1
    for arguments, cause in [
        (("admin@example.org", "--remove"), "owns the server"),
        (("nobody@example.org", "--role", "lead"), "has no account"),
        ((person.email,), "give its EMAIL with"),
    ]:
        assert cause in qads("annotate", "accounts", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://example.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "{url}"}, 200),
    ],
)
def test_a_write_must_come_from_the_servers_own_pages(server, people, headers, status):
    headers = {name: value.format(url=server.url) for name, value in headers.items()}
    number = server.link.rpartition("=")[2]
    ours = people[0].http.post(f"/qads/api/projects/{number}/next", headers=headers)
    theirs = server.owner.patch(f"/api/projects/{number}/", json={}, headers=headers)
    assert (ours.status_code, theirs.status_code) == (status, status)
    assert "access-control-allow-origin" not in theirs.headers
