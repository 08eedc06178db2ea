"""A made-up folder with every axis in it, whose costs can be worked out by hand."""

from support import FIXTURE, changed
from tlscost.metrics import CEST_WEIGHTS, DIRECTIONS
from tlscost.store.cell import Cell
from tlscost.store.folder import open_journal
from tlscost.store.manifest import read_manifest
from tlscost.store.measurements import (
    DirectionCosts,
    Measurement,
    PeerCosts,
    RecordMeasurement,
    Resources,
    Span,
    Transfer,
)
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import MBEDTLS, TRAITS

COUNTERS = {"callgrind": list(CEST_WEIGHTS), "papi": ["cpu_ns"], "qemu": ["instructions"]}
OVERHEAD = {"tls1.2": 1000, "tls1.3": 3000, "dtls1.2": 500, "dtls1.3": 3500}
AGREEMENT = {"": 0, "secp224r1": 5000, "x25519": 20_000, "secp256r1": 40_000, "secp384r1": 90_000}
AGREEMENT["X25519MLKEM768"] = AGREEMENT["x25519"]
AUTH, CLIENT_AUTH, KEM = 100_000, 50_000, 7000
PER_BYTE = {"tls1.2": 1, "tls1.3": 2, "dtls1.2": 4}
SIZES = (1, 16, 64, 1024, 16384)


def one(protocol="tls1.2", exchange="ECDHE-ECDSA", level="normal", group=None, **axes):
    curve = LEVELS.get(level, LEVELS["normal"]).curve
    suite = (
        {"suite_id": 4865, "key_exchange": exchange}
        if protocol.endswith("1.3")
        else {"suite_id": {"PSK": 168, "ECDHE-ECDSA": 49195}[exchange]}
    )
    return Cell(
        **{"library": "3.6.6", "payload_bytes": 64, **suite, **axes},
        protocol=protocol,
        level=level,
        group=group or curve * ("DH" in exchange),
    )


CELLS = [
    *(one(protocol, "PSK") for protocol in TRAITS[MBEDTLS].protocols),
    *(one(protocol) for protocol in TRAITS[MBEDTLS].protocols),
    one("tls1.3", "ECDHE-PSK"),
    one("tls1.3", group="x25519"),
    one(group="secp224r1"),
    one(level="high"),
    one(level="high", group="x25519"),
    one("tls1.3", level="high"),
    one("tls1.3", level="high", group="x25519"),
    one(resume="ticket"),
    one("tls1.3", resume="ticket"),
    one(client_auth="yes"),
    one(level="own"),
]


def operations(cell):
    is_full = cell.resume == "none"
    costs = {
        "prf": OVERHEAD[cell.protocol],
        "ecdh_secret": AGREEMENT[cell.group] * (is_full or cell.protocol == "tls1.3"),
        "kem_decapsulate": KEM * ("MLKEM" in cell.group),
        "ecdsa_verify": AUTH * (is_full and cell.suite.has_certificate),
        "ecdsa_sign": CLIENT_AUTH * (is_full and cell.client_auth == "yes"),
    }
    return {name: cost for name, cost in costs.items() if cost}


def total(cell):
    return sum(operations(cell).values())


def wire_bytes(protocol, size):
    """AES-GCM's: TLS 1.3 pads the data and its type to sixteen bytes."""
    return {"tls1.2": size + 29, "tls1.3": (size // 16 + 1) * 16 + 21, "dtls1.2": size + 37}[
        protocol
    ]


def mixed_results(
    folder,
    cells=CELLS,
    scales=None,
    peers=("client", "server"),
    version="3.6.6",
    memory=(40_000, 3000),
    **sections,
):
    """Each engine counts a cell's costs times what `scales[engine](cell)` gives."""
    scales = scales or {"callgrind": lambda _: 1}
    manifest = read_manifest(
        reference_folder(TARGETS["esp32c3"], "2.28") if "qemu" in scales else FIXTURE
    )
    target = manifest.target.name
    with open_journal(
        folder, changed(manifest, library={"version": version}, **sections)
    ) as journal:
        for engine, scale in scales.items():
            waits = [7_000_000, 5_000_000, 9_000_000] if "server" in sections else None
            costs = {cell: _costs(engine, cell, scale(cell), *memory) for cell in cells}
            if engine == "papi":
                costs = {cell: each.replace(waiting_ns=waits) for cell, each in costs.items()}
            journal.cells.append(
                Measurement(
                    cell=cell.replace(target=target, library=version),
                    engine=engine,
                    peers=dict.fromkeys(peers, c),
                )
                for cell, c in costs.items()
            )
            if "server" not in sections:
                journal.records.append(
                    _records(engine, protocol, target, version)
                    for protocol in TRAITS[MBEDTLS].protocols
                )
    return folder


def _counts(engine, cost):
    return [cost, *[0] * (len(COUNTERS[engine]) - 1)]


def _costs(engine, cell, scale, heap, stack):
    steps = {"prf": "wrapup", "ecdh_secret": "client_hello"}
    spans = [
        Span(steps.get(name, "server_hello") + piece, name, 0, [_counts(engine, scale * part)])
        for name, cost in operations(cell).items()
        for piece, part in (("", cost // 4), ("#2", cost - cost // 4))
    ]
    spans.append(Span("chain_0", "certificate_parse", 0, [_counts(engine, 10**7)]))
    resources = Resources(heap, 16_717, stack, 700, 1 if cell.protocol == "tls1.3" else 2, 500)
    zeros = _counts(engine, 0)
    return PeerCosts(resources, COUNTERS[engine], spans, [zeros], zeros)


def _records(engine, protocol, target, version):
    transfers = [
        Transfer(
            size, 1, wire_bytes(protocol, size), 0, [_counts(engine, PER_BYTE[protocol] * size)]
        )
        for size in SIZES
    ]
    costs = DirectionCosts(COUNTERS[engine], transfers, [_counts(engine, 0)])
    return RecordMeasurement(
        cell=one(protocol, "PSK").replace(target=target, library=version),
        engine=engine,
        encrypt_then_mac=False,
        directions=dict.fromkeys(DIRECTIONS, costs),
    )
