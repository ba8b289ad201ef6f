"""Run a Label Studio of one's own."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from qads.annotate.studio.client import Studio
from qads.annotate.studio.credentials import FILE_NAME, Credentials, read_credentials, studio_folder, write_credentials
from qads.schemas.errors import MissingExtra, ServiceError, UsageError, require_extra

PORT = 8089
_LOG = "server.log"
_START_SECONDS = 900
_NEWEST_PYTHON = 3, 13
_SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "DEBUG": "false",
    "TASK_LOCK_TTL": str(30 * 60),
}


@dataclass(frozen=True)
class Server:
    studio: Studio
    credentials: Credentials
    credentials_file: Path
    _process: subprocess.Popen[bytes]

    def wait(self) -> None:
        """Block for as long as the server runs."""
        while self._process.poll() is None:
            time.sleep(0.5)  # On Windows, Ctrl-C would not interrupt a wait for the process.
        raise _stopped(self.credentials_file.parent)


@contextmanager
def serve(
    *, host: str = "127.0.0.1", port: int = PORT, public_url: str | None = None, stock_form: bool = False
) -> Iterator[Server]:
    """A local Label Studio for the length of the block. Its data stays in QADS_STUDIO_DIR between runs.

    With `stock_form`, new projects get Label Studio's own form, which needs roles off: every account can do everything.
    """
    check_installed()
    if public_url and not re.match(r"https?://[^/]", public_url):
        raise UsageError(f"write --public-url as https://label.example.org, not {public_url}")
    folder = studio_folder().resolve()
    _check_free(host, port)
    everywhere = host == "0.0.0.0"
    reached_at = "127.0.0.1" if everywhere else host
    public = public_url or f"http://{socket.gethostname() if everywhere else host}:{port}"
    credentials = read_credentials(folder) or Credentials()
    credentials = replace(credentials, url=f"http://{reached_at}:{port}", public_url=public.rstrip("/"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_credentials(folder, credentials)
        process = _start(folder, credentials, host, port, public_url, stock_form)
    except OSError as error:
        raise ServiceError(f"cannot run Label Studio in {folder} ({error.strerror}); set QADS_STUDIO_DIR") from None
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _listening(reached_at, port):
            if process.poll() is not None:
                raise _stopped(folder)
            if time.monotonic() > deadline:
                raise ServiceError(f"Label Studio has not started after 15 minutes; see {folder / _LOG}")
            time.sleep(0.3)
        yield Server(Studio(credentials.url, api_key=credentials.token), credentials, folder / FILE_NAME, process)
    finally:
        process.terminate()
        try:
            process.wait(15)
        finally:
            process.kill()


def check_installed() -> None:
    if sys.version_info[:2] > _NEWEST_PYTHON:
        newest, this = (".".join(map(str, version[:2])) for version in (_NEWEST_PYTHON, sys.version_info))
        raise MissingExtra(f"Label Studio cannot start on Python {this}; install qads under Python 3.11 to {newest}")
    require_extra("studio", "label_studio")
    require_extra("studio", "waitress")


def _start(
    folder: Path, credentials: Credentials, host: str, port: int, public_url: str | None, stock_form: bool
) -> subprocess.Popen[bytes]:
    # Secrets go in the environment, since anyone on the machine can read a command line. HOST is always set,
    # since Label Studio would otherwise take the bare variable of that name, which shells and conda set.
    account = {"USERNAME": credentials.email, "PASSWORD": credentials.password, "USER_TOKEN": credentials.token}
    settings = {**_SETTINGS, **account, "BASE_DATA_DIR": str(folder), "HOST": (public_url or "").rstrip("/")}
    if public_url:
        settings["CSRF_TRUSTED_ORIGINS"] = "/".join(public_url.split("/")[:3])
        settings["SESSION_COOKIE_SECURE"] = str(int(public_url.startswith("https:")))
    environment = {**os.environ, "PYTHONUTF8": "1", **{f"LABEL_STUDIO_{k}": v for k, v in settings.items()}}
    command = [sys.executable, "-m", "qads.annotate.web.wsgi", host, str(port), "stock" if stock_form else "roles"]
    with (folder / _LOG).open("wb") as log:
        return subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def _check_free(host: str, port: int) -> None:
    """A busy port is better told before the long start."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        advice = (
            "if `qads annotate serve` is running already, use `qads annotate push`; else give another --port or --host"
        )
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise ServiceError(f"cannot listen on {host}:{port} ({reason}); {advice}") from None


def _listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def _stopped(folder: Path) -> ServiceError:
    lines = (folder / _LOG).read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["no output"]
    return ServiceError(f"Label Studio has stopped ({lines[-1][:200]}); see {folder / _LOG}")
