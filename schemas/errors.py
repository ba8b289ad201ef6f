"""Every failure that a user can cause or mend. The message names the cause and what to do."""

from importlib.util import find_spec


class QadsError(Exception):
    """The base of all errors that qads raises on purpose."""


class DataError(QadsError):
    """Input is unreadable, breaks a rule of the records, or is past a limit."""


class UsageError(QadsError):
    """The arguments are wrong, whatever the data."""


class OutputError(QadsError):
    """Output could not be written. Earlier output is as it was."""


class ServiceError(QadsError):
    """A server or a cluster failed or refused."""


class MissingExtra(QadsError):
    """An optional part of qads is not installed."""


def require_extra(extra: str, module: str) -> None:
    """Stop with the install command unless `module`, which the extra brings, can be imported."""
    if find_spec(module) is None:
        raise MissingExtra(f'this needs the "{extra}" extra: in the qads checkout, run  pip install ".[{extra}]"')
