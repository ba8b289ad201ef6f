"""Who the customers are, in chats whose roles may be people's names."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise

from qads.exports.faq.words import WORDS
from qads.schemas import meta
from qads.schemas.errors import DataError
from qads.schemas.records import Labelling, Session

log = logging.getLogger(__name__)

_CUSTOMERS, _STAFF = frozenset(WORDS["customers"]), frozenset(WORDS["staff"])
_USUAL_ROLES = _CUSTOMERS | _STAFF
_HUB_SHARE = 0.8  # Of all changes of speaker.
_HUB_PARTNERS = 3


class Sides:
    """The roles that were `named`, or usual ones. Else all but a shop's one account, or else whoever asks first."""

    def __init__(self, named: Collection[str], sample: Iterable[tuple[Session, Labelling]]) -> None:
        self._named = {role.casefold(): role for role in named}
        self._hub = None if named else _hub(pair for pair in sample if not _has_usual_role(pair[0]))
        self._roles: set[str] = set()
        self._guessed: set[str] = set()

    def askers(self, session: Session, labelling: Labelling) -> set[str]:
        roles = set(session.roles)
        if self._named:
            self._roles |= roles
            return {role for role in roles if role.casefold() in self._named}
        if not _has_usual_role(session):
            self._guessed.add(session.id)
            if self._hub in roles:
                return roles - {self._hub}
        return asker_roles(session, labelling)

    def check(self) -> None:
        """After the last session: refuse a name that no turn had, and own up to a guess."""
        seen = {role.casefold() for role in self._roles}
        if seen and (unknown := [role for key, role in self._named.items() if key not in seen]):
            message = f"no turn has the role {' or '.join(unknown)}; some roles: {', '.join(sorted(self._roles)[:10])}"
            if len(unknown) == len(self._named):
                raise DataError(message)
            log.warning(message)
        if self._guessed:
            log.warning(
                "no role is named like customer or agent in %s of the sessions, so %s. To settle it, give "
                '--asker ROLE, or give --role "NAME=agent" when you import or clean the export',
                f"{len(self._guessed):,}",
                f"{self._hub}, who talks with everyone, is taken for the staff"
                if self._hub
                else "whoever asks first is taken for the customer",
            )


def asker_roles(session: Session, labelling: Labelling) -> set[str]:
    """The customers' roles or all but the staff's, by their names; else the first to ask."""
    roles = set(session.roles)
    if customers := {role for role in roles if role.casefold() in _CUSTOMERS}:
        return customers
    if staff := {role for role in roles if role.casefold() in _STAFF}:
        return roles - staff
    rituals = meta.RITUALS.get(labelling) or []
    asking = (turn for turn, tag in enumerate(labelling.tags) if tag == "Q" and turn not in rituals)
    return {session.turns[next(asking, 0)].role}


def _has_usual_role(session: Session) -> bool:
    return any(role.casefold() in _USUAL_ROLES for role in set(session.roles))


def _hub(sample: Iterable[tuple[Session, Labelling]]) -> str | None:
    """The role that is in nearly every exchange, with several others, and is seldom the first to ask."""
    exchanges: Counter[frozenset[str]] = Counter()
    first_to_ask: Counter[str] = Counter()
    for session, labelling in sample:
        exchanges.update(frozenset(pair) for pair in pairwise(session.roles) if pair[0] != pair[1])
        first_to_ask.update(asker_roles(session, labelling))
    took_part: Counter[str] = Counter()
    for pair, count in exchanges.items():
        took_part.update(dict.fromkeys(pair, count))
    for role, count in took_part.most_common(1):
        is_central = (
            count >= _HUB_SHARE * exchanges.total() and sum(role in pair for pair in exchanges) >= _HUB_PARTNERS
        )
        if is_central and 2 * first_to_ask[role] <= first_to_ask.total():
            return role
    return None
