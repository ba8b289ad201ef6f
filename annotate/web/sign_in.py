"""Signing up by invitation, and signing in. Label Studio's own forms do the checking."""

from core.middleware import enforce_csrf_checks
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from users.forms import LoginForm, UserSignupForm
from users.functions import login
from users.models import User

from qads.annotate.web.access import open_to
from qads.annotate.web.pages import render_page
from qads.annotate.web.roles import invited_role, rights_of, set_role


@open_to("anyone")
@enforce_csrf_checks
def sign_up(request: HttpRequest) -> HttpResponse:
    if _signed_in(request) and request.method != "POST":
        return redirect(_destination(request))
    if not (role := invited_role(request.GET.get("token", ""))):
        return _form_page(request, "log_in", "bad_invitation", status=403)
    if request.method != "POST":
        return _form_page(request, "sign_up")
    with transaction.atomic():
        if (form := UserSignupForm(request.POST)).is_valid():
            user = form.save()
            user.username = user.email.partition("@")[0]
            set_role(user, role)
            return _enter(request, user)
    if User.objects.filter(email=request.POST.get("email", "").strip().lower()).exists():
        return _form_page(request, "sign_up", "email_taken")
    return _form_page(request, "sign_up", "bad_email" if "email" in form.errors else "bad_password")


@open_to("anyone")
@enforce_csrf_checks
def log_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect(_destination(request)) if _signed_in(request) else _form_page(request, "log_in")
    form = LoginForm(request.POST)
    if form.is_valid() and rights_of(form.cleaned_data["user"]):
        return _enter(request, form.cleaned_data["user"])
    return _form_page(request, "log_in", "wrong_password")


def _signed_in(request: HttpRequest) -> bool:
    return request.user.is_authenticated and rights_of(request.user) is not None


def _enter(request: HttpRequest, user: User) -> HttpResponse:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return redirect(_destination(request))


def _destination(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return wanted if is_ours else reverse("qads-page" if settings.QADS_ROLES else "projects:project-index")


def _form_page(request: HttpRequest, action: str, error: str | None = None, status: int = 200) -> HttpResponse:
    values = {"action": action, "error": error, "email": request.POST.get("email", ""), "csrf": get_token(request)}
    return render_page(request, "sign_in.html.j2", status, **values)
