"""Flash and static RAM: as linked for each key exchange, and as predicted for each suite."""

from typing import NamedTuple

from tlscost.analysis.data.axes import SETTING
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Table
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell, group_choice
from tlscost.store.folder import Footprints
from tlscost.store.footprints import WHOLE_SIZES, Footprint, FootprintKey
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.store.reference import is_reference
from tlscost.targets import DEFAULT_DEVICE

_SIZES = ["flash_bytes", "static_ram_bytes"]
_LABELS = ["status", "reason", "origin", "target", "library"]
_NOT_LINKED = "it was not linked; `tlscost run` without --no-footprint does that"


class Flash(NamedTuple):
    size_bytes: int
    origin: str


def no_footprints(data: Dataset) -> InputError:
    if not _cells(data):
        fix = "Its build can run none of them, and `tlscost table` says why"
    elif data.target.core and not data.manifest.is_from_port:
        fix = "Its `tlscost run` was cut short, or had --no-footprint: repeat it without that"
    else:
        target = data.target if data.target.core else DEFAULT_DEVICE
        fix = f"They come with an emulated run: `tlscost run --target {target} --out NEW`"
    return InputError(f"{data.folder} holds no sizes of firmware for these configurations. {fix}.")


def flash_of(footprints: Footprints, cell: Cell, peer: str) -> Flash | None:
    """A suite whose cipher was not linked gets that cipher's difference."""
    key = FootprintKey.of(cell, peer)
    keys = [key] if key in footprints or key == key.usual else key.terms
    sizes = [each.flash_bytes for k in keys if (each := footprints.get(k)) and each.flash_bytes]
    if len(sizes) < len(keys):
        return None
    if len(sizes) == 1:
        return Flash(sizes[0], "measured")
    return Flash(sizes[0] + sizes[1] - sizes[2], "predicted")


def by_key_exchange(data: Dataset) -> Table:
    """Empty if nothing was linked. Otherwise a program that was not linked has a blank row."""
    keys = {FootprintKey.of(cell, peer): cell for cell in _cells(data) for peer in data.peers}
    # A build for one suite is linked as it is: with its cipher, and without its default peer.
    if data.manifest.default_peer not in {None, *(key.peer for key in data.footprints)}:
        programs = {key: cell for key, cell in keys.items() if key in data.footprints}
    else:
        shown = _shown_ciphers(data.whole)
        programs = {shown.get(key.usual, key.usual): cell for key, cell in keys.items()}
    if is_reference(data.folder):  # some have sizes only for the usual handshakes
        programs = {key: cell for key, cell in programs.items() if key in data.footprints}
    rows = [
        _row(data, data.footprints.get(key) or Footprint(*key, "unsupported", _NOT_LINKED))
        | {"group": cell.group or None, "group_choice": group_choice(cell)}
        for key, cell in programs.items()
        if not data.footprints.keys().isdisjoint(programs)
    ]
    columns = ["key_exchange", "level", "peer", "cipher", *_SIZES, *_LABELS, *SETTING]
    return Table.of(rows, [*columns, *data.board_labels, *WHOLE_SIZES])


def _shown_ciphers(data: Dataset) -> dict[FootprintKey, FootprintKey]:
    """A build may lack the usual cipher. A program with one that it has then takes that place."""
    if not (data.manifest.build.config or data.manifest.build.undefines):
        return {}
    keys = dict.fromkeys(FootprintKey.of(cell, peer) for cell in _cells(data) for peer in PEERS)
    linked = [key for key in keys if key in data.footprints and key.usual not in keys]
    return {key.usual: key for key in reversed(linked)}


def by_cipher(data: Dataset) -> Table:
    """A carrier's code is the same at every level, so any level's program will do."""
    linked = {
        key._replace(level=""): each
        for key, each in sorted(data.footprints.items(), key=lambda item: item[1].status == "ok")
    }
    carriers = {FootprintKey.of(cell, "client").carrier._replace(level="") for cell in _cells(data)}
    rows = []
    for key in sorted(carriers & linked.keys(), key=lambda key: (key.protocol, key.cipher)):
        row, base = _row(data, linked[key]), linked.get(key.usual)
        if base and base.flash_bytes and row["flash_bytes"]:
            row["flash_added_bytes"] = row["flash_bytes"] - base.flash_bytes
        rows.append(row)
    return Table.of(rows, ["cipher", *_SIZES, "flash_added_bytes", *_LABELS, "protocol"])


def _cells(data: Dataset) -> list[Cell]:
    """Those that the build can run."""
    cells = {each.cell for each in data.measurements.values() if each.status != "unsupported"}
    return sorted(cells, key=lambda cell: cell.rank)


def _row(data: Dataset, footprint: Footprint) -> Row:
    library = data.manifest.library.version
    labels = {"origin": "measured", "target": data.target.name, "library": library}
    remark = DEFAULT_PEER if footprint.peer == data.manifest.default_peer else None
    return footprint.to_fields() | labels | {"reason": footprint.reason or remark}
