"""The predictions for an ESP32, beside the averages of the thesis's Table 6-1."""

import csv
from pathlib import Path

import assumptions
from commands import rows

COLUMNS = [
    *("protocol", "group", "clock_mhz", "accelerators", "published_ms", "predicted_ms"),
    *("predicted_ms_low", "predicted_ms_high", "cpu_ms"),
    *("error_percent", "in_range", "role", "origin"),
]

_TABLE = Path(__file__).with_name("table_6_1.csv")
# The connection mode that `predict` names, and the part that the published time plays.
_CASES = [
    ("http", "plain", assumptions.GROUP, "fitted"),
    ("https", "full", assumptions.GROUP, "held out"),
    ("https", "full", assumptions.OTHER_GROUP, "other server"),
]


def compare(counts: Path, reply_bytes: int) -> list[dict[str, object]]:
    with _TABLE.open(newline="") as file:
        published = list(csv.DictReader(file))
    devices = dict.fromkeys((each["clock_mhz"], each["accelerators"]) for each in published)
    predicted = {device: _predict(counts, reply_bytes, *device) for device in devices}
    return [
        {
            **_beside(each, predicted[each["clock_mhz"], each["accelerators"]][mode, group]),
            "group": group if protocol == "https" else None,
            "role": role,
        }
        for protocol, mode, group, role in _CASES
        for each in published
        if each["protocol"] == protocol
    ]


def _predict(
    counts: Path, reply_bytes: int, clock_mhz: str, accelerators: str
) -> dict[tuple[str, str], dict[str, str]]:
    found = rows(
        *("predict", counts, "--device", "esp32", "--clock", f"{clock_mhz}MHz"),
        *("--accelerators", accelerators, "--suites", assumptions.SUITE),
        *("--groups", f"{assumptions.GROUP},{assumptions.OTHER_GROUP}", "--stay-associated"),
        *("--rtt", assumptions.ROUND_TRIP, "--rate", assumptions.RATE),
        *("--bytes", len(assumptions.REQUEST), "--reply-bytes", reply_bytes),
        is_quiet=True,
    )
    return {(row["way"], row["group"]): row for row in found}


def _beside(published: dict[str, str], predicted: dict[str, str]) -> dict[str, object]:
    published_ms = round(1000 * float(published["seconds"]), 1)
    typical, low, high = (float(predicted[f"latency_ms{end}"]) for end in ("", "_low", "_high"))
    return {
        "protocol": published["protocol"],
        "clock_mhz": int(published["clock_mhz"]),
        "accelerators": published["accelerators"],
        "published_ms": published_ms,
        "predicted_ms": typical,
        "predicted_ms_low": low,
        "predicted_ms_high": high,
        "cpu_ms": float(predicted["cpu_ms"]),
        "error_percent": round(100 * (typical / published_ms - 1), 1),
        "in_range": "yes" if low <= published_ms <= high else "no",
        "origin": predicted["origin"],
    }
