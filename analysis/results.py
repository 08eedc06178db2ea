"""What `tlscost.load` returns."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from tlscost.analysis.views import build_view
from tlscost.cost_model import METRICS
from tlscost.folder import Measurements, read_measurements
from tlscost.manifest import Manifest, read_manifest


def counted_metrics(measurements: Measurements) -> list[str]:
    """The metrics that some cell has numbers for. With no numbers at all, those it would have."""
    counted = {
        (measurement.engine, counter)
        for measurement in measurements.values()
        for costs in measurement.peers.values()
        for counter in costs.counters
    }
    engines = {engine for _, engine in measurements}
    return [
        metric
        for metric, sources in METRICS.items()
        if any((engine, next(iter(weights))) in counted for engine, weights in sources.items())
        or (metric in ("cest", "cpu_ns") and not engines.isdisjoint(sources))
    ]


class Results:
    """A results folder. Each frame holds every metric that was counted: filter on `metric`."""

    def __init__(self, folder: Path) -> None:
        self.manifest: Manifest = read_manifest(folder)
        self._measurements = read_measurements(folder)

    def _view(self, name: str) -> pd.DataFrame:
        return build_view(name, self._measurements, counted_metrics(self._measurements))

    @cached_property
    def handshakes(self) -> pd.DataFrame:
        """A row for each cell, peer and metric."""
        return self._view("handshakes")

    @cached_property
    def operations(self) -> pd.DataFrame:
        """Each handshake, split into operations."""
        return self._view("operations")

    @cached_property
    def messages(self) -> pd.DataFrame:
        """Each handshake, split into messages."""
        return self._view("messages")

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The total of each repeat of each handshake."""
        return self._view("samples")
