"""The HTML pages and their static files. They load nothing from another host, and their policy forbids it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.cache import get_conditional_response, set_response_etag
from django.views.decorators.http import require_safe
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qads.annotate.web.access import open_to
from qads.dataset.language import Language

_HERE = Path(__file__).parent
_POLICY = "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'"
# Windows' registry may give scripts another type, and a browser then refuses to load them as modules.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@open_to("accounts")
@require_safe
def labelling_page(request: HttpRequest) -> HttpResponse:
    account = {"id": request.user.pk, "email": request.user.email, "role": request.role}
    return render_page(request, "label.html.j2", account=account)


@open_to("anyone")
def to_labelling_page(request: HttpRequest) -> HttpResponse:
    return redirect("qads-page")


@open_to("anyone")
@require_safe
def static_file(request: HttpRequest, name: str) -> HttpResponse:
    if not (path := _HERE / "static" / name).is_file():
        raise Http404
    headers = {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8", "Cache-Control": "no-cache"}
    response = set_response_etag(HttpResponse(path.read_bytes(), headers=headers))
    return get_conditional_response(request, etag=response["ETag"], response=response)


def no_tips(request: HttpRequest) -> HttpResponse:
    """Label Studio would fetch these from GitHub. Its pages do without them."""
    return HttpResponse(status=404)


def language_for(request: HttpRequest) -> Language:
    """The one that the person chose, else their browser's."""
    wanted = request.COOKIES.get("qads_language") or request.headers.get("Accept-Language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def render_page(request: HttpRequest, template: str, status: int = 200, **values: Any) -> HttpResponse:
    language = language_for(request)
    strings = json.loads((_HERE / "data" / f"{language}.json").read_bytes())
    addresses = {"page": reverse("qads-page"), "login": reverse("user-login"), "logout": reverse("logout")}
    html = _templates().get_template(template).render(values, language=language, t=strings, addresses=addresses)
    return HttpResponse(html, status=status, headers={"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"})


@cache
def _templates() -> Environment:
    return Environment(loader=FileSystemLoader(_HERE / "templates"), undefined=StrictUndefined, autoescape=True)
