"""Opens the results that a report sets beside the user's, and writes its files."""

from dataclasses import dataclass
from pathlib import Path

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.report.page import Report
from tlscost.errors import InputError
from tlscost.store.folder import check_writable
from tlscost.store.reference import reference_folder
from tlscost.targets import DEFAULT_DEVICE, HOST
from tlscost.text.files import write_atomically
from tlscost.text.formatting import counted
from tlscost.workflows import results
from tlscost.workflows.results import Note


@dataclass(frozen=True)
class ReportFiles:
    page: Path
    charts: Path | None

    def __post_init__(self) -> None:
        """Before the drawing, which takes a while."""
        if self.page.suffix.lower() not in (".html", ".htm") or self.page.is_dir():
            raise InputError(
                f"--out names the page, and {self.page} is no HTML file. Try report.html."
            )
        check_writable(self.page.parent, "--out")
        if self.charts:
            check_writable(self.charts, "--charts")

    @property
    def chart_formats(self) -> tuple[str, ...]:
        return ("svg", "png") if self.charts else ()

    def write(self, report: Report, note: Note) -> None:
        write_atomically(self.page, report.html.encode(errors="replace"))
        note(f"Wrote {self.page}.")
        if self.charts:
            for file_name, content in report.chart_files.items():
                write_atomically(self.charts / file_name, content)
            note(f"Saved {counted(len(report.chart_files), 'chart file')} in {self.charts}.")


def open_counterpart(
    data: Dataset, folder: Path | None, note: Note, *, is_reference: bool
) -> Dataset | None:
    """The other side of the cross-check. A user's results of the host have none unless asked."""
    is_host = data.target.is_host
    if folder is None and is_host and not is_reference:
        return None
    if folder is None:
        target = DEFAULT_DEVICE if is_host else HOST
        folder = reference_folder(target, results.reference_library(None, target, like=data.folder))
    other = results.open_handshakes(folder, note=note, is_second=True)
    if is_host and other.target.is_host:
        raise InputError(f"--crosscheck needs a device's results, and {folder} is the host's too.")
    return other
