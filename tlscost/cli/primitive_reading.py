"""Opens the primitives that a command was pointed at."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from tlscost.cli import options, reading
from tlscost.cli.options.primitives import Choice
from tlscost.cli.output import Format, print_sections, say
from tlscost.errors import InputError
from tlscost.store import reference
from tlscost.store.manifest import FILE_NAME, read_manifest
from tlscost.targets import HOST, Target, parse_target
from tlscost.text.formatting import some
from tlscost.tls.libraries import series_of

if TYPE_CHECKING:
    from tlscost.analysis.data.primitives import PrimitiveResults
    from tlscost.analysis.predict.devices.profile import Device


def holds_primitives(folder: Path | None) -> bool:
    return bool(
        folder and (folder / FILE_NAME).is_file() and read_manifest(folder).is_of_primitives
    )


def refuse_handshake_flags(given: dict[str, object]) -> None:
    if flags := [flag for flag, value in given.items() if value]:
        raise InputError(
            f"{flags[0]} is for handshakes, and this shows primitives. "
            "Leave it out; --operations and --sizes choose among primitives."
        )


def open_primitives(
    folder: Path | None,
    choice: Choice,
    target: str | None = None,
    library: str | None = None,
    *,
    otherwise: Target = HOST,
) -> PrimitiveResults:
    """Without a folder, the reference primitives of `target`, or else those of `otherwise`."""
    if folder is None:
        chosen = otherwise if target is None else parse_target(target)
        folder = reference_primitives(chosen, library)
        say(
            f"From the reference primitives of mbedTLS {reading.library_in(folder)} for the "
            f"{chosen}. For your own, pass a folder that `tlscost primitives` wrote."
        )
    else:
        reading.check_folder(folder, target, library)
        if not read_manifest(folder).is_of_primitives:
            raise InputError(
                f"{folder} holds handshakes, and this needs primitives. "
                "Pass a folder that `tlscost primitives` wrote."
            )
    from tlscost.analysis.data.primitives import PrimitiveResults

    data = PrimitiveResults.read(folder)
    if not data.measurements:
        raise InputError(f"{folder} holds no finished operation. Repeat `tlscost primitives`.")
    return _narrow(data, choice)


def print_primitives(
    data: PrimitiveResults,
    metric: options.Metric | None,
    device: Device | None,
    output_format: Format,
) -> None:
    print_sections([data.section(metric and metric.value, device)], output_format)
    if device and not output_format.is_for_people:
        say(" ".join(device.notes))


def reference_primitives(target: Target, library: str | None) -> Path:
    """Of the library asked for, or else of the newest that has them."""
    folders = {each: reference.primitives_folder(target, each) for each in reference.LIBRARIES}
    present = [each for each, folder in folders.items() if folder.is_dir()]
    series = next(iter(present), "") if library is None else series_of(library)
    if series not in present:
        which = f" with --library '{library[:40]}'" if library is not None else ""
        raise InputError(
            f"there are no reference primitives of the {target}{which}. "
            f"Pass a folder that `tlscost primitives --target {target}` wrote."
        )
    return folders[series]


def _narrow(data: PrimitiveResults, choice: Choice) -> PrimitiveResults:
    chosen = data.only(data.matching(choice.patterns), choice.sizes)
    if not chosen.measurements:
        raise InputError(
            f"{data.folder} holds no such operation and size. "
            "Widen --operations and --sizes, or pass them to `tlscost primitives`."
        )
    if absent := absent_from(data, choice, [key[:2] for key in chosen.measurements]):
        say(f"Not measured, and so not shown: {some(absent)}.")
    return chosen


def absent_from(
    data: PrimitiveResults, choice: Choice, cases: Collection[tuple[str, int | None]]
) -> list[str]:
    """What was asked for, and is none of these operations and sizes."""
    names, sizes = {name for name, _ in cases}, {size for _, size in cases}
    absent = [each for each in choice.patterns if names.isdisjoint(data.matching([each]))]
    return absent + [f"{size} bytes" for size in choice.sizes if size not in sizes]
