"""The bytes at which application data costs as much as the handshake."""

import pandas as pd

from tlscost.analysis.record_costs import Curves
from tlscost.analysis.sections import Row, frame_of, rows_of
from tlscost.cost_model import RECEIVE, SEND
from tlscost.suites import catalogue

_FIGURES = ["cipher", "total", "break_even_bytes", "break_even_received_bytes"]
_SOURCE = ["metric", "origin", "handshake_origin", "engine"]
# One cipher for all key exchanges, as strong as the level, keeps their rows comparable.
_CIPHER_AT = {
    **dict.fromkeys(("low", "normal"), "AES-128-GCM-SHA256"),
    **dict.fromkeys(("high", "very-high"), "AES-256-GCM-SHA384"),
}


def break_even_by_suite(handshakes: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    rows = [_row(row, catalogue()[row["suite_id"]].cipher, curves) for row in rows_of(handshakes)]
    labels = ["suite_id", "suite", "key_exchange", "level", "peer"]
    return frame_of(rows, [*labels, *_FIGURES, *_SOURCE])


def break_even_by_key_exchange(means: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    def cipher_at(level: str) -> str:
        stand_ins = sorted(curves, key=lambda cipher: cipher not in _CIPHER_AT.values())
        return _CIPHER_AT[level] if _CIPHER_AT[level] in curves else stand_ins[0]

    rows = [_row(row, cipher_at(row["level"]), curves) for row in rows_of(means)]
    return frame_of(rows, ["key_exchange", "level", "peer", "suites", *_FIGURES, *_SOURCE])


def _row(handshake: Row, cipher: str, curves: Curves) -> Row:
    row = {**handshake, "cipher": cipher, "handshake_origin": handshake["origin"]}
    if cipher in curves:
        row["break_even_bytes"] = curves[cipher][SEND].bytes_costing(row["total"])
        row["break_even_received_bytes"] = curves[cipher][RECEIVE].bytes_costing(row["total"])
    return {**row, "origin": "predicted"}
