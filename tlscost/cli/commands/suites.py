"""`tlscost suites`."""

from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.options import build as build_options
from tlscost.cli.output import Format, Row, print_rows, say
from tlscost.cli.progress import TerminalProgress
from tlscost.profiler import machine
from tlscost.profiler.build.programs import prepare_programs
from tlscost.targets import HOST
from tlscost.text.formatting import yes_no
from tlscost.tls.selection import default_suites
from tlscost.tls.suites import Suite, catalogue
from tlscost.workflows.project import take_project

_SHOWN = (
    *("suite_id", "suite", "openssl_name", "forward_secrecy"),
    *("security", "security_note", "removed_in"),
)


def suites(
    *,
    asked: options.ChosenSuites,
    library: Annotated[
        str | None,
        typer.Option(
            metavar=build_options.LIBRARY_METAVAR,
            help=f"{build_options.LIBRARY_HELP} It is built and asked. "
            "Default: 2.28, without a build.",
        ),
    ] = None,
    config: build_options.Config = None,
    include_dirs: build_options.IncludeDirs = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List cipher suites, with their other names and their security.

    Without --suites, it lists those of the 161 classic suites of TLS 1.2 that the library has, and
    its suites of TLS 1.3. Those name no key exchange, so their forward secrecy is blank.
    """
    selection = asked or default_suites()
    request = build_options.chosen_build(library, config=config, include_dirs=include_dirs)
    if library is None and config is None:
        available = frozenset(s.id for s in catalogue().values() if s.in_default_library)
    else:
        jobs, progress = machine.core_count(), TerminalProgress()
        request = take_project(request, HOST, jobs, progress)
        available = prepare_programs(request, jobs, progress).suite_ids
    chosen = selection.among(available)
    if absent := [suite.name for suite in chosen if suite.id not in available]:
        say(f"This library has no suite {', '.join(absent)}.")
    rows = [_row(suite, suite.id in available) for suite in chosen]
    columns = _SHOWN if output_format.is_for_people else list(_row(catalogue()[1], True))
    caption = f"Suites: {len(rows)}. Security follows RFC 9325 and RFC 10015."
    print_rows(rows, columns, output_format, caption)


def _row(suite: Suite, available: bool) -> Row:
    def by_key_exchange(holds: bool) -> str | None:
        return None if suite.is_tls13 else yes_no(holds)

    status, note = suite.security
    return {
        "suite_id": suite.id,
        "suite": suite.name,
        "hex": f"0x{suite.id:04X}",
        "mbedtls_name": suite.mbedtls_name,
        "openssl_name": suite.openssl_name or None,
        "key_exchange": suite.key_exchange or None,
        "cipher": suite.cipher,
        "asymmetric_auth": by_key_exchange(suite.has_certificate),
        "forward_secrecy": by_key_exchange(suite.forward_secrecy),
        "confidentiality": yes_no(not suite.cipher.startswith("NULL")),
        "aead": yes_no(suite.is_aead),
        "security": status,
        "security_note": note or None,
        "removed_in": suite.removed_in or None,
        "in_library": yes_no(available),
    }
