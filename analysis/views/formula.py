"""The thesis's formula: a PSK handshake, plus authentication, forward secrecy and certificates."""

import pandas as pd

from tlscost.analysis.data.axes import SETTING
from tlscost.analysis.data.means import SOURCE

_TERMS = ["baseline", "auth", "pfs", "certificate"]


def formula_by_key_exchange(handshakes: pd.DataFrame, psk: pd.DataFrame) -> pd.DataFrame:
    """The baseline is the mean PSK handshake of that level, peer, protocol and resumption."""
    keys = ["key_exchange", "level", "peer"]
    groups = handshakes.groupby([*keys, *SOURCE, *SETTING], sort=False, dropna=False)
    means = groups.agg(
        suites=("total", "count"), **{name: (name, "mean") for name in ("total", *_TERMS[1:])}
    )
    alike = ["level", "peer", "protocol", "resume"]
    baseline = psk.groupby(alike).agg(baseline=("total", "mean")).reset_index()
    frame = means.reset_index().merge(baseline, on=alike, how="left")
    frame["formula"] = frame[_TERMS].sum(axis="columns", skipna=False)
    frame["residual"] = frame["total"] - frame["formula"]
    frame["residual_percent"] = 100 * frame["residual"] / frame["total"].where(frame["total"] > 0)
    results = ["formula", "total", "residual", "residual_percent"]
    return frame[[*keys, "suites", *_TERMS, *results, *SOURCE, *SETTING]]
