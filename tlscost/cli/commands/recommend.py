"""`tlscost recommend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.analysis.recommend.needs import DEFAULT_TOP
from tlscost.cli import options, reading
from tlscost.cli.options import needs as needs_options
from tlscost.cli.options.axes import chosen_handshakes
from tlscost.cli.options.deployment import NETWORK_FLAGS, note_idle_traffic
from tlscost.cli.options.device import ChosenDevice, note_idle_accelerators
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import Format, print_code, print_lines, print_sections, print_title, say
from tlscost.workflows import recommend as workflow
from tlscost.workflows import results

if TYPE_CHECKING:
    from tlscost.analysis.recommend.recommendation import Recommendation


def recommend(
    *,
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    levels: Annotated[
        list[str] | None,
        typer.Option(
            "--level",
            "--levels",
            metavar="L",
            help="low, normal, high, very-high or own. Default: normal, or the next measured.",
        ),
    ] = None,
    needs: needs_options.ChosenNeeds,
    device: ChosenDevice,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many to list. Default: 5; in CSV or JSON, all."),
    ] = None,
    metric: options.ChosenMetric = None,
    output_format: options.OutputFormat = Format.TABLE,
    typed: TypedFlags,
) -> None:
    """Name the cheapest configurations that meet your needs, with suite lists to paste.

    It ranks whole connections: the handshake and the data. --suites and --suites-file give the
    suites that the other side accepts. If nothing fits, it says what is in the way, and exits 3.

    Unless asked otherwise, it ranks full TLS 1.2 and 1.3 handshakes without a client certificate,
    in every group that is as strong as the level.

    With --device it ranks by the time that is predicted for that device and network.

    \b
    For a weak client that needs forward secrecy:
      tlscost recommend --pfs --optimize-for client
    To connect within two seconds:
      tlscost recommend --device rp2040 --asymmetric-auth --max-time 2s
    """
    reading.stop_collecting_garbage()
    needs, data = workflow.open_for_needs(needs, device, folder, target, library, say)
    if needs.cpu:
        note_idle_accelerators(typed, needs.cpu.device)
    else:
        typed.note_idle(NETWORK_FLAGS, "without --device, which ranks by predicted time")
    asked = chosen_handshakes(needs.accepted, needs.axes, levels)
    results.note_absent(asked.absent_from(data.cells), say)
    count = top or (DEFAULT_TOP if output_format.is_for_people else None)
    answer = workflow.recommend(data, needs, metric and metric.value, count, say)
    note_idle_traffic(typed, answer.payload, needs.axes.protocols or [answer.best.cell.protocol])
    for remark in answer.remarks:
        say(remark)
    if output_format.is_for_people:
        _print_for_people(answer, output_format)
    else:
        for term in answer.record_terms:
            say(f"Note: {term}.")
        for line in answer.ranking.caption.splitlines() if needs.cpu else ():
            say(line)
        print_sections(data.labelled([answer.ranking]), output_format)


def _print_for_people(answer: "Recommendation", output_format: Format) -> None:
    lines = [
        f"Choice: {answer.headline}",
        f"Cost:   {answer.cost_line}",
        f"Why:    {answer.reason}",
    ]
    lines += [f"Beware: {warning}" for warning in answer.warnings]
    lines += [f"Note:   {note}" for note in answer.notes]
    bullet = "- " if output_format is Format.MARKDOWN else ""
    print_lines((bullet + line for line in lines), output_format)
    print()
    print_sections([answer.ranking, *answer.comparisons], output_format)
    print_title("For mbedTLS", output_format)
    print_code(answer.c_list, "c", output_format)
    print_title("For OpenSSL", output_format)
    if answer.openssl_string:
        print_code(answer.openssl_string, "text", output_format)
        print()
    print_lines(answer.openssl_notes, output_format)
