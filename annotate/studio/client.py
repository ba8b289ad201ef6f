"""A Label Studio server, as qads talks to it: transient errors are retried, and the others are put in words."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from qads.annotate.form.config import Form, form_in
from qads.annotate.studio.credentials import read_credentials, studio_folder
from qads.annotate.studio.tokens import TokenAuth
from qads.dataset.language import Language
from qads.schemas.errors import ServiceError, UsageError

T = TypeVar("T")

_PAUSES = 0.5, 1.0, 2.0, 4.0, 8.0
_PAGE = 200
# The task list is the annotators' way in, so it shows neither the form's workings nor anyone's labels.
_HIDDEN_COLUMNS = [
    *(f"data.{field}" for field in ("legend", "before", "rows", "after", "style", "record")),
    *(
        "annotations_results",
        "annotations_ids",
        "predictions_results",
        "predictions_score",
        "predictions_model_versions",
    ),
    *("inner_id", "file_upload", "storage_filename", "created_at", "updated_at", "updated_by", "draft_exists"),
]
_SETTINGS = "LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"


class TransientError(ServiceError):
    """The server failed in a way that may not happen again."""


class Project(NamedTuple):
    id: int
    title: str
    form: Form | None
    overlap: int  # What a new task is given.


class Studio:
    """The server at `url`; else that of LABEL_STUDIO_URL; else the one that `qads annotate serve` runs."""

    def __init__(self, url: str | None = None, *, api_key: str | None = None) -> None:
        local = read_credentials(studio_folder())
        url = url or os.environ.get("LABEL_STUDIO_URL")
        api_key = api_key or os.environ.get("LABEL_STUDIO_API_KEY")
        if not url:
            if not local:
                raise ServiceError(f"no Label Studio is known: run `qads annotate serve`, or set {_SETTINGS}")
            url, api_key = local.url, api_key or local.token
        self.url = _address(url)
        self._link = self.url
        if local and self.url == local.url:  # Our own token goes to no other address.
            api_key, self._link = api_key or local.token, local.public_url
        if not api_key or not re.fullmatch(r"[!-~]+", api_key := api_key.strip()):
            raise ServiceError(f"set LABEL_STUDIO_API_KEY to a token from Account & Settings at {self.url}")
        self._reached = False
        # A proxy in the environment cannot reach this machine's loopback.
        remote = urlsplit(self.url).hostname not in ("127.0.0.1", "localhost", "::1")
        timeout, auth = httpx.Timeout(300, connect=10), TokenAuth(self.url, api_key)
        self._http = httpx.Client(auth=auth, timeout=timeout, trust_env=remote)
        self._sdk = LabelStudio(base_url=self.url, api_key="set by auth", httpx_client=self._http, max_retries=0)

    def invite(self) -> str:
        """A link with which anyone who can reach the server makes an account."""
        invitation = self._retried(lambda: self._sdk.organizations.invites.get_invite_link())
        return f"{self._link}/user/signup/?token={invitation.token}"

    def project_link(self, project: Project) -> str:
        # Not straight to the form: only "Label All Tasks" keeps people at work together from getting the same task.
        return f"{self._link}/projects/{project.id}/data"

    def projects(self) -> list[Project]:
        found = self._pages("api/projects/", "results", include="id,title,label_config,maximum_annotations")
        return [Project(p["id"], p["title"], form_in(p["label_config"] or ""), p["maximum_annotations"]) for p in found]

    def create_project(self, title: str, form: Form, language: Language, overlap: int) -> Project:
        made = self._once(
            lambda: self._sdk.projects.create(
                title=title,
                description=f"Made by qads, with form {form.version} for {form.kind}",
                label_config=form.xml(),
                expert_instruction=form.guidelines(language),
                maximum_annotations=overlap,
            )
        )
        hidden = [f"tasks:{column}" for column in _HIDDEN_COLUMNS]
        view = {"title": "Tasks", "type": "list", "hiddenColumns": {"explore": hidden, "labeling": hidden}}
        self._retried(lambda: self.request("POST", "api/dm/views/", json={"project": made.id, "data": view}))
        return Project(made.id, title, form, overlap)

    def names(self) -> dict[int, str]:
        return {user.id: user.email for user in self._retried(lambda: self._sdk.users.list()) if user.email}

    def tasks(self, project: Project, only: str | None = None) -> Iterator[dict[str, Any]]:
        """Whole tasks with their annotations, or only the fields named."""
        fields = {"include": only} if only else {"fields": "all"}
        return self._pages("api/tasks/", "tasks", project=project.id, resolve_uri=False, **fields)

    def import_tasks(self, project: Project, tasks: list[dict[str, Any]]) -> list[int]:
        """Never retried here: a batch whose answer was lost may have been stored, and would then be there twice."""
        path, options = f"api/projects/{project.id}/import", {"return_task_ids": True}
        return self._once(lambda: self.request("POST", path, json=tasks, params=options)).get("task_ids", [])

    def change_task(self, task: int, **fields: Any) -> None:
        self._retried(lambda: self._sdk.tasks.update(str(task), **fields))

    def predictions(self, project: Project) -> list[dict[str, Any]]:
        return self._retried(lambda: self.request("GET", "api/predictions/", params={"project": project.id}))

    def save_prediction(self, task: int, replacing: int | None, **fields: Any) -> None:
        if replacing:
            self._retried(lambda: self._sdk.predictions.update(replacing, task=task, **fields))
        else:
            self._once(lambda: self._sdk.predictions.create(task=task, **fields))

    def delete_prediction(self, prediction: int) -> None:
        self._once(lambda: self._sdk.predictions.delete(prediction))

    def show_predictions(self, project: Project, version: str) -> None:
        self._retried(lambda: self._sdk.projects.update(project.id, model_version=version))

    def _pages(self, path: str, key: str, **query: Any) -> Iterator[dict[str, Any]]:
        seen, query = 0, {**query, "page": 1, "page_size": _PAGE}
        while True:
            page = self._retried(lambda: self.request("GET", path, params=query))
            yield from page[key]
            seen += len(page[key])
            if not page[key] or seen >= page.get("total", page.get("count")):  # A page past the end is a 404.
                return
            query["page"] += 1

    def request(self, method: str, path: str, **request: Any) -> Any:
        # Bulk data skips the SDK's typed models, which it would build for every button pressed.
        response = self._http.request(method, f"{self.url}/{path}", **request)
        if not response.is_success:
            raise ApiError(status_code=response.status_code, body=response.text)
        return response.json()

    def _retried(self, call: Callable[[], T]) -> T:
        return retried(lambda: self._once(call))

    def _once(self, call: Callable[[], T]) -> T:
        try:
            answer = call()
        except httpx.TransportError as error:
            message = (
                f"cannot reach Label Studio at {self.url} ({str(error) or type(error).__name__}): it is not running, "
                "or the address is wrong; start it with `qads annotate serve`, or check LABEL_STUDIO_URL"
            )
            stopped = not self._reached and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise (ServiceError if stopped else TransientError)(message) from None
        except ApiError as error:
            raise self._refusal(error.status_code or 0, str(error.body)) from None
        except json.JSONDecodeError:
            raise self._refusal(200, "") from None
        self._reached = True
        return answer

    def _refusal(self, status: int, body: str) -> ServiceError:
        detail = "" if body.lstrip().startswith("<") else f": {body[:300]}"
        if status in (401, 403):
            said = match[1] if (match := re.search(r"detail['\"]: ?['\"]([^'\"]+)", body)) else status
            advice = f"set LABEL_STUDIO_API_KEY to a token from Account & Settings at {self.url}"
            return ServiceError(f"Label Studio refused the token ({said}); {advice}")
        if status >= 500 or status in (408, 409, 429):
            return TransientError(f"Label Studio at {self.url} failed (HTTP {status}{detail}); run the command again")
        if not self._reached:
            return ServiceError(
                f"{self.url} does not answer as Label Studio does (HTTP {status}); check LABEL_STUDIO_URL"
            )
        return ServiceError(f"Label Studio at {self.url} refused (HTTP {status}{detail})")


def retried(call: Callable[[], T]) -> T:
    for pause in _PAUSES:
        try:
            return call()
        except TransientError:
            time.sleep(pause)
    return call()


def _address(url: str) -> str:
    """As people type it, or copy it from the browser: with no scheme, or with the path of a page."""
    url = url.strip() if "://" in url else f"http://{url.strip()}"
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise UsageError(f"{url} is not an address of Label Studio; write it as http://host:8089")
    return re.sub(r"(?<!/)/(projects|user|api)(/.*|\?.*)?$", "", url).rstrip("/")
