"""The flags that choose configurations by protocol, resumption, client authentication and group."""

from collections.abc import Sequence
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.store.cell import CellFilter, HandshakeChoice
from tlscost.tls.groups import parse_groups
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS, parse_choices
from tlscost.tls.suites import KEY_EXCHANGES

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
        "'level' is each level's usual one. Comma-separated.",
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


def chosen_axes(
    protocols: Protocols = None,
    resumptions: Resumptions = None,
    client_auths: ClientAuths = None,
    groups: Groups = None,
    key_exchanges: KeyExchanges = None,
) -> CellFilter:
    """An axis is empty where its flag was not given."""
    auths = ["all" if text.strip().lower() == "both" else text for text in client_auths or []]
    return CellFilter(
        _chosen("--protocol", protocols, PROTOCOLS),
        _chosen("--resume", resumptions, RESUMPTIONS),
        _chosen("--client-auth", auths, CLIENT_AUTHS),
        tuple(parse_groups(",".join(groups))) if groups else (),
        _chosen("--key-exchanges", key_exchanges, KEY_EXCHANGES),
    )


ChosenAxes = Annotated[CellFilter, FlagGroup(chosen_axes)]


def chosen_handshakes(
    selection: options.ChosenSuites, axes: ChosenAxes, levels: options.Levels = None
) -> HandshakeChoice:
    to_read = options.levels_to_read(levels) if levels else ()
    return HandshakeChoice(selection, axes, to_read, options.named_levels(levels))


ChosenHandshakes = Annotated[HandshakeChoice, FlagGroup(chosen_handshakes)]


def flags_of(choice: HandshakeChoice) -> dict[str, object]:
    """Each with a value that is true if it was given."""
    return {"--suites": choice.suites, "--levels": choice.levels, **choice.axes.by_flag}


def _chosen(flag: str, texts: list[str] | None, choices: Sequence[str]) -> tuple[str, ...]:
    return tuple(parse_choices(flag, ",".join(texts), choices)) if texts else ()
