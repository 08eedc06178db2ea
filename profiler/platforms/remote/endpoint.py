"""Where the user's server is."""

import ipaddress
import re
import socket
from dataclasses import dataclass

from tlscost.errors import InputError
from tlscost.text.formatting import printable

_FORM = re.compile(
    r"(?:[a-z+]+://)?(?:\[(?P<literal>[^\]]+)\]|(?P<host>[^:/@\[\]]+)):(?P<port>[0-9]{1,5})/?",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}")


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def addresses(self) -> list[str]:
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise InputError(
                f"cannot find {self.host}: {error.strerror}. Check the name, or pass its address "
                "to --connect and the name to --server-name."
            ) from error
        return list(dict.fromkeys(str(each[4][0]) for each in found))


def parse_endpoint(text: str) -> Endpoint:
    """Resolves nothing."""
    match = _FORM.fullmatch(text.strip())
    host = host_name(match["literal"] or match["host"]) if match else None
    if not match or not host or not 0 < int(match["port"]) < 2**16:
        raise InputError(
            f"--connect '{printable(text)[:80]}' is no HOST:PORT. "
            "Pass one such as broker.example.com:8883, 192.0.2.7:443 or [2001:db8::7]:443."
        )
    return Endpoint(host, int(match["port"]))


def host_name(text: str) -> str | None:
    """As a certificate spells it. None if it is neither a name nor an address."""
    try:
        return str(ipaddress.ip_address(text)) if "%" not in text else None
    except ValueError:
        pass
    try:
        name = text.removesuffix(".").encode("idna").decode().lower()
    except UnicodeError:
        return None
    return name if _NAME.fullmatch(name) else None
