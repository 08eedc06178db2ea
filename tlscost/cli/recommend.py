"""`tlscost recommend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.cli import axis_options, needs_options, options, reading
from tlscost.cli.output import Format, print_code, print_sections, print_text, print_title, say
from tlscost.errors import TlscostError
from tlscost.targets import DEFAULT_DEVICE, HOST

if TYPE_CHECKING:
    from tlscost.analysis.recommendation import Recommendation


def recommend(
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
    optimize_for: needs_options.OptimizeFor = options.Side.CLIENT,
    pfs: needs_options.Pfs = False,
    asymmetric_auth: needs_options.AsymmetricAuth = False,
    aead: needs_options.Aead = False,
    payload: needs_options.Payload = None,
    record_bytes: needs_options.RecordBytes = None,
    max_heap: needs_options.MaxHeap = None,
    max_flash: needs_options.MaxFlash = None,
    max_wire_bytes: needs_options.MaxWireBytes = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    protocols: axis_options.Protocols = None,
    resumptions: axis_options.Resumptions = None,
    client_auths: axis_options.ClientAuths = None,
    groups: axis_options.Groups = None,
    key_exchanges: axis_options.KeyExchanges = None,
    no_deprecated: needs_options.NoDeprecated = False,
    allow_insecure: needs_options.AllowInsecure = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many to list. Default: 5; in CSV or JSON, all."),
    ] = None,
    metric: options.ChosenMetric = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Name the cheapest configurations that meet your needs, with suite lists to paste.

    It ranks whole connections: the handshake and the data. --suites and --suites-file give the
    suites that the other side accepts. If nothing fits, it says what is in the way, and exits 3.

    Unless asked otherwise, it ranks full TLS 1.2 and 1.3 handshakes without a client certificate,
    in every group that is as strong as the level.

    For a weak client that needs forward secrecy: tlscost recommend --pfs --optimize-for client
    """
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
    data = reading.open_results(
        folder, target, library, otherwise=DEFAULT_DEVICE if max_flash else HOST
    )
    from tlscost.analysis import recommendation
    from tlscost.analysis.connections import competing

    reading.remark_on_absent(data, selection, levels, axes)
    data = competing(data, needs)
    name = reading.choose_metric(data, metric)
    likeliest = recommendation.at_default_level(data, name, needs)
    reading.remark_on_failures(data.only(levels=needs.levels) if needs.levels else likeliest, name)
    count = top or (recommendation.DEFAULT_TOP if output_format.is_for_people else None)
    try:
        answer = recommendation.recommend(likeliest, name, needs, count)
    except TlscostError:
        # The way out may lie at another level.
        answer = recommendation.recommend(data, name, needs, count)
    for remark in answer.remarks:
        say(remark)
    if output_format.is_for_people:
        _print_for_people(answer, output_format)
    else:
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
    print_text("\n".join(bullet + line for line in lines), output_format)
    print()
    print_sections([answer.ranking, *answer.comparisons], output_format)
    print_title("For mbedTLS", output_format)
    print_code(answer.c_list, "c", output_format)
    print_title("For OpenSSL", output_format)
    if answer.openssl_string:
        print_code(answer.openssl_string, "text", output_format)
    if answer.openssl_notes:
        print_text(
            "\n".join([""] * bool(answer.openssl_string) + answer.openssl_notes), output_format
        )
