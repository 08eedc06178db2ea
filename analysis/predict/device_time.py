"""Turns a peer's counted instructions into a device's seconds."""

from pathlib import Path
from typing import Protocol

from tlscost.analysis.data.costs import CostEntry
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.frames import PeerMetric
from tlscost.analysis.data.provenance import conditions
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.work import (
    OTHER_WORK,
    Counted,
    Part,
    Work,
    key_bits,
    primitive_work,
    record_work,
)
from tlscost.errors import InputError
from tlscost.metrics import FULL_RECORD_BYTES, PEERS, SETUP
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.text.ranges import ZERO, Range
from tlscost.tls.levels import LEVELS
from tlscost.tls.primitives import catalogue

METRIC = "instructions"

_TASKS = {
    **dict.fromkeys(("rsa_sign", "rsa_decrypt"), "rsa_private"),
    **dict.fromkeys(("rsa_verify", "rsa_encrypt", "chain_rsa_verify"), "rsa_public"),
    **dict.fromkeys(("ecdsa_sign", "ecdsa_verify", "chain_ecdsa_verify"), "ecc"),
    **dict.fromkeys(("ecdh_keygen", "ecdh_secret"), "ecc"),
    **dict.fromkeys(("dh_keygen", "dh_secret"), "dh"),
}
_HASHING = ("prf", "finished_write", "finished_parse", "cookie")
# Key derivation hashes a block or two in each call, and a Finished is as short.
_SHORT_BYTES = 64
# Every level's CA has a key of this level.
_CA = LEVELS["normal"]


class _Results(Protocol):
    @property
    def folder(self) -> Path: ...
    @property
    def manifest(self) -> Manifest: ...


def require_counts(device: Device, data: _Results) -> None:
    """A profile prices the instructions of one target, and no other's."""
    if data.manifest.load.interrupt_period:
        raise InputError(
            f"the counts in {data.folder} hold the instructions of interrupts, which would be "
            "priced as cryptography. Pass a folder that was made without --interrupt-period."
        )
    counts, target = device.profile.counts, data.manifest.target
    is_timed = data.manifest.is_from_board
    if target != counts or is_timed:
        held = "a board's timings" if is_timed else f"counts of the {target}"
        command = "primitives" if data.manifest.is_of_primitives else "run"
        raise InputError(
            f"the profile {device.profile.name} prices the instructions of the emulated {counts}, "
            f"and {data.folder} holds {held}. "
            f"Pass a folder of `tlscost {command} --target {counts}`."
        )


def prediction_notes(device: Device, data: Dataset) -> list[str]:
    """The sentences that go with every prediction from these counts."""
    first, *rest = device.notes
    source = f"From instructions emulated for the {data.target}: {data.build_text}."
    return [first, source, *conditions(data.manifest), *rest]


def handshake_seconds(device: Device, data: Dataset, peer: PeerMetric) -> Range:
    require_counts(device, data)
    return sum((seconds for _, seconds in charge_seconds(device, data, peer)), ZERO)


def charge_seconds(
    device: Device, data: Dataset, peer: PeerMetric
) -> list[tuple[CostEntry, Range]]:
    """For each operation within each step. `peer` is one of `data.derived(METRIC)` with costs."""
    if peer.costs is None or peer.labels["metric"] != METRIC:
        raise ValueError(f"a time is predicted from a peer that has {METRIC}")

    def seconds(charge: CostEntry) -> Range:
        work = operation_work(charge.operation, peer.cell, peer.labels["peer"], data.manifest)
        return device.seconds(charge.cost, work)

    return [(charge, seconds(charge)) for charge in peer.costs.steps]


def setup_seconds(device: Device, peer: PeerMetric) -> Range | None:
    """Seeding, and parsing keys and the CA bundle. No accelerator is taken to help."""
    instructions = peer.costs.outside.get(SETUP) if peer.costs else None
    return None if instructions is None else device.seconds(instructions, OTHER_WORK)


def record_seconds(
    device: Device, counted: Counted, cipher: str, size_bytes: int, instructions: float
) -> Range:
    """Sending or receiving a payload, whose count comes from a `RecordCurve`."""
    work = record_work(cipher, min(size_bytes, FULL_RECORD_BYTES), counted)
    return device.seconds(instructions, work)


def primitive_seconds(
    device: Device, counted: Counted, operation: str, size_bytes: int | None, instructions: float
) -> Range:
    return device.seconds(instructions, work_of_primitive(operation, size_bytes, counted))


def work_of_primitive(operation: str, size_bytes: int | None, counted: Counted) -> Work:
    """No accelerator takes over an algorithm from outside mbedTLS, whatever it is called."""
    return (
        primitive_work(operation, size_bytes, counted) if operation in catalogue() else OTHER_WORK
    )


def operation_work(operation: str, cell: Cell, peer: str, manifest: Manifest) -> Work:
    if task := _TASKS.get(operation):
        sizes = _key_sizes(operation, cell, peer, manifest)
        # A chain's signatures are counted together. Each costs about the square of its key's size.
        whole = sum(bits**2 for bits in sizes)
        return tuple(Part(task, bits, bits**2 / whole) for bits in sizes)
    if operation.startswith("record_"):
        return record_work(cell.suite.cipher, _SHORT_BYTES, Counted.of(manifest))
    if operation in _HASHING:
        return (Part("sha512" if cell.suite.cipher.endswith("384") else "sha256", _SHORT_BYTES),)
    return OTHER_WORK


def _key_sizes(operation: str, cell: Cell, peer: str, manifest: Manifest) -> list[int]:
    """Where a user's chain does not tell, those of the level `normal`."""
    is_chain, is_curve = operation.startswith("chain_"), _TASKS[operation] == "ecc"
    level = _CA if is_chain else LEVELS.get(cell.level, _CA)
    usual = level.curve_bits if is_curve else level.modulus_bits
    if operation.startswith(("ecdh_", "dh_")):
        return [key_bits(cell.group) or usual]
    (other,) = set(PEERS) - {peer}
    owner = peer if operation.endswith(("_sign", "_decrypt")) else other
    keys = [] if cell.level in LEVELS else manifest.certificates.keys_of(cell, owner)
    used = [
        key for key in (keys[1:] if is_chain else keys[:1]) if key.startswith("RSA") != is_curve
    ]
    return [key_bits(key) or usual for key in used] or [usual]
