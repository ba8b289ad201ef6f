"""A Label Studio server, as qads uses it: its projects, tasks, predictions and accounts."""

import logging
import os
import re
import secrets
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from qads.annotate.form.config import Form, form_in
from qads.annotate.studio.accounts import ROLES, Account, Role
from qads.annotate.studio.connection import Connection, Refused, TransientError, server_address
from qads.annotate.studio.credentials import read_credentials, studio_folder
from qads.dataset.language import Language
from qads.schemas.errors import ServiceError, UsageError

log = logging.getLogger(__name__)

_TESTED_WITH = "Community 1.23"
_IMPORT_SECONDS = 900
# With the stock form the task list is the annotators' way in, so it shows neither the form's workings nor any labels.
_HIDDEN_COLUMNS = [
    *(f"data.{field}" for field in ("legend", "before", "rows", "after", "style", "record", "opinions", "versions")),
    *("annotations_results", "annotations_ids"),
    *("predictions_results", "predictions_score", "predictions_model_versions"),
    *("inner_id", "file_upload", "storage_filename", "created_at", "updated_at", "updated_by", "draft_exists"),
]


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
                advice = "run `qads annotate serve`, or set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
                raise ServiceError(f"no Label Studio is known: {advice}")
            url, api_key = local.url, api_key or local.token
        url, self._public_url = server_address(url), None
        if local and url.removesuffix("/qads") == local.url:  # Our own token goes to no other address.
            url, api_key, self._public_url = local.url, api_key or local.token, local.public_url
        if not api_key or not re.fullmatch(r"[!-~]+", api_key := api_key.strip()):
            raise ServiceError(f"set LABEL_STUDIO_API_KEY to a token from Account & Settings at {url}")
        self._server = Connection(url, api_key)

    @property
    def url(self) -> str:
        return self._server.url

    @cached_property
    def has_roles(self) -> bool:
        """Whether `qads annotate serve` runs it, with roles and the page at /qads/, or it has only the stock form."""
        try:
            return self._server.get("qads/api/server")["roles"] is True
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return False

    def invite(self, role: Role = "annotator", *, reset: bool = False) -> str:
        """A link with which anyone who can reach the server makes an account. `reset` voids all earlier links."""
        if role not in ROLES:
            raise UsageError(f"unknown role {role}; choose from {', '.join(ROLES)}")
        server = self._server
        if role != "annotator":
            self._need_roles("--role")
        if reset:
            server.retried(lambda: server.sdk.organizations.reset_token())
        if role == "annotator":
            token = server.retried(lambda: server.sdk.organizations.invites.get_invite_link()).token
        else:
            token = server.get("qads/api/invitations")[role]
        return f"{self._public_url or self.url}/user/signup/?token={token}"

    def accounts(self) -> list[Account]:
        self._need_roles("a list of accounts")
        return [Account(**account) for account in self._server.get("qads/api/accounts")["accounts"]]

    def set_role(self, email: str, role: Role | None) -> None:
        """None removes the account. Its work stays."""
        self._change_account(email, role=role)

    def reset_password(self, email: str) -> str:
        self._change_account(email, password=(password := secrets.token_urlsafe(12)))
        return password

    def _change_account(self, email: str, **change: Any) -> None:
        known = {account.email.lower(): account for account in self.accounts()}
        if not (account := known.get(email.strip().lower())):
            raise UsageError(f"the server has no account {email}; `qads annotate accounts` lists them")
        if account.owner:
            raise UsageError(f"{account.email} owns the server, and qads works through that account; it cannot change")
        path = f"qads/api/accounts/{quote(account.email, safe='')}"
        self._server.retried(lambda: self._server.json("PATCH", path, json=change))

    def warn_if_untested(self) -> None:
        """The stock form relies on Repeater, which Label Studio means to drop, and on unchecked predictions."""
        try:
            version = self._server.get("api/version/")
        except Refused:
            version = {}
        found = f"{version.get('edition', 'of an unknown edition')} {version.get('release', '')}".strip()
        if not found.startswith(f"{_TESTED_WITH}."):
            advice = "open a task and check its buttons before you invite anyone"
            log.warning("the form is tested with Label Studio %s, and this is %s; %s", _TESTED_WITH, found, advice)

    def page_link(self, project: Project | None = None) -> str:
        return f"{self._public_url or self.url}/qads/" + (f"?project={project.id}" if project else "")

    def project_link(self, project: Project) -> str:
        if self.has_roles or (project.form and project.form.on_page):
            return self.page_link(project)
        # Not straight to the form: only "Label All Tasks" keeps people at work together from getting the same task.
        return f"{self._public_url or self.url}/projects/{project.id}/data"

    def projects(self) -> list[Project]:
        found = self._server.pages("api/projects/", "results", include="id,title,label_config,maximum_annotations")
        return [Project(p["id"], p["title"], form_in(p["label_config"] or ""), p["maximum_annotations"]) for p in found]

    def create_project(self, title: str, form: Form, language: Language, overlap: int) -> Project:
        server = self._server
        made = server.once(
            lambda: server.sdk.projects.create(
                title=title,
                description=f"Made by qads, with form {form.version} for {form.kind}",
                label_config=form.xml(),
                expert_instruction=form.guidelines(language),
                maximum_annotations=overlap,
            )
        )
        hidden = [f"tasks:{column}" for column in _HIDDEN_COLUMNS]
        view = {"title": "Tasks", "type": "list", "hiddenColumns": {"explore": hidden, "labeling": hidden}}
        server.retried(lambda: server.json("POST", "api/dm/views/", json={"project": made.id, "data": view}))
        return Project(made.id, title, form, overlap)

    def names(self) -> dict[int, str]:
        users = self._server.retried(lambda: self._server.sdk.users.list())
        return {user.id: user.email for user in users if user.email}

    def tasks(self, project: Project, only: str | None = None) -> Iterator[dict[str, Any]]:
        """Whole tasks with their annotations, or only the fields named."""
        fields = {"include": only} if only else {"fields": "all"}
        return self._server.pages("api/tasks/", "tasks", project=project.id, resolve_uri=False, **fields)

    def import_tasks(self, project: Project, tasks: list[dict[str, Any]]) -> list[int]:
        """Never retried here: a batch whose answer was lost may have been stored, and would then be there twice."""
        path, options = f"api/projects/{project.id}/import", {"return_task_ids": True}
        try:
            answer = self._server.once(lambda: self._server.json("POST", path, json=tasks, params=options))
        except Refused as refusal:
            if isinstance(refusal.body, dict) and "predictions" in (refusal.body.get("validation_errors") or {}):
                raise ServiceError(
                    f"Label Studio at {self.url} validates predictions, and so refuses a pre-filled form; push without "
                    "--suggest and --review, or use a server of `qads annotate serve`"
                ) from None
            raise
        if "import" in answer:  # Other editions than Community import in the background.
            try:
                answer = self._finished_import(project, answer["import"])
            except TransientError as error:  # Sent again at once, the batch would be there twice.
                raise ServiceError(f"{error}, once the import that it has begun is done") from None
        return answer.get("task_ids") or []

    def change_task(self, task: int, **fields: Any) -> None:
        self._server.retried(lambda: self._server.sdk.tasks.update(str(task), **fields))

    def forget_skips(self, task: int) -> None:
        """Offer the task again to those who skipped it."""
        for annotation in self._server.get(f"api/tasks/{task}/", resolve_uri=False)["annotations"]:
            if annotation["was_cancelled"]:
                self._server.once(lambda: self._server.sdk.annotations.delete(annotation["id"]))  # noqa: B023

    def predictions(self, project: Project) -> list[dict[str, Any]]:
        return self._server.get("api/predictions/", project=project.id)

    def save_prediction(self, task: int, replacing: int | None, **fields: Any) -> None:
        if replacing:
            self._server.retried(lambda: self._server.sdk.predictions.update(replacing, task=task, **fields))
        else:
            self._server.once(lambda: self._server.sdk.predictions.create(task=task, **fields))

    def delete_prediction(self, prediction: int) -> None:
        self._server.once(lambda: self._server.sdk.predictions.delete(prediction))

    def show_predictions(self, project: Project, version: str) -> None:
        self._server.retried(lambda: self._server.sdk.projects.update(project.id, model_version=version))

    def _finished_import(self, project: Project, number: int) -> dict[str, Any]:
        deadline, pause = time.monotonic() + _IMPORT_SECONDS, 0.1
        while (state := self._server.get(f"api/projects/{project.id}/imports/{number}/"))["status"] != "completed":
            if state["status"] == "failed":
                raise ServiceError(f"Label Studio failed to import the tasks: {str(state.get('error'))[:300]}")
            if time.monotonic() > deadline:
                raise ServiceError("Label Studio is still importing after 15 minutes; when it is done, push again")
            time.sleep(pause := min(2 * pause, 3))
        return state

    def _need_roles(self, what: str) -> None:
        if not self.has_roles:
            raise UsageError(f"{what} needs roles, which only `qads annotate serve` has, without --stock-form")
