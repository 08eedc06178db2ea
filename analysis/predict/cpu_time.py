"""A device's CPU time for the work in a results folder: from counts, or from a board's clock."""

from dataclasses import dataclass
from functools import cached_property

from tlscost.analysis.data.costs import CostEntry
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.frames import PeerMetric
from tlscost.analysis.data.record_costs import Curves, RecordCurve, curves_by_protocol
from tlscost.analysis.predict import device_time
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.work import Counted
from tlscost.metrics import SETUP
from tlscost.store.cell import Cell
from tlscost.text.ranges import Range


@dataclass(frozen=True)
class CpuTime:
    """Every time is in seconds. For a board's folder, `device` is set up as the board was."""

    device: Device
    data: Dataset

    @property
    def metric(self) -> str:
        return "cpu_ns" if self.data.is_from_board else device_time.METRIC

    @property
    def basis(self) -> str:
        """The origin of the figures that the times rest on."""
        return "measured" if self.data.is_from_board else "emulated"

    @property
    def labels(self) -> dict[str, str | int | None]:
        """A board's times rest on no core's counts."""
        blank = dict.fromkeys(("counts", "counts_borrowed", "assumed") * self.data.is_from_board)
        return {
            **self.device.labels,
            **blank,
            "target": self.data.target.name,
        } | self.data.manifest.load.labels

    @property
    def notes(self) -> list[str]:
        if not self.data.is_from_board:
            return device_time.prediction_notes(self.device, self.data)
        return [
            f"Predicted for the {self.device.text}, not measured.",
            f"Only the CPU times are the board's own. {self.data.provenance()}",
        ]

    def charges(self, peer: PeerMetric) -> list[tuple[CostEntry, Range]]:
        """Of the handshake, for each operation within each step."""
        if not self.data.is_from_board:
            return device_time.charge_seconds(self.device, self.data, peer)
        return [(charge, _timed(charge.cost)) for charge in peer.costs.steps] if peer.costs else []

    def setup(self, peer: PeerMetric) -> Range | None:
        if not self.data.is_from_board:
            return device_time.setup_seconds(self.device, peer)
        nanoseconds = peer.costs.outside.get(SETUP) if peer.costs else None
        return None if nanoseconds is None else _timed(nanoseconds)

    def curves(self, cell: Cell) -> dict[str, RecordCurve] | None:
        """By direction. None if the records of its cipher were not run."""
        return self._curves[cell.protocol].get(cell.suite.cipher)

    def transfer(self, curve: RecordCurve, size_bytes: int, record_bytes: int) -> Range:
        cost = curve.predict(size_bytes, record_bytes)
        if self.data.is_from_board:
            return _timed(cost)
        longest, counted = min(size_bytes, record_bytes), Counted.of(self.data.manifest)
        return device_time.record_seconds(self.device, counted, curve.suite.cipher, longest, cost)

    @cached_property
    def _curves(self) -> dict[str, Curves]:
        return curves_by_protocol(self.data.records, self.metric)


def _timed(nanoseconds: float) -> Range:
    return Range.exactly(nanoseconds / 1e9)
