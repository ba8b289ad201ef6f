"""Label Studio as others deploy it: another edition or version, under a sub-path, behind a gateway."""

import ssl

import httpx
import pytest
import trustme

from qads.annotate import Studio, push, status
from qads.annotate.studio import connection
from qads.schemas import ServiceError
from tests.annotate.proxy import proxy
from tests.builders import labelling, session


def answering(changed=None):
    """A server that qads does not run. Requests that hold a key of `changed` are answered by its function."""
    changed = {"/qads/": lambda forward: httpx.Response(404, html="<h1>Not found</h1>")} | (changed or {})

    def answer(request, forward):
        return next((give(forward) for part, give in changed.items() if part in request), None) or forward()

    return answer


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "_PAUSES", (0, 0))


@pytest.mark.parametrize("gives_ids", [True, False])
def test_a_background_import_is_awaited_and_gets_its_overlap(server, project, gives_ids):
    states = [{"status": "in_progress"}]

    def start(forward):
        states.append({"status": "completed", "task_ids": forward().json()["task_ids"] * gives_ids})
        return httpx.Response(201, json={"import": 7})

    answer = answering({"/imports/7": lambda _: httpx.Response(200, json=states.pop(0)), "/import": start})
    with proxy(server, answer) as url:
        records = [session("PD", id=f"s{n}") for n in range(2)]
        link = push(
            records, project=project, overlap=3, overlap_share=0.5, studio=Studio(url, api_key=server.token)
        ).link
    assert link.endswith("/data") and not states
    assert [(task["overlap"], "rows" in task["data"]) for task in server.tasks(project)] == [(3, True), (1, True)]


@pytest.mark.parametrize(
    ("started", "state", "cause"),
    [
        (httpx.Response(201, json={"import": 7}), {"status": "failed", "error": "disk full"}, "disk full"),
        (httpx.Response(201, json={"import": 7}), None, "once the import that it has begun is done"),
        (
            httpx.Response(400, json={"validation_errors": {"predictions": ["Prediction validation failed"]}}),
            None,
            "validates predictions.*without --suggest",
        ),
    ],
)
def test_a_failed_import_is_told_and_not_sent_twice(server, project, started, state, cause):
    sent, record = [], session("PD").model_copy(update={"prediction": labelling("Q A0")})
    changed = {
        "/imports/7": lambda _: httpx.Response(200 if state else 502, json=state),
        "/import": lambda _: sent.append(1) or started,
    }
    with proxy(server, answering(changed)) as url, pytest.raises(ServiceError, match=cause):
        push([record], project=project, suggest=True, studio=Studio(url, api_key=server.token))
    assert len(sent) == 1


@pytest.mark.parametrize("version", [None, {"edition": "Enterprise", "release": "2.30.0"}])
def test_only_an_untested_version_is_warned_of(server, caplog, version):
    with proxy(server, answering(version and {"/api/version": lambda _: httpx.Response(200, json=version)})) as url:
        push([session("PD")], project="no project", review=True, studio=Studio(url, api_key=server.token))
    assert ("this is Enterprise 2.30.0" in caplog.text) if version else not caplog.text


def test_a_personal_token_works_under_a_sub_path_and_past_a_gateways_error_page(server):
    token, failures = server.api("POST", "/api/token/")["token"], [httpx.Response(502, html="<h1>Bad Gateway</h1>")]
    answer = answering({"/api/token/refresh": lambda _: failures.pop() if failures else None})
    try:
        with proxy(server, answer, prefix="/tools/label") as url:
            studio = Studio(f"{url}/projects/1/data", api_key=token)
            assert status(project=server.project, studio=studio).to_json()["tasks"] == 2 and not failures
    finally:
        server.api("POST", "/api/token/blacklist/", json={"refresh": token})


def test_a_redirect_is_followed_only_to_https_on_the_same_host(server, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")

    def through_redirect_to(target):
        with proxy(
            server, lambda request, _: httpx.Response(308, headers={"location": target + request.split()[1]})
        ) as url:
            return Studio(url, api_key=server.token).invite()

    with proxy(server, answering(), tls=tls) as secure:
        with pytest.raises(ServiceError, match=r"certificate.*SSL_CERT_FILE"):
            through_redirect_to(secure)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert through_redirect_to(secure).startswith(f"{secure}/user/signup/?token=")
        with pytest.raises(ServiceError, match=f"redirects to {server.url}; .* LABEL_STUDIO_URL"):
            through_redirect_to(server.url)
