"""What the page asks of the server. A person can reach only the tasks that were handed to them."""

import html
from collections.abc import Callable
from functools import wraps
from typing import Any

import bleach
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.http import require_http_methods
from projects.models import Project
from pydantic import ValidationError
from tasks.models import Task
from webhooks.models import WebhookAction
from webhooks.utils import emit_webhooks_for_instance

from qads.annotate.form.config import Form, form_in
from qads.annotate.studio.projects import companion_title
from qads.annotate.web.access import open_to, refusal
from qads.annotate.web.pages import language_for
from qads.annotate.web.queue import Queue, exclusively
from qads.annotate.web.work import Assignment, ConflictError, Submission
from qads.dataset.readers.label_studio.choices import PAGE_FORM, STOCK_FORM
from qads.dataset.readers.label_studio.page_results import read_notes
from qads.schemas.errors import DataError

_HISTORY_PAGE = 50
_GUIDELINE_TAGS = "h1 h2 h3 h4 p br ul ol li b strong i em code table tbody thead tr th td".split()  # noqa: SIM905


def _endpoint(*methods: str) -> Callable[[Callable[..., dict[str, Any]]], Callable[..., HttpResponse]]:
    def decorate(view: Callable[..., dict[str, Any]]) -> Callable[..., HttpResponse]:
        @open_to("accounts")
        @require_http_methods(methods)
        @wraps(view)
        def respond(request: HttpRequest, **route: Any) -> HttpResponse:
            if request.headers.get("Qads-Account", str(request.user.pk)) != str(request.user.pk):
                return refusal(401, "another account has signed in since this page was opened")
            try:
                return JsonResponse(view(request, **route), headers={"Cache-Control": "no-store"})
            except Http404:
                return refusal(404, "there is no such project or task of yours")
            except ValidationError as error:
                first = error.errors()[0]
                return refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
            except ConflictError as error:
                return refusal(409, str(error))
            except DataError as error:
                return refusal(400, str(error))

        return respond

    return decorate


@_endpoint("GET")
def projects(request: HttpRequest) -> dict[str, Any]:
    return {"projects": list(map(_project_json, _queues(request)))}


@_endpoint("GET")
def guidelines(request: HttpRequest, number: int) -> dict[str, Any]:
    """Ours, in the reader's language, unless the lead has edited the project's copy."""
    queue = _queue(request, number)
    stored, ours = queue.project.expert_instruction or "", queue.form._replace(version=PAGE_FORM)
    if not stored.strip() or any(_words(stored) == _words(queue.form.guidelines(code)) for code in ("zh", "en")):
        stored = ours.guidelines(language_for(request))
    return {"html": bleach.clean(stored, tags=_GUIDELINE_TAGS, attributes={}, strip=True)}


@_endpoint("POST")
def next_task(request: HttpRequest, number: int) -> dict[str, Any]:
    queue = _queue(request, number)
    return _task_json(queue, queue.take_next())


@_endpoint("GET")
def history(request: HttpRequest, number: int) -> dict[str, Any]:
    """A page of the person's own work, newest first; `before` is the `number` of the last entry seen."""
    work = _queue(request, number).own_work().select_related("task")
    if (before := request.GET.get("before", "")).isdecimal():
        work = work.filter(pk__lt=int(before[:15]))
    entries = []
    for annotation in work[:_HISTORY_PAGE]:
        if (assignment := Assignment(annotation.task, request.user)).about:
            entry = {"number": annotation.pk, "ticket": _ticket(request.user.pk, annotation.task_id)}
            entry |= {"id": assignment.record.id, "text": " ".join(assignment.record.texts)[:120]}
            entry |= {"skipped": annotation.was_cancelled, "practice": assignment.is_practice}
            entries.append(entry | {"time": annotation.updated_at, "notes": len(read_notes(annotation.result or []))})
    return {"entries": entries, "more": work.count() > _HISTORY_PAGE}


@_endpoint("GET", "PUT")
def task(request: HttpRequest, ticket: str) -> dict[str, Any]:
    if request.method == "GET":
        return _task_json(*_handed_out(request, ticket))
    submission = Submission.model_validate_json(request.body)
    with exclusively():
        _, found = _handed_out(request, ticket)
        annotation, is_new = Assignment(found, request.user).save(submission)
    action = WebhookAction.ANNOTATION_CREATED if is_new else WebhookAction.ANNOTATION_UPDATED
    emit_webhooks_for_instance(request.user.active_organization, found.project, action, [annotation])
    return {"saved": True}


@_endpoint("POST")
def hold(request: HttpRequest, ticket: str) -> dict[str, Any]:
    queue, found = _handed_out(request, ticket)
    queue.hold(found)
    return {}


@_endpoint("GET", "PUT", "POST")
def not_found(request: HttpRequest) -> dict[str, Any]:
    raise Http404


def _queues(request: HttpRequest) -> list[Queue]:
    """The projects made by qads that the person's role may work in."""
    found = Project.objects.filter(organization=request.user.active_organization).order_by("pk")
    forms: dict[Project, Form] = {project: form for project in found if (form := form_in(project.label_config or ""))}
    checks = {(project.title, form.kind): project for project, form in forms.items() if form.purpose == "checks"}
    purposes = ("labelling", "rating") if request.role == "annotator" else ("labelling", "rating", "review")
    return [
        Queue(request.user, project, form, checks.get((companion_title(project.title, "checks"), form.kind)))
        for project, form in forms.items()
        if form.purpose in purposes and form.version in (STOCK_FORM, PAGE_FORM)
    ]


def _queue(request: HttpRequest, number: int) -> Queue:
    if queue := next((queue for queue in _queues(request) if queue.project.pk == number), None):
        return queue
    raise Http404


def _ticket(user: int, task: int) -> str:
    """Proof that the task was handed to this person. Unlike a lock it never lapses, so late work is still saved."""
    return f"{task}-{salted_hmac('qads ticket', f'{user} {task}', algorithm='sha256').hexdigest()[:24]}"


def _handed_out(request: HttpRequest, ticket: str) -> tuple[Queue, Task]:
    number = ticket.partition("-")[0][:15]
    if number.isdecimal() and constant_time_compare(ticket, _ticket(request.user.pk, int(number))):
        found = Task.objects.filter(pk=int(number)).first()
        for queue in _queues(request) if found else []:
            if found.project in (queue.project, queue.checks):
                return queue, found
    raise Http404


def _project_json(queue: Queue) -> dict[str, Any]:
    form = queue.form
    return {
        "id": queue.project.pk,
        "title": queue.project.title,
        "kind": form.kind,
        "purpose": form.purpose,
    } | queue.progress()


def _task_json(queue: Queue, task: Task | None) -> dict[str, Any]:
    shown = task and Assignment(task, queue.user).to_json() | {"ticket": _ticket(queue.user.pk, task.pk)}
    return {"project": _project_json(queue), "task": shown}


def _words(markup: str) -> str:
    """Label Studio rewrites the markup of the guidelines that it stores."""
    return "".join(html.unescape(bleach.clean(markup, tags=[], strip=True)).split())
