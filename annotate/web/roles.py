"""Accounts' roles and the invitations that give them. A role is a Django group, in Label Studio's own database."""

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from organizations.models import Organization
from users.models import User

from qads.annotate.studio.accounts import ROLES, Account, Role

_BEFORE_ROLES = "qads before roles"


@transaction.atomic
def introduce_roles() -> None:
    """The accounts of a folder from before there were roles keep their rights, until a lead changes them."""
    group, first_time = Group.objects.get_or_create(name=_BEFORE_ROLES)
    if first_time:
        group.user_set.set(User.objects.exclude(pk=_organization().created_by_id))


def account_of(user: User) -> Account:
    organization, groups = _organization(), set(user.groups.values_list("name", flat=True))
    owner, earlier = user.pk == organization.created_by_id, _BEFORE_ROLES in groups
    role: Role | None
    if not (user.is_active and organization.has_permission(user)):
        role = None
    elif owner or earlier:
        role = "lead"
    else:
        role = next((role for role in ROLES if _group_name(role) in groups), "annotator")
    return Account(user.email, role, owner, earlier and role is not None)


def rights_of(user: User) -> Role | None:
    """The role that counts: with roles off, every account is a lead."""
    role = account_of(user).role
    return "lead" if role and not settings.QADS_ROLES else role


@transaction.atomic
def set_role(user: User, role: Role | None) -> None:
    """None removes the account. It is only deactivated, so that its work keeps its name."""
    user.groups.remove(*user.groups.filter(name__startswith="qads "))
    user.is_active = role is not None
    if role:
        user.groups.add(Group.objects.get_or_create(name=_group_name(role))[0])
        user.active_organization = _organization()
        user.active_organization.add_user(user)
        user.om_through.update(deleted_at=None)
    else:
        user.task_locks.all().delete()
    user.save()


def invitations() -> dict[Role, str]:
    """Label Studio's own token invites annotators. The others are signed from it, so resetting it voids all three."""
    token = _organization().token
    signed = {role: salted_hmac("qads invitation", f"{role} {token}", algorithm="sha256").hexdigest() for role in ROLES}
    return signed | {"annotator": token}


def invited_role(token: str) -> Role | None:
    return next((role for role, valid in invitations().items() if valid and constant_time_compare(token, valid)), None)


def _organization() -> Organization:
    return Organization.objects.first()


def _group_name(role: Role) -> str:
    return f"qads {role}"
