"""Protocols, resumption, client authentication and groups, set beside each other."""

from collections import Counter

from tlscost.analysis.data.axes import SETTING, variant_of
from tlscost.analysis.data.means import SOURCE
from tlscost.analysis.data.sections import Row, Table, percent
from tlscost.metrics import COMPONENTS, PEERS
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVEL_NAMES
from tlscost.tls.suites import KEY_EXCHANGES, catalogue

SHOWN = [
    *("key_exchange", "level", "peer", "cipher", "total", "change_percent", *COMPONENTS),
    *("sent_bytes", "round_trips", "heap_peak_bytes", "longest_step", "waiting_ns"),
]
_USUAL_CIPHER = "AES-128-GCM-SHA256"


def side_by_side(handshakes: Table) -> Table:
    """One suite for each kind of connection, since means over unlike sets of suites would differ.

    A key exchange's rows use the cipher that most of them have.
    """
    blocks: dict[tuple[int, ...], list[Row]] = {}
    for row in handshakes:
        place = (
            LEVEL_NAMES.index(row["level"]),
            (*KEY_EXCHANGES, None).index(row["key_exchange"]),
            PEERS.index(row["peer"]),
        )
        blocks.setdefault(place, []).append({**row, "cipher": catalogue()[row["suite_id"]].cipher})
    rows = []
    for _, block in sorted(blocks.items()):
        first, *others = _one_for_each_setting(block)
        rows.append(first)
        rows += [
            {**row, "change_percent": percent(row["total"] - first["total"], first["total"])}
            for row in others
        ]
    return Table.of(rows, [*SHOWN, "suite_id", "suite", *SOURCE, *SETTING])


def _one_for_each_setting(block: list[Row]) -> list[Row]:
    spread = Counter(row["cipher"] for row in block)

    def preference(row: Row) -> tuple[object, ...]:
        suite = catalogue()[row["suite_id"]]
        is_usual = suite.cipher == _USUAL_CIPHER
        return -spread[suite.cipher], not is_usual, suite.is_weak, not suite.is_aead, suite.cipher

    chosen: dict[tuple[object, ...], Row] = {}
    for row in sorted(block, key=preference):
        choice = row["group_choice"]
        chosen.setdefault((variant_of(row).rank, choice != OF_THE_LEVEL, choice), row)
    return [chosen[setting] for setting in sorted(chosen)]
