"""`tlscost table`."""

from dataclasses import replace
from enum import Enum
from typing import Annotated

import typer

from tlscost.cli import axis_options, options, reading
from tlscost.cli.output import Format, print_sections
from tlscost.quantities import parse_percent
from tlscost.targets import DEFAULT_DEVICE, HOST


class View(str, Enum):
    HANDSHAKES = "handshakes"
    OPERATIONS = "operations"
    MESSAGES = "messages"
    VARIANTS = "variants"
    CERTIFICATES = "certificates"
    PAIRS = "pairs"
    RECORDS = "records"
    RECORD_SIZES = "record-sizes"
    BREAK_EVEN = "break-even"
    FORMULA = "formula"
    AGREEMENT = "agreement"
    GROWTH = "growth"
    GROUPS = "groups"
    FOOTPRINT = "footprint"
    CIPHER_FOOTPRINT = "cipher-footprint"


class Grouping(str, Enum):
    KEY_EXCHANGE = "key-exchange"
    OPERATION = "operation"


_OF_CELLS = (View.HANDSHAKES, View.OPERATIONS, View.MESSAGES)
_OF_FIRMWARE = (View.FOOTPRINT, View.CIPHER_FOOTPRINT)
_OF_CIPHERS = (View.RECORDS, View.RECORD_SIZES)


def table(
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    view: Annotated[
        View, typer.Option("--view", case_sensitive=False, metavar="VIEW", help="See above.")
    ] = View.HANDSHAKES,
    metric: options.ChosenMetric = None,
    by: Annotated[
        Grouping | None, typer.Option(case_sensitive=False, help="Show means over the suites.")
    ] = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    protocols: axis_options.Protocols = None,
    resumptions: axis_options.Resumptions = None,
    client_auths: axis_options.ClientAuths = None,
    groups: axis_options.Groups = None,
    key_exchanges: axis_options.KeyExchanges = None,
    levels: options.Levels = None,
    peer: options.ChosenPeer = None,
    tolerance: options.Tolerance = options.DEFAULT_TOLERANCE,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what the handshakes in a results folder cost, and where the cost goes.

    \b
    Views:
      handshakes    each peer's total, its components and its memory
      operations    each handshake by operation; --by operation gives the means
      messages      each handshake by message
      variants      protocols, resumption, client certificates and groups side by side
      certificates  each certificate of your own chain: parsing it, and its signature
      pairs         sign against verify, and the like: their sum and their ratio
      records       each cipher's cost per record and per byte
      record-sizes  the measured sizes behind that
      break-even    the bytes that cost as much as the handshake
      formula       a PSK handshake + auth + pfs + certificate, beside the total
      agreement     callgrind's counts against PAPI's times
      growth        the increase from level to level; also --by operation
      groups        key exchanges that cost about the same
      footprint     flash and static RAM of each key exchange, on a device
      cipher-footprint  the same for each cipher
    """
    tolerance_percent = parse_percent("--tolerance", tolerance)
    selection = options.chosen_suites(suites, suites_file)
    axes = reading.chosen_axes(protocols, resumptions, client_auths, groups, key_exchanges)
    data = reading.open_results(
        folder, target, library, otherwise=DEFAULT_DEVICE if view in _OF_FIRMWARE else HOST
    )
    from tlscost.analysis.tables import Query, tabulate

    grouping = by.value if by else None
    if view in _OF_CIPHERS:
        # A cipher's cost is the same for any suite, level and peer that uses it.
        options.named_levels(levels)
        ciphers = data.only(suites=selection, axes=axes).records
        data = replace(data, records=ciphers)
        name = data.choose_metric(metric.value if metric else None)
    else:
        data = reading.narrow(data, selection, levels, peer, axes)
        name = reading.choose_metric(data, metric)
    sections = tabulate(Query(data, view.value, name, grouping, tolerance_percent))
    if view not in (*_OF_CIPHERS, *_OF_FIRMWARE) and (by or view not in _OF_CELLS):
        reading.remark_on_failures(data, name)
    print_sections(data.labelled(sections), output_format)
