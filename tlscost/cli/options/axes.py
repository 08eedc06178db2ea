"""The flags that choose configurations by protocol, resumption, client authentication and group."""

from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.completion import one_of, several_of
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.store.cell import CellFilter, HandshakeChoice
from tlscost.tls.groups import GROUPS
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS
from tlscost.tls.suites import KEY_EXCHANGES
from tlscost.workflows import inputs
from tlscost.workflows.inputs import flags_of as flags_of

Protocols = Annotated[
    list[str] | None,
    typer.Option(
        "--protocol",
        "--protocols",
        metavar="PROTOCOLS",
        autocompletion=several_of(PROTOCOLS),
        help="The protocol version: tls1.2, tls1.3, dtls1.2 or dtls1.3 (over UDP), or all that the "
        "library has; comma-separated.",
    ),
]
Resumptions = Annotated[
    list[str] | None,
    typer.Option(
        "--resume",
        metavar="WAYS",
        autocompletion=several_of(RESUMPTIONS),
        help="How the session starts: none for a full handshake, or resumed by session id or by "
        "ticket. Any of none, id and ticket; comma-separated.",
    ),
]
ClientAuths = Annotated[
    list[str] | None,
    typer.Option(
        "--client-auth",
        metavar="no|yes|both",
        autocompletion=one_of((*CLIENT_AUTHS, "both")),
        help="Whether the client has a certificate too (mutual TLS): no, yes or both.",
    ),
]
Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--groups",
        "--group",
        metavar="GROUPS",
        autocompletion=several_of(list(GROUPS)),
        help="The curve or Diffie-Hellman group of the key agreement, as x25519, P-384 or "
        "ffdhe3072, or the post-quantum X25519MLKEM768; comma-separated. 'level' is the usual one "
        "for each --level.",
    ),
]
KeyExchanges = Annotated[
    list[str] | None,
    typer.Option(
        "--key-exchanges",
        "--key-exchange",
        metavar="EXCHANGES",
        autocompletion=several_of(KEY_EXCHANGES),
        help="Keep only these, as ECDHE-ECDSA,PSK. A suite of TLS 1.3 names none itself.",
    ),
]


def _axes(
    flags: TypedFlags,
    protocols: Protocols = None,
    resumptions: Resumptions = None,
    client_auths: ClientAuths = None,
    groups: Groups = None,
    key_exchanges: KeyExchanges = None,
) -> CellFilter:
    return inputs.axes(flags)


ChosenAxes = Annotated[CellFilter, FlagGroup(_axes)]


def chosen_handshakes(
    selection: options.ChosenSuites, axes: ChosenAxes, levels: options.Levels = None
) -> HandshakeChoice:
    return inputs.handshake_choice(selection, axes, levels)


ChosenHandshakes = Annotated[HandshakeChoice, FlagGroup(chosen_handshakes)]
