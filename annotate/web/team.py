"""The leads' part of the API: accounts and invitations."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_GET, require_http_methods
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from users.models import User

from qads.annotate.studio.accounts import Role
from qads.annotate.web.access import refusal
from qads.annotate.web.roles import account_of, invitations, set_role


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    role: Role | None = None  # Given as null, it removes the account.
    password: str = Field("", min_length=8, max_length=128)


@require_GET
def server(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"roles": settings.QADS_ROLES})


@require_GET
def invitation_tokens(request: HttpRequest) -> HttpResponse:
    return JsonResponse(invitations())


@require_GET
def accounts(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"accounts": [account_of(user)._asdict() for user in User.objects.order_by("email")]})


@require_http_methods(["PATCH"])
def account(request: HttpRequest, email: str) -> HttpResponse:
    try:
        change = Change.model_validate_json(request.body)
    except ValidationError as error:
        return refusal(400, error.errors()[0]["msg"])
    if not (user := User.objects.filter(email=email).first()):
        return refusal(404, f"no account {email}")
    if account_of(user).owner:
        return refusal(400, "the owner's account cannot be changed")
    if "role" in change.model_fields_set:
        set_role(user, change.role)
    if change.password:
        user.set_password(change.password)
        user.save()
    return JsonResponse(account_of(user)._asdict())
