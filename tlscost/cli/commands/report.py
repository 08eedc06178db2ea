"""`tlscost report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.recommend.needs import Needs
from tlscost.cli import options, reading
from tlscost.cli.device_reading import needs_a_device, open_for_needs
from tlscost.cli.options import needs as needs_options
from tlscost.cli.options import primitives as primitive_options
from tlscost.cli.options.axes import chosen_handshakes
from tlscost.cli.options.deployment import ChosenDeployment
from tlscost.cli.options.device import ChosenDevice
from tlscost.cli.output import say
from tlscost.errors import InputError
from tlscost.store.folder import check_writable
from tlscost.store.reference import reference_folder
from tlscost.targets import DEFAULT_DEVICE, HOST
from tlscost.text.files import write_atomically
from tlscost.text.formatting import counted, printable
from tlscost.text.quantities import parse_percent
from tlscost.workflows import results

if TYPE_CHECKING:
    from tlscost.analysis.data.dataset import Dataset
    from tlscost.analysis.report.page import Report

_CHART_FORMATS = ("svg", "png")


def report(
    *,
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page. Default: report.html, in DIR or else here."),
    ] = None,
    charts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each chart here, as SVG and PNG.")
    ] = None,
    crosscheck: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The other side of the cross-check: a device's results, or the host's. "
            "For a device, the default is the host's reference results.",
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The heading.")] = None,
    metric: options.ChosenMetric = None,
    levels: options.Levels = None,
    needs: needs_options.ChosenNeeds,
    device: ChosenDevice,
    use: ChosenDeployment,
    tolerance: options.Tolerance = options.DEFAULT_TOLERANCE,
    primitives: primitive_options.ChosenPrimitives,
) -> None:
    """Write one offline HTML page: the answer, and then the charts and tables behind it.

    It takes the flags of `recommend`, and opens with the answer to those. For a folder of
    primitives, or with --operations, the page shows their cost against size.

    With --device it takes the flags of `predict` too, and charts the predictions.
    """
    page = out or (folder or Path()) / "report.html"
    formats = _CHART_FORMATS if charts else ()
    if primitives or results.holds_primitives(folder):
        reading.refuse_handshake_flags(
            {
                "--crosscheck": crosscheck,
                "a flag of `recommend`": needs != Needs(),
                "--device, in `report`,": device.name,
                "a flag of `predict`": use != Deployment(),
            }
        )
        held = results.open_primitives(folder, target, library, note=say)
        held = results.narrow_primitives(held, primitives, say)
        _check_outputs(page, charts)
        from tlscost.analysis.report.page import build_primitive_report

        heading = printable(title or "What each algorithm costs")
        name = held.choose_metric(metric and metric.value)
        _save(build_primitive_report(held, name, heading, formats), page, charts)
        return
    tolerance_percent = parse_percent("--tolerance", tolerance)
    needs, data = open_for_needs(needs, device, folder, target, library)
    if needs.cpu is None and use != Deployment(payload=use.payload):
        raise needs_a_device("a flag for the interval, the battery or a current")
    data = results.narrow(data, chosen_handshakes(needs.accepted, needs.axes, levels), say)
    _check_outputs(page, charts)
    counterpart = _counterpart(data, crosscheck, is_reference=folder is None)
    from tlscost.analysis.report.page import build_report
    from tlscost.analysis.views.query import Query

    name = reading.choose_metric(data, metric)
    data.require_measured(name)
    query = Query(data, "handshakes", name, tolerance_percent=tolerance_percent)
    built = build_report(
        query, counterpart, needs, use, printable(title or "What TLS costs"), formats
    )
    _save(built, page, charts)
    if built.error and needs.states_a_requirement:
        raise built.error


def _save(built: "Report", page: Path, charts: Path | None) -> None:
    write_atomically(page, built.html.encode(errors="replace"))
    say(f"Wrote {page}.")
    if charts:
        for file_name, content in built.chart_files.items():
            write_atomically(charts / file_name, content)
        say(f"Saved {counted(len(built.chart_files), 'chart file')} in {charts}.")


def _counterpart(data: "Dataset", folder: Path | None, *, is_reference: bool) -> "Dataset | None":
    if folder is None and data.target.is_host and not is_reference:
        return None
    if folder is None:
        target = DEFAULT_DEVICE if data.target.is_host else HOST
        folder = reference_folder(target, results.reference_library(None, target, like=data.folder))
    other = reading.open_results(folder)
    if data.target.is_host and other.target.is_host:
        raise InputError(f"--crosscheck needs a device's results, and {folder} is the host's too.")
    return other


def _check_outputs(page: Path, charts: Path | None) -> None:
    """Before the drawing, which takes a while."""
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"--out names the page, and {page} is no HTML file. Try report.html.")
    check_writable(page.parent, "--out")
    if charts:
        check_writable(charts, "--charts")
