"""The commands that make a device run a cell: first its credentials, then the cell."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.credentials.generated import Credentials, named_dh_group
from tlscost.profiler.platforms.serial.load import load_fields
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell
from tlscost.store.record_options import LinkSettings
from tlscost.text.files import decode, read_bytes
from tlscost.tls.groups import GROUPS
from tlscost.tls.levels import LEVELS, OWN, PSK_BYTES

_BYTES_PER_LOAD = 200
_ALIGNMENT = 4


@dataclass(frozen=True)
class Commands:
    loads: list[str]
    run: str


@dataclass(frozen=True)
class Order(Commands):
    cell: Cell
    transfers: Sequence[int]


@dataclass(frozen=True)
class Orders:
    credentials: Mapping[str, Credentials]
    seed: int
    link: LinkSettings = field(default_factory=LinkSettings)
    load: LoadCase = field(default_factory=LoadCase)
    is_trial: bool = False  # a step of a search, which is no result

    def of(self, cell: Cell, transfers: Sequence[int] = ()) -> Order:
        keys = self.credentials[cell.level]
        scenario, level = Scenario(cell, keys, self.link), keys.level
        parts = credential_parts(scenario)
        store = b"".join(part + bytes(-len(part) % _ALIGNMENT) for part in parts)
        fields = {
            "suite": cell.suite_id,
            "level": level.name,
            "curve": level.curve,
            "bits": 0 if level.name == OWN else level.modulus_bits,
            **scenario.settings,
            "payload": cell.payload_bytes,
            "transfers": ",".join(map(str, transfers)),
            "seed": self.seed,
            "parts": ",".join(str(len(part)) for part in parts),
            "crc": zlib.crc32(store),
            "keys": keys.fingerprint,
            **load_fields(self.load),
        }
        # A device ignores the rest, and repeats it, so that its answer says all that a row needs.
        if level.name == OWN:
            fields["own"] = ",".join(map(str, astuple(level)[1:]))
        if self.link != LinkSettings():
            fields["link"] = ",".join(map(str, astuple(self.link)))
        if self.is_trial:
            fields["trial"] = "yes"
        run = " ".join(["run", *(f"{name}={value}" for name, value in fields.items())])
        return Order(load_commands(store), run, cell, transfers)


def load_commands(store: bytes) -> list[str]:
    return [
        f"load offset={offset} data={store[offset : offset + _BYTES_PER_LOAD].hex()}"
        for offset in range(0, len(store), _BYTES_PER_LOAD)
    ]


def rough_instructions(cell: Cell, transfers: Sequence[int] = ()) -> float:
    """Both peers' work: a guide for deadlines and for the time left, never a result."""
    suite, level = cell.suite, LEVELS.get(cell.level, LEVELS["high"])
    group_bits = GROUPS[cell.group].bits if cell.group in GROUPS else level.modulus_bits
    powers = 3e9 * (suite.agreement == "DH") * (group_bits / 2048) ** 3
    powers += 2e8 * ("RSA" in suite.key_exchange) * (level.modulus_bits / 2048) ** 3
    curves = 2.5e8 * (suite.agreement == "ECDH") * (max(level.curve_bits, group_bits) / 256) ** 2
    data = 300 * (4 * cell.payload_bytes + 2 * sum(transfers))
    return 3e7 + (powers + curves) * (1 + (cell.client_auth == "yes")) + data


def credential_parts(scenario: Scenario) -> list[bytes]:
    """The server's CA, certificate and key, the DH group, the PSK, and then the client's three."""
    cell, folder = scenario.cell, scenario.credentials.folder
    suite = cell.suite

    def pems(is_used: bool, *files: str | Path) -> list[bytes]:
        return [read_bytes(folder / file, 2**20) + b"\0" if is_used else b"" for file in files]

    authority = "ec" if suite.is_ecdsa else "rsa"
    key = "ec" if suite.has_ec_key else "rsa"
    certificate = f"server-{key}" + "-by-rsa" * (key != authority)
    is_dh, client = suite.agreement == "DH", f"client-{authority}"
    return [
        *pems(
            suite.has_certificate, f"ca-{authority}.crt", f"{certificate}.crt", f"server-{key}.key"
        ),
        *pems(is_dh, named_dh_group(cell.group) if is_dh and scenario.has_own_group else "dh.pem"),
        _psk(folder / "psk.hex") if suite.has_psk else b"",
        *pems(cell.client_auth == "yes", f"{client}-ca.crt", f"{client}.crt", f"{client}.key"),
    ]


def _psk(path: Path) -> bytes:
    try:
        psk = bytes.fromhex(decode(read_bytes(path, 2**20)))
    except ValueError:
        psk = b""
    if len(psk) != PSK_BYTES:
        raise InputError(
            f"{path} must hold {2 * PSK_BYTES} hexadecimal digits. "
            "Copy it again, or delete its folder to have new keys made."
        )
    return psk
