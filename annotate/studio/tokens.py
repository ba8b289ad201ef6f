"""Label Studio's two kinds of token, as httpx authentication."""

from collections.abc import Generator

import httpx


class TokenAuth(httpx.Auth):
    """A legacy token is sent as it is. A personal token is a JWT, which is exchanged for short-lived access tokens.

    The SDK's own exchange drops the server's sub-path, and takes any error page for JSON.
    """

    requires_response_body = True

    def __init__(self, url: str, token: str) -> None:
        self._refresh_url, self._token = f"{url}/api/token/refresh/", token
        self._access: str | None = None

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        if self._token.count(".") != 2:
            request.headers["Authorization"] = f"Token {self._token}"
            yield request
            return
        if self._access:
            request.headers["Authorization"] = f"Bearer {self._access}"
            if (yield request).status_code != 401:
                return
        body = {"refresh": self._token}
        response = yield httpx.Request("POST", self._refresh_url, json=body, extensions=request.extensions)
        if response.is_success:  # Otherwise the caller gets this response, and reports it like any other.
            self._access = response.json()["access"]
            request.headers["Authorization"] = f"Bearer {self._access}"
            yield request
