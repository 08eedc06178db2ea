"""The bytes at which application data costs as much as the handshake."""

import pandas as pd

from tlscost.analysis.data.axes import SETTING
from tlscost.analysis.data.record_costs import Curves
from tlscost.analysis.data.sections import Row, frame_of, rows_of
from tlscost.metrics import RECEIVE, SEND
from tlscost.tls.levels import OWN
from tlscost.tls.suites import catalogue

_FIGURES = ["cipher", "total", "break_even_bytes", "break_even_received_bytes"]
_SOURCE = ["metric", "origin", "handshake_origin", "engine"]
# One cipher for all key exchanges, as strong as the level, keeps their rows comparable.
_CIPHER_AT = {
    **dict.fromkeys(("low", "normal", OWN), "AES-128-GCM-SHA256"),
    **dict.fromkeys(("high", "very-high"), "AES-256-GCM-SHA384"),
}


def break_even_by_suite(handshakes: pd.DataFrame, curves: dict[str, Curves]) -> pd.DataFrame:
    """`curves` are by protocol."""
    rows = [
        _row(row, catalogue()[row["suite_id"]].cipher, curves[row["protocol"]])
        for row in rows_of(handshakes)
    ]
    labels = ["suite_id", "suite", "key_exchange", "level", "peer"]
    return frame_of(rows, [*labels, *_FIGURES, *_SOURCE, *SETTING])


def break_even_by_key_exchange(means: pd.DataFrame, curves: dict[str, Curves]) -> pd.DataFrame:
    rows = [
        _row(row, _cipher_at(row["level"], curves[row["protocol"]]), curves[row["protocol"]])
        for row in rows_of(means)
    ]
    labels = ["key_exchange", "level", "peer", "suites"]
    return frame_of(rows, [*labels, *_FIGURES, *_SOURCE, *SETTING])


def _cipher_at(level: str, curves: Curves) -> str:
    usual = _CIPHER_AT[level]
    return min(curves, key=lambda c: (c != usual, c not in _CIPHER_AT.values()), default=usual)


def _row(handshake: Row, cipher: str, curves: Curves) -> Row:
    row = {**handshake, "cipher": cipher, "handshake_origin": handshake["origin"]}
    if cipher in curves:
        row["break_even_bytes"] = curves[cipher][SEND].bytes_costing(row["total"])
        row["break_even_received_bytes"] = curves[cipher][RECEIVE].bytes_costing(row["total"])
    return {**row, "origin": "predicted"}
