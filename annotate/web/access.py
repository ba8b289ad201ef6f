"""Who may reach what. Every route is for leads alone, unless its view is marked otherwise."""

import re
from collections.abc import Callable
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from jwt_auth.auth import TokenAuthenticationPhaseout
from rest_framework.exceptions import AuthenticationFailed

from qads.annotate.web.roles import rights_of

View = TypeVar("View", bound=Callable[..., Any])
Audience = Literal["anyone", "accounts"]

# Routes of Label Studio's own that show nothing: a probe, signing out, and the exchange of a personal token.
_PUBLIC_ROUTES = "health", "logout", "jwt_auth:token_refresh"
_READING = "GET", "HEAD", "OPTIONS"


def open_to(audience: Audience) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.qads_audience = audience  # type: ignore[attr-defined]
        return view

    return mark


def refusal(status: int, detail: str) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=status)


class AccessMiddleware(MiddlewareMixin):
    """Runs last, when the cookie or a personal token has named the user, and sets `request.role` for our views."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        if request.method not in _READING and not _same_origin(request):
            return refusal(403, "a page of another site cannot write here")
        audience = getattr(view, "qads_audience", None)
        if audience == "anyone" or request.resolver_match.view_name in _PUBLIC_ROUTES:
            return None
        try:
            # Label Studio reads a legacy token only inside its API's views, and there prefers it to the cookie.
            by_token = TokenAuthenticationPhaseout().authenticate(request)
        except AuthenticationFailed as error:
            return refusal(401, str(error.detail))
        users = [request.user] * request.user.is_authenticated + ([by_token[0]] if by_token else [])
        if len({user.pk for user in users}) > 1:
            return refusal(403, "the cookie and the token are of different accounts")
        is_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        request.role = rights_of(users[0]) if users else None
        if request.role is None:
            login = f"{reverse('user-login')}?{urlencode({'next': request.get_full_path()})}"
            return redirect(login) if is_page else refusal(401, "sign in, or give a token")
        if audience == "accounts":
            request.user = users[0]
        elif request.role != "lead":
            return _to_page(request) if is_page else refusal(403, f"this needs a lead, not {request.role} rights")
        return None


def _to_page(request: HttpRequest) -> HttpResponse:
    """A link to one of Label Studio's projects opens that project on our page."""
    project = re.match(r"/projects/([0-9]+)", request.path_info)
    return redirect(reverse("qads-page") + (f"?project={project[1]}" if project else ""))


def _same_origin(request: HttpRequest) -> bool:
    """Label Studio has no CSRF check on its API. A browser sends one of these headers with every write."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is None or origin in settings.CSRF_TRUSTED_ORIGINS or urlsplit(origin).netloc == request.get_host()
