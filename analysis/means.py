"""Means over suites: by key exchange, by operation, and of operations that come in pairs."""

import pandas as pd

from tlscost.analysis.sections import frame_of, rows_of
from tlscost.analysis.views import AXES
from tlscost.cost_model import BOTH, COMPONENT_OF, COMPONENTS
from tlscost.levels import LEVELS

SOURCE = ["metric", "origin", "engine"]
# The dearer operation of each pair comes first.
PAIRS = (
    ("rsa_sign", "rsa_verify"),
    ("rsa_decrypt", "rsa_encrypt"),
    ("ecdsa_verify", "ecdsa_sign"),
    ("ecdh_keygen", "ecdh_secret"),
    ("dh_keygen", "dh_secret"),
)


def by_key_exchange(frame: pd.DataFrame) -> pd.DataFrame:
    """Means over the suites that were measured, and their sample standard deviation."""
    is_handshakes = "total" in frame
    value = "total" if is_handshakes else "cost"
    details = [column for column in ("operation", "component", "message") if column in frame]
    keys = ["key_exchange", "level", "peer", *details]
    labels = [*SOURCE, *AXES, "payload_bytes", "reply_bytes"]
    extras = [*COMPONENTS, "setup", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"]
    # A suite without numbers keeps a blank row only where no other stands for its key exchange.
    measured = frame.groupby(keys[:3], dropna=False)[value].transform("count")
    frame = frame[frame[value].notna() | (measured == 0)]
    groups = frame.groupby([*keys, *labels], sort=False, dropna=False)
    means = groups.agg(
        suites=(value, "count"),
        **{value: (value, "mean")},
        stdev=(value, "std"),
        **{name: (name, "mean") for name in extras if is_handshakes},
    )
    return means.reset_index()[[*keys, *means.columns, *labels]]


def by_operation(operations: pd.DataFrame) -> pd.DataFrame:
    """Means over every handshake, of either peer, that runs the operation."""
    keys = ["operation", "component", "level"]
    means = (
        operations.groupby([*keys, *SOURCE])
        .agg(
            peer=("peer", "first"),
            peers=("peer", "nunique"),
            handshakes=("cost", "count"),
            cost=("cost", "mean"),
            stdev=("cost", "std"),
        )
        .reset_index()
    )
    means["peer"] = means["peer"].where(means["peers"] == 1, BOTH)
    order = {name: index for index, name in enumerate([*COMPONENT_OF, *LEVELS])}
    means = means.sort_values(["operation", "level"], key=lambda column: column.map(order))
    return means[[*keys, "peer", "handshakes", "cost", "stdev", *SOURCE]]


def operation_pairs(operations: pd.DataFrame) -> pd.DataFrame:
    means = {(row["operation"], row["level"]): row for row in rows_of(by_operation(operations))}
    rows = [
        {
            **one,
            "first": first,
            "second": second,
            "first_cost": one["cost"],
            "second_cost": other["cost"],
            "sum": one["cost"] + other["cost"],
            "ratio": one["cost"] / other["cost"] if other["cost"] else None,
        }
        for first, second in PAIRS
        for level in LEVELS
        if (one := means.get((first, level))) and (other := means.get((second, level)))
    ]
    costs = ["first_cost", "second_cost", "sum", "ratio"]
    return frame_of(rows, ["first", "second", "level", *costs, *SOURCE])
