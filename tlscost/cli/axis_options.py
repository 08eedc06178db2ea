"""The flags that choose cells by protocol, resumption, client authentication and group."""

from collections.abc import Sequence
from typing import Annotated

import typer

from tlscost.groups import parse_groups
from tlscost.suites import KEY_EXCHANGES
from tlscost.variants import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS, parse_choices

Protocols = Annotated[
    list[str] | None,
    typer.Option(
        "--protocol",
        "--protocols",
        metavar="P",
        help="Any of tls1.2, tls1.3 and dtls1.2, or all; comma-separated.",
    ),
]
Resumptions = Annotated[
    list[str] | None,
    typer.Option(
        "--resume",
        metavar="R",
        help="none for a full handshake; id or ticket for a resumed one; comma-separated.",
    ),
]
ClientAuths = Annotated[
    list[str] | None,
    typer.Option(
        "--client-auth",
        metavar="A",
        help="Whether the client shows a certificate: no, yes or both.",
    ),
]
Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--groups",
        "--group",
        metavar="G",
        help="Groups for the key agreement, as x25519, P-384 or ffdhe3072; "
        "'level' is each level's own. Comma-separated.",
    ),
]
KeyExchanges = Annotated[
    list[str] | None,
    typer.Option(
        "--key-exchanges",
        "--key-exchange",
        metavar="K",
        help="Keep only these, as ECDHE-ECDSA,PSK. A suite of TLS 1.3 names none itself.",
    ),
]


# Each returns nothing where its flag was not given.
def chosen_protocols(texts: list[str] | None) -> list[str]:
    return _chosen("--protocol", texts, PROTOCOLS)


def chosen_resumptions(texts: list[str] | None) -> list[str]:
    return _chosen("--resume", texts, RESUMPTIONS)


def chosen_client_auths(texts: list[str] | None) -> list[str]:
    texts = texts and ["all" if text.strip().lower() == "both" else text for text in texts]
    return _chosen("--client-auth", texts, CLIENT_AUTHS)


def chosen_key_exchanges(texts: list[str] | None) -> list[str]:
    return _chosen("--key-exchanges", texts, KEY_EXCHANGES)


def chosen_groups(texts: list[str] | None) -> list[str]:
    return parse_groups(",".join(texts)) if texts else []


def _chosen(flag: str, texts: list[str] | None, choices: Sequence[str]) -> list[str]:
    return parse_choices(flag, ",".join(texts), choices) if texts else []
