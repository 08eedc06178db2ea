"""The commands that make a device run a cell: first its credentials, then the cell."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.levels import LEVELS
from tlscost.measurements import Cell
from tlscost.suites import Suite
from tlscost.text_files import decode, read_bytes

_BYTES_PER_LOAD = 200
_ALIGNMENT = 4
_STORE_BYTES = 12288
_PSK_BYTES = 32


@dataclass(frozen=True)
class Order:
    cell: Cell
    transfers: Sequence[int]
    loads: list[str]
    run: str


@dataclass(frozen=True)
class Orders:
    keys: Path
    fingerprints: dict[str, str]
    seed: int

    def of(self, cell: Cell, transfers: Sequence[int] = ()) -> Order:
        level = LEVELS[cell.level]
        parts = _credentials(self.keys / level.name, cell.suite)
        store = b"".join(part + bytes(-len(part) % _ALIGNMENT) for part in parts)
        if len(store) > _STORE_BYTES:
            raise InputError(
                f"the keys in {self.keys / level.name} take over {_STORE_BYTES:,} bytes, which a "
                "device cannot hold. Delete that folder to have new keys made."
            )
        fields = {
            "suite": cell.suite_id,
            "level": level.name,
            "curve": level.curve,
            "bits": level.modulus_bits,
            "payload": cell.payload_bytes,
            "transfers": ",".join(map(str, transfers)),
            "seed": self.seed,
            "parts": ",".join(str(len(part)) for part in parts),
            "crc": zlib.crc32(store),
            "keys": self.fingerprints[level.name],
        }
        loads = [
            f"load offset={offset} data={store[offset : offset + _BYTES_PER_LOAD].hex()}"
            for offset in range(0, len(store), _BYTES_PER_LOAD)
        ]
        run = " ".join(["run", *(f"{name}={value}" for name, value in fields.items())])
        return Order(cell, transfers, loads, run)


def rough_instructions(cell: Cell, transfers: Sequence[int] = ()) -> float:
    """Both peers' work: a guide for deadlines and for the time left, never a result."""
    suite, level = cell.suite, LEVELS[cell.level]
    powers = 3e9 * (suite.agreement == "DH") + 2e8 * ("RSA" in suite.key_exchange)
    curves = 2.5e8 * (suite.agreement == "ECDH") * (level.curve_bits / 256) ** 2
    data = 300 * (4 * cell.payload_bytes + 2 * sum(transfers))
    return 3e7 + powers * (level.modulus_bits / 2048) ** 3 + curves + data


def _credentials(folder: Path, suite: Suite) -> list[bytes]:
    """The CA, the server's certificate and key, the DH group and the PSK; empty where unused."""

    def pem(name: str, is_used: bool) -> bytes:
        return read_bytes(folder / name, 2**20) + b"\0" if is_used else b""

    authority = "ec" if "ECDSA" in suite.key_exchange else "rsa"
    key = "ec" if suite.has_ec_key else "rsa"
    certificate = f"server-{key}" + "-by-rsa" * (key != authority)
    return [
        pem(f"ca-{authority}.crt", suite.has_certificate),
        pem(f"{certificate}.crt", suite.has_certificate),
        pem(f"server-{key}.key", suite.has_certificate),
        pem("dh.pem", suite.agreement == "DH"),
        _psk(folder / "psk.hex") if "PSK" in suite.key_exchange else b"",
    ]


def _psk(path: Path) -> bytes:
    try:
        psk = bytes.fromhex(decode(read_bytes(path, 2**20)))
    except ValueError:
        psk = b""
    if len(psk) != _PSK_BYTES:
        raise InputError(
            f"{path} must hold {2 * _PSK_BYTES} hexadecimal digits. "
            "Copy it again, or delete its folder to have new keys made."
        )
    return psk
