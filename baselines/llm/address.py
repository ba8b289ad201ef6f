"""Where requests go, and with which key: OPENAI_BASE_URL and OPENAI_API_KEY."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from qads.schemas.errors import UsageError

_OPENAI = "https://api.openai.com/v1"
_SHORTEST_SECRET = 8  # Local servers take any word as a key, and hiding "a" or "none" would garble a message.


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        url = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/").removesuffix("/chat/completions")
        address = cls(url or _OPENAI, os.environ.get("OPENAI_API_KEY", "").strip())
        try:
            parts = urlsplit(address.url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        except ValueError:
            is_valid = False
        if not is_valid:
            raise UsageError("OPENAI_BASE_URL is not an address like http://localhost:11434/v1")
        if not (address.key.isascii() and address.key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds a line break or a character that no key has; copy it again")
        return address

    @property
    def host(self) -> str:
        """With the port, and without any user name and password."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def name(self) -> str:
        """The host and the path, which is all of the address that may be shown or stored."""
        return self.without_key(self.host + urlsplit(self.url).path)

    @property
    def is_this_machine(self) -> bool:
        hostname = urlsplit(self.url).hostname or ""
        try:
            return ip_address(hostname).is_loopback or ip_address(hostname).is_unspecified
        except ValueError:
            return hostname == "localhost"

    @property
    def lacks_key(self) -> bool:
        """Other servers than OpenAI's may need none."""
        return self.url == _OPENAI and not self.key

    def without_key(self, text: str) -> str:
        """Some servers repeat the key in their errors."""
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text
