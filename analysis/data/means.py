"""Means over suites: by key exchange, by operation, and of operations that come in pairs."""

import pandas as pd

from tlscost.analysis.data.axes import SCENARIO, SETTING
from tlscost.analysis.data.dataframes import frame_of, rows_of, scenarios
from tlscost.analysis.data.frames import AXES, LOAD_FIGURES
from tlscost.analysis.data.sections import Row
from tlscost.metrics import BOTH, COMPONENT_OF, COMPONENTS
from tlscost.tls.levels import LEVEL_NAMES

SOURCE = ["metric", "origin", "engine"]
# The slower operation of each pair comes first.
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
    labels = [*SOURCE, *AXES, "payload_bytes", "reply_bytes", "group", "group_choice"]
    extras = [
        *(*COMPONENTS, "setup", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"),
        *("round_trips", "longest_step", "waiting_ns"),
        *(column for column in LOAD_FIGURES if column in frame),
    ]
    # A suite without numbers keeps a blank row only where no other stands for its key exchange.
    measured = frame.groupby([*keys[:3], *SETTING], dropna=False)[value].transform("count")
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
    """Means over every handshake, of either peer, that runs the operation in one scenario."""
    keys = ["operation", "component", "level"]
    means = (
        operations.groupby([*keys, *SOURCE, *SCENARIO], sort=False)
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
    order = {name: index for index, name in enumerate([*COMPONENT_OF, *LEVEL_NAMES])}
    means = means.assign(
        by_scenario=means.groupby(SCENARIO, sort=False).ngroup(),
        by_operation=means["operation"].map(order),
        by_level=means["level"].map(order),
    ).sort_values(["by_scenario", "by_operation", "by_level"])
    return means[[*keys, "peer", "handshakes", "cost", "stdev", *SOURCE, *SCENARIO]]


def operation_pairs(operations: pd.DataFrame) -> pd.DataFrame:
    rows = [row for _, part in scenarios(by_operation(operations)) for row in _pairs(part)]
    costs = ["first_cost", "second_cost", "sum", "ratio"]
    return frame_of(rows, ["first", "second", "level", *costs, *SOURCE, *SCENARIO])


def _pairs(of_one_scenario: pd.DataFrame) -> list[Row]:
    means = {(row["operation"], row["level"]): row for row in rows_of(of_one_scenario)}
    return [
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
        for level in LEVEL_NAMES
        if (one := means.get((first, level))) and (other := means.get((second, level)))
    ]
