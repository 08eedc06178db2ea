"""Lays out the test cases that a sweep's flags ask for, and tells which of them cannot exist."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from tlscost.profiler.backends.interface import Backend
from tlscost.store.cell import Cell, CellFilter
from tlscost.store.conditions import RecordOptions
from tlscost.targets import Target
from tlscost.tls.groups import GROUPS, OF_THE_LEVEL, is_hybrid
from tlscost.tls.levels import Level
from tlscost.tls.libraries import why_not_in
from tlscost.tls.protocols import (
    PROTOCOL_NAMES,
    Variant,
    has_tls13_handshake,
)
from tlscost.tls.selection import Selection
from tlscost.tls.suites import TLS13_KEY_EXCHANGES, Suite, catalogue, suite_with


@dataclass(frozen=True)
class Axes:
    protocols: Sequence[str] = (Variant().protocol,)
    resumptions: Sequence[str] = (Variant().resume,)
    client_auths: Sequence[str] = (Variant().client_auth,)
    groups: Sequence[str] = ()  # none means each level's own
    key_exchanges: Sequence[str] = ()  # none means all

    @staticmethod
    def of(asked: CellFilter) -> "Axes":
        """With the default on each axis that was left open."""
        return Axes(**{axis: words for axis, words in vars(asked).items() if words})


def suites_by_protocol(
    selection: Selection, axes: Axes, available: Collection[int]
) -> dict[str, list[Suite]]:
    """Each suite has its key exchange. One that is named is kept even if it cannot run."""
    every = [
        variety
        for suite in catalogue().values()
        for variety in (
            [suite_with(suite.id, name) for name in TLS13_KEY_EXCHANGES]
            if suite.is_tls13
            else [suite]
        )
        if selection.holds(variety)
        and (not axes.key_exchanges or variety.key_exchange in axes.key_exchanges)
    ]
    named = [suite for suite in every if suite.id in selection.named]
    # Without TLS 1.3 in the library, its rows are there to say so.
    has_tls13 = any(catalogue()[suite_id].is_tls13 for suite_id in available)
    wanted = [s for s in every if s.id in available or s in named or (s.is_tls13 and not has_tls13)]
    fitting = {
        p: [s for s in wanted if s.is_tls13 == has_tls13_handshake(p)] for p in axes.protocols
    }
    homeless = [suite for suite in named if not any(suite in each for each in fitting.values())]
    # A suite in the wrong protocol gets one row, whatever key exchanges it could have had.
    return {
        protocol: [
            *suites,
            *dict.fromkeys(catalogue()[s.id] for s in (homeless if suites else named)),
        ]
        for protocol, suites in fitting.items()
    }


def group_of(suite: Suite, level: Level) -> str:
    if suite.has_static_ecdh:
        return level.curve
    return {"ECDH": level.ecdh_group or level.curve, "DH": level.dh_group}.get(suite.agreement, "")


def cells_of(
    target: Target,
    version: str,
    suites: dict[str, list[Suite]],
    levels: Sequence[Level],
    payload_bytes: int,
    axes: Axes = Axes(),
) -> list[Cell]:
    kinds = {protocol: {suite.agreement for suite in each} for protocol, each in suites.items()}
    cells = {
        Cell(
            target=target.name,
            library=version,
            protocol=protocol,
            resume=resume,
            client_auth=client_auth,
            suite_id=suite.id,
            key_exchange=suite.key_exchange or None if suite.is_tls13 else None,
            level=level.name,
            group=group,
            payload_bytes=payload_bytes,
        )
        for protocol, each in suites.items()
        for level, suite in product(levels, each)
        for group in _groups(suite, level, axes.groups, kinds[protocol])
        for resume, client_auth in product(axes.resumptions, axes.client_auths)
    }
    return sorted(cells, key=lambda cell: cell.rank)


def _groups(suite: Suite, level: Level, asked: Sequence[str], kinds: set[str]) -> list[str]:
    """A suite takes the groups of its own kind, or else the level's.

    A group of a kind that none of the suites has gets test cases too, whose rows then say so.
    """
    usual = group_of(suite, level)
    taken = {suite.agreement, *({"ECDH", "DH"} - kinds if suite.agreement else ())}
    return [
        usual if name == OF_THE_LEVEL else name
        for name in asked
        if name == OF_THE_LEVEL or GROUPS[name].suite_agreement in taken
    ] or [usual]


def why_impossible(cell: Cell, level: Level, options: RecordOptions, backend: Backend[Any]) -> str:
    """Empty if a build of that library could run the test case."""
    return (
        why_not_in(backend.name, cell.protocol, cell.group)
        or next(_obstacles(cell, level), "")
        or backend.why_unsupported(cell, options)
    )


def _obstacles(cell: Cell, level: Level) -> Iterator[str]:
    suite, protocol = cell.suite, PROTOCOL_NAMES[cell.protocol]
    if suite.is_tls13 != cell.is_tls13:
        yield f"a suite of TLS {'1.3' if suite.is_tls13 else '1.2'}, not of {protocol}"
    if cell.is_dtls and suite.cipher.startswith("RC4"):
        yield "DTLS has no stream ciphers, since datagrams may be lost"
    if cell.client_auth == "yes" and suite.has_psk:
        yield "with a pre-shared key, a server cannot ask for a client's certificate"
    if cell.group in GROUPS and GROUPS[cell.group].suite_agreement != suite.agreement:
        only = "; tlscost runs TLS 1.3 on curves only" if suite.is_tls13 else ""
        yield f"{suite.key_exchange} cannot compute in {cell.group}{only}"
    if suite.has_static_ecdh and cell.group != level.curve:
        yield f"static ECDH computes on the curve of the certificate, which is {level.curve}"
    if not cell.is_tls13:
        if is_hybrid(cell.group):
            yield f"{cell.group} is a group of TLS 1.3 and DTLS 1.3, and not of {protocol}"
        return
    if cell.resume == "id":
        yield "TLS 1.3 has no session ids, and resumes by ticket alone"
    if suite.has_ec_key and not GROUPS[level.curve].in_tls13:
        yield f"TLS 1.3 has no signatures on {level.curve}"
