"""The flags for the user's own certificates and server."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.quantities import flag
from tlscost.errors import InputError
from tlscost.profiler.credentials.request import PeerFiles, UserCredentials
from tlscost.profiler.sweep.plan import HandshakePlan

Chain = Annotated[
    Path | None,
    flag(
        "--chain",
        "FILE",
        "The certificates that your server sends, in PEM or DER: the level `own`.",
    ),
]
Key = Annotated[
    Path | None,
    flag("--key", "FILE", "The key of that chain. Without it, a surrogate is measured."),
]
Ca = Annotated[
    Path | None,
    flag(
        "--ca", "FILE", "The root, or bundle, that the client trusts. For --connect: the system's."
    ),
]
ClientChain = Annotated[
    Path | None,
    flag("--client-chain", "FILE", "The client's certificates; implies --client-auth yes."),
]
ClientKey = Annotated[Path | None, flag("--client-key", "FILE", "The key of the client's chain.")]
ClientCa = Annotated[Path | None, flag("--client-ca", "FILE", "The root of the client's chain.")]
ServerName = Annotated[
    str | None,
    typer.Option(
        "--server-name",
        metavar="NAME",
        help="The name that the client asks for and checks. Default: the leaf's, or the host's.",
    ),
]
Connect = Annotated[
    str | None,
    typer.Option(
        "--connect", metavar="HOST:PORT", help="Measure the client alone, against your own server."
    ),
]
Request = Annotated[
    Path | None, flag("--request", "FILE", "With --connect: bytes to send on every connection.")
]


def _gather(
    chain: Chain = None,
    key: Key = None,
    ca: Ca = None,
    server_name: ServerName = None,
    client_chain: ClientChain = None,
    client_key: ClientKey = None,
    client_ca: ClientCa = None,
) -> UserCredentials:
    server, client = PeerFiles(chain, key, ca), PeerFiles(client_chain, client_key, client_ca)
    return UserCredentials(server=server, client=client, server_name=server_name)


# As typed, for `chosen_own` to check.
Certificates = Annotated[UserCredentials, FlagGroup(_gather)]


def chosen_own(
    certificates: UserCredentials,
    connect: str | None = None,
    request: Path | None = None,
    *,
    on_board: bool = False,
) -> UserCredentials | None:
    """None if none of these flags was given."""
    own = replace(certificates, connect=connect, request=request)
    server, client = own.server, own.client
    if (client.key or client.ca) and not client.chain:
        raise InputError("--client-key and --client-ca belong to a --client-chain. Pass it too.")
    if connect is not None:
        if server.chain or server.key or client.ca:
            raise InputError(
                "with --connect, the server has its own chain, key and trust. "
                "Leave out --chain, --key and --client-ca."
            )
        if client.chain and not client.key:
            raise InputError("no surrogate is ever shown to a real server. Pass --client-key too.")
        return own
    if request:
        raise InputError("--request is sent to a server. Pass --connect too, or use --bytes.")
    if not server.chain:
        if server.key or server.ca or client.chain or own.server_name is not None:
            raise InputError(
                "--key, --ca, --server-name and --client-chain need the server's certificates. "
                "Pass --chain or --connect too."
            )
        return None
    if on_board and (server.key or client.key):
        raise InputError(
            "a private key would cross the serial line in the clear, and stay on the board. "
            "Leave out --key and --client-key: a surrogate costs the same."
        )
    return own


def fitted(plan: HandshakePlan, own: UserCredentials, given: dict[str, object]) -> HandshakePlan:
    """`given` says of some flags whether the user passed them."""
    if own.client.chain and not given["--client-auth"]:
        plan = replace(plan, axes=replace(plan.axes, client_auths=("yes",)))
    if own.connect is None:
        return plan if given["--levels"] else replace(plan, levels=[])
    if unfit := [name for name, is_given in given.items() if is_given and name != "--client-auth"]:
        raise InputError(
            f"--connect runs on the host, with real entropy, the server's keys and --request as "
            f"its payload. Leave out {', '.join(unfit)}."
        )
    if "yes" in plan.axes.client_auths and not own.client.chain:
        raise InputError(
            "no generated key is ever shown to a real server. "
            "For --client-auth yes, pass --client-chain and --client-key."
        )
    return plan
