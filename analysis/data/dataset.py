"""A results folder in memory, or a part of one, with its frames built as they are needed."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from tlscost.analysis.data.axes import HANDSHAKE
from tlscost.analysis.data.dataframes import rows_of
from tlscost.analysis.data.frames import PeerMetric, build_view, derive_peers
from tlscost.analysis.data.provenance import ResultsFolder, conditions
from tlscost.analysis.data.sections import Row
from tlscost.errors import InputError
from tlscost.metrics import METRICS, PEERS, Engine
from tlscost.store.cell import ANY_CELL, Cell, CellFilter
from tlscost.store.folder import (
    Footprints,
    Measurements,
    Records,
    read_footprints,
    read_measurements,
    read_records,
)
from tlscost.store.manifest import DEFAULT_PEER, read_manifest
from tlscost.store.reference import is_reference
from tlscost.tls.levels import LEVEL_NAMES, OWN
from tlscost.tls.protocols import TLS13
from tlscost.tls.selection import Selection
from tlscost.tls.suites import TLS13_KEY_EXCHANGES, catalogue


@dataclass(frozen=True)
class Dataset(ResultsFolder):
    measurements: Measurements
    records: Records
    footprints: Footprints
    peers: tuple[str, ...] = PEERS
    parent: "Dataset | None" = None
    _derived: dict[str, list[PeerMetric]] = field(default_factory=dict, init=False)
    _frames: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict, init=False)

    @staticmethod
    def read(folder: Path) -> "Dataset":
        manifest = read_manifest(folder)
        measurements = read_measurements(folder)
        peers = PEERS[:1] if manifest.server else PEERS
        return Dataset(
            folder, manifest, measurements, read_records(folder), read_footprints(folder), peers
        )

    @property
    def whole(self) -> "Dataset":
        return self.parent or self

    @property
    def server(self) -> str:
        """The one that `run --connect` spoke to, or nothing."""
        return self.manifest.server

    def remark(self, cell: Cell, peer: str, stored: str) -> str:
        """The `reason` of a row with numbers: what was not the user's, and what the run stored."""
        remarks = [DEFAULT_PEER] if peer == self.manifest.default_peer else []
        if cell.level == OWN:
            is_shown = {"server": cell.suite.has_certificate, "client": cell.client_auth == "yes"}
            remarks += [
                f"the {p}'s chain is a stand-in"
                for p in self.manifest.certificates.surrogate_peers
                if is_shown[p]
            ]
        return "; ".join(filter(None, [*remarks, stored]))

    @property
    def cells(self) -> set[Cell]:
        return {cell for cell, _ in self.measurements}

    @property
    def levels(self) -> list[str]:
        present = {cell.level for cell, _ in self.measurements}
        return [level for level in LEVEL_NAMES if level in present]

    def only(
        self,
        *,
        levels: Collection[str] = LEVEL_NAMES,
        suites: Selection | None = None,
        axes: CellFilter = ANY_CELL,
        peers: tuple[str, ...] | None = None,
    ) -> "Dataset":
        chosen = self.with_ciphers_of(suites, axes).where(
            lambda cell: (
                cell.level in levels
                and (not suites or suites.holds(cell.suite))
                and axes.holds(cell)
            )
        )
        return replace(chosen, peers=peers or self.peers)

    def with_ciphers_of(self, suites: Selection | None, axes: CellFilter) -> "Dataset":
        """Narrows the records alone: a cipher costs the same in any suite and at any level."""
        ciphers = _ciphers_of(suites)
        records = {
            (cipher, engine, protocol): each
            for (cipher, engine, protocol), each in self.records.items()
            if (cipher, protocol == TLS13) in ciphers and protocol in (axes.protocols or [protocol])
        }
        return replace(self, records=records, parent=self.whole)

    def where(self, holds: Callable[[Cell], bool]) -> "Dataset":
        """The records stay as they are."""
        kept = {key: each for key, each in self.measurements.items() if holds(key[0])}
        return replace(self, measurements=kept, parent=self.whole)

    @property
    def metrics(self) -> list[str]:
        """Those that have numbers. With no numbers at all, those that would have them."""
        counted = {
            (measurement.engine, counter)
            for measurement in self.measurements.values()
            for costs in measurement.peers.values()
            for counter in costs.counters
        }
        engines = {engine for _, engine in self.measurements}
        return [
            metric
            for metric in METRICS
            if any((e, next(iter(e.weights[metric]))) in counted for e in METRICS[metric].engines)
            or any(engine.usual_metric == metric for engine in engines)
        ]

    def choose_metric(self, asked: str | None) -> str:
        engines = {engine for _, engine in self.measurements}
        metric = asked or next(engine.usual_metric for engine in Engine if engine in engines)
        if engines.isdisjoint(METRICS[metric].engines):
            raise self.no_such_metric(metric)
        return metric

    def no_such_metric(self, metric: str) -> InputError:
        if self.manifest.build.imported:
            fix = "Imported files give only counts"
        elif self.is_from_board:
            fix = "A board gives cpu_ns and cycles"
        elif not self.target.is_host:
            fix = (
                "An emulator counts instructions, which are neither cycles nor time. "
                "A board at `tlscost run --port` gives those"
            )
        elif is_reference(self.folder):
            return InputError(
                f"the reference results hold no {metric}. `tlscost run` times your own machine."
            )
        else:
            fix = f"Add it with `tlscost run --engines {METRICS[metric].engines[0]}`"
            if metric == "cycles":
                fix += ", where `tlscost doctor` finds hardware counters"
        return InputError(f"{self.folder} holds no {metric}. {fix}.")

    def no_such_cell(self, axes: CellFilter) -> InputError:
        problem = f"{self.folder} holds no such configuration"
        if absent := " or ".join(axes.absent_from(self.whole.cells)):
            fix = "Leave that out, or pass it to `tlscost run`"
            return InputError(f"{problem}: none has {absent}. {fix}.")
        flags = ["--suites", "--levels", *axes.by_flag]
        if any(len(each.peers) == 1 for each in self.whole.measurements.values()):
            flags.append("--peer")
        return InputError(f"{problem}. Widen {', '.join(flags)}, or run them.")

    def derived(self, metric: str) -> list[PeerMetric]:
        if metric not in self._derived:
            self._derived[metric] = derive_peers(self.measurements, metric, self.peers)
            for each in self._derived[metric]:
                labels = each.labels
                if each.costs:
                    labels["reason"] = self.remark(each.cell, labels["peer"], labels["reason"])
                elif self.server:
                    labels["reply_bytes"] = None
        return self._derived[metric]

    def frame(self, view: str, metric: str) -> pd.DataFrame:
        """All rows, those without numbers included. Callers must not change it."""
        if (view, metric) not in self._frames:
            self._frames[view, metric] = build_view(view, self.derived(metric))
        return self._frames[view, metric]

    def measured(self, view: str, metric: str) -> pd.DataFrame:
        """The rows with numbers, and of a suite with several payloads only the smallest's."""
        frame = self.frame(view, metric)
        frame = frame[frame["status"] == "ok"]
        details = [column for column in ("operation", "message") if column in frame]
        return frame.drop_duplicates([*HANDSHAKE, "peer", *details])

    def measured_cells(self, metric: str) -> dict[Cell, dict[str, Row]]:
        """The same rows of `handshakes`, by configuration and peer."""
        frame, peers = self.measured("handshakes", metric), self.derived(metric)
        cells: dict[Cell, dict[str, Row]] = {}
        for index, row in zip(frame.index, rows_of(frame), strict=True):
            cells.setdefault(peers[index].cell, {})[row["peer"]] = row
        return cells

    def require_measured(self, metric: str) -> None:
        peers = self.derived(metric)
        if not any(peer.costs for peer in peers):
            cause = f" ({peers[0].labels['reason']})" if peers else ""
            raise InputError(
                f"no chosen configuration of {self.folder} has a number for {metric}{cause}. "
                "Choose others or another --metric, or repeat `tlscost run`."
            )

    def unmeasured(self, metric: str) -> list[str]:
        """A remark, if some configurations have run under another engine alone."""
        cells = self.cells
        covered = {cell for cell, engine in self.measurements if engine in METRICS[metric].engines}
        remark = f"{len(cells - covered)} of {len(cells)} configurations have no {metric} yet"
        return [f"{remark}, and are left out."] if cells != covered else []

    def failures(self, metric: str) -> list[str]:
        """A remark for each reason that rows have no numbers."""
        reasons = Counter(peer.labels["reason"] for peer in self.derived(metric) if not peer.costs)
        return [f"Without numbers, {count} rows: {reason}" for reason, count in reasons.items()]

    def without_path(self, error: object) -> str:
        """For a page, which gets passed around."""
        return str(error).replace(f"{self.folder} ", "this run ")

    def provenance(self, *metrics: str) -> str:
        present = {engine for _, engine in self.measurements}
        preferred = (next((e for e in METRICS[m].engines if e in present), None) for m in metrics)
        engines = [engine for engine in dict.fromkeys(preferred) if engine]
        how = ", as the median sample," if Engine.PAPI in engines else ""
        sentences = [self._source(engines, has_costs=bool(metrics), how=how)]
        if self.is_from_board and self.target.locks_sha_unit(self.manifest.accelerators):
            sentences.append("The client holds its SHA unit, so the server hashes in software.")
        return " ".join([*sentences, *conditions(self.manifest, self.measurements.values())])

    @property
    def caveat(self) -> str:
        """What not to take these numbers for."""
        if self.target.is_host:
            return "A microcontroller's proportions differ; --target esp32c3 answers for one."
        return "" if self.is_from_board else "No board ran this."


def _ciphers_of(suites: Selection | None) -> set[tuple[str, bool]]:
    """Each with whether it is TLS 1.3's, where a key exchange stands for all suites."""
    takes_tls13 = suites and not suites.key_exchanges.isdisjoint(TLS13_KEY_EXCHANGES)
    return {
        (suite.cipher, suite.is_tls13)
        for suite in catalogue().values()
        if not suites or suites.holds(suite) or (suite.is_tls13 and takes_tls13)
    }
