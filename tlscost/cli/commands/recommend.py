"""`tlscost recommend`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.completion import one_of
from tlscost.cli.options import needs as needs_options
from tlscost.cli.options.device import ChosenDevice
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import (
    Format,
    print_code,
    print_prose,
    print_sections,
    print_title,
    remark,
    say,
)
from tlscost.emit import Form
from tlscost.errors import InputError
from tlscost.text.prose import wrapped
from tlscost.tls.levels import LEVEL_NAMES
from tlscost.tls.libraries import LIBRARY_TITLES, TRAITS
from tlscost.workflows import recommend as workflow

if TYPE_CHECKING:
    from tlscost.analysis.recommend.recommendation import Recommendation

_SCREEN_LINES = 30
# A table's title, its headings and their rule, and a blank line before and after.
_LINES_AROUND_ROWS = 5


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
            metavar="LEVEL",
            autocompletion=one_of(LEVEL_NAMES),
            help="The size of the keys: low, normal, high, very-high, or own for your "
            "certificates. Default: normal, or the next that was measured.",
        ),
    ] = None,
    needs: needs_options.ChosenNeeds,
    device: ChosenDevice,
    emit: Annotated[
        Form | None,
        typer.Option(
            case_sensitive=False,
            help="Print only the settings of the choice: as C for the library, as a cipher "
            "string for OpenSSL, or as configuration lines for ESP-IDF or Zephyr.",
        ),
    ] = None,
    verbose: Annotated[
        bool,
        typer.Option(
            "--verbose",
            "-v",
            help="Add the ranking, the price of each requirement, every assumption, and the "
            "settings.",
        ),
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="List this many configurations. Default: 5 with --verbose; in CSV or JSON, all.",
        ),
    ] = None,
    metric: options.ChosenMetric = None,
    output_format: options.OutputFormat = Format.TABLE,
    typed: TypedFlags,
) -> None:
    """Name the configuration to ship: the cheapest sound one that meets your needs.

    Sound means forward secrecy, AES or ChaCha20 with a 128-bit tag, keys of at least RSA-2048 or
    P-256, and nothing deprecated. The choice has certificates, unless your flags leave only
    pre-shared keys. If nothing sound fits, it is the cheapest that does, with every caveat. If
    nothing fits at all, the command says what is in the way, and exits 3.

    It ranks whole connections: the handshake and the data. Unless you ask otherwise, those are
    full TLS 1.2 and 1.3 handshakes without a client certificate. With --device it ranks by the
    time that is predicted for that device and network. --suites and --suites-file give the suites
    that the other side accepts.
    """
    if emit and output_format is not Format.TABLE:
        raise InputError(
            f"--emit prints settings, and no {output_format.value} table. Leave out one of "
            "--emit and --format."
        )
    reading.stop_collecting_garbage()
    remarks: list[str] = []

    def note(text: str) -> None:
        remarks.append(text)
        (remark if output_format.is_for_people else say)(text)

    flags = replace(typed, note=note)
    answer = workflow.answer(folder, needs, device, flags)
    choice = answer.recommendation
    if emit:
        flags.note_idle(["--verbose", "--top"], "with --emit")
        _print_settings(choice, emit)
    elif not output_format.is_for_people:
        flags.note_idle(["--verbose"], f"in {output_format.value.upper()}, which has every row")
        _print_rows(answer, output_format)
    elif verbose or top:
        _print_at_length(answer, output_format, is_verbose=verbose)
    else:
        # What the reference results lack, the library cannot do. A user's build may be at fault.
        if folder and answer.unsupported:
            note("Some configurations could not run, and are not ranked; --verbose says why.")
        _print_one_screen(choice, output_format, remarks)


def _print_one_screen(choice: "Recommendation", output_format: Format, remarks: list[str]) -> None:
    head = _labelled([("Choice", choice.headline), *choice.summary], output_format)
    has_kconfig = TRAITS[choice.data.manifest.library_name].has_kconfig
    forms = "|".join(form.value for form in (Form if has_kconfig else (Form.C, Form.OPENSSL)))
    more = f"--emit {forms} prints the settings to ship; --verbose tells the rest"
    foot = _labelled([*choice.basis, ("Next", more)], output_format)
    print_prose([*head, ""], output_format)
    # The table is the one part that a reader can do without.
    if table := choice.alternatives:
        used = sum(len(wrapped(line)) for line in (*remarks, *head, *foot))
        used += {"group", "stack_peak_bytes"} <= set(table.shown)  # then headings take two lines
        if used + len(table.table) + _LINES_AROUND_ROWS <= _SCREEN_LINES:
            gap = [""] if output_format is Format.MARKDOWN else []
            print_prose([f"{table.title}:", *gap], output_format)
            print_sections([replace(table, title="")], output_format)
            print()
    print_prose(foot, output_format)


def _print_at_length(answer: workflow.Answer, output_format: Format, *, is_verbose: bool) -> None:
    from tlscost.emit.writers import emit

    choice = answer.recommendation
    for line in answer.unsupported:
        remark(line)
    head = _labelled([("Choice", choice.headline), *choice.summary], output_format)
    print_prose([*head, ""], output_format)
    comparisons = choice.comparisons if is_verbose else []
    print_sections([choice.ranking, *comparisons], output_format, wrap=True)
    library = LIBRARY_TITLES[choice.settings.library_name]
    pastes = ((f"For {library}", Form.C, "c"), ("For OpenSSL", Form.OPENSSL, "text"))
    for title, form, language in pastes if is_verbose else ():
        emitted = emit(choice.settings, form)
        print_title(title, output_format)
        if emitted.text:
            print_code(emitted.text, language, output_format)
        if form is Form.OPENSSL:  # C has them as comments
            print_prose(["", *emitted.warnings], output_format)


def _print_settings(choice: "Recommendation", form: Form) -> None:
    emitted = choice.emit(form)
    remark(f"Choice: {choice.headline}")
    for warning in choice.warnings:
        remark(f"Beware: {warning}")
    for warning in emitted.warnings:
        say(warning)
    print(emitted.text)


def _print_rows(answer: workflow.Answer, output_format: Format) -> None:
    choice = answer.recommendation
    for line in (*answer.unsupported, *choice.remarks_on_rows):
        say(line)
    print_sections([choice.for_programs], output_format)


def _labelled(lines: list[tuple[str, str]], output_format: Format) -> list[str]:
    if output_format is Format.MARKDOWN:
        return [f"- {label}: {text}" for label, text in lines]
    return [f"{label + ':':8}{text}" for label, text in lines]
