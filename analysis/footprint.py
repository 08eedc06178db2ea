"""Flash and static RAM: as linked for each key exchange, and as predicted for each suite."""

from typing import NamedTuple

import pandas as pd

from tlscost.analysis.dataset import Dataset
from tlscost.analysis.sections import Row, frame_of
from tlscost.cost_model import PEERS
from tlscost.errors import InputError
from tlscost.folder import Footprints
from tlscost.footprints import CIPHER_CARRIER, Footprint, usual_cipher
from tlscost.suites import KEY_EXCHANGES, Suite, catalogue
from tlscost.targets import DEFAULT_DEVICE, EMULATED

_SIZES = ["flash_bytes", "static_ram_bytes"]
_LABELS = ["status", "reason", "origin", "target", "library"]


class Flash(NamedTuple):
    size_bytes: int
    origin: str


def no_footprints(data: Dataset) -> InputError:
    if data.target in EMULATED and not data.is_from_port:
        fix = "Its `tlscost run` was cut short, or had --no-footprint: repeat it without that"
    else:
        target = data.target if data.target in EMULATED else DEFAULT_DEVICE
        fix = f"They come with an emulated run: `tlscost run --target {target} --out NEW`"
    return InputError(f"{data.folder} holds no sizes of firmware for these cells. {fix}.")


def flash_of(footprints: Footprints, suite: Suite, level: str, peer: str) -> Flash | None:
    """A suite with another cipher than was linked gets that cipher's difference."""
    usual = usual_cipher(suite.key_exchange)
    keys = [(suite.key_exchange, peer, level, usual)]
    if suite.cipher != usual:
        keys += [(*CIPHER_CARRIER, level, cipher) for cipher in (suite.cipher, usual)]
    sizes = [each.flash_bytes for key in keys if (each := footprints.get(key)) and each.flash_bytes]
    if len(sizes) < len(keys):
        return None
    if len(sizes) == 1:
        return Flash(sizes[0], "measured")
    return Flash(sizes[0] + sizes[1] - sizes[2], "predicted")


def by_key_exchange(data: Dataset) -> pd.DataFrame:
    chosen = {(cell.level, cell.suite.key_exchange) for cell, _ in data.measurements}
    keys = [
        (key_exchange, peer, level, usual_cipher(key_exchange))
        for level in data.levels
        for key_exchange in KEY_EXCHANGES
        for peer in PEERS
        if (level, key_exchange) in chosen and peer in data.peers
    ]
    rows = [_row(data, data.footprints[key]) for key in keys if key in data.footprints]
    return frame_of(rows, ["key_exchange", "level", "peer", "cipher", *_SIZES, *_LABELS])


def by_cipher(data: Dataset) -> pd.DataFrame:
    """The carrier's code is the same at every level, so any level's link will do."""
    linked = {
        each.cipher: each
        for each in sorted(data.footprints.values(), key=lambda each: each.status == "ok")
        if (each.key_exchange, each.peer) == CIPHER_CARRIER
    }
    base = linked.get(usual_cipher(CIPHER_CARRIER[0]))
    rows = []
    for cipher in sorted({catalogue()[i].cipher for i in data.suite_ids} & linked.keys()):
        row = _row(data, linked[cipher])
        if base and base.flash_bytes and row["flash_bytes"]:
            row["flash_added_bytes"] = row["flash_bytes"] - base.flash_bytes
        rows.append(row)
    return frame_of(rows, ["cipher", *_SIZES, "flash_added_bytes", *_LABELS])


def _row(data: Dataset, footprint: Footprint) -> Row:
    library = data.manifest["library"].get("version")
    return {**vars(footprint), "origin": "measured", "target": data.target, "library": str(library)}
