"""`tlscost report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.cli import axis_options, needs_options, options, reading
from tlscost.cli.output import say
from tlscost.errors import InputError
from tlscost.folder import check_writable
from tlscost.quantities import parse_percent
from tlscost.reference import reference_folder
from tlscost.targets import DEFAULT_DEVICE, HOST
from tlscost.text_files import write_atomically
from tlscost.wording import counted, printable

if TYPE_CHECKING:
    from tlscost.analysis.dataset import Dataset

_CHART_FORMATS = ("svg", "png")


def report(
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
    title: Annotated[str, typer.Option(metavar="TEXT", help="The heading.")] = "What TLS costs",
    metric: options.ChosenMetric = None,
    levels: options.Levels = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    protocols: axis_options.Protocols = None,
    resumptions: axis_options.Resumptions = None,
    client_auths: axis_options.ClientAuths = None,
    groups: axis_options.Groups = None,
    key_exchanges: axis_options.KeyExchanges = None,
    tolerance: options.Tolerance = options.DEFAULT_TOLERANCE,
    optimize_for: needs_options.OptimizeFor = options.Side.CLIENT,
    pfs: needs_options.Pfs = False,
    asymmetric_auth: needs_options.AsymmetricAuth = False,
    aead: needs_options.Aead = False,
    payload: needs_options.Payload = None,
    record_bytes: needs_options.RecordBytes = None,
    max_heap: needs_options.MaxHeap = None,
    max_flash: needs_options.MaxFlash = None,
    max_wire_bytes: needs_options.MaxWireBytes = None,
    no_deprecated: needs_options.NoDeprecated = False,
    allow_insecure: needs_options.AllowInsecure = False,
) -> None:
    """Write one offline HTML page: the answer, and then the charts and tables behind it.

    It takes the flags of `recommend`, and opens with the answer to those.
    """
    tolerance_percent = parse_percent("--tolerance", tolerance)
    selection = options.chosen_suites(suites, suites_file)
    axes = reading.chosen_axes(protocols, resumptions, client_auths, groups, key_exchanges)
    needs = needs_options.gather_needs(
        levels=levels,
        accepted=selection,
        axes=axes,
        optimize_for=optimize_for,
        payload=payload,
        record_bytes=record_bytes,
        max_heap=max_heap,
        max_flash=max_flash,
        max_wire_bytes=max_wire_bytes,
        pfs=pfs,
        asymmetric_auth=asymmetric_auth,
        aead=aead,
        no_deprecated=no_deprecated,
        allow_insecure=allow_insecure,
    )
    data = reading.narrow(
        reading.open_results(
            folder, target, library, otherwise=DEFAULT_DEVICE if max_flash else HOST
        ),
        selection,
        levels,
        axes=axes,
    )
    page = out or (folder or Path()) / "report.html"
    _check_outputs(page, charts)
    counterpart = _counterpart(data, crosscheck, is_reference=folder is None)
    from tlscost.analysis.report.page import build_report
    from tlscost.analysis.tables import Query

    name = reading.choose_metric(data, metric)
    data.require_measured(name)
    query = Query(data, "handshakes", name, tolerance_percent=tolerance_percent)
    built = build_report(
        query, counterpart, needs, printable(title), _CHART_FORMATS if charts else ()
    )
    write_atomically(page, built.html.encode(errors="replace"))
    say(f"Wrote {page}.")
    if charts:
        for file_name, content in built.chart_files.items():
            write_atomically(charts / file_name, content)
        say(f"Saved {counted(len(built.chart_files), 'chart file')} in {charts}.")
    if built.error and needs.states_a_requirement:
        raise built.error


def _counterpart(data: "Dataset", folder: Path | None, *, is_reference: bool) -> "Dataset | None":
    if folder is None and data.target == HOST and not is_reference:
        return None
    if folder is None:
        target = DEFAULT_DEVICE if data.target == HOST else HOST
        folder = reference_folder(target, reading.reference_library(None, target, like=data.folder))
    other = reading.open_results(folder)
    if data.target == other.target == HOST:
        raise InputError(f"--crosscheck needs a device's results, and {folder} is the host's too.")
    return other


def _check_outputs(page: Path, charts: Path | None) -> None:
    """Before the drawing, which takes a while."""
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"--out names the page, and {page} is no HTML file. Try report.html.")
    check_writable(page.parent, "--out")
    if charts:
        check_writable(charts, "--charts")
