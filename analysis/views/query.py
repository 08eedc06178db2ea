"""What a view is asked for, and how its rows become a captioned section."""

from dataclasses import dataclass

from tlscost.analysis.data import means
from tlscost.analysis.data.axes import with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Section, Table
from tlscost.metrics import DEFAULT_TOLERANCE_PERCENT, METRICS

KEY_EXCHANGE, OPERATION = "key-exchange", "operation"

_HIDDEN = (
    *("suite_id", "metric", "origin", "handshake_origin", "engine", "tolerance_percent"),
    *("previous_cost", "target", "library"),
)


@dataclass(frozen=True)
class Query:
    data: Dataset
    view: str
    metric: str
    by: str | None = None
    tolerance_percent: float = DEFAULT_TOLERANCE_PERCENT

    def measured(self, view: str = "handshakes") -> Table:
        self.data.require_measured(self.metric)
        return self.data.measured(view, self.metric)

    def means(self) -> Table:
        """One row for each key exchange, level and peer, whatever payloads its suites had."""
        return means.by_key_exchange(self.measured().assign(payload_bytes=0, reply_bytes=0))

    def section(self, table: Table, *lines: str, shown: list[str] | None = None) -> Section:
        """The first line says what the numbers are, and gets their unit."""
        first = lines[0].replace("{unit}", METRICS[self.metric].unit)
        caption = "\n".join([first, *lines[1:], self.data.provenance(self.metric)])
        columns = with_axes(table, shown) if shown else without_labels(table)
        return Section(table, [*columns, *gaps(table)], caption)


def without_labels(table: Table) -> list[str]:
    hidden = {*_HIDDEN, "status", "reason"}
    if "suite" in table:
        hidden.add("suite" if "direction" in table else "key_exchange")
    return with_axes(table, [column for column in table.columns if column not in hidden])


def gaps(table: Table) -> list[str]:
    return ["status", "reason"] if table.distinct("status") - {"ok"} else []
