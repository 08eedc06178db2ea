"""What each certificate of a user's chain costs the client."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median_low

from tlscost.analysis.data.costs import Weigher
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Table
from tlscost.errors import InputError
from tlscost.metrics import CHAIN, COMPONENT_OF
from tlscost.store.measurements import PeerCosts

_COSTS = ("parse", "verify", "check")
SHOWN = ["position", "subject", "key", "signature", "bytes", *_COSTS, "total"]
_COLUMNS = ("target", "library", "chain", *SHOWN, "issuer", "cells", "origin", "metric")


def certificate_costs(data: Dataset, metric: str) -> Table:
    """One row for each certificate of each distinct chain: the median of what was chosen."""
    by_chain: dict[str, list[list[Row]]] = defaultdict(list)
    for peer in data.derived(metric):
        if not peer.figures or peer.labels["peer"] != "client":
            continue
        raw, engine = peer.measurement.peers["client"], peer.measurement.engine
        costs = _by_certificate(raw, engine.weights[metric])
        chain = data.manifest.certificates.chain_of(peer.cell)
        if costs and len(costs) == len(chain):
            rows = [peer.labels | a.to_fields() | b for a, b in zip(chain, costs, strict=True)]
            by_chain[repr(chain)].append(rows)
    if not by_chain:
        raise InputError(
            f"no chosen configuration of {data.folder} has its certificates costed one by one. "
            "That takes the client of a full handshake from `tlscost run --chain` or `--connect`, "
            "in a build that keeps MBEDTLS_SSL_KEEP_PEER_CERTIFICATE."
        )
    return Table.of(
        [
            {**_median(rows), "chain": number, "position": position}
            for number, cells in enumerate(by_chain.values(), start=1)
            for position, rows in enumerate(zip(*cells, strict=True))
        ],
        _COLUMNS,
    )


def _median(rows: tuple[Row, ...]) -> Row:
    costs = {name: median_low(row[name] for row in rows) for name in _COSTS}
    return {**rows[0], **costs, "total": sum(costs.values()), "cells": len(rows)}


def _by_certificate(raw: PeerCosts, weights: Mapping[str, int]) -> list[dict[str, int]]:
    weigher = Weigher.of(raw.counters, raw.timer_overhead, weights)
    costs: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_COSTS, 0))
    for span in raw.spans:
        if weigher and raw.is_split and span.step.startswith(CHAIN):
            is_signature = COMPONENT_OF[span.operation] == "auth"
            is_parsing = span.operation == "certificate_parse"
            name = "verify" if is_signature else "parse" if is_parsing else "check"
            costs[span.step][name] += median_low(weigher.samples(span.samples, span.intervals))
    return list(costs.values())
