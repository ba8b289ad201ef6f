"""HTTP to a Label Studio: transient errors are retried, and the others are put in words."""

import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from qads.annotate.studio.tokens import TokenAuth
from qads.schemas.errors import ServiceError, UsageError

T = TypeVar("T")

_PAUSES = 0.5, 1.0, 2.0, 4.0, 8.0
_PAGE = 200


class TransientError(ServiceError):
    """The server failed in a way that may not happen again."""


class Refused(ServiceError):
    """The server understood the request and turned it down. `body` is its JSON, if it sent any."""

    def __init__(self, message: str, status: int, body: Any) -> None:
        super().__init__(message)
        self.status, self.body = status, body


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self._token, self._reached = token, False
        self._open(url)

    def _open(self, url: str) -> None:
        self.url = url
        # A proxy in the environment cannot reach this machine's loopback.
        direct = httpx.HTTPTransport() if httpx.URL(url).host in ("127.0.0.1", "localhost", "::1") else None
        auth, timeout, hooks = TokenAuth(url, self._token), httpx.Timeout(300, connect=10), [_raise_for_status]
        self._http = httpx.Client(auth=auth, timeout=timeout, transport=direct, event_hooks={"response": hooks})
        self.sdk = LabelStudio(base_url=url, api_key="set by auth", httpx_client=self._http, max_retries=0)

    def json(self, method: str, path: str, **request: Any) -> Any:
        """Bulk data skips the SDK's typed models, which it would build for every result. Use `once` or `retried`."""
        response = self._http.request(method, f"{self.url}/{path}", **request)
        return response.raise_for_status().json()

    def get(self, path: str, **query: Any) -> Any:
        return self.retried(lambda: self.json("GET", path, params=query))

    def pages(self, path: str, key: str, **query: Any) -> Iterator[dict[str, Any]]:
        seen, number = 0, 1
        while True:
            page = self.get(path, **query, page=number, page_size=_PAGE)
            yield from page[key]
            seen, number = seen + len(page[key]), number + 1
            if not page[key] or seen >= page.get("total", page.get("count")):  # A page past the end is a 404.
                return

    def retried(self, call: Callable[[], T]) -> T:
        return retried(lambda: self.once(call))

    def once(self, call: Callable[[], T]) -> T:
        try:
            answer = call()
        except httpx.TransportError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "if your organisation signs its own, name its authority's file in SSL_CERT_FILE"
                raise ServiceError(f"the certificate of {self.url} is not trusted ({error}); {advice}") from None
            message = (
                f"cannot reach Label Studio at {self.url} ({str(error) or type(error).__name__}): it is not running, "
                "or the address is wrong; start it with `qads annotate serve`, or check LABEL_STUDIO_URL"
            )
            stopped = not self._reached and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise (ServiceError if stopped else TransientError)(message) from None
        except httpx.HTTPStatusError as error:
            if not error.response.has_redirect_location:
                raise self._refusal(error.response.status_code, error.response.text) from None
            self._open(self._upgraded(error.response))
            return self.once(call)
        except ApiError as error:
            raise self._refusal(error.status_code or 0, json.dumps(error.body, default=str)) from None
        except json.JSONDecodeError:
            raise self._refusal(200, "") from None
        self._reached = True
        return answer

    def _upgraded(self, redirect: httpx.Response) -> str:
        """The token follows a redirect only from HTTP to HTTPS on the same host."""
        asked = redirect.request.url
        moved = asked.join(redirect.headers["location"])
        if (asked.scheme, moved.scheme) == ("http", "https") and (asked.host, asked.path) == (moved.host, moved.path):
            return str(httpx.URL(self.url).copy_with(scheme="https", port=moved.port)).rstrip("/")
        target = server_address(str(moved))
        raise ServiceError(
            f"{self.url} redirects to {target}; if that is your Label Studio, put it in LABEL_STUDIO_URL"
        )

    def _refusal(self, status: int, text: str) -> ServiceError:
        try:
            body = json.loads(text)
        except ValueError:
            body = None
        detail = body.get("detail") if isinstance(body, dict) else None
        said = "" if text.lstrip().startswith("<") or not text else f": {text[:300]}"
        if status in (401, 403):
            advice = f"set LABEL_STUDIO_API_KEY to a token from Account & Settings at {self.url}"
            return Refused(f"Label Studio refused the token ({detail or status}); {advice}", status, body)
        if status >= 500 or status in (408, 409, 429):
            return TransientError(f"Label Studio at {self.url} failed (HTTP {status}{said}); run the command again")
        if not self._reached:
            message = f"{self.url} does not answer as Label Studio does (HTTP {status}); check LABEL_STUDIO_URL"
            return Refused(message, status, body)
        return Refused(f"Label Studio at {self.url} refused (HTTP {status}{said})", status, body)


def retried(call: Callable[[], T]) -> T:
    for pause in _PAUSES:
        try:
            return call()
        except TransientError:
            time.sleep(pause)
    return call()


def server_address(url: str) -> str:
    """As people type it, or copy it from the browser: with no scheme, or with the path of a page."""
    url = url.strip() if "://" in url else f"http://{url.strip()}"
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise UsageError(f"{url} is not an address of Label Studio; write it as http://host:8089")
    return re.sub(r"(?<!/)/((projects|user|api)(/.*|\?.*)?|qads/\?.*)$", "", url).rstrip("/")


def _raise_for_status(response: httpx.Response) -> None:
    """Before the SDK can read an error page as JSON. A 401 is left for `TokenAuth`, which may renew the token."""
    if not response.is_success and response.status_code != 401:
        response.read()
        response.raise_for_status()
